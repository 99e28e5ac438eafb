"""One sweep of one site: load its state, visit, confirm, and store all in one transaction."""

import asyncio
import logging
import secrets
from collections.abc import Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts.routing import receivers_of
from auditor.config import Config, Site
from auditor.model.base import AuditorError, utcnow
from auditor.model.events import Event
from auditor.model.evidence import DiscoveryJob
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import PageState, SiteState
from auditor.service.inspector import Assignment, Inspector, all_of
from auditor.service.timing import timing
from auditor.store import Store, outbox, retention, sites, writes
from auditor.store.state import findings_of, load_state
from auditor.text import count
from auditor.tracking import monitor
from auditor.tracking.pages import needs_confirming, observe, seems_to_have_lost
from auditor.tracking.sweep import advance

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Swept:
    site: Site
    state: SiteState
    visits: Sequence[Report] = ()
    events: Sequence[Event] = ()


class Sweeper:
    def __init__(self, store: Store, inspector: Inspector, at_once: int) -> None:
        self._store, self._inspector = store, inspector
        self._sweeps = asyncio.Semaphore(at_once)
        self.progressed_at = utcnow()

    async def register(self) -> dict[str, datetime]:
        """Takes the config's sites into the database, and says when each is due."""
        return await self._store.write(_register, self._inspector.config, utcnow())

    async def sweep(self, site: Site, unless_since: datetime | None = None) -> Swept:
        """Another process may have swept it since `unless_since`; then that sweep stands."""
        async with self._sweeps, self._store.locks.hold(f"site {site.key}"):
            old = await self._store.read(load_state, site.key)
            if old.not_before and old.not_before > utcnow():
                log.info("%s asked us to wait until %s", site.key, f"{old.not_before:%H:%M:%S} UTC")
                return Swept(site, old)
            if unless_since and old.swept_at and old.swept_at >= unless_since:
                return Swept(site, old)
            visiting = _Visiting(self._inspector, site, old)
            try:
                pages = await visiting.all_pages()
            except AuditorError as error:
                await self._store.write(_note_fault, self._inspector.config, "collector", str(error))
                raise
            all_down = SiteState(pages=pages).health == "down"
            suspect = all_down and await self._store.read(sites.others_are_down, site.key, monitor.FEWEST_SITES)
            outage_after = None if suspect else site.outage_after
            new, events = await asyncio.to_thread(advance, site.key, old, pages, utcnow(), site.ignores, outage_after)
            swept = Swept(site, new, list(visiting.reports.values()), events)
            await self._store.write(_save, self._inspector.config, swept)
        self.progressed_at = utcnow()
        log.info(
            "Swept %s: %s, %s, %s",
            site.key,
            new.health,
            count(len(new.tool_names), "tool"),
            count(len(events), "event"),
        )
        return swept


@dataclass
class _Visiting:
    inspector: Inspector
    site: Site
    old: SiteState
    reports: dict[PageKey, Report] = field(default_factory=dict)
    told_to_wait: bool = False

    async def all_pages(self) -> dict[PageKey, PageState]:
        keep = [key.url for key, page in self.old.pages.items() if page.discovered]
        search = DiscoveryJob(site=self.site.key, batch=secrets.token_hex(8), keep=keep, avoid=self.old.gone_pages)
        assigned = await self.inspector.assign(self.site, search)
        states = await all_of(map(self._page, assigned))
        return {
            page.job.key: state for page, state in zip(assigned, states, strict=True) if state.report or state.outage
        }

    async def _page(self, page: Assignment) -> PageState:
        stored = self.old.pages.get(page.job.key, PageState()).model_copy(update={"discovered": page.discovered})
        visits: list[Report] = []
        # A third visit only where the first did not load and the second shows a change.
        while len(visits) < 2 or (len(visits) == 2 and visits[1].loaded and not visits[0].loaded):
            if visits and not await asyncio.to_thread(needs_confirming, stored, visits[-1], self.site.ignores):
                break
            patient = bool(visits) and seems_to_have_lost(stored, visits[-1])
            report = await self._visit(page.changed(batch=f"{page.job.batch}.{len(visits)}", patient=patient))
            if report is None:
                return stored
            visits.append(report)
        first, *second = visits[-2:]
        return await asyncio.to_thread(observe, stored, first, next(iter(second), None), self.site.ignores)

    async def _visit(self, page: Assignment) -> Report | None:
        async with self.inspector.turn(page.job.url):
            if self.told_to_wait:
                return None
            report = self.reports[page.job.key] = await self.inspector.inspect(page)
            self.told_to_wait |= report.http_status == 429 or bool(report.retry_after)
            return report


def _register(db: Database, config: Config, now: datetime) -> dict[str, datetime]:
    swept = writes.register_sites(db, {site.key: site.tags for site in config.sites})
    timings = {site.key: timing(site, swept[site.key], now) for site in config.sites}
    writes.set_timings(db, timings)
    return {name: each.due_at for name, each in timings.items()}


def _save(db: Database, config: Config, swept: Swept) -> None:
    site, state, now = swept.site, swept.state, utcnow()
    writes.save_sweep(db, site.key, state, swept.visits)
    current = config.sites_by_key.get(site.key, site)
    writes.set_timings(db, {site.key: timing(current, state.swept_at, now, state.not_before)})
    _publish(db, config, swept.events)
    all_down = state.health == "down" and sites.others_are_down(db, site.key, monitor.FEWEST_SITES)
    _note_fault(db, config, "network", monitor.ALL_SITES_DOWN if all_down else None)
    _note_fault(db, config, "collector", None)
    retention.thin(db, site.key, now - config.retention)


def _note_fault(db: Database, config: Config, part: monitor.Part, fault: str | None) -> None:
    findings, events = monitor.note_fault(findings_of(db, None), part, fault, utcnow())
    if events:
        writes.save_findings(db, None, findings)
        _publish(db, config, events)


def _publish(db: Database, config: Config, events: Sequence[Event]) -> None:
    for event in events:
        outbox.add_event(db, event, receivers_of(event, config))
