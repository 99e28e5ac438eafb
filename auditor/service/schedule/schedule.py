"""Starts each site's sweeps on time or on request, and never two of one site at once."""

import asyncio
import logging
from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from functools import partial
from typing import Protocol

from auditor.collect.priority import join_line
from auditor.config import Site
from auditor.model.base import utcnow
from auditor.model.status import SweepKind, SweepRequest, Trigger
from auditor.service.schedule.lateness import Lateness
from auditor.service.schedule.retries import retry_delay
from auditor.service.schedule.sweep_queue import SweepQueue
from auditor.service.schedule.timer import Timer
from auditor.service.schedule.timing import interval, next_due
from auditor.store import Store, sweep_requests
from auditor.tracking.probe.detector import Reason

log = logging.getLogger(__name__)

_URGENCY: dict[Trigger, int] = {"schedule": 0, "outage": 1, "deploy": 2, "manual": 3}
_PROMPT_KINDS: set[SweepKind] = {"manual", "news", "schedule"}


@dataclass(frozen=True)
class Aftermath:
    """What a sweep leaves for the schedule to do."""

    paused_until: datetime | None = None
    """The site has asked us to wait, so it was not visited."""
    sharing_sites: Collection[str] = ()
    """The other sites that have a script in which this one showed a change."""


class Runner(Protocol):
    async def sweep_for_schedule(
        self, site: Site, trigger: Trigger, unless_since: datetime | None, *, in_doubt: bool
    ) -> Aftermath: ...


@dataclass
class _Order:
    """All the requests that one sweep will answer."""

    trigger: Trigger
    kinds: set[SweepKind]
    changes: set[str] = field(default_factory=set)
    requested_at: datetime = field(default_factory=utcnow)

    def add(self, other: "_Order") -> None:
        self.trigger = max(self.trigger, other.trigger, key=_URGENCY.__getitem__)
        self.kinds |= other.kinds
        self.changes |= other.changes
        self.requested_at = max(self.requested_at, other.requested_at)


@dataclass
class _Sweep:
    order: _Order
    started_at: datetime = field(default_factory=utcnow)
    left_in_doubt: bool = False
    task: asyncio.Task[None] = field(init=False)


class Schedule:
    def __init__(self, store: Store, timer: Timer, runner: Runner, max_sweeps: int) -> None:
        self._store, self._timer, self._runner = store, timer, runner
        self._sites: dict[str, Site] = {}
        self._queue, self._lateness = SweepQueue(max_sweeps), Lateness()
        self._waiting: dict[str, _Order] = {}
        """An order joins the queue once its site is neither being swept nor held."""
        self._running: dict[str, _Sweep] = {}
        self._held: set[str] = set()
        self._failures_in_a_row: Counter[str] = Counter()
        self._tasks: set[asyncio.Task[None]] = set()
        """This includes the tasks that were cancelled and have not ended yet."""

    @property
    def sweeping(self) -> list[str]:
        """Without the sites that may wait long, so that "Check now" is still offered for them."""
        prompt = (
            key
            for key, order in self._waiting.items()
            if "manual" in order.kinds or (order.kinds & _PROMPT_KINDS and key not in self._held)
        )
        return list(dict.fromkeys([*self._running, *prompt]))

    @property
    def behind(self) -> list[str]:
        return self._lateness.behind(utcnow())

    def suspend_edited(self, sites: Mapping[str, Site]) -> None:
        """Stops sweeping each site that is not among these, or has other settings there, until `adopt`.

        A sweep that went on would mix the old settings with the new, as when a scenario was renamed.
        """
        for key in [key for key, site in self._sites.items() if site != sites.get(key)]:
            del self._sites[key]
            self._timer.cancel(_tick(key))
            self._held.discard(key)
            self._failures_in_a_row.pop(key, None)
            self._lateness.forget(key)
            self._queue.leave(key)
            order = self._waiting.setdefault(key, _Order("schedule", {"schedule"}))
            if sweep := self._running.pop(key, None):
                sweep.task.cancel()
                order.add(sweep.order)

    def adopt(
        self,
        sites: Mapping[str, Site],
        due: Mapping[str, datetime],
        stored: Mapping[str, Collection[SweepRequest]],
        delay: float = 0,
    ) -> None:
        """Schedules these sites from now on. One that is edited, overdue or requested is swept after `delay` s."""
        self.suspend_edited(sites)
        self._waiting = {key: order for key, order in self._waiting.items() if key in sites}
        now = utcnow()
        for key in [key for key in sites if key not in self._sites]:
            site = self._sites[key] = sites[key]
            if delay:
                self._hold(key, now + timedelta(seconds=delay))
            if key in self._waiting or due.get(key, now) <= now:
                self._add(key, _Order("schedule", {"schedule"}))
            for request in stored.get(key, ()):
                self._add(key, _Order(request.trigger, {request.kind}))
            self._timer.repeat(_tick(key), partial(next_due, site), partial(self._on_due, key))
        self._start_sweeps()

    async def check_now(self, key: str) -> None:
        await self._request([key], SweepRequest(trigger="manual", kind="manual"))

    async def request_for_change(self, key: str, reason: Reason) -> None:
        """It is news if it has a change for which no other site is waiting or being swept."""
        waiting = self._waiting.get(key)
        if waiting and waiting.trigger != "schedule" and waiting.changes >= reason.changes:
            return
        orders = [*self._waiting.items(), *((site, sweep.order) for site, sweep in self._running.items())]
        repeats = all(any(site != key and each in order.changes for site, order in orders) for each in reason.changes)
        log.info("The probe asks for a sweep of %s: %s", key, reason.text)
        request = SweepRequest(trigger=reason.trigger, kind="repeat" if repeats else "news")
        await self._request([key], request, reason.changes)

    def allows_spare_turn(self, key: str) -> bool:
        """A page in doubt is loaded again only while no other sweep has to wait for that."""
        sweep = self._running.get(key)
        if sweep is None:
            return False
        is_allowed = key not in self._waiting and self._queue.make_room_for_doubt(key)
        sweep.left_in_doubt |= not is_allowed
        self._start_sweeps()
        return is_allowed

    async def stop(self) -> None:
        self.suspend_edited({})
        await asyncio.gather(*self._tasks, return_exceptions=True)

    def _on_due(self, key: str) -> None:
        if key not in self._running:
            self._add(key, _Order("schedule", {"schedule"}))
            self._start_sweeps()

    async def _request(self, keys: Collection[str], request: SweepRequest, changes: Collection[str] = ()) -> None:
        """Once this has returned, a sweep of each site is sure to start, if need be after a restart."""
        keys = [key for key in keys if key in self._sites or key in self._waiting]
        if not keys:
            return
        await self._store.write(sweep_requests.add, keys, request)
        for key in keys:
            if request.kind == "manual":
                self._held.discard(key)
            self._add(key, _Order(request.trigger, {request.kind}, set(changes)))
        self._start_sweeps()

    def _add(self, key: str, order: _Order) -> None:
        if key in self._sites or key in self._waiting:
            self._waiting.setdefault(key, order).add(order)
            self._join_queue(key)

    def _join_queue(self, key: str) -> None:
        if key in self._waiting and key in self._sites and key not in self._running and key not in self._held:
            for kind in self._waiting[key].kinds:
                self._queue.join(key, kind)
            if self._waiting[key].kinds & _PROMPT_KINDS:
                self._lateness.begin(key, utcnow(), interval(self._sites[key], utcnow()))

    def _hold(self, key: str, until: datetime) -> None:
        """Only a person can end the wait sooner. A scheduled sweep that comes due meanwhile joins the order."""
        self._held.add(key)
        self._timer.once(_retry(key), until, partial(self._release, key))

    def _release(self, key: str) -> None:
        if key in self._held:
            self._held.remove(key)
            self._join_queue(key)
            self._start_sweeps()

    def _start_sweeps(self) -> None:
        while started := self._queue.start_next():
            key, kind = started
            self._lateness.begin(key, utcnow(), interval(self._sites[key], utcnow()))
            sweep = self._running[key] = _Sweep(self._waiting.pop(key))
            with join_line(urgent=kind in ("manual", "news")):
                sweep.task = asyncio.create_task(self._run(self._sites[key], sweep))
            self._tasks.add(sweep.task)
            sweep.task.add_done_callback(self._tasks.discard)

    async def _run(self, site: Site, sweep: _Sweep) -> None:
        key, order = site.key, sweep.order
        # Another process's sweep can replace a scheduled one. It may have started before a deploy, though.
        # A retry is always made, since only it can show that our own fault has ended.
        is_replaceable = order.kinds == {"schedule"} and key not in self._failures_in_a_row
        unless_since = order.requested_at if is_replaceable else None
        try:
            aftermath = await self._runner.sweep_for_schedule(
                site, order.trigger, unless_since, in_doubt="doubt" in order.kinds
            )
            await self._request_follow_ups(key, sweep, aftermath)
        except Exception as error:
            if self._running.get(key) is sweep:
                self._lateness.forget(key)
                self._failures_in_a_row[key] += 1
                self._end(key, again_at=utcnow() + retry_delay(error, self._failures_in_a_row[key]))
        else:
            if self._running.get(key) is sweep:
                self._lateness.end(key, utcnow(), was_scheduled="schedule" in order.kinds)
                self._failures_in_a_row.pop(key, None)
                self._end(key, again_at=None if order.kinds == {"schedule"} else aftermath.paused_until)

    def _end(self, key: str, again_at: datetime | None) -> None:
        order = self._running.pop(key).order
        self._queue.leave(key)
        if again_at:
            if key not in self._waiting or "manual" not in self._waiting[key].kinds:
                self._hold(key, again_at)
            self._add(key, order)
        self._join_queue(key)
        self._start_sweeps()

    async def _request_follow_ups(self, key: str, sweep: _Sweep, aftermath: Aftermath) -> None:
        # A sweep that started later, or for the same change, will show it too.
        covered = {
            other
            for other, each in self._running.items()
            if each.started_at >= sweep.started_at or each.order.changes & sweep.order.changes
        }
        others = [other for other in aftermath.sharing_sites if other not in covered]
        await self._request(others, SweepRequest(trigger="deploy", kind="repeat"))
        if sweep.left_in_doubt:
            await self._request([key], SweepRequest(trigger="schedule", kind="doubt"))


def _tick(key: str) -> str:
    return f"The sweep of {key}"


def _retry(key: str) -> str:
    return f"The retry of {key}"
