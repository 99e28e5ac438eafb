BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'auditor','0001_initial','2026-12-26 09:36:06.415623+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'auditor','0002_incidents','2026-12-26 09:36:06.426133+00:00');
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
CREATE TABLE definitions (version TEXT PRIMARY KEY, definition TEXT NOT NULL);
INSERT INTO "definitions" VALUES('fe62b8479ee2c4d0','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1200 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('3391a047c4e0c8d7','{"name":"track","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('a02ba6a978603f6e','{"name":"old","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('6bce2b2cdcda3de7','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1201 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('999141f0447d16d2','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1202 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('4ed2ec62bdb8ccce','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1203 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('3079813606640e28','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1204 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('39c42ed11347f0a2','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1300 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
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
, queued_at INTEGER, payload TEXT, ends_incident INTEGER NOT NULL DEFAULT 0, was_delivered INTEGER NOT NULL DEFAULT 0);
INSERT INTO "deliveries" VALUES(1,1,'team','pending',0,NULL,NULL,NULL,0,NULL,1798277766553,NULL,0,0);
INSERT INTO "deliveries" VALUES(2,2,'team','pending',0,NULL,NULL,NULL,0,NULL,1798277766576,NULL,0,0);
INSERT INTO "deliveries" VALUES(3,3,'team','pending',0,NULL,NULL,NULL,0,NULL,1798277766603,NULL,0,0);
INSERT INTO "deliveries" VALUES(4,5,'team','pending',0,NULL,NULL,NULL,0,NULL,1798277766644,NULL,0,0);
INSERT INTO "deliveries" VALUES(5,7,'team','pending',0,NULL,NULL,NULL,0,NULL,1798277766644,NULL,0,0);
INSERT INTO "deliveries" VALUES(6,8,'team','pending',0,NULL,NULL,NULL,0,NULL,1798277766644,NULL,0,0);
INSERT INTO "deliveries" VALUES(7,9,'team','pending',0,NULL,NULL,NULL,0,NULL,1798277766651,NULL,0,0);
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    site_id INTEGER REFERENCES sites,
    type TEXT NOT NULL,
    at INTEGER NOT NULL,
    data TEXT NOT NULL
, suppressed TEXT, unsent_reason TEXT);
INSERT INTO "events" VALUES(1,'evt_68a13b9e49f948d08b71bf95352ed2f0',1,'tools.changed',1798277766539,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1201 products.\".","cause":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1201 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"fe62b8479ee2c4d0","after":"6bce2b2cdcda3de7"}],"browser_changed":null}',NULL,NULL);
INSERT INTO "events" VALUES(2,'evt_0be5ea375fc74035ad5367abc643bc83',1,'tools.changed',1798277766569,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1202 products.\".","cause":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1202 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"6bce2b2cdcda3de7","after":"999141f0447d16d2"}],"browser_changed":null}',NULL,NULL);
INSERT INTO "events" VALUES(3,'evt_c83b83ec8f9549e5984bbdca5d26c050',1,'tools.changed',1798277766594,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1203 products.\". This keeps changing, so we will stop sending it.","cause":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1203 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"999141f0447d16d2","after":"4ed2ec62bdb8ccce"}],"browser_changed":null}',NULL,NULL);
INSERT INTO "events" VALUES(4,'evt_64e709b63d8c46d08552a8751d24a55d',1,'tools.changed',1798277766615,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1204 products.\".","cause":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1204 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"4ed2ec62bdb8ccce","after":"3079813606640e28"}],"browser_changed":null}','noise',NULL);
INSERT INTO "events" VALUES(5,'evt_be1a36c98f294c14873cd2c891b47f72',1,'tools.changed',1798277766634,'{"site":"https://shop.test","cause":null,"changes":[{"class":"breaking","tool":"old","kind":"removed","pages":["https://shop.test/"],"summary":"Removed.","cause":null,"differences":[],"renamed_to":null,"renamed_from":null,"before":"a02ba6a978603f6e","after":null},{"class":"breaking","tool":"track","kind":"removed","pages":["https://shop.test/"],"summary":"Removed.","cause":null,"differences":[],"renamed_to":null,"renamed_from":null,"before":"3391a047c4e0c8d7","after":null}],"browser_changed":null}',NULL,NULL);
INSERT INTO "events" VALUES(6,'evt_9c9f85b0d01249dca51afd84d979e0a7',1,'tools.changed',1798277766634,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1300 products.\".","cause":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1300 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"3079813606640e28","after":"39c42ed11347f0a2"}],"browser_changed":null}','noise',NULL);
INSERT INTO "events" VALUES(7,'evt_3a487ccfadb64492a0d38204e32c4686',1,'finding.opened',1798277766634,'{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"old has been gone from https://shop.test/ since 2026-12-26 09:36 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run: auditor accept https://shop.test old","subject":"old","tools":["old"],"party":null,"expires":null,"site":"https://shop.test","pages":["https://shop.test/"],"reminder_days":null,"resolution":null,"browser_changed":null}',NULL,NULL);
INSERT INTO "events" VALUES(8,'evt_6daaa041b328481f9688879b4af04c03',1,'finding.opened',1798277766634,'{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"track has been gone from https://shop.test/ since 2026-12-26 09:36 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run: auditor accept https://shop.test track","subject":"track","tools":["track"],"party":null,"expires":null,"site":"https://shop.test","pages":["https://shop.test/"],"reminder_days":null,"resolution":null,"browser_changed":null}',NULL,NULL);
INSERT INTO "events" VALUES(9,'evt_1ec81d9b2d6f4daaabb5f3fa4b76054c',1,'finding.resolved',1798277766648,'{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"old has been gone from https://shop.test/ since 2026-12-26 09:36 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run: auditor accept https://shop.test old","subject":"old","tools":["old"],"party":null,"expires":null,"site":"https://shop.test","pages":["https://shop.test/"],"reminder_days":null,"resolution":"accepted","browser_changed":null}',NULL,NULL);
CREATE TABLE failing_receivers (receiver TEXT PRIMARY KEY, since INTEGER NOT NULL, error TEXT NOT NULL);
CREATE TABLE findings (site_id INTEGER REFERENCES sites, rule TEXT NOT NULL, severity TEXT NOT NULL, data TEXT NOT NULL);
INSERT INTO "findings" VALUES(1,'tool-lost','error','{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"track has been gone from https://shop.test/ since 2026-12-26 09:36 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run: auditor accept https://shop.test track","subject":"track","tools":["track"],"party":null,"expires":null,"pages":["https://shop.test/"],"since":"2026-12-26T09:36:06.634041Z","held":false,"announced":true,"seen_as":null,"reminder_days":null}');
INSERT INTO "findings" VALUES(1,'noise-learned','info','{"rule":"noise-learned","title":"A value keeps changing","severity":"info","advice":false,"message":"The description of search keeps changing. We no longer send changes of \"the … product\". We forget this once it has not changed for 10 sweeps and 7 days, on 2027-01-02 at the earliest.","fix":"Nothing is needed. Any other change of the tool is still sent.","subject":"search:#description","tools":["search"],"party":null,"expires":null,"pages":[],"since":"2026-12-26T09:36:06.594853Z","held":false,"announced":false,"seen_as":null,"reminder_days":null}');
CREATE TABLE heartbeat (id INTEGER PRIMARY KEY CHECK (id = 1), at INTEGER NOT NULL);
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
INSERT INTO "incidents" VALUES(1,1,'tool-lost','old','{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"old has been gone from https://shop.test/ since 2026-12-26 09:36 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run: auditor accept https://shop.test old","subject":"old","tools":["old"],"party":null,"expires":null,"pages":["https://shop.test/"],"since":"2026-12-26T09:36:06.634041Z","held":false,"announced":true,"seen_as":null,"reminder_days":null}',1798277766634,1798277766648,'accepted');
INSERT INTO "incidents" VALUES(2,1,'tool-lost','track','{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"track has been gone from https://shop.test/ since 2026-12-26 09:36 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run: auditor accept https://shop.test track","subject":"track","tools":["track"],"party":null,"expires":null,"pages":["https://shop.test/"],"since":"2026-12-26T09:36:06.634041Z","held":false,"announced":true,"seen_as":null,"reminder_days":null}',1798277766634,NULL,NULL);
CREATE TABLE muted_openings (
    event_number INTEGER PRIMARY KEY REFERENCES events ON DELETE CASCADE,
    site_id INTEGER NOT NULL REFERENCES sites,
    rule TEXT NOT NULL,
    key TEXT NOT NULL,
    UNIQUE (site_id, key)
);
CREATE TABLE mutes (
    site_id INTEGER NOT NULL REFERENCES sites,
    rule TEXT NOT NULL,
    until INTEGER NOT NULL,
    PRIMARY KEY (site_id, rule)
);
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
INSERT INTO "openings" VALUES(1,1,'loss','old','["https://shop.test/"]',5,'team',4,NULL);
INSERT INTO "openings" VALUES(2,1,'loss','track','["https://shop.test/"]',5,'team',4,NULL);
INSERT INTO "openings" VALUES(3,1,'finding','tool-lost error old','[]',7,'team',5,7);
INSERT INTO "openings" VALUES(4,1,'finding','tool-lost error track','[]',8,'team',6,NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    site_id INTEGER NOT NULL REFERENCES sites,
    key TEXT NOT NULL,
    position INTEGER NOT NULL,
    state TEXT,
    UNIQUE (site_id, key)
);
INSERT INTO "pages" VALUES(1,1,'https://shop.test/',0,'{"report":{"url":"https://shop.test/","final_url":"https://shop.test/","scenario":null,"status":"loaded","checked_at":"2026-12-26T09:36:06.631433Z","seconds":0.0,"browser":"156.0.1","forced":false,"complete":true,"devices":["desktop","phone"],"unknown_tools":[],"http_status":null,"retry_after":null,"api":true,"tokens":[{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-26T09:36:06Z","subdomains":false,"third_party":false,"detail":null}],"token_expires":"2027-03-26T09:36:06Z","hosts":[{"origin":"https://shop.test","state":"covered","tokens":{"chrome":{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-26T09:36:06Z","subdomains":false,"third_party":false,"detail":null}}}],"dormant_tools":[],"chatgpt_only_tools":[],"frames":[],"calls":[],"skipped_calls":[],"errors":[],"agentic":{"passed":3,"total":3,"audits":{"agent-accessibility-tree":"pass","webmcp-form-coverage":"not-applicable","webmcp-registered-tools":"informative","webmcp-schema-validity":"pass","cumulative-layout-shift":"pass","llms-txt":"not-applicable","ard-schema":"not-applicable"},"details":{}},"findings":[],"tools":[{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"devices":["desktop","phone"],"script":null,"registered_after":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"39c42ed11347f0a2"}]},"screens":["desktop","phone"],"absent_on":{},"pending":null,"lost":[{"since":"2026-12-26T09:36:06.634041Z","harmless_errors":[],"cause":null,"tool":{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"devices":["desktop","phone"],"script":null,"registered_after":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"3391a047c4e0c8d7","name":"track"}}],"earlier_errors":{},"outage":null,"failures":0,"not_before":null,"visited_in":6,"discovered":false,"misses":0,"cache":{"audited_at":null,"basis":"","screens":{},"sibling_host":null,"next_browser":null},"upgraded":false}');
CREATE TABLE probe_states (
    site_id INTEGER PRIMARY KEY REFERENCES sites (id),
    state TEXT NOT NULL
);
CREATE TABLE screenshots (page_id INTEGER PRIMARY KEY REFERENCES pages, at INTEGER NOT NULL, image BLOB NOT NULL);
INSERT INTO "screenshots" VALUES(1,1798277766631,X'61204A504547');
CREATE TABLE shares (key_hash TEXT PRIMARY KEY, tag TEXT NOT NULL, created_at INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE site_revisions (revision INTEGER PRIMARY KEY AUTOINCREMENT, site_id INTEGER NOT NULL UNIQUE);
INSERT INTO "site_revisions" VALUES(49,1);
CREATE TABLE site_states (site_id INTEGER PRIMARY KEY REFERENCES sites, state TEXT NOT NULL);
INSERT INTO "site_states" VALUES(1,'{"sweeps":6,"swept_at":"2026-12-26T09:36:06.634041Z","revision":1,"not_before":null,"dropped_pages":{},"hidden_findings":[],"flapping":{"old":{"sweeps":[6],"pages":["https://shop.test/"],"is_present":false,"is_learned":false,"unsent":null},"track":{"sweeps":[6],"pages":["https://shop.test/"],"is_present":false,"is_learned":false,"unsent":null}},"field_noise":{"search:#description":{"changed_in":6,"changed_at":"2026-12-26T09:36:06.634041Z","tool":"search","path":"","keyword":"description","parts":{"\"the … product\"":{"changed_in":6,"changed_at":"2026-12-26T09:36:06.634041Z","changes":3,"words":0}},"values":{"replaced":["86d6e5cb63cc6c06","2eb36994aad750a2","9d15172015f133c4","baafbf916c01a05e","68440117c1dd3050"],"returned":[]},"wordings":{"replaced":[],"returned":[]}}},"audit_flips":{},"warning_flips":{},"former_tools":{"old":["a02ba6a978603f6e"]}}');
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
, name TEXT);
INSERT INTO "sites" VALUES(1,'https://shop.test','shop.test',1,'["acme"]','error',1,3,3,1806053766000,1798277766634,1798277843978,1798279643978,1795651200000,'Acme Tea');
CREATE TABLE stopped_receivers (receiver TEXT PRIMARY KEY, url_hash TEXT);
CREATE TABLE sweeps (
    site_id INTEGER NOT NULL REFERENCES sites,
    at INTEGER NOT NULL,
    health TEXT NOT NULL,
    tools INTEGER,
    passed INTEGER,
    total INTEGER, trigger TEXT NOT NULL DEFAULT 'schedule', available INTEGER,
    PRIMARY KEY (site_id, at)
) WITHOUT ROWID;
INSERT INTO "sweeps" VALUES(1,1798277766512,'healthy',3,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798277766539,'healthy',3,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798277766569,'healthy',3,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798277766594,'healthy',3,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798277766615,'healthy',3,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798277766634,'error',1,3,3,'schedule',0);
CREATE TABLE tokens (
    site_id INTEGER NOT NULL REFERENCES sites,
    host TEXT NOT NULL,
    vendor TEXT NOT NULL,
    status TEXT NOT NULL,
    origin TEXT,
    third_party INTEGER NOT NULL,
    expires INTEGER
, in_frame INTEGER NOT NULL DEFAULT 0);
INSERT INTO "tokens" VALUES(1,'https://shop.test','chrome','valid','https://shop.test',0,1806053766000,0);
CREATE TABLE tool_spans (
    id INTEGER PRIMARY KEY,
    site_id INTEGER NOT NULL REFERENCES sites,
    page_id INTEGER NOT NULL REFERENCES pages,
    name TEXT NOT NULL,
    frame TEXT NOT NULL,
    version TEXT NOT NULL REFERENCES definitions,
    since INTEGER NOT NULL,
    until INTEGER
, noise INTEGER NOT NULL DEFAULT 0);
INSERT INTO "tool_spans" VALUES(1,1,1,'search','','fe62b8479ee2c4d0',1798277766512,1798277766539,0);
INSERT INTO "tool_spans" VALUES(2,1,1,'track','','3391a047c4e0c8d7',1798277766512,1798277766634,0);
INSERT INTO "tool_spans" VALUES(3,1,1,'old','','a02ba6a978603f6e',1798277766512,1798277766634,0);
INSERT INTO "tool_spans" VALUES(4,1,1,'search','','6bce2b2cdcda3de7',1798277766539,1798277766569,0);
INSERT INTO "tool_spans" VALUES(5,1,1,'search','','999141f0447d16d2',1798277766569,1798277766594,0);
INSERT INTO "tool_spans" VALUES(6,1,1,'search','','4ed2ec62bdb8ccce',1798277766594,1798277766615,0);
INSERT INTO "tool_spans" VALUES(7,1,1,'search','','3079813606640e28',1798277766615,1798277766634,1);
INSERT INTO "tool_spans" VALUES(8,1,1,'search','','39c42ed11347f0a2',1798277766634,NULL,1);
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
INSERT INTO "visits" VALUES(1,1798277766512,'loaded',3,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798277766539,'loaded',3,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798277766569,'loaded',3,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798277766594,'loaded',3,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798277766615,'loaded',3,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798277766634,'loaded',1,3,3,0,'156.0.1');
CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");
CREATE INDEX tool_spans_by_name ON tool_spans (site_id, name, since);
CREATE INDEX tool_spans_by_end ON tool_spans (site_id, until);
CREATE INDEX findings_by_site ON findings (site_id, rule, severity);
CREATE INDEX tokens_by_site ON tokens (site_id);
CREATE INDEX events_by_site ON events (site_id, number);
CREATE INDEX events_by_type ON events (type, number);
CREATE INDEX deliveries_by_status ON deliveries (status, receiver, id);
CREATE INDEX deliveries_by_event ON deliveries (event_number);
CREATE INDEX tool_spans_by_version ON tool_spans (version);
CREATE INDEX incidents_by_site ON incidents (site_id, until);
CREATE INDEX openings_by_key ON openings (site_id, kind, key) WHERE closed_by IS NULL;
CREATE INDEX openings_by_receiver ON openings (receiver) WHERE closed_by IS NULL;
CREATE INDEX openings_by_event ON openings (event_number);
CREATE INDEX openings_by_delivery ON openings (delivery_id);
CREATE INDEX openings_by_end ON openings (closed_by) WHERE closed_by NOT NULL;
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('site_revisions',49);
INSERT INTO "sqlite_sequence" VALUES('deliveries',7);
COMMIT;
