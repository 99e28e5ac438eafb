"""Queries on one tool of one site: where it is registered, its calls, and which version replaced which."""

from dataclasses import dataclass
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.store.rows import Paged, Paging, scalar, select, select_page
from auditor.store.state import site_id


@dataclass(frozen=True)
class Span:
    """The time for which one version was on one page."""

    page: str
    frame: str
    version: str
    since: datetime
    until: datetime | None
    previous: str | None
    """The other version that it replaced on this page."""
    is_rollback: bool
    """This page had had the version before."""


def version_spans(db: Database, site: str, name: str) -> list[Span]:
    """The oldest first."""
    rows = select(
        db,
        "SELECT key, frame, version, since, until FROM tool_spans s JOIN pages p ON p.id = page_id"
        " WHERE s.site_id = :site_id AND name = :name ORDER BY since, s.id",
        site_id=site_id(db, site),
        name=name,
    )
    spans: list[Span] = []
    latest: dict[tuple[str, str], Span] = {}
    seen: set[tuple[str, str]] = set()
    for row in rows:
        page, version, before = row["key"], row["version"], latest.get((row["key"], row["frame"]))
        has_ended = before and before.until and before.until <= row["since"]
        previous = before.version if before and has_ended and before.version != version else None
        is_rollback = bool(previous) and (page, version) in seen
        span = Span(page, row["frame"], version, row["since"], row["until"], previous, is_rollback)
        spans.append(span)
        latest[page, row["frame"]] = span
        seen.add((page, version))
    return spans


def registrations(db: Database, site: str, name: str) -> list[Json]:
    """Each page that had the tool when it last loaded, with the calls of that visit."""
    rows = select(
        db,
        "SELECT pages.key, json_array(json(tool.value), json_extract(state, '$.report.calls'),"
        " json_extract(state, '$.outage.status'), json_extract(state, '$.report.unknown_tools')) AS data"
        " FROM pages, json_each(state, '$.report.tools') tool"
        " WHERE site_id = :site_id AND json_extract(tool.value, '$.version') IN"
        " (SELECT version FROM tool_spans WHERE site_id = :site_id AND name = :name AND until IS NULL)"
        " ORDER BY position",
        site_id=site_id(db, site),
        name=name,
    )
    found = []
    for row in rows:
        tool, calls, outage, unknown = row["data"]
        found.append(
            {
                "page": row["key"],
                "page_is_down": outage is not None,
                "last_known": outage is not None or name in (unknown or []),
                "version": tool["version"],
                "devices": tool.get("devices", []),
                "script": tool.get("script"),
                "registered_after": tool.get("registered_after"),
                "outcomes": [call["outcome"] for call in calls or [] if call["tool"] == name],
            }
        )
    return found


def are_watched(db: Database, site: str, pages: list[str]) -> bool:
    """Whether the site is in the config, and any of these pages is still swept."""
    sql = (
        "SELECT 1 FROM pages JOIN sites ON sites.id = site_id"
        " WHERE url = :site AND active AND state NOT NULL AND key IN (SELECT value FROM json_each(:pages))"
    )
    return bool(scalar(db, sql, site=site, pages=pages))


def list_calls(db: Database, site: str, name: str, paging: Paging) -> Paged:
    """The newest first."""
    return select_page(
        db,
        "SELECT at, key AS page, outcome, milliseconds, detail FROM calls JOIN pages ON id = page_id"
        " WHERE site_id = :site_id AND tool = :name ORDER BY at DESC, key, calls.position",
        paging,
        site_id=site_id(db, site),
        name=name,
    )
