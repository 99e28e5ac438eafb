-- What the probe saw of a site when it was last swept: digests and times, as JSON.
CREATE TABLE probe_states (
    site_id INTEGER PRIMARY KEY REFERENCES sites (id),
    state TEXT NOT NULL
);
