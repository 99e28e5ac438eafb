"""The latest run of each journey that a site still has."""

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.journeys import JourneyRun
from auditor.model.page_key import PageKey
from auditor.store.rows import select


def current_journeys(db: Database, site: str) -> list[Json]:
    """While a journey's first page is down, its run is the last known one."""
    rows = select(
        db,
        "SELECT key, json_extract(state, '$.report.journey', '$.outage.status') AS data"
        " FROM pages JOIN sites ON sites.id = site_id"
        # Only a scenario's key has a space. That spares the other pages the parsing of their JSON.
        " WHERE url = :site AND instr(key, ' ') AND json_extract(state, '$.report.journey') NOT NULL ORDER BY position",
        site=site,
    )
    found = []
    for row in rows:
        key, run, outage = PageKey.parse(row["key"]), JourneyRun(**row["data"][0]), row["data"][1]
        stopped_at = run.stopped_at.number if run.stopped_at else None
        found.append(
            {
                "name": key.scenario,
                "page": row["key"],
                "page_is_down": bool(outage),
                "stopped_at": stopped_at,
                "run": run,
            }
        )
    return found
