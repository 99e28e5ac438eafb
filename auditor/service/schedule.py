"""Starts each site's sweeps on time, and never two of one site."""

import asyncio
import logging
from collections.abc import Mapping
from datetime import UTC, datetime, timedelta

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from auditor.config import Config, Site
from auditor.model.base import AuditorError, utcnow
from auditor.service.sweep import Swept
from auditor.service.sweep_runner import SweepRunner
from auditor.service.timing import next_due

log = logging.getLogger(__name__)

_RETRY = timedelta(minutes=1)


class _SiteTrigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, site: Site) -> None:
        self._site = site

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return next_due(self._site, now)


class Schedule:
    def __init__(self, runner: SweepRunner) -> None:
        self._runner = runner
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self._sites: Mapping[str, Site] = {}
        self.running: dict[str, asyncio.Task[None]] = {}
        self.behind: set[str] = set()
        """The sites that came due again before their sweep had ended."""
        self.fault: str | None = None
        """Why the latest sweep could not be made."""
        self.browser: str | None = None

    async def adopt(self, config: Config) -> None:
        """Due times come from the database, so what was missed while we were down runs at once."""
        due, before, self._sites = await self._runner.sweeper.register(), self._sites, config.sites_by_key
        if not self._scheduler.running:
            self._scheduler.start()
        self._scheduler.remove_all_jobs()
        self.behind &= due.keys()
        for name in self.running.keys() - due.keys():
            self.running[name].cancel()
        for name, site in self._sites.items():
            edited = name in before and before[name] != site
            first = utcnow() if edited else due[name]
            if name in self.running:
                first = next_due(site, utcnow())
            self._scheduler.add_job(self._come_due, _SiteTrigger(site), [name], id=name, next_run_time=first)

    def start_now(self, name: str) -> None:
        if name in self._sites and name not in self.running:
            self.running[name] = asyncio.create_task(self._sweep(self._sites[name], utcnow()))
            self.running[name].add_done_callback(lambda _: self.running.pop(name))

    async def stop(self) -> None:
        if self._scheduler.running:
            self._scheduler.shutdown(wait=False)
        self._sites, sweeps = {}, list(self.running.values())
        for sweep in sweeps:
            sweep.cancel()
        await asyncio.gather(*sweeps, return_exceptions=True)

    async def _come_due(self, name: str) -> None:
        if name not in self.running:
            self.behind.discard(name)
            self.start_now(name)
        elif name not in self.behind:
            self.behind.add(name)
            log.warning("The schedule cannot keep up: %s is due again, and its last sweep has not ended.", name)

    async def _sweep(self, site: Site, asked_at: datetime) -> None:
        try:
            self._succeeded(await self._runner.sweep(site, unless_since=asked_at))
        except (AuditorError, OSError) as error:
            if str(error) != self.fault:
                log.error("%s", error)
            self.fault = str(error)
            # The fault is ours, so the site does not wait a whole interval for it.
            if job := self._scheduler.get_job(site.key):
                job.modify(next_run_time=min(job.next_run_time, utcnow() + _RETRY))
        except Exception:
            log.exception("The sweep of %s broke", site.key)

    def _succeeded(self, swept: Swept) -> None:
        self.fault = None
        self.browser = next((visit.browser for visit in swept.visits), self.browser)
