BEGIN TRANSACTION;
CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);
INSERT INTO "_sqlite_migrations" VALUES(1,'auditor','0001_initial','2026-12-25 19:42:43.737400+00:00');
CREATE TABLE definitions (version TEXT PRIMARY KEY, definition TEXT NOT NULL);
INSERT INTO "definitions" VALUES('4d6422c0705da80e','{"name":"search","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."},"sort":{"type":"string","description":"The order.","enum":["price","newest"]}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('3391a047c4e0c8d7','{"name":"track","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."}}},"output_schema":null,"annotations":{"readOnly":true}}');
INSERT INTO "definitions" VALUES('a82cf45ab85468f2','{"name":"search","kind":"imperative","title":null,"description":"Looks through the catalog.","input_schema":{"type":"object","properties":{"query":{"type":"string","description":"Words to look for."},"sort":{"type":"string","description":"The order.","enum":["price"]}}},"output_schema":null,"annotations":{"readOnly":true}}');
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
INSERT INTO "deliveries" VALUES(1,1,'on call','pending',0,NULL,NULL,NULL,0,NULL);
INSERT INTO "deliveries" VALUES(2,2,'on call','pending',0,NULL,NULL,NULL,0,NULL);
INSERT INTO "deliveries" VALUES(3,3,'on call','pending',0,NULL,NULL,NULL,0,NULL);
INSERT INTO "deliveries" VALUES(4,4,'on call','pending',0,NULL,NULL,NULL,0,NULL);
INSERT INTO "deliveries" VALUES(5,5,'on call','pending',0,NULL,NULL,NULL,0,NULL);
INSERT INTO "deliveries" VALUES(6,6,'on call','pending',0,NULL,NULL,NULL,0,NULL);
INSERT INTO "deliveries" VALUES(7,7,'on call','pending',0,NULL,NULL,NULL,0,NULL);
CREATE TABLE events (
    number INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    site_id INTEGER REFERENCES sites,
    type TEXT NOT NULL,
    at INTEGER NOT NULL,
    data TEXT NOT NULL
);
INSERT INTO "events" VALUES(1,'evt_6fb4a67886d94df0b6d1c7c797b7de34',1,'tools.changed',1798227763844,'{"site":"https://shop.test","cause":null,"changes":[{"class":"breaking","tool":"search","kind":"changed","pages":["https://shop.test/"],"summary":"sort no longer accepts \"newest\".","differences":[{"class":"breaking","path":"sort","keyword":"enum","summary":"sort no longer accepts \"newest\""}],"renamed_to":null,"renamed_from":null,"before":"4d6422c0705da80e","after":"a82cf45ab85468f2"}],"browser_changed":null}');
INSERT INTO "events" VALUES(2,'evt_45e2350292e140098d799df479802cd9',1,'tools.changed',1798227763862,'{"site":"https://shop.test","cause":"token-expired","changes":[{"class":"breaking","tool":"search","kind":"removed","pages":["https://shop.test/"],"summary":"Removed.","differences":[],"renamed_to":null,"renamed_from":null,"before":"a82cf45ab85468f2","after":null},{"class":"breaking","tool":"track","kind":"removed","pages":["https://shop.test/"],"summary":"Removed.","differences":[],"renamed_to":null,"renamed_from":null,"before":"3391a047c4e0c8d7","after":null}],"browser_changed":null}');
INSERT INTO "events" VALUES(3,'evt_39818366ed7b48f395994759646bee0d',1,'finding.opened',1798227763862,'{"rule":"token-expired","severity":"error","message":"The Chrome token on https://shop.test expired on 2026-12-24. 2 tools would register with a valid token: search and track.","fix":"Renew the token for https://shop.test at https://developer.chrome.com/origintrials, and deploy the new one.","subject":"https://shop.test chrome","tools":[],"party":null,"expires":null,"site":"https://shop.test","pages":["https://shop.test/"],"reminder_days":null,"browser_changed":null}');
INSERT INTO "events" VALUES(4,'evt_617d55be85f547128ac2ca3e888fd168',1,'tools.changed',1798227763878,'{"site":"https://shop.test","cause":"token-expired","changes":[{"class":"info","tool":"search","kind":"added","pages":["https://shop.test/"],"summary":"Back as it was.","differences":[],"renamed_to":null,"renamed_from":null,"before":null,"after":"a82cf45ab85468f2"},{"class":"info","tool":"track","kind":"added","pages":["https://shop.test/"],"summary":"Back as it was.","differences":[],"renamed_to":null,"renamed_from":null,"before":null,"after":"3391a047c4e0c8d7"}],"browser_changed":null}');
INSERT INTO "events" VALUES(5,'evt_4e9b189ecc6f44e4aa5704a32bcba111',1,'finding.resolved',1798227763878,'{"rule":"token-expired","severity":"error","message":"The Chrome token on https://shop.test expired on 2026-12-24. 2 tools would register with a valid token: search and track.","fix":"Renew the token for https://shop.test at https://developer.chrome.com/origintrials, and deploy the new one.","subject":"https://shop.test chrome","tools":[],"party":null,"expires":null,"site":"https://shop.test","pages":["https://shop.test/"],"reminder_days":null,"browser_changed":null}');
INSERT INTO "events" VALUES(6,'evt_a656b8d6cdd04a1ebd842e36a5fbec21',1,'finding.opened',1798227763956,'{"rule":"token-expiring","severity":"warning","message":"The Chrome token on https://shop.test ends in 4 days, on 2026-12-30.","fix":"Renew the token for https://shop.test at https://developer.chrome.com/origintrials, and deploy the new one.","subject":"https://shop.test chrome","tools":[],"party":null,"expires":"2026-12-30T19:42:43Z","site":"https://shop.test","pages":["https://shop.test/"],"reminder_days":7,"browser_changed":null}');
INSERT INTO "events" VALUES(7,'evt_90cd3d071413432ca75428200991b30d',1,'ratio.changed',1798227763956,'{"site":"https://shop.test","severity":"warning","before":{"passed":3,"total":3},"after":{"passed":3,"total":4},"pages":[{"page":"https://shop.test/","before":{"passed":3,"total":3},"after":{"passed":3,"total":4},"audits":[{"audit":"llms-txt","before":"not-applicable","after":"fail","details":["https://shop.test/llms.txt could not be read: HTTP 500."]}]}],"browser_changed":null}');
CREATE TABLE findings (site_id INTEGER REFERENCES sites, rule TEXT NOT NULL, severity TEXT NOT NULL, data TEXT NOT NULL);
INSERT INTO "findings" VALUES(1,'page-unreachable','error','{"rule":"page-unreachable","severity":"error","message":"https://shop.test/ gave no verdict: it answered HTTP 503.","fix":"Open it in a browser. If it is a private or staging host, see [network] in the config.","subject":"https://shop.test","tools":[],"party":null,"expires":null,"pages":["https://shop.test/"],"since":"2026-12-25T19:42:43.967697Z","held":true,"reminder_days":null}');
INSERT INTO "findings" VALUES(1,'token-expiring','warning','{"rule":"token-expiring","severity":"warning","message":"The Chrome token on https://shop.test ends in 4 days, on 2026-12-30.","fix":"Renew the token for https://shop.test at https://developer.chrome.com/origintrials, and deploy the new one.","subject":"https://shop.test chrome","tools":[],"party":null,"expires":"2026-12-30T19:42:43Z","pages":["https://shop.test/"],"since":"2026-12-25T19:42:43.956030Z","held":false,"reminder_days":7}');
CREATE TABLE heartbeat (id INTEGER PRIMARY KEY CHECK (id = 1), at INTEGER NOT NULL);
CREATE TABLE mutes (
    site_id INTEGER NOT NULL REFERENCES sites,
    rule TEXT NOT NULL,
    until INTEGER NOT NULL,
    PRIMARY KEY (site_id, rule)
);
INSERT INTO "mutes" VALUES(1,'token-expiring',1798486963971);
CREATE TABLE pages (
    id INTEGER PRIMARY KEY,
    site_id INTEGER NOT NULL REFERENCES sites,
    key TEXT NOT NULL,
    position INTEGER NOT NULL,
    state TEXT,
    UNIQUE (site_id, key)
);
INSERT INTO "pages" VALUES(1,1,'https://shop.test/',0,'{"report":{"url":"https://shop.test/","final_url":"https://shop.test/","scenario":null,"status":"loaded","checked_at":"2026-12-25T19:42:43.952308Z","seconds":0.0,"browser":"156.0.1","forced":false,"complete":true,"http_status":null,"retry_after":null,"api":true,"tokens":[{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2026-12-30T19:42:43Z","subdomains":false,"third_party":false,"detail":null}],"token_expires":"2026-12-30T19:42:43Z","hosts":[{"origin":"https://shop.test","state":"covered","tokens":{"chrome":{"status":"valid","vendor":"chrome","source":"meta","feature":"WebMCP","origin":"https://shop.test","expires":"2026-12-30T19:42:43Z","subdomains":false,"third_party":false,"detail":null}}}],"chatgpt_only_tools":[],"frames":[],"calls":[],"agentic":{"passed":3,"total":4,"audits":{"agent-accessibility-tree":"pass","webmcp-form-coverage":"not-applicable","webmcp-registered-tools":"informative","webmcp-schema-validity":"pass","cumulative-layout-shift":"pass","llms-txt":"fail","ard-schema":"not-applicable"},"details":{"llms-txt":["https://shop.test/llms.txt could not be read: HTTP 500."]}},"findings":[{"rule":"token-expiring","severity":"warning","message":"The Chrome token on https://shop.test ends in 4 days, on 2026-12-30.","fix":"Renew the token for https://shop.test at https://developer.chrome.com/origintrials, and deploy the new one.","subject":"https://shop.test chrome","tools":[],"party":null,"expires":"2026-12-30T19:42:43Z"}],"tools":[{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"a82cf45ab85468f2"},{"frame":"https://shop.test/","in_top_frame":true,"truncated":false,"seen_by":{"chrome":{"visible":"yes","basis":"measured","why":""},"edge":{"visible":"no","basis":"modelled","why":"no valid Edge token"},"chatgpt":{"visible":"yes","basis":"modelled","why":"a script tool in the top document"}},"version":"3391a047c4e0c8d7"}],"dormant_tools":[]},"outage":{"url":"https://shop.test/","final_url":null,"scenario":null,"status":"unreachable","checked_at":"2026-12-25T19:42:43.966906Z","seconds":0.0,"browser":"156.0.1","forced":false,"complete":false,"http_status":503,"retry_after":null,"api":false,"tokens":[],"token_expires":null,"hosts":[],"tools":[],"dormant_tools":[],"chatgpt_only_tools":[],"frames":[],"calls":[],"agentic":{"passed":0,"total":0,"audits":{},"details":{}},"findings":[{"rule":"page-unreachable","severity":"error","message":"https://shop.test/ gave no verdict: it answered HTTP 503.","fix":"Open it in a browser. If it is a private or staging host, see [network] in the config.","subject":"https://shop.test","tools":[],"party":null,"expires":null}]},"failures":1,"discovered":false,"moved_away":false}');
CREATE TABLE site_states (site_id INTEGER PRIMARY KEY REFERENCES sites, state TEXT NOT NULL);
INSERT INTO "site_states" VALUES(1,'{"sweeps":6,"swept_at":"2026-12-25T19:42:43.967697Z","not_before":null,"lost":{"search":["a82cf45ab85468f2"],"track":["3391a047c4e0c8d7"]},"flapping":{},"enum_changes":{"search:sort#enum":[2]},"gone_pages":[]}');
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
INSERT INTO "sites" VALUES(1,'https://shop.test','shop.test',1,'["shops"]','down',2,3,4,1798659763000,1798227763967,1798231043978,1798232843978,1795564800000);
CREATE TABLE stopped_receivers (receiver TEXT PRIMARY KEY);
CREATE TABLE sweeps (
    site_id INTEGER NOT NULL REFERENCES sites,
    at INTEGER NOT NULL,
    health TEXT NOT NULL,
    tools INTEGER,
    passed INTEGER,
    total INTEGER,
    PRIMARY KEY (site_id, at)
) WITHOUT ROWID;
INSERT INTO "sweeps" VALUES(1,1798227763822,'healthy',2,3,3);
INSERT INTO "sweeps" VALUES(1,1798227763844,'healthy',2,3,3);
INSERT INTO "sweeps" VALUES(1,1798227763862,'error',0,2,2);
INSERT INTO "sweeps" VALUES(1,1798227763878,'healthy',2,3,3);
INSERT INTO "sweeps" VALUES(1,1798227763956,'warning',2,3,4);
INSERT INTO "sweeps" VALUES(1,1798227763967,'down',NULL,NULL,NULL);
CREATE TABLE tokens (
    site_id INTEGER NOT NULL REFERENCES sites,
    host TEXT NOT NULL,
    vendor TEXT NOT NULL,
    status TEXT NOT NULL,
    origin TEXT,
    third_party INTEGER NOT NULL,
    expires INTEGER
);
INSERT INTO "tokens" VALUES(1,'https://shop.test','chrome','valid','https://shop.test',0,1798659763000);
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
INSERT INTO "tool_spans" VALUES(1,1,1,'search','','4d6422c0705da80e',1798227763822,1798227763844);
INSERT INTO "tool_spans" VALUES(2,1,1,'track','','3391a047c4e0c8d7',1798227763822,1798227763862);
INSERT INTO "tool_spans" VALUES(3,1,1,'search','','a82cf45ab85468f2',1798227763844,1798227763862);
INSERT INTO "tool_spans" VALUES(4,1,1,'search','','a82cf45ab85468f2',1798227763878,NULL);
INSERT INTO "tool_spans" VALUES(5,1,1,'track','','3391a047c4e0c8d7',1798227763878,NULL);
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
INSERT INTO "visits" VALUES(1,1798227763822,'loaded',2,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798227763844,'loaded',2,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798227763862,'loaded',0,2,2,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798227763878,'loaded',2,3,3,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798227763956,'loaded',2,3,4,0,'156.0.1');
INSERT INTO "visits" VALUES(1,1798227763967,'unreachable',NULL,NULL,NULL,0,'156.0.1');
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
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('deliveries',7);
COMMIT;
