-- Equal for the events of several sites that have one cause. It repeats data.group, so that it can be indexed.
ALTER TABLE events ADD COLUMN group_key TEXT;
CREATE INDEX events_by_group ON events (group_key, site_id) WHERE group_key NOT NULL;
