-- Equal for the events of several sites that have one cause. It repeats data.group, so that it can be indexed.
ALTER TABLE events ADD COLUMN group_key TEXT;
CREATE INDEX events_by_group ON events (group_key, site_id) WHERE group_key NOT NULL;

-- The incident that it opens or ends, on a receiver that tracks incidents.
ALTER TABLE deliveries ADD COLUMN incident TEXT;
CREATE INDEX deliveries_by_incident ON deliveries (incident, receiver) WHERE incident NOT NULL;
-- Equal for the deliveries that made one group's message and its summaries. It is set once they are delivered.
ALTER TABLE deliveries ADD COLUMN topic TEXT;
CREATE INDEX deliveries_by_topic ON deliveries (topic, receiver) WHERE topic NOT NULL;
-- It waits for the next summary of its group.
ALTER TABLE deliveries ADD COLUMN waits_until INTEGER;
-- JSON: a hash of each of the receiver's targets that has taken it, while others have not.
ALTER TABLE deliveries ADD COLUMN reached TEXT NOT NULL DEFAULT '[]';

ALTER TABLE openings ADD COLUMN incident TEXT;
CREATE INDEX openings_by_incident ON openings (incident, receiver) WHERE closed_by IS NULL;
-- A hash of the routing key under which its incident was opened. NULL where that is not known.
ALTER TABLE openings ADD COLUMN account TEXT;

-- The receivers of the config, and those that have left it with alerts still to come. Only hashes of secrets.
CREATE TABLE receivers (
    receiver TEXT PRIMARY KEY,
    format TEXT NOT NULL,
    destination TEXT NOT NULL,
    -- JSON: its `sites` and `tags`, and its other filters.
    audience TEXT NOT NULL DEFAULT '[[],[]]',
    filters TEXT NOT NULL DEFAULT '{}'
);

-- These statements convert an older database.

UPDATE deliveries SET queued_at = (SELECT at FROM events WHERE number = event_number) WHERE queued_at IS NULL;

-- A duplicate that was refused had turned its delivery into a failed one.
UPDATE deliveries SET status = 'delivered', error = NULL WHERE was_delivered AND status = 'failed' AND NOT ends_incident
    AND event_number NOT IN (SELECT number FROM events WHERE type = 'finding.resolved');
ALTER TABLE deliveries DROP COLUMN was_delivered;

-- These were failed for want of their receiver. Now they wait for the one that takes its place.
UPDATE deliveries SET status = 'pending', error = NULL, first_tried_at = NULL
WHERE status = 'failed' AND error = 'not sent: the receiver is no longer in the config';

-- The wait of a delivery that a mute holds would otherwise hold up its receiver.
UPDATE deliveries SET next_at = NULL WHERE status = 'pending' AND NOT asked_to_wait;

-- Format 0001 kept no record of who got an old opening. It was probably whoever got the site's other alerts.
INSERT INTO openings (site_id, kind, key, pages, event_number, receiver)
SELECT DISTINCT o.site_id, kind, key, pages, o.event_number, d.receiver
FROM openings o JOIN events e ON e.site_id = o.site_id JOIN deliveries d ON d.event_number = e.number
WHERE o.receiver IS NULL
    AND d.receiver NOT IN (SELECT receiver FROM deliveries WHERE event_number = o.event_number);
-- If there are none, its end waits for a receiver, as if that had left the config.
UPDATE openings SET receiver = 'unknown receiver'
WHERE receiver IS NULL AND EXISTS (SELECT 1 FROM sqlite_sequence WHERE name = 'deliveries')
    AND site_id NOT IN (SELECT site_id FROM events JOIN deliveries ON event_number = number WHERE site_id NOT NULL);
DELETE FROM openings WHERE receiver IS NULL;
INSERT INTO receivers (receiver, format, destination)
SELECT DISTINCT receiver, 'json', '' FROM openings WHERE receiver = 'unknown receiver';

-- The name of an unnamed receiver gives its format and the hash of its URL. A pager's has no hash of its routing key.
INSERT INTO receivers (receiver, format, destination)
SELECT receiver, substr(receiver, 1, length(receiver) - 9), substr(receiver, -8)
FROM (SELECT receiver FROM deliveries UNION SELECT receiver FROM openings)
WHERE substr(receiver, 1, length(receiver) - 8) IN ('json-', 'slack-', 'discord-', 'teams-', 'apprise-');

INSERT OR IGNORE INTO receivers (receiver, format, destination)
SELECT receiver, 'json', url_hash FROM stopped_receivers WHERE url_hash NOT NULL;
ALTER TABLE stopped_receivers DROP COLUMN url_hash;

-- Format 0001 recorded one cause for a whole event. Where its tools all came or all went, it is the cause of each.
UPDATE events SET data = json_set(data, '$.changes', json((
    SELECT json_group_array(json_set(value, '$.cause', json_extract(data, '$.cause'))) FROM json_each(data, '$.changes')
)))
WHERE type = 'tools.changed' AND json_extract(data, '$.cause') NOT NULL AND (
    SELECT count(json_extract(value, '$.cause')) = 0 AND count(DISTINCT json_extract(value, '$.kind')) = 1
    FROM json_each(data, '$.changes')
);
