"""Storing sites, sweeps and mutes."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.parsing.urls import origin_of, site_slug
from auditor.store.rows import execute, insert, scalar, select
from auditor.store.state import packed, site_id


class Timing(NamedTuple):
    due_at: datetime
    stale_at: datetime


def register_sites(
    db: Database, tags_by_site: Mapping[str, list[str]], names: Mapping[str, str | None] | None = None
) -> dict[str, datetime | None]:
    """Makes these the watched sites, and says when each was last swept. Any other keeps its history."""
    execute(db, "UPDATE sites SET active = 0")
    for url, tags in tags_by_site.items():
        execute(
            db,
            "INSERT INTO sites (url, slug, tags, name) VALUES (:url, :slug, :tags, :name)"
            " ON CONFLICT (url) DO UPDATE SET active = 1, tags = :tags, name = :name",
            name=names.get(url) if names else None,
            url=url,
            slug=site_slug(url),
            tags=tags,
        )
    return {row["url"]: row["swept_at"] for row in select(db, "SELECT url, swept_at FROM sites WHERE active")}


def set_timings(db: Database, timings: Mapping[str, Timing]) -> None:
    for url, timing in timings.items():
        execute(
            db, "UPDATE sites SET due_at = :due_at, stale_at = :stale_at WHERE url = :url", url=url, **timing._asdict()
        )


def save_sweep(db: Database, site: str, state: SiteState, visits: Sequence[Report]) -> None:
    own, now = site_id(db, site), state.swept_at
    assert own is not None
    assert now is not None
    insert(db, "site_states", site_id=own, state=state.model_dump(mode="json", exclude={"pages", "findings"}))
    page_ids = _save_pages(db, own, state.pages)
    _save_spans(db, own, {page_ids[key]: page for key, page in state.pages.items()}, now)
    save_findings(db, own, state.findings)
    _save_tokens(db, own, state.reports)
    for visit in (visit for visit in visits if visit.key in page_ids):
        page = state.pages[visit.key]
        # A visit that was not confirmed is dropped, so these are the numbers of the page's state.
        numbers = _numbers([page.report] if page.report and not page.outage else [])
        status, spent = page.outage.status if page.outage else "loaded", round(visit.seconds * 1000)
        insert(
            db,
            "visits",
            page_id=page_ids[visit.key],
            at=now,
            status=status,
            milliseconds=spent,
            browser=visit.browser,
            **numbers,
        )
    numbers = _numbers(state.reports)
    insert(
        db, "sweeps", site_id=own, at=now, health=state.health, **(_numbers([]) if state.health == "down" else numbers)
    )
    execute(
        db,
        "UPDATE sites SET health = :health, tools = :tools, passed = :passed, total = :total,"
        " token_expires = :expires, swept_at = :now WHERE id = :own",
        own=own,
        now=now,
        health=state.health,
        expires=min((report.token_expires for report in state.reports if report.token_expires), default=None),
        **numbers,
    )


def save_action(db: Database, site: str, state: SiteState) -> None:
    """Stores a state that a person changed between two sweeps."""
    own = site_id(db, site)
    assert own is not None
    insert(db, "site_states", site_id=own, state=state.model_dump(mode="json", exclude={"pages", "findings"}))
    _save_pages(db, own, state.pages)
    save_findings(db, own, state.findings)
    execute(db, "UPDATE sites SET health = :health WHERE id = :own", own=own, health=state.health)


def save_findings(db: Database, own: int | None, findings: Iterable[OpenFinding]) -> None:
    execute(db, "DELETE FROM findings WHERE site_id IS :own", own=own)
    for each in findings:
        insert(db, "findings", site_id=own, rule=each.rule, severity=each.severity, data=each.model_dump(mode="json"))


def mute(db: Database, site: str, rule: str, until: datetime | None) -> None:
    """An empty rule is the whole site. No date ends the mute."""
    execute(db, "DELETE FROM mutes WHERE site_id = :own AND rule = :rule", own=site_id(db, site), rule=rule)
    if until:
        insert(db, "mutes", site_id=site_id(db, site), rule=rule, until=until)


def claim_heartbeat(db: Database, now: datetime, not_since: datetime) -> bool:
    """True for one process at a time, and only if none has beaten since then."""
    if scalar(db, "SELECT 1 FROM heartbeat WHERE at > :not_since AND at <= :now", not_since=not_since, now=now):
        return False
    insert(db, "heartbeat", id=1, at=now)
    return True


def _numbers(reports: Sequence[Report]) -> Json:
    """The distinct tools of these pages, and the ratio of the worst."""
    if not reports:
        return dict.fromkeys(("tools", "passed", "total"))
    worst = min((report.agentic for report in reports), key=lambda ratio: ratio.passed / (ratio.total or 1))
    names = {tool.name for report in reports for tool in report.tools}
    return {"tools": len(names), "passed": worst.passed, "total": worst.total}


def _save_pages(db: Database, own: int, pages: Mapping[PageKey, PageState]) -> dict[PageKey, int]:
    execute(
        db,
        "UPDATE pages SET state = NULL WHERE site_id = :own AND key NOT IN (SELECT value FROM json_each(:keys))",
        own=own,
        keys=list(map(str, pages)),
    )
    for position, (key, page) in enumerate(pages.items()):
        for tool in (*page.tools, *(page.report.dormant_tools if page.report else [])):
            sql = "INSERT OR IGNORE INTO definitions VALUES (:version, :definition)"
            execute(db, sql, version=tool.version, definition=dict(tool.definition))
        execute(
            db,
            "INSERT INTO pages (site_id, key, position, state) VALUES (:own, :key, :position, :state)"
            " ON CONFLICT (site_id, key) DO UPDATE SET position = :position, state = :state",
            own=own,
            key=str(key),
            position=position,
            state=packed(page),
        )
    rows = select(db, "SELECT key, id FROM pages WHERE site_id = :own AND state NOT NULL", own=own)
    return {PageKey.parse(row["key"]): row["id"] for row in rows}


def _save_spans(db: Database, own: int, pages: Mapping[int, PageState], now: datetime) -> None:
    standing = Counter(
        (page_id, tool.name, "" if tool.in_top_frame else origin_of(tool.frame), tool.version)
        for page_id, page in pages.items()
        for tool in page.tools
    )
    for span in select(db, "SELECT * FROM tool_spans WHERE site_id = :own AND until IS NULL", own=own):
        key = (span["page_id"], span["name"], span["frame"], span["version"])
        standing[key] -= 1
        if standing[key] < 0:
            execute(db, "UPDATE tool_spans SET until = :now WHERE id = :id", now=now, id=span["id"])
    for page_id, name, frame, version in standing.elements():
        insert(db, "tool_spans", site_id=own, page_id=page_id, name=name, frame=frame, version=version, since=now)


def _save_tokens(db: Database, own: int, reports: Sequence[Report]) -> None:
    execute(db, "DELETE FROM tokens WHERE site_id = :own", own=own)
    rows = {
        (host.origin, vendor, token.status, token.origin, token.third_party, token.expires)
        for report in reports
        for host in report.hosts
        for vendor, token in host.tokens.items()
    }
    for row in rows:
        names = ("host", "vendor", "status", "origin", "third_party", "expires")
        insert(db, "tokens", site_id=own, **dict(zip(names, row, strict=True)))
