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
