"""One sweep of one site: load its state, visit its pages, and store the result in one transaction."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts.publish import publish_for_site
from auditor.config import Config, Site
from auditor.model.base import utcnow
from auditor.model.events import Event
from auditor.model.report import Report
from auditor.model.state import SiteState
from auditor.model.status import Trigger
from auditor.service import faults
from auditor.service.incidents import end_incidents_of_removed_sites
from auditor.service.inspector import Inspector
from auditor.service.schedule.timing import timing
from auditor.service.sweep.visiting import SweepVisits
from auditor.store import Store, retention, writes
from auditor.store.state import load_state, revision_of
from auditor.text.sentences import count
from auditor.tracking.sweep import SweepOutcome, advance, observe_pages
from auditor.tracking.visits import PageVisits

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class SweepResult:
    site: Site
    state: SiteState
    visits: Sequence[Report] = ()
    """The last visit of each page. Empty if the sweep was skipped."""
    events: Sequence[Event] = ()
    """Without the events that are only kept as history."""
    trigger: Trigger = "schedule"


class Sweeper:
    def __init__(self, store: Store, inspector: Inspector) -> None:
        self._store, self._inspector = store, inspector
        self.progressed_at = utcnow()

    async def register(self, config: Config | None = None) -> dict[str, datetime]:
        """Stores the sites of this config, or of the one in force, and says when each is due."""
        return await self._store.write(_register, config or self._inspector.config, utcnow())

    async def sweep(
        self,
        site: Site,
        unless_since: datetime | None = None,
        trigger: Trigger = "schedule",
        before_saving: Callable[[SiteState], Awaitable[None]] | None = None,
        suspected_mix: bool = False,
    ) -> SweepResult:
        """It is skipped if another process has swept the site since `unless_since`, or if the site asked us to wait."""
        async with self._store.locks.hold(f"site {site.key}"):
            old = await self._store.read(load_state, site.key)
            if old.not_before and old.not_before > utcnow() and trigger != "manual":
                log.info("%s asked us to wait until %s", site.key, f"{old.not_before:%H:%M:%S} UTC")
                return SweepResult(site, old)
            if unless_since and old.swept_at and old.swept_at >= unless_since:
                return SweepResult(site, old)
            visits = await SweepVisits(self._inspector, site, old, trigger).all_pages(suspected_mix=suspected_mix)
            result = await self._advance(site, old, visits)
            if before_saving:
                await before_saving(result.state)
            # A person may have accepted a loss meanwhile. Then the same visits are applied to that newer state.
            while not await self._store.write(_save, self._inspector.config, site, result, visits, trigger):
                result = await self._advance(site, await self._store.read(load_state, site.key), visits)
        self.progressed_at = utcnow()
        state, events = result.state, [event for event in result.events if not event.suppressed]
        tools = count(len(state.tool_names), "tool")
        log.info("Swept %s: %s, %s, %s", site.key, state.health, tools, count(len(events), "event"))
        return SweepResult(site, state, [page.reports[-1] for page in visits if page.reports], events, trigger)

    async def _advance(self, site: Site, old: SiteState, visits: Sequence[PageVisits]) -> SweepOutcome:
        observed = await asyncio.to_thread(observe_pages, site, old, visits, utcnow())
        suspect = await self._store.read(faults.suspects_own_network, site.key, SiteState(pages=observed.pages))
        return await asyncio.to_thread(advance, observed, suspects_own_network=suspect)


def _register(db: Database, config: Config, now: datetime) -> dict[str, datetime]:
    swept_at = writes.register_sites(db, config.sites)
    end_incidents_of_removed_sites(db, config)
    timings = {site.key: timing(site, swept_at[site.key], now) for site in config.sites}
    writes.set_timings(db, timings)
    return {key: each.due_at for key, each in timings.items()}


def _save(
    db: Database, config: Config, site: Site, result: SweepOutcome, visits: Sequence[PageVisits], trigger: Trigger
) -> bool:
    """False, with nothing stored, if the result was made from a state that a person has changed since."""
    state, now = result.state, utcnow()
    if (current := config.sites_by_key.get(site.key)) is None:
        # The site was removed meanwhile, and its incidents have ended.
        return True
    if revision_of(db, site.key) != state.revision:
        return False
    writes.save_sweep(db, current, result, visits, trigger)
    writes.set_timings(db, {site.key: timing(current, state.swept_at, now, state.not_before)})
    publish_for_site(db, config, site.key, result.events, state.lost_tools)
    retention.thin(db, site.key, now - config.retention)
    return True
