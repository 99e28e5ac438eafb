"""Starts each site's sweeps on time or on request, and never two of one site at once."""

import asyncio
from collections import Counter
from collections.abc import Mapping
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from typing import Protocol

from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

from auditor.config import Site
from auditor.model.base import AuditorError, utcnow
from auditor.model.status import Trigger
from auditor.service.schedule.timing import interval, next_due

FIRST_RETRY_SECONDS = 5.0
_MAX_RETRY_SECONDS = 60
# A crash is likely to repeat, and each attempt visits the site.
_MAX_RETRY_SECONDS_AFTER_CRASH = 900
_URGENCY: dict[Trigger, int] = {"schedule": 0, "deploy": 1, "manual": 2}
_LATE_SWEEPS_TO_BE_BEHIND = 2
STUCK_AFTER = timedelta(minutes=10)
_STUCK_AFTER_INTERVALS = 3


class Runner(Protocol):
    def turn(self, trigger: Trigger) -> AbstractAsyncContextManager[object]: ...

    async def sweep(self, site: Site, unless_since: datetime | None, trigger: Trigger) -> object: ...


class _SiteTrigger(BaseTrigger):  # type: ignore[misc]
    def __init__(self, site: Site) -> None:
        self._site = site

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return next_due(self._site, now)


@dataclass
class _Sweep:
    """A sweep that is waiting for its turn or is running."""

    site: Site
    trigger: Trigger
    requested_at: datetime
    interval: timedelta
    has_started: bool = False
    follow_up: Trigger | None = None
    """A request that came after the start, when the sweep may already have visited the pages."""
    task: asyncio.Task[None] = field(init=False)

    def is_late(self, now: datetime) -> bool:
        return now - self.requested_at > self.interval

    def is_stuck(self, now: datetime) -> bool:
        return now - self.requested_at > max(_STUCK_AFTER_INTERVALS * self.interval, STUCK_AFTER)


class Schedule:
    def __init__(self, runner: Runner) -> None:
        self._runner = runner
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})
        self._sites: Mapping[str, Site] = {}
        self._sweeps: dict[str, _Sweep] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        """This includes the tasks that were cancelled and have not ended yet."""
        self._retries: dict[str, asyncio.TimerHandle] = {}
        self._failures_in_a_row: Counter[str] = Counter()
        self._late_in_a_row: Counter[str] = Counter()

    @property
    def sweeping(self) -> list[str]:
        return list(self._sweeps)

    @property
    def behind(self) -> list[str]:
        """The sites whose last sweeps each took longer than their interval, counting the wait for a turn."""
        now = utcnow()
        late = self._late_in_a_row + Counter(key for key, sweep in self._sweeps.items() if sweep.is_late(now))
        stuck = {key for key, sweep in self._sweeps.items() if sweep.is_stuck(now)}
        return sorted(stuck | {key for key, times in late.items() if times >= _LATE_SWEEPS_TO_BE_BEHIND})

    def adopt(self, sites: Mapping[str, Site], due: Mapping[str, datetime], delay: float = 0) -> None:
        """Schedules these sites from now on. One that is edited or overdue is swept after `delay` seconds."""
        if not self._scheduler.running:
            self._scheduler.start()
        before, self._sites = self._sites, sites
        now = utcnow()
        for key in before.keys() - sites.keys():
            self._scheduler.remove_job(key)
            self._forget(key)
        for key, site in sites.items():
            if site == before.get(key):
                continue
            # A sweep that went on would mix the old settings with the new, as when a scenario was renamed.
            trigger = self._forget(key)
            if key in before or due[key] <= now:
                self._start(key, trigger, delay)
            self._scheduler.add_job(self._on_due, _SiteTrigger(site), [key], id=key, replace_existing=True)

    def request(self, key: str, trigger: Trigger) -> None:
        """Except for the schedule's own requests, a sweep of the site is sure to start after this call."""
        if key not in self._sites or (trigger == "deploy" and key in self._retries):
            return
        sweep = self._sweeps.get(key)
        if sweep is None:
            self._start(key, trigger)
        elif sweep.has_started and trigger != "schedule":
            sweep.follow_up = _most_urgent(trigger, sweep.follow_up)
        elif not sweep.has_started and _URGENCY[trigger] > _URGENCY[sweep.trigger]:
            sweep.task.cancel()
            self._start(key, trigger)

    async def stop(self) -> None:
        if self._scheduler.running:
            self._scheduler.shutdown(wait=False)
        for key in self._sites:
            self._forget(key)
        self._sites = {}
        await asyncio.gather(*self._tasks, return_exceptions=True)

    async def _on_due(self, key: str) -> None:
        self.request(key, "schedule")

    def _start(self, key: str, trigger: Trigger, delay: float = 0) -> None:
        if retry := self._retries.pop(key, None):
            retry.cancel()
        site, now = self._sites[key], utcnow()
        sweep = self._sweeps[key] = _Sweep(site, trigger, now, interval(site, now))
        sweep.task = asyncio.create_task(self._run(sweep, delay))
        self._tasks.add(sweep.task)
        sweep.task.add_done_callback(self._tasks.discard)

    def _forget(self, key: str) -> Trigger:
        """Cancels the site's sweep or retry. Returns the trigger for a sweep that takes its place."""
        self._failures_in_a_row.pop(key, None)
        self._late_in_a_row.pop(key, None)
        if retry := self._retries.pop(key, None):
            retry.cancel()
        if sweep := self._sweeps.pop(key, None):
            sweep.task.cancel()
            return _most_urgent(sweep.trigger, sweep.follow_up)
        return "schedule"

    async def _run(self, sweep: _Sweep, delay: float) -> None:
        key, failure = sweep.site.key, None
        await asyncio.sleep(delay)
        async with self._runner.turn(sweep.trigger):
            sweep.has_started = True
            # Another process's sweep can replace a scheduled one. It may have started before a deploy, though.
            unless_since = sweep.requested_at if sweep.trigger == "schedule" else None
            try:
                await self._runner.sweep(sweep.site, unless_since, sweep.trigger)
            except Exception as error:
                failure = error
        if self._sweeps.get(key) is not sweep:
            return
        del self._sweeps[key]
        if failure:
            self._retry_soon(sweep, failure)
        else:
            self._note_success(sweep)
        if sweep.follow_up:
            self._start(key, sweep.follow_up)

    def _note_success(self, sweep: _Sweep) -> None:
        key = sweep.site.key
        self._failures_in_a_row.pop(key, None)
        if sweep.is_late(utcnow()):
            self._late_in_a_row[key] += 1
        elif sweep.trigger == "schedule":
            self._late_in_a_row.pop(key, None)

    def _retry_soon(self, sweep: _Sweep, failure: Exception) -> None:
        """The fault is ours, so the site does not wait a whole interval because of it."""
        key = sweep.site.key
        longest = _MAX_RETRY_SECONDS if isinstance(failure, AuditorError | OSError) else _MAX_RETRY_SECONDS_AFTER_CRASH
        seconds = min(FIRST_RETRY_SECONDS * 2 ** min(self._failures_in_a_row[key], 20), longest)
        self._failures_in_a_row[key] += 1
        self._retries[key] = asyncio.get_running_loop().call_later(seconds, self._start, key, sweep.trigger)


def _most_urgent(trigger: Trigger, other: Trigger | None) -> Trigger:
    return other if other and _URGENCY[other] > _URGENCY[trigger] else trigger
