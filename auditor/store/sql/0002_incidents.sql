-- ==== Incidents, calls and screenshots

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

-- ==== Deliveries and mutes

-- Why an event that is not suppressed was queued for no receiver.
ALTER TABLE events ADD COLUMN unsent_reason TEXT;

-- The deliveries of one sweep share queued_at. Where it is NULL, the time of the event takes its place.
ALTER TABLE deliveries ADD COLUMN queued_at INTEGER;
-- JSON that replaces the event's data for this receiver, as when a mute leaves some changes out.
ALTER TABLE deliveries ADD COLUMN payload TEXT;
-- It does not send its event. It ends the incident that the event opened on a pager.
ALTER TABLE deliveries ADD COLUMN ends_incident INTEGER NOT NULL DEFAULT 0;
-- It was delivered, and then queued again.
ALTER TABLE deliveries ADD COLUMN was_delivered INTEGER NOT NULL DEFAULT 0;

-- The hash of the URL that has gone, so that a named receiver starts again when it is given another.
ALTER TABLE stopped_receivers ADD COLUMN url_hash TEXT;

-- The findings and lost tools that were queued for each receiver, so that the same receivers are sent their end.
CREATE TABLE openings (
    id INTEGER PRIMARY KEY,
    site_id INTEGER REFERENCES sites,
    -- 'finding' with the finding's key, or 'loss' with the tool's name.
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    -- JSON: the pages that a lost tool has not yet come back to.
    pages TEXT NOT NULL DEFAULT '[]',
    event_number INTEGER NOT NULL REFERENCES events ON DELETE CASCADE,
    -- NULL only after an upgrade, until the config shows which receivers an old event was for.
    receiver TEXT,
    -- NULL once the delivery has been thinned, which happens only to those that were delivered.
    delivery_id INTEGER REFERENCES deliveries ON DELETE SET NULL,
    -- The delivery of its resolve or recovery.
    closed_by INTEGER REFERENCES deliveries ON DELETE CASCADE
);
CREATE INDEX openings_by_key ON openings (site_id, kind, key) WHERE closed_by IS NULL;
CREATE INDEX openings_by_receiver ON openings (receiver) WHERE closed_by IS NULL;
CREATE INDEX openings_by_event ON openings (event_number);
CREATE INDEX openings_by_delivery ON openings (delivery_id);
CREATE INDEX openings_by_end ON openings (closed_by) WHERE closed_by NOT NULL;

-- Findings that opened during a mute. Those that are still open are sent when it ends.
CREATE TABLE muted_openings (
    event_number INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    site_id INTEGER NOT NULL REFERENCES sites,
    rule TEXT NOT NULL,
    key TEXT NOT NULL,
    UNIQUE (site_id, key)
);

-- Receivers whose latest attempt failed.
CREATE TABLE failing_receivers (receiver TEXT PRIMARY KEY, since INTEGER NOT NULL, error TEXT NOT NULL);

-- These statements fill the new tables from the history of an older database.

UPDATE events SET unsent_reason = 'not-recorded'
WHERE number NOT IN (SELECT event_number FROM deliveries)
    AND at >= coalesce((SELECT thinned_at FROM sites WHERE sites.id = site_id), 0);

-- Each opening of a finding, and each loss of a tool, that no later event has ended.
CREATE TEMPORARY TABLE unended AS
WITH steps AS (
    SELECT number, site_id, at, 'finding' AS kind, json_extract(data, '$.rule') AS rule, '[]' AS pages,
        json_extract(data, '$.rule') || ' ' || json_extract(data, '$.severity') || ' ' || json_extract(data, '$.subject') AS key,
        type = 'finding.resolved' AS ends
    FROM events WHERE type IN ('finding.opened', 'finding.resolved')
    UNION ALL
    SELECT number, site_id, at, 'loss', NULL, json_extract(value, '$.pages'), json_extract(value, '$.tool'),
        json_extract(value, '$.kind') = 'added'
    FROM events, json_each(data, '$.changes')
    WHERE events.type = 'tools.changed' AND json_extract(value, '$.kind') IN ('added', 'removed')
)
SELECT * FROM (SELECT *, max(ends * number) OVER (PARTITION BY site_id, kind, key) AS last_end FROM steps)
WHERE number > last_end;

INSERT INTO openings (site_id, kind, key, pages, event_number, receiver, delivery_id)
SELECT site_id, kind, key, pages, number, receiver, deliveries.id FROM unended JOIN deliveries ON event_number = number;

INSERT INTO openings (site_id, kind, key, pages, event_number)
SELECT site_id, kind, key, pages, number FROM unended JOIN sites ON sites.id = site_id WHERE at < thinned_at;

-- Only under a mute that has not ended, so that the upgrade itself sends nothing.
INSERT INTO muted_openings
SELECT max(number), unended.site_id, rule, key FROM unended JOIN events USING (number)
WHERE kind = 'finding' AND unsent_reason NOT NULL AND EXISTS (
    SELECT 1 FROM mutes
    WHERE mutes.site_id = unended.site_id AND mutes.rule IN ('', unended.rule) AND until > strftime('%s') * 1000
)
GROUP BY unended.site_id, key;

DROP TABLE unended;

INSERT INTO failing_receivers
SELECT receiver, min(first_tried_at), error FROM deliveries
WHERE status = 'pending' AND error NOT NULL AND first_tried_at NOT NULL GROUP BY receiver;

INSERT OR REPLACE INTO failing_receivers
SELECT receiver, coalesce(max(tried_at), strftime('%s') * 1000), 'HTTP 410: the receiver has gone'
FROM stopped_receivers LEFT JOIN deliveries USING (receiver) GROUP BY receiver;

-- ==== Shared links and metrics

-- Shared links. The key itself is never stored.
CREATE TABLE shares (key_hash TEXT PRIMARY KEY, tag TEXT NOT NULL, created_at INTEGER NOT NULL) WITHOUT ROWID;

-- A site gets a higher revision whenever its row or its findings change, whichever process writes.
-- /metrics reads only the sites whose revision it has not seen.
CREATE TABLE site_revisions (revision INTEGER PRIMARY KEY AUTOINCREMENT, site_id INTEGER NOT NULL UNIQUE);
INSERT INTO site_revisions (site_id) SELECT id FROM sites;
CREATE INDEX sites_by_stale_time ON sites (stale_at);

CREATE TRIGGER site_added AFTER INSERT ON sites BEGIN
    INSERT INTO site_revisions (site_id) VALUES (new.id);
END;

CREATE TRIGGER site_changed AFTER UPDATE ON sites BEGIN
    DELETE FROM site_revisions WHERE site_id = new.id;
    INSERT INTO site_revisions (site_id) VALUES (new.id);
END;

CREATE TRIGGER finding_added AFTER INSERT ON findings WHEN new.site_id NOT NULL BEGIN
    DELETE FROM site_revisions WHERE site_id = new.site_id;
    INSERT INTO site_revisions (site_id) VALUES (new.site_id);
END;

CREATE TRIGGER finding_removed AFTER DELETE ON findings WHEN old.site_id NOT NULL BEGIN
    DELETE FROM site_revisions WHERE site_id = old.site_id;
    INSERT INTO site_revisions (site_id) VALUES (old.site_id);
END;

-- ==== The probe

-- What the probe saw of a site when it was last swept: digests and times, as JSON.
CREATE TABLE probe_states (
    site_id INTEGER PRIMARY KEY REFERENCES sites (id),
    state TEXT NOT NULL
);
