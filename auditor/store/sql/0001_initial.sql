-- Times are Unix milliseconds. A column named state, data or definition holds JSON.

CREATE TABLE sites (
    id INTEGER PRIMARY KEY,
    url TEXT NOT NULL UNIQUE,
    slug TEXT NOT NULL UNIQUE,
    active INTEGER NOT NULL DEFAULT 1,
    tags TEXT NOT NULL DEFAULT '[]',
    health TEXT NOT NULL DEFAULT 'pending',
    tools INTEGER,
    passed INTEGER,
    total INTEGER,
    token_expires INTEGER,
    swept_at INTEGER,
    due_at INTEGER,
    stale_at INTEGER,
    thinned_at INTEGER NOT NULL DEFAULT 0
);

-- Apart from sites, which the overview scans.
CREATE TABLE site_states (site_id INTEGER PRIMARY KEY REFERENCES sites, state TEXT NOT NULL);

-- A page that is no longer watched keeps its row, for its history, and loses its state.
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    site_id INTEGER NOT NULL REFERENCES sites,
    key TEXT NOT NULL,
    position INTEGER NOT NULL,
    state TEXT,
    UNIQUE (site_id, key)
);

CREATE TABLE definitions (version TEXT PRIMARY KEY, definition TEXT NOT NULL);

-- The time for which one version of a tool stood on one page. frame is an origin, or '' for the top document.
CREATE TABLE tool_spans (
    id INTEGER PRIMARY KEY,
    site_id INTEGER NOT NULL REFERENCES sites,
    page_id INTEGER NOT NULL REFERENCES pages,
    name TEXT NOT NULL,
    frame TEXT NOT NULL,
    version TEXT NOT NULL REFERENCES definitions,
    since INTEGER NOT NULL,
    until INTEGER
);
CREATE INDEX tool_spans_by_name ON tool_spans (site_id, name, since);
CREATE INDEX tool_spans_by_end ON tool_spans (site_id, until);

CREATE TABLE sweeps (
    site_id INTEGER NOT NULL REFERENCES sites,
    at INTEGER NOT NULL,
    health TEXT NOT NULL,
    tools INTEGER,
    passed INTEGER,
    total INTEGER,
    PRIMARY KEY (site_id, at)
) WITHOUT ROWID;

CREATE TABLE visits (
    page_id INTEGER NOT NULL REFERENCES pages,
    at INTEGER NOT NULL,
    status TEXT NOT NULL,
    tools INTEGER,
    passed INTEGER,
    total INTEGER,
    milliseconds INTEGER NOT NULL,
    browser TEXT NOT NULL,
    PRIMARY KEY (page_id, at)
) WITHOUT ROWID;

-- Those that are open now. Without a site, they are the monitor's own.
CREATE TABLE findings (site_id INTEGER REFERENCES sites, rule TEXT NOT NULL, severity TEXT NOT NULL, data TEXT NOT NULL);
CREATE INDEX findings_by_site ON findings (site_id, rule, severity);

CREATE TABLE tokens (
    site_id INTEGER NOT NULL REFERENCES sites,
    host TEXT NOT NULL,
    vendor TEXT NOT NULL,
    status TEXT NOT NULL,
    origin TEXT,
    third_party INTEGER NOT NULL,
    expires INTEGER
);
CREATE INDEX tokens_by_site ON tokens (site_id);

CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    site_id INTEGER REFERENCES sites,
    type TEXT NOT NULL,
    at INTEGER NOT NULL,
    data TEXT NOT NULL
);
CREATE INDEX events_by_site ON events (site_id, number);
CREATE INDEX events_by_type ON events (type, number);

-- The outbox. receiver is a name or a hash, never a URL.
CREATE TABLE deliveries (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    event_number INTEGER NOT NULL REFERENCES events,
    receiver TEXT NOT NULL,
    status TEXT NOT NULL DEFAULT 'pending',
    attempts INTEGER NOT NULL DEFAULT 0,
    first_tried_at INTEGER,
    tried_at INTEGER,
    next_at INTEGER,
    -- The receiver named next_at in Retry-After, so not even `auditor run` tries earlier.
    asked_to_wait INTEGER NOT NULL DEFAULT 0,
    error TEXT
);
CREATE INDEX deliveries_by_status ON deliveries (status, receiver, id);
CREATE INDEX deliveries_by_event ON deliveries (event_number);

-- Those that answered 410.
CREATE TABLE stopped_receivers (receiver TEXT PRIMARY KEY);

-- An empty rule mutes the whole site.
CREATE TABLE mutes (
    site_id INTEGER NOT NULL REFERENCES sites,
    rule TEXT NOT NULL,
    until INTEGER NOT NULL,
    PRIMARY KEY (site_id, rule)
);

CREATE TABLE heartbeat (id INTEGER PRIMARY KEY CHECK (id = 1), at INTEGER NOT NULL);
