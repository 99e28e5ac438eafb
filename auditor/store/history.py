"""Queries on the past: events, sweeps, versions of tools, and deliveries."""

from collections import defaultdict
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.page_key import PageKey
from auditor.model.tools import Tool
from auditor.store.rows import Paged, Paging, select, select_page
from auditor.store.state import load_definition, site_id

_EVENTS = "SELECT id, type, at AS timestamp, data FROM events"
_DELIVERIES = (
    "SELECT d.id, receiver, status, attempts, tried_at, next_at, error, e.id AS event_id, type, at, data"
    " FROM deliveries d JOIN events e ON number = event_number"
)
_MAX_SPANS = 5000


def list_events(
    db: Database, paging: Paging, site: str | None = None, kind: str = "", since: datetime | None = None
) -> Paged:
    """The newest first."""
    conditions = {"site_id = :own": site, "+type = :kind" if site else "type = :kind": kind, "at >= :since": since}
    where = " AND ".join(["1", *(condition for condition, given in conditions.items() if given)])
    sql = f"{_EVENTS} WHERE {where} ORDER BY number DESC"
    return select_page(db, sql, paging, own=site_id(db, site), kind=kind, since=since)


def find_event(db: Database, event_id: str) -> Json | None:
    found = select(db, f"{_EVENTS} WHERE id = :id", id=event_id)
    return found[0] | {"deliveries": select(db, f"{_DELIVERIES} WHERE e.id = :id", id=event_id)} if found else None


def list_deliveries(db: Database, paging: Paging, status: str = "") -> Paged:
    """`undelivered` stands for both pending and failed."""
    where = {"": "1", "undelivered": "status IN ('pending', 'failed')"}.get(status, "status = :status")
    chosen = f"SELECT id FROM deliveries WHERE {where} ORDER BY id DESC LIMIT :limit + :offset"
    return select_page(db, f"{_DELIVERIES} WHERE d.id IN ({chosen}) ORDER BY d.id DESC", paging, status=status)


def count_undelivered(db: Database) -> dict[str, int]:
    sql = "SELECT status, count(*) AS n FROM deliveries WHERE status IN ('pending', 'failed') GROUP BY 1"
    return {"pending": 0, "failed": 0} | {row["status"]: row["n"] for row in select(db, sql)}


def list_sweeps(db: Database, site: str, paging: Paging) -> Paged:
    sql = "SELECT at, health AS state, tools, passed, total FROM sweeps WHERE site_id = :own ORDER BY at DESC"
    return select_page(db, sql, paging, own=site_id(db, site))


def list_visits(db: Database, site: str, since: datetime | None) -> list[Json]:
    return select(
        db,
        "SELECT :site AS site, key AS page, at, status, tools, passed, total, milliseconds, browser"
        " FROM visits JOIN pages ON id = page_id WHERE site_id = :own AND at >= coalesce(:since, 0)"
        " ORDER BY at, position",
        site=site,
        own=site_id(db, site),
        since=since,
    )


def tool_spans(db: Database, site: str, since: datetime | None) -> list[Json]:
    """When each version of each tool stood on each page: the latest few thousand, the oldest first."""
    rows = select(
        db,
        "SELECT name, key AS page, frame, version, since, until FROM tool_spans s JOIN pages p ON p.id = page_id"
        " WHERE s.site_id = :own AND (until IS NULL OR until >= coalesce(:since, 0))"
        " ORDER BY until IS NULL DESC, since DESC LIMIT :limit",
        own=site_id(db, site),
        since=since,
        limit=_MAX_SPANS,
    )
    return sorted(rows, key=lambda row: row["since"])


def tool_versions(db: Database, site: str, name: str, paging: Paging) -> Paged:
    """Those that stand now first, then the newest."""
    found = select_page(
        db,
        "SELECT version, min(since) AS since, CASE WHEN count(*) = count(until) THEN max(until) END AS until,"
        " json_group_array(DISTINCT key) AS data FROM tool_spans s JOIN pages p ON p.id = page_id"
        " WHERE s.site_id = :own AND name = :name GROUP BY version ORDER BY count(*) = count(until), max(since) DESC",
        paging,
        own=site_id(db, site),
        name=name,
    )
    for row in found.items:
        row["pages"] = row.pop("data")
    return found


def tools_at(db: Database, site: str, moment: datetime) -> dict[PageKey, list[Tool]]:
    """By page, for the pages that had loaded by then."""
    own, tools = site_id(db, site), defaultdict[str, list[Tool]](list)
    sql = (
        "SELECT key FROM pages WHERE site_id = :own"
        " AND EXISTS (SELECT 1 FROM visits WHERE page_id = id AND at <= :moment AND status = 'loaded')"
        " AND (state NOT NULL OR EXISTS (SELECT 1 FROM visits WHERE page_id = id AND at >= :moment))"
    )
    watched = [row["key"] for row in select(db, sql, own=own, moment=moment)]
    sql = (
        "SELECT key, frame, version FROM tool_spans s JOIN pages p ON p.id = page_id"
        " WHERE s.site_id = :own AND since <= :moment AND (until IS NULL OR until > :moment)"
    )
    for row in select(db, sql, own=own, moment=moment):
        definition = dict(load_definition(db, row["version"]) or {})
        tools[row["key"]].append(Tool(**definition, frame=row["frame"], in_top_frame=not row["frame"]))
    return {PageKey.parse(key): tools[key] for key in watched}


def first_sweep(db: Database, site: str) -> datetime | None:
    moment: datetime | None = select(
        db, "SELECT min(at) AS at FROM sweeps WHERE site_id = :own", own=site_id(db, site)
    )[0]["at"]
    return moment
