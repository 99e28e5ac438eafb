"""Probes each site that asks for it, at its interval, and requests a sweep when it has changed."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime
from functools import partial

from auditor.config import Site
from auditor.service.fault_findings import MIN_SITES_FOR_NETWORK_FAULT
from auditor.service.faults import Faults
from auditor.service.inspector import Inspector
from auditor.service.probe.fetcher import Fetcher
from auditor.service.probe.site_probe import SiteProbe
from auditor.service.schedule.timer import Timer
from auditor.service.schedule.timing import next_repetition
from auditor.store import Store
from auditor.text.sentences import listing
from auditor.tracking.probe.detector import Reason

OnChange = Callable[[str, Reason], Awaitable[None]]
# The limit is on sites and not on requests, so that under load a site's requests still share their connection.
_SITES_AT_ONCE = 60


class Prober:
    def __init__(self, store: Store, inspector: Inspector, faults: Faults) -> None:
        self._store, self._faults = store, faults
        self._fetcher = Fetcher(inspector)
        self._turns = asyncio.Semaphore(_SITES_AT_ONCE)
        self._probes: dict[str, SiteProbe] = {}
        self._followed: dict[str, Site] = {}
        self._running: dict[str, asyncio.Task[None]] = {}

    @property
    def probed_at(self) -> dict[str, datetime]:
        return {key: probe.probed_at for key, probe in self._probes.items() if probe.probed_at}

    def of(self, site: Site) -> SiteProbe:
        if site.key not in self._probes:
            self._probes[site.key] = SiteProbe(site, self._store, self._fetcher, self._turns)
        return self._probes[site.key]

    def follow(self, sites: Sequence[Site], timer: Timer, on_change: OnChange) -> None:
        """Probes these sites from now on. The probe of an edited site starts again from its stored state."""
        before, self._followed = self._followed, {site.key: site for site in sites if site.probe}
        for key in (key for key, site in before.items() if site != self._followed.get(key)):
            timer.cancel(_activity(key))
            self._probes.pop(key, None)
            self._faults.succeed(_activity(key))
            if task := self._running.pop(key, None):
                task.cancel()
        for key, site in self._followed.items():
            if site.probe and site != before.get(key):
                next_time = partial(next_repetition, site, site.probe)
                timer.repeat(_activity(key), next_time, partial(self._start, key, on_change))

    async def stop(self) -> None:
        self._followed = {}
        for task in self._running.values():
            task.cancel()
        await asyncio.gather(*self._running.values(), return_exceptions=True)

    def notice(self) -> str | None:
        """Names the sites that let the browser in, but not the probe."""
        refusing = [f"{key} ({probe.refusal})" for key, probe in self._probes.items() if probe.refusal]
        if not refusing:
            return None
        return f"The probe cannot read {listing(refusing, 3)}, so a deploy there may wait for the next scheduled sweep."

    def _start(self, key: str, on_change: OnChange) -> None:
        if key in self._followed and (key not in self._running or self._running[key].done()):
            self._running[key] = asyncio.create_task(self._probe(key, on_change))

    async def _probe(self, key: str, on_change: OnChange) -> None:
        try:
            if reason := await self.of(self._followed[key]).reason_to_sweep(may_follow_up=self._any_site_answers()):
                await on_change(key, reason)
        except Exception as error:
            self._faults.fail_with(error, _activity(key), _activity(key))
        else:
            self._faults.succeed(_activity(key))

    def _any_site_answers(self) -> bool:
        """If none does, our own network is the likely cause, so no extra sweep should confirm an outage."""
        too_few_to_tell = len(self._probes) < MIN_SITES_FOR_NETWORK_FAULT
        return too_few_to_tell or not all(probe.gets_no_answer for probe in self._probes.values())


def _activity(key: str) -> str:
    return f"The probe of {key}"
