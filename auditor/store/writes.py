"""Storing sites, sweeps and the actions of people."""

from collections.abc import Iterable, Mapping, Sequence
from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from auditor.config import Site
from auditor.model.base import Json
from auditor.model.events import Resolution
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.model.status import Trigger
from auditor.model.tools import Definition
from auditor.store.incidents import save_incidents
from auditor.store.journeys import save_run
from auditor.store.private_screenshots import delete_private_screenshots
from auditor.store.rows import execute, insert, scalar, select
from auditor.store.spans import save_spans
from auditor.store.state import findings_of, packed_page, packed_site, site_id
from auditor.tracking.sweep import SweepOutcome
from auditor.tracking.visits import PageVisits
from auditor.web.dashboard_paths import site_slug
from auditor.web.urls import origin_of


class Timing(NamedTuple):
    due_at: datetime
    stale_at: datetime


def register_sites(db: Database, sites: Sequence[Site]) -> dict[str, datetime | None]:
    """Makes these the watched sites, and says when each was last swept. Any other keeps its history."""
    execute(db, "UPDATE sites SET active = 0")
    delete_private_screenshots(db, sites)
    for site in sites:
        execute(
            db,
            "INSERT INTO sites (url, slug, tags, name) VALUES (:url, :slug, :tags, :name)"
            " ON CONFLICT (url) DO UPDATE SET active = 1, tags = :tags, name = :name",
            url=site.key,
            slug=site_slug(site.key),
            tags=site.tags,
            name=site.name,
        )
    return {row["url"]: row["swept_at"] for row in select(db, "SELECT url, swept_at FROM sites WHERE active")}


def removed_sites(db: Database) -> list[str]:
    """Those that are no longer watched, and whose incidents have not been ended."""
    sql = (
        "SELECT url FROM sites JOIN site_states ON site_id = id WHERE NOT active"
        " AND (id IN (SELECT site_id FROM findings)"
        " OR id IN (SELECT site_id FROM openings WHERE closed_by IS NULL AND kind = 'loss' AND site_id NOT NULL)"
        " OR json_array_length(state, '$.hidden_findings'))"
    )
    return [row["url"] for row in select(db, sql)]


def set_timings(db: Database, timings: Mapping[str, Timing]) -> None:
    sql = "UPDATE sites SET due_at = :due_at, stale_at = :stale_at WHERE url = :url"
    for url, timing in timings.items():
        execute(db, sql, url=url, **timing._asdict())


def save_sweep(db: Database, site: Site, result: SweepOutcome, visits: Sequence[PageVisits], trigger: Trigger) -> None:
    state, site_number, now = result.state, site_id(db, site.key), result.state.swept_at
    assert site_number is not None
    assert now is not None
    page_ids = _save_state(db, site_number, state)
    changed = {(page_ids[key], name) for key, name in result.changed_tools}
    save_spans(db, site_number, {page_ids[key]: page for key, page in state.pages.items()}, changed, now)
    save_incidents(db, site_number, state.findings, result.resolutions, now)
    _save_tokens(db, site_number, state.reports)
    for page in visits:
        if page.reports and page.key in page_ids:
            _save_visits(db, page_ids[page.key], state.pages[page.key], page.reports, now)
    wanted = {
        key: page_id for key, page_id in page_ids.items() if site.allows_screenshot(key) and state.needs_screenshot(key)
    }
    _save_screenshots(db, site_number, wanted, visits)

    numbers = _tools_and_ratio(state.reports)
    sweep = {"at": now, "health": state.health, "trigger": trigger, "available": result.available}
    insert(db, "sweeps", site_id=site_number, **sweep, **(_tools_and_ratio([]) if state.health == "down" else numbers))
    execute(
        db,
        "UPDATE sites SET tools = :tools, passed = :passed, total = :total, token_expires = :expires, swept_at = :now"
        " WHERE id = :site_id",
        site_id=site_number,
        now=now,
        expires=min((report.token_expires for report in state.reports if report.token_expires), default=None),
        **numbers,
    )


def save_action(db: Database, site: str, state: SiteState, resolution: Resolution, now: datetime) -> None:
    """Stores a state that a person changed. Each error that is no longer in it has ended with this resolution."""
    site_number = site_id(db, site)
    assert site_number is not None
    known = findings_of(db, site_number)
    page_ids = _save_state(db, site_number, state.model_copy(update={"revision": state.revision + 1}))
    save_incidents(db, site_number, state.findings, {finding.key: resolution for finding in known}, now)
    wanted = {key: page_id for key, page_id in page_ids.items() if state.needs_screenshot(key)}
    _save_screenshots(db, site_number, wanted, [])


def save_findings(db: Database, site_number: int | None, findings: Iterable[OpenFinding]) -> None:
    """With no site, the findings are the monitor's faults."""
    execute(db, "DELETE FROM findings WHERE site_id IS :site_id", site_id=site_number)
    for finding in findings:
        data = finding.model_dump(mode="json")
        insert(db, "findings", site_id=site_number, rule=finding.rule, severity=finding.severity, data=data)


def claim_heartbeat(db: Database, now: datetime, not_since: datetime) -> bool:
    """True for one process at a time, and only if none has sent a heartbeat since then."""
    if scalar(db, "SELECT 1 FROM heartbeat WHERE at > :not_since AND at <= :now", not_since=not_since, now=now):
        return False
    insert(db, "heartbeat", id=1, at=now)
    return True


def _save_state(db: Database, site_number: int, state: SiteState) -> dict[PageKey, int]:
    """Returns the ID of each page."""
    insert(db, "site_states", site_id=site_number, state=packed_site(state))
    save_findings(db, site_number, state.findings)
    execute(db, "UPDATE sites SET health = :health WHERE id = :site_id", site_id=site_number, health=state.health)
    execute(
        db,
        "UPDATE pages SET state = NULL WHERE site_id = :site_id AND key NOT IN (SELECT value FROM json_each(:keys))",
        site_id=site_number,
        keys=list(map(str, state.pages)),
    )
    _save_definitions(db, state)
    for position, (key, page) in enumerate(state.pages.items()):
        execute(
            db,
            "INSERT INTO pages (site_id, key, position, state) VALUES (:site_id, :key, :position, :state)"
            " ON CONFLICT (site_id, key) DO UPDATE SET position = :position, state = :state",
            site_id=site_number,
            key=str(key),
            position=position,
            state=packed_page(page),
        )
    rows = select(db, "SELECT key, id FROM pages WHERE site_id = :site_id AND state NOT NULL", site_id=site_number)
    return {PageKey.parse(row["key"]): row["id"] for row in rows}


def _save_definitions(db: Database, state: SiteState) -> None:
    """Stores each definition that the packed state refers to."""
    tools: list[Definition] = [each for definitions in state.former_tools.values() for each in definitions]
    for page in state.pages.values():
        tools += [*page.tools, *(each.tool for each in page.lost)]
    for version, tool in {tool.version: tool for tool in tools}.items():
        sql = "INSERT OR IGNORE INTO definitions VALUES (:version, :definition)"
        execute(db, sql, version=version, definition=dict(tool.definition))


def _save_visits(db: Database, page_id: int, page: PageState, reports: Sequence[Report], now: datetime) -> None:
    """One row for the page, with the numbers of its confirmed state, and a row for each call of each visit."""
    if page.report or page.outage:
        insert(
            db,
            "visits",
            page_id=page_id,
            at=now,
            status=page.outage.status if page.outage else "loaded",
            milliseconds=round(reports[-1].seconds * 1000),
            browser=reports[-1].browser,
            **_tools_and_ratio([page.report] if page.report and not page.outage else []),
        )
    for report in reports:
        save_run(db, page_id, report)
        for call in report.calls:
            insert(
                db,
                "calls",
                page_id=page_id,
                tool=call.tool,
                at=report.checked_at,
                position=call.number,
                outcome=call.outcome,
                milliseconds=None if call.seconds is None else round(call.seconds * 1000),
                detail=call.detail,
            )


def _save_screenshots(
    db: Database, site_number: int, wanted: Mapping[PageKey, int], visits: Sequence[PageVisits]
) -> None:
    """Keeps one of each wanted page, from its worst load, and deletes those of all other pages."""
    execute(
        db,
        "DELETE FROM screenshots WHERE page_id IN (SELECT id FROM pages WHERE site_id = :site_id)"
        " AND page_id NOT IN (SELECT value FROM json_each(:wanted))",
        site_id=site_number,
        wanted=list(wanted.values()),
    )
    for page in visits:
        reports = [report for _, report in page.visits if report.loaded] or page.reports
        loads = [load for report in reversed(reports) for load in report.loads or [report] if load.screenshot]
        if loads and page.key in wanted:
            worst = min(loads, key=lambda load: (load.loaded, len(load.tools)))
            insert(db, "screenshots", page_id=wanted[page.key], at=worst.checked_at, image=worst.screenshot)


def _save_tokens(db: Database, site_number: int, reports: Sequence[Report]) -> None:
    execute(db, "DELETE FROM tokens WHERE site_id = :site_id", site_id=site_number)
    places = [(origin_of(frame.url), frame.tokens, True) for report in reports for frame in report.frames]
    places += [(host.origin, host.tokens, False) for report in reports for host in report.hosts]
    # Hosts come last, so that a token which is both on a page and in a frame counts as the page's.
    rows = {
        (host, vendor, token.status, token.origin, token.third_party, token.expires): in_frame
        for host, tokens, in_frame in places
        for vendor, token in tokens.items()
    }
    names = ("host", "vendor", "status", "origin", "third_party", "expires")
    for row, in_frame in rows.items():
        insert(db, "tokens", site_id=site_number, in_frame=in_frame, **dict(zip(names, row, strict=True)))


def _tools_and_ratio(reports: Sequence[Report]) -> Json:
    """How many distinct tools these pages have, and the worst of their ratios."""
    if not reports:
        return dict.fromkeys(("tools", "passed", "total"))
    worst = min(
        (report.agentic for report in reports), key=lambda ratio: (not ratio.total, ratio.passed / (ratio.total or 1))
    )
    names = {tool.name for report in reports for tool in report.tools}
    return {"tools": len(names), "passed": worst.passed, "total": worst.total}
