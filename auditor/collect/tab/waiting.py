"""Waiting until a page has registered all that it will."""

import asyncio
import time
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.collect import limits
from auditor.collect.tab import idle
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.traffic import Request
from auditor.parsing.urls import without_query

_BEAT = 0.25
# The page's milliseconds. What a timer asks of the browser, as of IndexedDB, is answered in real time and heard only
# while the page's clock runs. So the clock runs in slices, with a breath between them.
_TIMER_SLICES = (1000, 2000, 7000, 200, 200, 200, 200, 200)
_FOLLOWING_SLICES = _TIMER_SLICES[3:]
_PAUSE_BETWEEN_SLICES = 0.04
_ROUNDS = 3
_STUCK_BEATS, _STUCK_BEATS_UNSEEN, _MAX_POLLS = 2, 20, 10


@dataclass(frozen=True)
class WaitPolicy:
    quiet: float
    """Real seconds without a request, for layout shifts and for work that no timer or request announces."""
    request_timeout: float
    """How long a request may stay open before we take it for a long poll."""
    trusts_rest: bool = False
    """Whether a page that is at rest is spared the quiet spell."""


DECIDING = WaitPolicy(quiet=1, request_timeout=5, trusts_rest=True)
DIAGNOSING = WaitPolicy(quiet=0.2, request_timeout=5)
CONFIRMING = WaitPolicy(quiet=3, request_timeout=12)


class CutShortError(Exception):
    """The page did not settle. The text names the limit."""


class Settler:
    def __init__(self, tab: Tab, pace: WaitPolicy, seconds: float) -> None:
        self._tab, self._pace, self._seconds = tab, pace, seconds
        self._deadline = time.monotonic() + seconds

    @property
    def seconds_left(self) -> float:
        return self._deadline - time.monotonic()

    async def until_quiet(self) -> float:
        """Waits for the load and a quiet spell, and returns the page's time at its end."""
        for _ in range(_ROUNDS):
            # Waiting for what may be a long poll ends with the quiet spell, not before it.
            await self.until_idle(early=self._pace.quiet)
            finished = self._tab.traffic.finished
            open_throughout = list(self._tab.traffic.open.values())
            now = await self._quiet_spell()
            for request in open_throughout:
                request.waited += self._pace.quiet
            if finished == self._tab.traffic.finished and not self._awaited():
                break
        await self.until_idle()
        return now

    async def until_idle(self, early: float = 0) -> None:
        while not self._tab.loaded or self._awaited(early):
            await self._beat()

    async def draw_out_late_tools(self) -> None:
        """Scrolls for lazy frames, then runs the next ten seconds of timers at once."""
        tab, frames = self._tab, -1
        slices: Sequence[int] = _TIMER_SLICES
        for _ in range(_ROUNDS):
            if tab.frames > frames:
                frames = tab.frames
                await tab.run("tab/scroll")
                await self.until_idle()
            await self._drain_in(slices)
            if not self._awaited() and tab.frames <= frames:
                return
            await self.until_idle()
            slices = _FOLLOWING_SLICES
        await self._drain_in(slices)

    async def _drain_in(self, slices: Sequence[int]) -> None:
        has_timers = self._tab.frames or await self._tab.run("tab/has_timers")
        for budget in slices if has_timers else [sum(slices)]:
            await self._drain(budget)
            await asyncio.sleep(_PAUSE_BETWEEN_SLICES if has_timers else 0)

    async def _quiet_spell(self) -> float:
        seconds = self._pace.quiet
        if self._pace.trusts_rest:
            seconds = 0 if await idle.is_idle(self._tab) else seconds - idle.LOOK_SECONDS
        now: float = await self._tab.run("tab/pause", seconds * 1000)
        return now

    async def _drain(self, budget: int) -> None:
        """Time stands still while a request is open, so that none of the page's timeouts fires early."""
        tab, traffic = self._tab, self._tab.traffic
        holding = all(map(self._worth_waiting, traffic.open.values()))
        tab.timers_drained, idle_beats, polls = False, 0, traffic.polls
        await self._advance("pauseIfNetworkFetchesPending" if holding else "advance", budget)
        while not tab.timers_drained:
            idle_beats += await self._beat()
            # The clock is held by something that we do not wait for, or by something that we cannot even see.
            stuck = idle_beats >= (_STUCK_BEATS if traffic.in_flight else _STUCK_BEATS_UNSEEN)
            if tab.timers_drained or self._awaited():
                idle_beats = 0
            elif holding and (stuck or traffic.polls - polls > _MAX_POLLS):
                holding = False
                await self._advance("advance", budget)

    async def _advance(self, policy: str, budget: int) -> None:
        await self._tab.send(
            "Emulation.setVirtualTimePolicy", policy=policy, budget=budget, maxVirtualTimeTaskStarvationCount=100
        )

    async def _beat(self) -> bool:
        """Waits for the next event, and says whether a whole beat passed without one."""
        self._check_limits()
        started = time.monotonic()
        await self._tab.changed(_BEAT)
        # Time that a busy machine adds to a beat does not count against a request.
        waited = min(time.monotonic() - started, _BEAT)
        for request in self._tab.traffic.open.values():
            request.waited += waited
        if waited == _BEAT:
            await self._tab.send("Runtime.evaluate", expression="0")
        return waited == _BEAT

    def _awaited(self, early: float = 0) -> list[Request]:
        return [request for request in self._tab.traffic.open.values() if self._worth_waiting(request, early)]

    def _worth_waiting(self, request: Request, early: float = 0) -> bool:
        request_timeout = self._pace.request_timeout if len(self._tab.registry) else CONFIRMING.request_timeout
        return request.essential or request.waited < request_timeout - early

    def _check_limits(self) -> None:
        if self._tab.frames > limits.FRAMES:
            raise CutShortError(f"the page has more than {limits.FRAMES} frames")
        if self._tab.traffic.requests > limits.REQUESTS:
            raise CutShortError(f"the page made more than {limits.REQUESTS:,} requests")
        if self._tab.navigations > limits.NAVIGATIONS:
            raise CutShortError(f"the page navigated more than {limits.NAVIGATIONS} times")
        if time.monotonic() > self._deadline:
            waiting = next((without_query(request.url) for request in self._awaited()), "the page")
            raise CutShortError(f"{waiting} was still loading after {self._seconds:.0f} s")
