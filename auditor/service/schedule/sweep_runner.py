"""What surrounds a sweep: the probe's readings, the requests that it answers, and the monitor's faults."""

import contextlib
import logging
from datetime import datetime

from auditor.config import Config, Site
from auditor.model.base import utcnow
from auditor.model.events import FindingEvent, ToolsChanged
from auditor.model.status import Trigger
from auditor.service.faults import NETWORK, NO_SITE_ANSWERS, Faults, describe, suspects_own_network
from auditor.service.inspector import Inspector
from auditor.service.probe.prober import Prober
from auditor.service.schedule.first_sweep import FirstSweep
from auditor.service.schedule.schedule import Aftermath
from auditor.service.schedule.settings_digest import settings_digest
from auditor.service.sweep.sweeper import Sweeper, SweepResult
from auditor.store import Store, StoreError, sources, sweep_requests
from auditor.text.sentences import count, listing
from auditor.tracking.probe.targets import sources_of_site

log = logging.getLogger(__name__)


class SweepRunner:
    def __init__(self, store: Store, inspector: Inspector, faults: Faults | None = None) -> None:
        self._store = store
        self._inspector = inspector
        self.sweeper = Sweeper(store, inspector)
        self.faults = faults or Faults(store)
        self.prober = Prober(store, inspector, self.faults)
        self.first_sweep = FirstSweep()
        self.browser_version: str | None = None
        """The version of the browser in the latest visit."""

    async def note_settings(self, config: Config) -> None:
        """Once the sites are registered, stores a request for each that was edited, or has come back."""
        digests = {key: settings_digest(site) for key, site in config.sites_by_key.items()}
        await self._store.write(sweep_requests.request_edited, digests)
        self.first_sweep.expect(config.sites_by_key, await self._store.read(sweep_requests.never_swept))

    async def sweep(
        self, site: Site, trigger: Trigger = "schedule", unless_since: datetime | None = None, *, in_doubt: bool = False
    ) -> SweepResult:
        """An exception is recorded as a monitor fault before it is raised."""
        try:
            answered = await self._store.read(sweep_requests.latest, site.key)
            with self._inspector.attempt(site):
                swept = await self._sweep_with_probe(site, trigger, unless_since, in_doubt=in_doubt)
            if swept.visits:
                await self._store.write(sweep_requests.clear, site.key, answered)
                await self._store.write(sources.save_sources, site.key, sources_of_site(swept.state))
            if await self._store.read(suspects_own_network, site.key, swept.state):
                self.faults.fail("network", NETWORK, NO_SITE_ANSWERS)
            else:
                self.faults.succeed(NETWORK)
        except Exception as error:
            self.faults.fail_with(error, site.key, _activity(site))
            await self._save_faults()
            raise
        self.faults.succeed(site.key)
        await self._save_faults()
        self.first_sweep.note_sweep(site.key)
        if swept.visits:
            self.browser_version = swept.visits[0].browser
        return swept

    async def sweep_for_schedule(
        self, site: Site, trigger: Trigger, unless_since: datetime | None, *, in_doubt: bool
    ) -> Aftermath:
        swept = await self.sweep(site, trigger, unless_since, in_doubt=in_doubt)
        if not swept.visits:
            not_before = swept.state.not_before
            return Aftermath(paused_until=not_before if not_before and not_before > utcnow() else None)
        changed = _changed_sources(swept)
        others = await self._store.write(sources.sites_to_sweep_for, site.key, changed, utcnow())
        if others:
            log.info("%s changed on %s, and is also on %s.", listing(changed), site.key, count(len(others), "site"))
        return Aftermath(sharing_sites=others)

    async def _sweep_with_probe(
        self, site: Site, trigger: Trigger, unless_since: datetime | None, *, in_doubt: bool
    ) -> SweepResult:
        if site.probe is None:
            return await self.sweeper.sweep(site, unless_since, trigger, suspected_mix=in_doubt)
        probe = self.prober.of(site)
        async with probe.during_sweep():
            swept = await self.sweeper.sweep(
                site, unless_since, trigger, probe.read_new_resources, suspected_mix=in_doubt or probe.sees_new_mix()
            )
            await probe.note_sweep(swept.state, has_visited=bool(swept.visits), alerted=bool(swept.events))
        return swept

    async def _save_faults(self) -> None:
        # They stay in memory, and are saved the next time.
        with contextlib.suppress(StoreError, OSError):
            await self.faults.save(self._inspector.config)


def failure_message(site: Site, error: Exception) -> str:
    return describe(error, _activity(site))[1]


def _activity(site: Site) -> str:
    return f"The sweep of {site.key}"


def _changed_sources(swept: SweepResult) -> list[str]:
    found: list[str | None] = []
    for event in swept.events:
        if isinstance(event.data, ToolsChanged):
            found += [change.source for change in event.data.changes]
        elif isinstance(event.data, FindingEvent) and event.data.resolution in (None, "fixed"):
            found.append(None if event.data.reminder_days else event.data.source)
    return sorted(set(filter(None, found)))
