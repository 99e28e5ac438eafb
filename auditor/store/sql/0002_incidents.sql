ALTER TABLE sites ADD COLUMN name TEXT;

-- What started the sweep: schedule, manual or deploy.
ALTER TABLE sweeps ADD COLUMN trigger TEXT NOT NULL DEFAULT 'schedule';
-- Whether agents could use the site's tools, from this sweep until the next. NULL where we do not know.
ALTER TABLE sweeps ADD COLUMN available INTEGER;
UPDATE sweeps SET available = health NOT IN ('down', 'error') AND tools > 0 WHERE health != 'pending';

-- For a frame's token, host is the frame's origin.
ALTER TABLE tokens ADD COLUMN in_frame INTEGER NOT NULL DEFAULT 0;

-- Why the event is history only: noise, flapping or baseline. NULL for an event that may be sent.
ALTER TABLE events ADD COLUMN suppressed TEXT;

-- The version differs from the ones before and after it only in noise, so the span may be deleted.
ALTER TABLE tool_spans ADD COLUMN noise INTEGER NOT NULL DEFAULT 0;
CREATE INDEX tool_spans_by_version ON tool_spans (version);

-- One row for each time that an error was open on a site. data is the finding, as it was last seen.
CREATE TABLE incidents (
    id INTEGER PRIMARY KEY,
    site_id INTEGER NOT NULL REFERENCES sites,
    rule TEXT NOT NULL,
    subject TEXT NOT NULL,
    data TEXT NOT NULL,
    since INTEGER NOT NULL,
    until INTEGER,
    -- How it ended: fixed, accepted, ignored, replaced or page-left.
    resolution TEXT
);
CREATE INDEX incidents_by_site ON incidents (site_id, until);

-- position tells apart the calls of one tool in one visit.
CREATE TABLE calls (
    page_id INTEGER NOT NULL REFERENCES pages,
    tool TEXT NOT NULL,
    at INTEGER NOT NULL,
    position INTEGER NOT NULL,
    outcome TEXT NOT NULL,
    milliseconds INTEGER,
    detail TEXT NOT NULL,
    PRIMARY KEY (page_id, tool, at, position)
) WITHOUT ROWID;

-- The latest JPEG of each page that has an open error, a lost tool or an outage.
CREATE TABLE screenshots (page_id INTEGER PRIMARY KEY REFERENCES pages, at INTEGER NOT NULL, image BLOB NOT NULL);
