"""What surrounds a sweep: the limit on how many run at once, the probe's baseline, and the monitor's faults."""

import asyncio
import contextlib
from collections import defaultdict
from datetime import datetime

from auditor.config import Site
from auditor.model.status import Trigger
from auditor.service.faults import NETWORK, Faults, describe, suspects_own_network
from auditor.service.inspector import Inspector
from auditor.service.probe.prober import Prober
from auditor.service.sweep.sweeper import Sweeper, SweepResult
from auditor.store import Store, StoreError

_ALL_SITES_DOWN = "Every site failed to load, so the fault is probably in our own network or browser."


class SweepRunner:
    def __init__(self, store: Store, inspector: Inspector, max_sweeps: int, faults: Faults | None = None) -> None:
        self._store = store
        self._inspector = inspector
        self._slots: defaultdict[Trigger, asyncio.Semaphore] = defaultdict(lambda: asyncio.Semaphore(max_sweeps))
        self.sweeper = Sweeper(store, inspector)
        self.faults = faults or Faults(store)
        self.prober = Prober(store, inspector, self.faults)
        self.browser_version: str | None = None
        """The version of the browser in the latest visit."""

    def turn(self, trigger: Trigger) -> asyncio.Semaphore:
        """Each trigger has its own slots, so that "Check now" and deploys do not wait for scheduled sweeps."""
        return self._slots[trigger]

    async def sweep(
        self, site: Site, unless_since: datetime | None = None, trigger: Trigger = "schedule"
    ) -> SweepResult:
        """The caller must hold `turn`. An exception is recorded as a monitor fault before it is raised."""
        try:
            swept = await self._sweep_with_probe(site, unless_since, trigger)
            if await self._store.read(suspects_own_network, site.key, swept.state):
                self.faults.fail("network", NETWORK, _ALL_SITES_DOWN)
            else:
                self.faults.succeed(NETWORK)
        except Exception as error:
            self.faults.fail_with(error, site.key, _activity(site))
            await self._save_faults()
            raise
        self.faults.succeed(site.key)
        await self._save_faults()
        if swept.visits:
            self.browser_version = swept.visits[0].browser
        return swept

    async def _sweep_with_probe(self, site: Site, unless_since: datetime | None, trigger: Trigger) -> SweepResult:
        if site.probe is None:
            return await self.sweeper.sweep(site, unless_since, trigger)
        probe = self.prober.of(site)
        async with probe.during_sweep():
            swept = await self.sweeper.sweep(site, unless_since, trigger, before_saving=probe.read_new_urls)
            await probe.set_baseline(swept)
        return swept

    async def _save_faults(self) -> None:
        # They stay in memory, and are saved the next time.
        with contextlib.suppress(StoreError):
            await self.faults.save(self._inspector.config)


def failure_message(site: Site, error: Exception) -> str:
    return describe(error, _activity(site))[1]


def _activity(site: Site) -> str:
    return f"The sweep of {site.key}"
