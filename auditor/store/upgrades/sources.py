"""Fills `site_sources` from the stored pages, so that sites which share a script are known before their next sweep."""

from sqlite_utils import Database

from auditor.web.urls import is_web, without_version

_SOURCES = """
SELECT DISTINCT site_id, iif(json_extract(tool, '$.in_top_frame'), NULL, json_extract(tool, '$.frame')),
    nullif(json_extract(tool, '$.script'), json_extract(tool, '$.frame'))
FROM (
    SELECT site_id, value AS tool FROM pages, json_each(state, '$.report.tools')
    UNION ALL SELECT site_id, json_extract(value, '$.tool') FROM pages, json_each(state, '$.lost')
)
"""


def fill_site_sources(db: Database) -> None:
    for site_id, *urls in db.execute(_SOURCES).fetchall():
        for url in (url for url in urls if url and is_web(url)):
            sql = "INSERT OR IGNORE INTO site_sources (site_id, source) VALUES (?, ?)"
            db.execute(sql, [site_id, without_version(url)])
