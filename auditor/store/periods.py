"""Queries on what happened to one site in a period, for the report."""

import json
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.store.rows import select
from auditor.store.state import site_id


def sweeps_between(db: Database, site: str, start: datetime, end: datetime) -> list[Json]:
    """The oldest first, from the last sweep before the start.

    `thinned` says that sweeps after it were deleted, and `unreachable` that a page which matters did not load.
    The visit of a page that is down on one screen counts as loaded. Until it is sent, that is the only error which
    has no incident.
    """
    return select(
        db,
        "SELECT at, available, s.tools, s.passed, s.total, at < thinned_at AS thinned,"
        " available IS 0 AND (s.health = 'down' OR EXISTS (SELECT 1 FROM pages p JOIN visits v ON page_id = p.id"
        " WHERE p.site_id = :site_id AND v.at = s.at AND status = 'unreachable')"
        " OR s.health = 'error' AND s.tools AND NOT EXISTS (SELECT 1 FROM incidents WHERE site_id = :site_id"
        " AND since <= s.at AND (until IS NULL OR until > s.at))) AS unreachable"
        " FROM sweeps s JOIN sites ON id = site_id WHERE site_id = :site_id AND at <= :end"
        " AND at >= coalesce((SELECT max(at) FROM sweeps WHERE site_id = :site_id AND at <= :start), 0) ORDER BY at",
        site_id=site_id(db, site),
        start=start,
        end=end,
    )


def incidents_between(db: Database, site: str, start: datetime, end: datetime) -> list[Json]:
    """The incidents that were open at any moment of the period.

    `data` is the finding, and `vanished` has the tools that left a page when it opened.
    """
    rows = select(
        db,
        "SELECT data, since, until, resolution, (SELECT json_group_array(DISTINCT name) FROM tool_spans ended"
        " WHERE site_id = :site_id AND until = i.since AND NOT EXISTS (SELECT 1 FROM tool_spans"
        " WHERE site_id = :site_id AND name = ended.name AND since = ended.until AND page_id = ended.page_id))"
        " AS vanished FROM incidents i"
        " WHERE site_id = :site_id AND since <= :end AND (until IS NULL OR until > :start) ORDER BY since",
        site_id=site_id(db, site),
        start=start,
        end=end,
    )
    return [row | {"vanished": json.loads(row["vanished"])} for row in rows]


def tool_events_between(db: Database, site: str, start: datetime, end: datetime) -> list[Json]:
    """The newest first, with those that were not sent."""
    return select(
        db,
        "SELECT at, data, suppressed FROM events"
        " WHERE site_id = :site_id AND +type = 'tools.changed' AND at BETWEEN :start AND :end ORDER BY number DESC",
        site_id=site_id(db, site),
        start=start,
        end=end,
    )


def tools_seen_by(db: Database, site: str, end: datetime) -> list[Json]:
    """Each tool that the site has ever had, with its latest definition, and whether it was `offered` at that time."""
    # SQLite takes the definition from the row that has the maximum.
    return select(
        db,
        "SELECT definition, max(coalesce(until, :end + 1)) > :end AS offered"
        " FROM tool_spans JOIN definitions USING (version) WHERE site_id = :site_id AND since <= :end GROUP BY name",
        site_id=site_id(db, site),
        end=end,
    )


def thinned_until(db: Database, site: str) -> datetime:
    """Changes that were held back before this time have been deleted."""
    moment: datetime = select(db, "SELECT thinned_at FROM sites WHERE url = :site", site=site)[0]["thinned_at"]
    return moment


def tokens_of(db: Database, site: str) -> list[Json]:
    sql = "SELECT host, in_frame, vendor, status, expires FROM tokens WHERE site_id = :site_id"
    return select(db, f"{sql} ORDER BY expires NULLS LAST, host, vendor", site_id=site_id(db, site))
