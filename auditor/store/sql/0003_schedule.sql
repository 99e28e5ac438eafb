-- Sweeps that were promised and have not been made. A sweep deletes the rows that were there when it started.
CREATE TABLE sweep_requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES sites,
    trigger TEXT NOT NULL,
    kind TEXT NOT NULL,
    UNIQUE (site_id, trigger, kind)
);

-- A digest of each site's settings, as the monitor last read them. It is empty for a site that has left the config.
CREATE TABLE site_settings (site_id INTEGER PRIMARY KEY REFERENCES sites, digest TEXT NOT NULL);
INSERT INTO site_settings SELECT id, '' FROM sites WHERE NOT active;

-- The scripts and frames that each site's tools depend on, by their addresses without a version.
CREATE TABLE site_sources (
    site_id INTEGER NOT NULL REFERENCES sites,
    source TEXT NOT NULL,
    -- When a change on another site called for a sweep of this one. NULL once this one has shown a change too.
    asked_at INTEGER,
    -- Whether that sweep is still to end.
    is_waiting INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (site_id, source)
) WITHOUT ROWID;
CREATE INDEX site_sources_by_source ON site_sources (source);

-- The probe now sends other headers and compares other parts, so the old digests would all look like deploys.
-- One sweep of each probed site finds what was deployed meanwhile. Repeats run a few at a time, and hold up no other.
INSERT INTO sweep_requests (site_id, trigger, kind)
SELECT id, 'schedule', 'repeat' FROM sites WHERE active AND id IN (SELECT site_id FROM probe_states);
DELETE FROM probe_states;
