BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'auditor','0001_initial','2026-12-31 09:32:41.248907+00:00');
INSERT INTO "_sqlite_migrations" VALUES(2,'auditor','0002_incidents','2026-12-31 09:32:41.256402+00:00');
INSERT INTO "_sqlite_migrations" VALUES(3,'auditor','0003_alerts','2026-12-31 09:32:41.266717+00:00');
INSERT INTO "_sqlite_migrations" VALUES(4,'auditor','0003_field_noise','2026-12-31 09:32:41.271529+00:00');
INSERT INTO "_sqlite_migrations" VALUES(5,'auditor','0003_journeys','2026-12-31 09:32:41.273934+00:00');
INSERT INTO "_sqlite_migrations" VALUES(6,'auditor','0003_schedule','2026-12-31 09:32:41.276119+00:00');
INSERT INTO "_sqlite_migrations" VALUES(7,'auditor','0003_tracking','2026-12-31 09:32:41.277525+00:00');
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
INSERT INTO "definitions" VALUES('be61f8328d846406','{"name":"cart","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('a02ba6a978603f6e','{"name":"old","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('df01853e5de878fd','{"name":"planned","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('749f31fbfea7ed7b','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1000 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('3391a047c4e0c8d7','{"name":"track","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('6f0a3ed51d46a0d1','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1001 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('6cf631c5c0fb01be','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1002 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('d37622ad18f05365','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1003 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('2d9b3353f8127029','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1004 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('97bb06f45a1c42f6','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1005 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('7e270e1cda0f9456','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1010 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('dae524bc9ed63d62','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1011 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('bb31add2142de7f7','{"name":"search","kind":"imperative","title":null,"description":"Searches the 1012 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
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
, queued_at INTEGER, payload TEXT, ends_incident INTEGER NOT NULL DEFAULT 0, incident TEXT, topic TEXT, waits_until INTEGER, reached TEXT NOT NULL DEFAULT '[]');
INSERT INTO "deliveries" VALUES(1,1,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709561642,NULL,0,NULL,NULL,NULL,'[]');
INSERT INTO "deliveries" VALUES(2,2,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709561701,NULL,0,NULL,NULL,NULL,'[]');
INSERT INTO "deliveries" VALUES(3,3,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709561765,NULL,0,NULL,NULL,NULL,'[]');
INSERT INTO "deliveries" VALUES(4,6,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709562110,NULL,0,NULL,NULL,NULL,'[]');
INSERT INTO "deliveries" VALUES(5,8,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709562110,NULL,0,NULL,NULL,NULL,'[]');
INSERT INTO "deliveries" VALUES(6,9,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709562129,NULL,0,NULL,NULL,NULL,'[]');
INSERT INTO "deliveries" VALUES(7,10,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709562339,NULL,0,NULL,NULL,NULL,'[]');
INSERT INTO "deliveries" VALUES(8,12,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709562339,NULL,0,NULL,NULL,NULL,'[]');
INSERT INTO "deliveries" VALUES(9,14,'team','pending',0,NULL,NULL,NULL,0,NULL,1798709562503,NULL,0,NULL,NULL,NULL,'[]');
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    site_id INTEGER REFERENCES sites,
    type TEXT NOT NULL,
    at INTEGER NOT NULL,
    data TEXT NOT NULL
, suppressed TEXT, unsent_reason TEXT, group_key TEXT);
INSERT INTO "events" VALUES(1,'evt_d3a569c0333e4eff98c6cfb3717199c3',1,'tools.changed',1798709561608,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1001 products.\".","cause":null,"source":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1001 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"749f31fbfea7ed7b","after":"6f0a3ed51d46a0d1"}],"group":null,"browser_changed":null}',NULL,NULL,NULL);
INSERT INTO "events" VALUES(2,'evt_96137dad6fe740f9be9a8de36483445d',1,'tools.changed',1798709561684,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1002 products.\".","cause":null,"source":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1002 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"6f0a3ed51d46a0d1","after":"6cf631c5c0fb01be"}],"group":null,"browser_changed":null}',NULL,NULL,NULL);
INSERT INTO "events" VALUES(3,'evt_3ec3ef1c89ea4c5f88416cd4dde674bb',1,'tools.changed',1798709561739,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1003 products.\". This keeps changing, so we will stop sending it.","cause":null,"source":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1003 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"6cf631c5c0fb01be","after":"d37622ad18f05365"}],"group":null,"browser_changed":null}',NULL,NULL,NULL);
INSERT INTO "events" VALUES(4,'evt_eeec8ff88be346b8a81dd9db7bb7141c',1,'tools.changed',1798709561826,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1004 products.\".","cause":null,"source":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1004 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"d37622ad18f05365","after":"2d9b3353f8127029"}],"group":null,"browser_changed":null}','noise',NULL,NULL);
INSERT INTO "events" VALUES(5,'evt_272f8ebe1b5e47839fb7b54a6df1afec',1,'tools.changed',1798709561868,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1005 products.\".","cause":null,"source":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1005 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"2d9b3353f8127029","after":"97bb06f45a1c42f6"}],"group":null,"browser_changed":null}','noise',NULL,NULL);
INSERT INTO "events" VALUES(6,'evt_1a4961e76cb94545ad98f252f98ec7ef',1,'tools.changed',1798709562062,'{"site":"https://shop.test","cause":null,"changes":[{"class":"breaking","tool":"old","kind":"removed","pages":["https://shop.test/"],"summary":"Removed.","cause":null,"source":null,"differences":[],"renamed_to":null,"renamed_from":null,"before":"a02ba6a978603f6e","after":null}],"group":null,"browser_changed":null}',NULL,NULL,NULL);
INSERT INTO "events" VALUES(7,'evt_65b1bfa1301b4d648a75aedfdafa1b68',1,'tools.changed',1798709562062,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1010 products.\".","cause":null,"source":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1010 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"97bb06f45a1c42f6","after":"7e270e1cda0f9456"}],"group":null,"browser_changed":null}','noise',NULL,NULL);
INSERT INTO "events" VALUES(8,'evt_12e045acf60c4f06a3ff52ef54ae7f8b',1,'finding.opened',1798709562062,'{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"old has been gone from https://shop.test/ since 2026-12-31 09:32 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run `auditor accept https://shop.test old`","subject":"old","tools":["old"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":null,"site":"https://shop.test","pages":["https://shop.test/"],"group":null,"reminder_days":null,"resolution":null,"browser_changed":null}',NULL,NULL,NULL);
INSERT INTO "events" VALUES(9,'evt_f5dc5574951b490ea9810ef12a74fe00',1,'finding.resolved',1798709562124,'{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"old has been gone from https://shop.test/ since 2026-12-31 09:32 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run `auditor accept https://shop.test old`","subject":"old","tools":["old"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":null,"site":"https://shop.test","pages":["https://shop.test/"],"group":null,"reminder_days":null,"resolution":"accepted","browser_changed":null}',NULL,NULL,NULL);
INSERT INTO "events" VALUES(10,'evt_3afb027f69394f288ebe311bad6a37af',1,'tools.changed',1798709562288,'{"site":"https://shop.test","cause":null,"changes":[{"class":"breaking","tool":"track","kind":"removed","pages":["https://shop.test/"],"summary":"Removed.","cause":null,"source":null,"differences":[],"renamed_to":null,"renamed_from":null,"before":"3391a047c4e0c8d7","after":null}],"group":null,"browser_changed":null}',NULL,NULL,NULL);
INSERT INTO "events" VALUES(11,'evt_478d60fdae844a40917dd1c779e7aac8',1,'tools.changed',1798709562288,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1011 products.\".","cause":null,"source":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1011 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"7e270e1cda0f9456","after":"dae524bc9ed63d62"}],"group":null,"browser_changed":null}','noise',NULL,NULL);
INSERT INTO "events" VALUES(12,'evt_bb3dbe66577042999e071e5e8f6f1cec',1,'finding.opened',1798709562288,'{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"track has been gone from https://shop.test/ since 2026-12-31 09:32 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run `auditor accept https://shop.test track`","subject":"track","tools":["track"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":null,"site":"https://shop.test","pages":["https://shop.test/"],"group":null,"reminder_days":null,"resolution":null,"browser_changed":null}',NULL,NULL,NULL);
INSERT INTO "events" VALUES(13,'evt_7e150e76535346a9b00838cbc4cdf45e',1,'tools.changed',1798709562478,'{"site":"https://shop.test","cause":null,"changes":[{"class":"review","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"the description is now \"Searches the 1012 products.\".","cause":null,"source":null,"differences":[{"class":"review","path":"","keyword":"description","summary":"the description is now \"Searches the 1012 products.\"","pages":["https://shop.test/"]}],"renamed_to":null,"renamed_from":null,"before":"dae524bc9ed63d62","after":"bb31add2142de7f7"}],"group":null,"browser_changed":null}','noise',NULL,NULL);
INSERT INTO "events" VALUES(14,'evt_670ce8e56d394175accf63954456a40e',1,'finding.opened',1798709562478,'{"rule":"tool-intermittent","title":"A tool fails in some loads","severity":"error","advice":false,"message":"cart is missing in 3 of 6 loads of https://shop.test/.","fix":"The page is served in several versions. Finish or undo the rollout, or repair the server or cache that differs. If it is intended, accept that in the dashboard, or run `auditor accept https://shop.test cart`","subject":"cart","tools":["cart"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":{"bad_loads":3,"loads":6,"devices":["desktop","phone"],"cause":null,"evidence":"","errors":[]},"site":"https://shop.test","pages":["https://shop.test/"],"group":null,"reminder_days":null,"resolution":null,"browser_changed":null}',NULL,NULL,NULL);
CREATE TABLE failing_receivers (receiver TEXT PRIMARY KEY, since INTEGER NOT NULL, error TEXT NOT NULL);
CREATE TABLE findings (site_id INTEGER REFERENCES sites, rule TEXT NOT NULL, severity TEXT NOT NULL, data TEXT NOT NULL);
INSERT INTO "findings" VALUES(1,'tool-intermittent','error','{"rule":"tool-intermittent","title":"A tool fails in some loads","severity":"error","advice":false,"message":"cart is missing in 4 of 8 loads of https://shop.test/.","fix":"The page is served in several versions. Finish or undo the rollout, or repair the server or cache that differs. If it is intended, accept that in the dashboard, or run `auditor accept https://shop.test cart`","subject":"cart","tools":["cart"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":{"bad_loads":4,"loads":8,"devices":["desktop","phone"],"cause":null,"evidence":"","errors":[]},"pages":["https://shop.test/"],"since":"2026-12-31T09:32:42.478054Z","held":false,"announced":true,"seen_as":null,"reminder_days":null}');
INSERT INTO "findings" VALUES(1,'tool-lost','error','{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"track has been gone from https://shop.test/ since 2026-12-31 09:32 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run `auditor accept https://shop.test track`","subject":"track","tools":["track"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":null,"pages":["https://shop.test/"],"since":"2026-12-31T09:32:42.288563Z","held":false,"announced":true,"seen_as":null,"reminder_days":null}');
INSERT INTO "findings" VALUES(1,'noise-learned','info','{"rule":"noise-learned","title":"A value keeps changing","severity":"info","advice":false,"message":"The description of search keeps changing. We no longer send changes of the number in \"the … products\". We forget this once it has not changed for 10 sweeps and 7 days, on 2027-01-07 at the earliest.","fix":"Nothing is needed. Any other change of the tool is still sent.","subject":"search:#description","tools":["search"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":null,"pages":[],"since":"2026-12-31T09:32:41.739234Z","held":false,"announced":false,"seen_as":null,"reminder_days":null}');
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
INSERT INTO "incidents" VALUES(1,1,'tool-lost','old','{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"old has been gone from https://shop.test/ since 2026-12-31 09:32 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run `auditor accept https://shop.test old`","subject":"old","tools":["old"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":null,"pages":["https://shop.test/"],"since":"2026-12-31T09:32:42.062040Z","held":false,"announced":true,"seen_as":null,"reminder_days":null}',1798709562062,1798709562126,'accepted');
INSERT INTO "incidents" VALUES(2,1,'tool-lost','track','{"rule":"tool-lost","title":"A tool is gone","severity":"error","advice":false,"message":"track has been gone from https://shop.test/ since 2026-12-31 09:32 UTC.","fix":"Restore the tool. If it was removed on purpose, accept that in the dashboard, or run `auditor accept https://shop.test track`","subject":"track","tools":["track"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":null,"pages":["https://shop.test/"],"since":"2026-12-31T09:32:42.288563Z","held":false,"announced":true,"seen_as":null,"reminder_days":null}',1798709562288,NULL,NULL);
INSERT INTO "incidents" VALUES(3,1,'tool-intermittent','cart','{"rule":"tool-intermittent","title":"A tool fails in some loads","severity":"error","advice":false,"message":"cart is missing in 4 of 8 loads of https://shop.test/.","fix":"The page is served in several versions. Finish or undo the rollout, or repair the server or cache that differs. If it is intended, accept that in the dashboard, or run `auditor accept https://shop.test cart`","subject":"cart","tools":["cart"],"party":null,"expires":null,"source":null,"renamed_to":null,"mix":{"bad_loads":4,"loads":8,"devices":["desktop","phone"],"cause":null,"evidence":"","errors":[]},"pages":["https://shop.test/"],"since":"2026-12-31T09:32:42.478054Z","held":false,"announced":true,"seen_as":null,"reminder_days":null}',1798709562478,NULL,NULL);
CREATE TABLE journey_steps (
    page_id INTEGER NOT NULL REFERENCES pages,
    at INTEGER NOT NULL,
    screen TEXT NOT NULL,
    number INTEGER NOT NULL,
    action TEXT NOT NULL,
    target TEXT NOT NULL,
    outcome TEXT NOT NULL,
    milliseconds INTEGER,
    detail TEXT NOT NULL,
    PRIMARY KEY (page_id, at, screen, number)
) WITHOUT ROWID;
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
, incident TEXT, account TEXT);
INSERT INTO "openings" VALUES(1,1,'loss','old','["https://shop.test/"]',6,'team',4,NULL,NULL,NULL);
INSERT INTO "openings" VALUES(2,1,'finding','tool-lost error old','[]',8,'team',5,6,NULL,NULL);
INSERT INTO "openings" VALUES(3,1,'loss','track','["https://shop.test/"]',10,'team',7,NULL,NULL,NULL);
INSERT INTO "openings" VALUES(4,1,'finding','tool-lost error track','[]',12,'team',8,NULL,NULL,NULL);
INSERT INTO "openings" VALUES(5,1,'finding','tool-intermittent error cart','[]',14,'team',9,NULL,NULL,NULL);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    site_id INTEGER NOT NULL REFERENCES sites,
    key TEXT NOT NULL,
    position INTEGER NOT NULL,
    state TEXT,
    UNIQUE (site_id, key)
);
INSERT INTO "pages" VALUES(1,1,'https://shop.test/',0,'{"screens":{"desktop":{"report":{"url":"https://shop.test/","final_url":"https://shop.test/","scenario":null,"status":"loaded","checked_at":"2026-12-31T09:32:42.255425Z","seconds":0.0,"browser":"156.0.1","forced":false,"complete":true,"devices":["desktop"],"unknown_tools":[],"http_status":null,"retry_after":null,"api":true,"tokens":[{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}],"token_expires":"2027-03-31T09:32:41Z","hosts":[{"origin":"https://shop.test","state":"covered","tokens":{"chrome":{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}}}],"dormant_tools":[],"chatgpt_only_tools":[],"plain_forms":0,"frames":[],"calls":[],"skipped_calls":[],"journey":null,"errors":[],"scripts_on_the_way":[],"agentic":{"passed":3,"total":3,"audits":{"agent-accessibility-tree":"pass","webmcp-form-coverage":"not-applicable","webmcp-registered-tools":"informative","webmcp-schema-validity":"pass","cumulative-layout-shift":"pass","llms-txt":"not-applicable","ard-schema":"not-applicable"},"details":{}},"findings":[],"tools":[{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"be61f8328d846406"},{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"df01853e5de878fd"},{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"bb31add2142de7f7"}]},"unconfirmed":[{"url":"https://shop.test/","final_url":"https://shop.test/","scenario":null,"status":"loaded","checked_at":"2026-12-31T09:32:42.521629Z","seconds":0.0,"browser":"156.0.1","forced":false,"complete":true,"devices":["desktop"],"unknown_tools":[],"http_status":null,"retry_after":null,"api":true,"tokens":[{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}],"token_expires":"2027-03-31T09:32:41Z","hosts":[{"origin":"https://shop.test","state":"covered","tokens":{"chrome":{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}}}],"tools":[{"name":"search","kind":"imperative","title":null,"description":"Searches the 1012 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true},"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}}},{"name":"planned","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true},"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}}}],"dormant_tools":[],"chatgpt_only_tools":[],"plain_forms":0,"frames":[],"calls":[],"skipped_calls":[],"journey":null,"errors":[],"scripts_on_the_way":[],"agentic":{"passed":3,"total":3,"audits":{"agent-accessibility-tree":"pass","webmcp-form-coverage":"not-applicable","webmcp-registered-tools":"informative","webmcp-schema-validity":"pass","cumulative-layout-shift":"pass","llms-txt":"not-applicable","ard-schema":"not-applicable"},"details":{}},"findings":[]}],"unknown":{},"seen_at":"2026-12-31T09:32:42.521629Z","outage":null,"failures":0},"phone":{"report":{"url":"https://shop.test/","final_url":"https://shop.test/","scenario":null,"status":"loaded","checked_at":"2026-12-31T09:32:42.255425Z","seconds":0.0,"browser":"156.0.1","forced":false,"complete":true,"devices":["phone"],"unknown_tools":[],"http_status":null,"retry_after":null,"api":true,"tokens":[{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}],"token_expires":"2027-03-31T09:32:41Z","hosts":[{"origin":"https://shop.test","state":"covered","tokens":{"chrome":{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}}}],"dormant_tools":[],"chatgpt_only_tools":[],"plain_forms":0,"frames":[],"calls":[],"skipped_calls":[],"journey":null,"errors":[],"scripts_on_the_way":[],"agentic":{"passed":3,"total":3,"audits":{"agent-accessibility-tree":"pass","webmcp-form-coverage":"not-applicable","webmcp-registered-tools":"informative","webmcp-schema-validity":"pass","cumulative-layout-shift":"pass","llms-txt":"not-applicable","ard-schema":"not-applicable"},"details":{}},"findings":[],"tools":[{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"be61f8328d846406"},{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"df01853e5de878fd"},{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"bb31add2142de7f7"}]},"unconfirmed":[{"url":"https://shop.test/","final_url":"https://shop.test/","scenario":null,"status":"loaded","checked_at":"2026-12-31T09:32:42.521629Z","seconds":0.0,"browser":"156.0.1","forced":false,"complete":true,"devices":["phone"],"unknown_tools":[],"http_status":null,"retry_after":null,"api":true,"tokens":[{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}],"token_expires":"2027-03-31T09:32:41Z","hosts":[{"origin":"https://shop.test","state":"covered","tokens":{"chrome":{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}}}],"tools":[{"name":"search","kind":"imperative","title":null,"description":"Searches the 1012 products.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true},"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}}},{"name":"planned","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true},"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}}}],"dormant_tools":[],"chatgpt_only_tools":[],"plain_forms":0,"frames":[],"calls":[],"skipped_calls":[],"journey":null,"errors":[],"scripts_on_the_way":[],"agentic":{"passed":3,"total":3,"audits":{"agent-accessibility-tree":"pass","webmcp-form-coverage":"not-applicable","webmcp-registered-tools":"informative","webmcp-schema-validity":"pass","cumulative-layout-shift":"pass","llms-txt":"not-applicable","ard-schema":"not-applicable"},"details":{}},"findings":[]}],"unknown":{},"seen_at":"2026-12-31T09:32:42.521629Z","outage":null,"failures":0}},"report":{"url":"https://shop.test/","final_url":"https://shop.test/","scenario":null,"status":"loaded","checked_at":"2026-12-31T09:32:42.255425Z","seconds":0.0,"browser":"156.0.1","forced":false,"complete":true,"devices":["desktop","phone"],"unknown_tools":[],"http_status":null,"retry_after":null,"api":true,"tokens":[{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}],"token_expires":"2027-03-31T09:32:41Z","hosts":[{"origin":"https://shop.test","state":"covered","tokens":{"chrome":{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2027-03-31T09:32:41Z","subdomains":false,"third_party":false,"detail":null}}}],"dormant_tools":[],"chatgpt_only_tools":[],"plain_forms":0,"frames":[],"calls":[],"skipped_calls":[],"journey":null,"errors":[],"scripts_on_the_way":[],"agentic":{"passed":3,"total":3,"audits":{"agent-accessibility-tree":"pass","webmcp-form-coverage":"not-applicable","webmcp-registered-tools":"informative","webmcp-schema-validity":"pass","cumulative-layout-shift":"pass","llms-txt":"not-applicable","ard-schema":"not-applicable"},"details":{}},"findings":[],"tools":[{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop","phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"be61f8328d846406"},{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop","phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"df01853e5de878fd"},{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop","phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"bb31add2142de7f7"}]},"doubts":{"cart":{"observations":[[9,["desktop","phone"],false,false],[9,["phone"],true,false],[9,["phone"],false,false],[9,["desktop"],true,false],[9,["desktop"],false,false],[9,["phone"],true,false],[10,["desktop","phone"],false,false],[10,["phone"],true,false]],"earlier_versions":{},"mix":{"bad_loads":4,"loads":8,"devices":["desktop","phone"],"cause":null,"evidence":"","errors":[]},"mixed_since":"2026-12-31T09:32:42.478054Z","is_missing":true,"subject":"cart","source":null,"is_accepted":false}},"pending":false,"lost":[{"since":"2026-12-31T09:32:42.288563Z","harmless_errors":[],"cause":null,"cause_subject":"","renamed_to":null,"tool":{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"schema_unknown":false,"devices":["desktop","phone"],"desktop_definition":null,"script":null,"registered_after":null,"met_at_step":null,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"3391a047c4e0c8d7","name":"track"}}],"accepted":{},"outage":null,"failures":0,"not_before":null,"visited_in":10,"discovered":false,"misses":0,"is_gone":false,"cache":{"audited_at":null,"basis":"","screens":{},"sibling_host":null,"next_browser":null}}');
CREATE TABLE probe_states (
    site_id INTEGER PRIMARY KEY REFERENCES sites (id),
    state TEXT NOT NULL
);
CREATE TABLE receivers (
    receiver TEXT PRIMARY KEY,
    format TEXT NOT NULL,
    destination TEXT NOT NULL,
    -- JSON: its `sites` and `tags`, and its other filters.
    audience TEXT NOT NULL DEFAULT '[[],[]]',
    filters TEXT NOT NULL DEFAULT '{}'
);
INSERT INTO "receivers" VALUES('team','json','a0e774ef','[[],[]]','{}');
CREATE TABLE screenshots (page_id INTEGER PRIMARY KEY REFERENCES pages, at INTEGER NOT NULL, image BLOB NOT NULL);
INSERT INTO "screenshots" VALUES(1,1798709562521,X'61204A504547');
CREATE TABLE shares (key_hash TEXT PRIMARY KEY, tag TEXT NOT NULL, created_at INTEGER NOT NULL) WITHOUT ROWID;
CREATE TABLE site_revisions (revision INTEGER PRIMARY KEY AUTOINCREMENT, site_id INTEGER NOT NULL UNIQUE);
INSERT INTO "site_revisions" VALUES(93,1);
CREATE TABLE site_settings (site_id INTEGER PRIMARY KEY REFERENCES sites, digest TEXT NOT NULL);
CREATE TABLE site_sources (
    site_id INTEGER NOT NULL REFERENCES sites,
    source TEXT NOT NULL,
    -- When a change on another site called for a sweep of this one. NULL once this one has shown a change too.
    asked_at INTEGER,
    -- Whether that sweep is still to end.
    is_waiting INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (site_id, source)
) WITHOUT ROWID;
CREATE TABLE site_states (site_id INTEGER PRIMARY KEY REFERENCES sites, state TEXT NOT NULL);
INSERT INTO "site_states" VALUES(1,'{"sweeps":10,"swept_at":"2026-12-31T09:32:42.541741Z","revision":2,"not_before":null,"sibling":{"host":null,"findings":[],"unconfirmed":null},"dropped_pages":{},"hidden_findings":[],"plans":{"planned":"2100-01-01T00:00:00Z"},"field_noise":{"search:#description":{"changed_in":9,"changed_at":"2026-12-31T09:32:42.478054Z","tool":"search","path":"","keyword":"description","parts":[{"changed_in":9,"changed_at":"2026-12-31T09:32:42.478054Z","place":["the","products",1],"shape":"number","is_breaking":false,"changes":3}],"values":{"replaced":["6bbe67074e31817b","828782c1068f92fa","bb565a25abb59aad","705bc01a9696bd5b","27ac965a68c3927f","ef0df007fd7b0ba1","40e7b8e16b692740","affda2add9cf2188"],"unconfirmed":[],"returned":[]},"wordings":{"replaced":[],"unconfirmed":[],"returned":[]},"sends_next":false}},"flips":{"old":{"desktop https://shop.test/":{"sweeps":[7],"is_noisy":false,"state":"absent","told":"absent"},"phone https://shop.test/":{"sweeps":[7],"is_noisy":false,"state":"absent","told":"absent"}},"track":{"desktop https://shop.test/":{"sweeps":[8],"is_noisy":false,"state":"absent","told":"absent"},"phone https://shop.test/":{"sweeps":[8],"is_noisy":false,"state":"absent","told":"absent"}}},"former_tools":{"old":["a02ba6a978603f6e"]}}');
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
INSERT INTO "sites" VALUES(1,'https://shop.test','shop.test',1,'[]','error',3,3,3,1806485561000,1798709562541,1798709843978,1798711643978,1796083200000,NULL);
CREATE TABLE stopped_receivers (receiver TEXT PRIMARY KEY);
CREATE TABLE sweep_requests (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    site_id INTEGER NOT NULL REFERENCES sites,
    trigger TEXT NOT NULL,
    kind TEXT NOT NULL,
    UNIQUE (site_id, trigger, kind)
);
CREATE TABLE sweeps (
    site_id INTEGER NOT NULL REFERENCES sites,
    at INTEGER NOT NULL,
    health TEXT NOT NULL,
    tools INTEGER,
    passed INTEGER,
    total INTEGER, trigger TEXT NOT NULL DEFAULT 'schedule', available INTEGER,
    PRIMARY KEY (site_id, at)
) WITHOUT ROWID;
INSERT INTO "sweeps" VALUES(1,1798709561539,'healthy',5,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798709561608,'healthy',5,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798709561684,'healthy',5,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798709561739,'healthy',5,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798709561826,'healthy',5,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798709561868,'healthy',5,3,3,'schedule',1);
INSERT INTO "sweeps" VALUES(1,1798709562062,'error',4,3,3,'schedule',0);
INSERT INTO "sweeps" VALUES(1,1798709562288,'error',3,3,3,'schedule',0);
INSERT INTO "sweeps" VALUES(1,1798709562478,'error',3,3,3,'schedule',0);
INSERT INTO "sweeps" VALUES(1,1798709562541,'error',3,3,3,'schedule',0);
CREATE TABLE tokens (
    site_id INTEGER NOT NULL REFERENCES sites,
    host TEXT NOT NULL,
    vendor TEXT NOT NULL,
    status TEXT NOT NULL,
    origin TEXT,
    third_party INTEGER NOT NULL,
    expires INTEGER
, in_frame INTEGER NOT NULL DEFAULT 0);
INSERT INTO "tokens" VALUES(1,'https://shop.test','chrome','valid','https://shop.test',0,1806485561000,0);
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
INSERT INTO "tool_spans" VALUES(1,1,1,'cart','','be61f8328d846406',1798709561539,NULL,0);
INSERT INTO "tool_spans" VALUES(2,1,1,'old','','a02ba6a978603f6e',1798709561539,1798709562062,0);
INSERT INTO "tool_spans" VALUES(3,1,1,'planned','','df01853e5de878fd',1798709561539,NULL,0);
INSERT INTO "tool_spans" VALUES(4,1,1,'search','','749f31fbfea7ed7b',1798709561539,1798709561608,0);
INSERT INTO "tool_spans" VALUES(5,1,1,'track','','3391a047c4e0c8d7',1798709561539,1798709562288,0);
INSERT INTO "tool_spans" VALUES(6,1,1,'search','','6f0a3ed51d46a0d1',1798709561608,1798709561684,0);
INSERT INTO "tool_spans" VALUES(7,1,1,'search','','6cf631c5c0fb01be',1798709561684,1798709561739,0);
INSERT INTO "tool_spans" VALUES(8,1,1,'search','','d37622ad18f05365',1798709561739,1798709561826,0);
INSERT INTO "tool_spans" VALUES(9,1,1,'search','','2d9b3353f8127029',1798709561826,1798709561868,1);
INSERT INTO "tool_spans" VALUES(10,1,1,'search','','97bb06f45a1c42f6',1798709561868,1798709562062,1);
INSERT INTO "tool_spans" VALUES(11,1,1,'search','','7e270e1cda0f9456',1798709562062,1798709562288,1);
INSERT INTO "tool_spans" VALUES(12,1,1,'search','','dae524bc9ed63d62',1798709562288,1798709562478,1);
INSERT INTO "tool_spans" VALUES(13,1,1,'search','','bb31add2142de7f7',1798709562478,NULL,1);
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
INSERT INTO "visits" VALUES(1,1798709561539,'loaded',5,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709561608,'loaded',5,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709561684,'loaded',5,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709561739,'loaded',5,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709561826,'loaded',5,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709561868,'loaded',5,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709562062,'loaded',4,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709562288,'loaded',3,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709562478,'loaded',3,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798709562541,'loaded',3,3,3,0,'156.0.1');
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
CREATE INDEX events_by_group ON events (group_key, site_id) WHERE group_key NOT NULL;
CREATE INDEX deliveries_by_incident ON deliveries (incident, receiver) WHERE incident NOT NULL;
CREATE INDEX deliveries_by_topic ON deliveries (topic, receiver) WHERE topic NOT NULL;
CREATE INDEX openings_by_incident ON openings (incident, receiver) WHERE closed_by IS NULL;
CREATE INDEX site_sources_by_source ON site_sources (source);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('site_revisions',93);
INSERT INTO "sqlite_sequence" VALUES('sweep_requests',0);
INSERT INTO "sqlite_sequence" VALUES('deliveries',9);
COMMIT;
