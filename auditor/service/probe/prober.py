"""Probes each site that asks for it, at its interval, and requests a sweep when it has changed."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from auditor.config import Site
from auditor.model.base import utcnow
from auditor.service.faults import Faults
from auditor.service.inspector import Inspector
from auditor.service.probe.site_probe import SiteProbe
from auditor.service.schedule.timing import next_repetition
from auditor.store import Store
from auditor.text.sentences import listing
from auditor.tracking.monitor import MIN_SITES_FOR_NETWORK_FAULT

log = logging.getLogger(__name__)


class Prober:
    def __init__(self, store: Store, inspector: Inspector, faults: Faults) -> None:
        self._store = store
        self._inspector = inspector
        self._faults = faults
        self._probes: dict[str, SiteProbe] = {}
        self._tasks: dict[str, asyncio.Task[None]] = {}
        self._paused_hosts: dict[str, datetime] = {}

    @property
    def probed_at(self) -> dict[str, datetime]:
        return {key: probe.probed_at for key, probe in self._probes.items() if probe.probed_at}

    def of(self, site: Site) -> SiteProbe:
        if site.key not in self._probes:
            self._probes[site.key] = SiteProbe(site, self._store, self._inspector, self._paused_hosts)
        return self._probes[site.key]

    def follow(self, sites: Sequence[Site], on_deploy: Callable[[str], None]) -> None:
        """Probes these sites from now on. The probe of an edited site starts again from its stored state."""
        wanted = {site.key: site for site in sites if site.probe}
        for key in [key for key, probe in self._probes.items() if probe.site != wanted.get(key)]:
            del self._probes[key]
            self._faults.succeed(_activity(key))
            if task := self._tasks.pop(key, None):
                task.cancel()
        for key, site in wanted.items():
            if site.probe and key not in self._tasks:
                self._tasks[key] = asyncio.create_task(self._keep_probing(self.of(site), site.probe, on_deploy))

    async def stop(self) -> None:
        for task in self._tasks.values():
            task.cancel()
        await asyncio.gather(*self._tasks.values(), return_exceptions=True)

    def notice(self) -> str | None:
        """Names the sites that let the browser in, but not the probe."""
        refusing = [
            f"{key} ({problems[0]})"
            for key, probe in self._probes.items()
            if (problems := probe.problems(only_loaded_pages=True))
        ]
        if not refusing:
            return None
        return f"The probe cannot read {listing(refusing, 3)}, so a deploy there may wait for the next scheduled sweep."

    async def _keep_probing(self, probe: SiteProbe, every: timedelta, on_deploy: Callable[[str], None]) -> None:
        key = probe.site.key
        while True:
            now = utcnow()
            await asyncio.sleep((next_repetition(probe.site, every, now) - now).total_seconds())
            try:
                reason = await probe.reason_to_sweep(may_follow_up=not self._all_sites_fail())
            except Exception as error:
                self._faults.fail_with(error, _activity(key), _activity(key))
                continue
            self._faults.succeed(_activity(key))
            if reason:
                log.info("The probe asks for a sweep of %s: %s", key, reason)
                on_deploy(key)

    def _all_sites_fail(self) -> bool:
        """Our own network is then the likely cause, so no extra sweep should confirm an outage."""
        enough = len(self._probes) >= MIN_SITES_FOR_NETWORK_FAULT
        return enough and all(probe.problems() for probe in self._probes.values())


def _activity(key: str) -> str:
    return f"The probe of {key}"
