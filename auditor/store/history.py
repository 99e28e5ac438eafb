"""Queries on the past: events, sweeps and versions of tools."""

from collections import defaultdict
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.page_key import PageKey
from auditor.model.tools import Tool
from auditor.store.rows import Paged, Paging, scalar, select, select_page
from auditor.store.state import load_definition, site_id


def totals(db: Database, site: str) -> Json:
    """How many pages, sweeps and events a site has."""
    return select(
        db,
        "SELECT (SELECT count(*) FROM pages WHERE site_id = :site_id AND state NOT NULL) AS pages,"
        " (SELECT count(*) FROM sweeps WHERE site_id = :site_id) AS sweeps,"
        " (SELECT count(*) FROM events WHERE site_id = :site_id) AS events",
        site_id=site_id(db, site),
    )[0]


def list_sweeps(db: Database, site: str, paging: Paging) -> Paged:
    sql = "SELECT at, health AS state, tools, passed, total, trigger FROM sweeps WHERE site_id = :site_id"
    return select_page(db, f"{sql} ORDER BY at DESC", paging, site_id=site_id(db, site))


def sweep_trigger(db: Database, site: str | None, at: datetime) -> str | None:
    """What started the sweep of this time, if it is still stored."""
    sql = "SELECT trigger FROM sweeps WHERE site_id = :site_id AND at = :at"
    trigger: str | None = scalar(db, sql, site_id=site_id(db, site), at=at)
    return trigger


def sweep_before(db: Database, site: str, moment: datetime) -> datetime | None:
    sql = "SELECT max(at) AS at FROM sweeps WHERE site_id = :site_id AND at < :moment"
    found: datetime | None = select(db, sql, site_id=site_id(db, site), moment=moment)[0]["at"]
    return found


def list_visits(db: Database, site: str, since: datetime | None) -> list[Json]:
    return select(
        db,
        "SELECT :site AS site, key AS page, at, status, tools, passed, total, milliseconds, browser"
        " FROM visits JOIN pages ON id = page_id WHERE site_id = :site_id AND at >= coalesce(:since, 0)"
        " ORDER BY at, position",
        site=site,
        site_id=site_id(db, site),
        since=since,
    )


def tool_spans(db: Database, site: str, since: datetime | None, paging: Paging) -> Paged:
    """When each version of each tool was on each page. The current spans come first, then the newest."""
    return select_page(
        db,
        "SELECT name, key AS page, frame, version, since, until FROM tool_spans s JOIN pages p ON p.id = page_id"
        " WHERE s.site_id = :site_id AND (until IS NULL OR until >= coalesce(:since, 0))"
        " ORDER BY until IS NULL DESC, since DESC",
        paging,
        site_id=site_id(db, site),
        since=since,
    )


def tool_versions(db: Database, site: str, name: str, paging: Paging) -> Paged:
    """The current versions first, then the newest. A current version lists only the pages that still have it."""
    found = select_page(
        db,
        "SELECT version, min(since) AS since, CASE WHEN count(*) = count(until) THEN max(until) END AS until,"
        " CASE WHEN count(*) = count(until) THEN json_group_array(DISTINCT key)"
        " ELSE json_group_array(DISTINCT key) FILTER (WHERE until IS NULL) END AS data"
        " FROM tool_spans s JOIN pages p ON p.id = page_id WHERE s.site_id = :site_id AND name = :name"
        " GROUP BY version ORDER BY count(*) = count(until), max(since) DESC",
        paging,
        site_id=site_id(db, site),
        name=name,
    )
    for row in found.items:
        row["pages"] = row.pop("data")
    return found


def tools_at(db: Database, site: str, moment: datetime) -> dict[PageKey, list[Tool]]:
    """By page, for the pages that had loaded by then."""
    site_row = site_id(db, site)
    tools = defaultdict[str, list[Tool]](list)
    sql = (
        "SELECT key FROM pages WHERE site_id = :site_id"
        " AND EXISTS (SELECT 1 FROM visits WHERE page_id = id AND at <= :moment AND status = 'loaded')"
        " AND (state NOT NULL OR EXISTS (SELECT 1 FROM visits WHERE page_id = id AND at >= :moment))"
    )
    watched = [row["key"] for row in select(db, sql, site_id=site_row, moment=moment)]
    sql = (
        "SELECT key, frame, version FROM tool_spans s JOIN pages p ON p.id = page_id"
        " WHERE s.site_id = :site_id AND since <= :moment AND (until IS NULL OR until > :moment)"
    )
    for row in select(db, sql, site_id=site_row, moment=moment):
        definition = dict(load_definition(db, row["version"]) or {})
        tools[row["key"]].append(Tool(**definition, frame=row["frame"], in_top_frame=not row["frame"]))
    return {PageKey.parse(key): tools[key] for key in watched}


def first_sweep(db: Database, site: str) -> datetime | None:
    sql = "SELECT min(at) AS at FROM sweeps WHERE site_id = :site_id"
    moment: datetime | None = select(db, sql, site_id=site_id(db, site))[0]["at"]
    return moment
