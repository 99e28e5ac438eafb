"""One sweep of one site: load its state, visit, confirm, and store all in one transaction."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts.publish import publish
from auditor.config import Config, Site
from auditor.model.base import utcnow
from auditor.model.events import Event
from auditor.model.report import Report
from auditor.model.state import SiteState
from auditor.model.status import Trigger
from auditor.service import faults
from auditor.service.inspector import Inspector
from auditor.service.timing import timing
from auditor.service.visiting import Visiting
from auditor.store import Store, retention, writes
from auditor.store.state import load_state
from auditor.text import count
from auditor.tracking.sweep import advance

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Swept:
    site: Site
    state: SiteState
    visits: Sequence[Report] = ()
    events: Sequence[Event] = ()
    trigger: Trigger = "schedule"


class Sweeper:
    def __init__(self, store: Store, inspector: Inspector) -> None:
        self._store, self._inspector = store, inspector
        self.progressed_at = utcnow()

    async def register(self) -> dict[str, datetime]:
        """Takes the config's sites into the database, and says when each is due."""
        return await self._store.write(_register, self._inspector.config, utcnow())

    async def sweep(self, site: Site, unless_since: datetime | None = None, trigger: Trigger = "schedule") -> Swept:
        """Another process may have swept it since `unless_since`; then that sweep stands."""
        async with self._store.locks.hold(f"site {site.key}"):
            old = await self._store.read(load_state, site.key)
            if old.not_before and old.not_before > utcnow():
                log.info("%s asked us to wait until %s", site.key, f"{old.not_before:%H:%M:%S} UTC")
                return Swept(site, old)
            if unless_since and old.swept_at and old.swept_at >= unless_since:
                return Swept(site, old)
            visiting = Visiting(self._inspector, site, old)
            pages = await visiting.all_pages()
            suspect = await self._store.read(faults.suspects_own_network, site.key, SiteState(pages=pages))
            outage_after = None if suspect else site.outage_after
            new, events = await asyncio.to_thread(advance, site.key, old, pages, utcnow(), site.ignores, outage_after)
            swept = Swept(site, new, list(visiting.reports.values()), events, trigger)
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


def _register(db: Database, config: Config, now: datetime) -> dict[str, datetime]:
    swept = writes.register_sites(
        db, {site.key: site.tags for site in config.sites}, {site.key: site.name for site in config.sites}
    )
    timings = {site.key: timing(site, swept[site.key], now) for site in config.sites}
    writes.set_timings(db, timings)
    return {name: each.due_at for name, each in timings.items()}


def _save(db: Database, config: Config, swept: Swept) -> None:
    site, state, now = swept.site, swept.state, utcnow()
    writes.save_sweep(db, site.key, state, swept.visits)
    current = config.sites_by_key.get(site.key, site)
    writes.set_timings(db, {site.key: timing(current, state.swept_at, now, state.not_before)})
    publish(db, config, swept.events)
    faults.note_sweep(db, config, site.key, state)
    retention.thin(db, site.key, now - config.retention)
