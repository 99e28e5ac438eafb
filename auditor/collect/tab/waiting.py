"""Waiting until a page has registered all that it will. This is the one place where the conditions are combined."""

import time
from collections.abc import Callable, Sequence, Set
from dataclasses import dataclass, field, replace

from auditor.collect import limits
from auditor.collect.browser.load import is_overloaded
from auditor.collect.tab import conditions
from auditor.collect.tab.activity import ActivityMeter
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.conditions import Condition, OpenRequest, Situation
from auditor.collect.tab.expectations import Expectations
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.traffic import Request
from auditor.web.chromium import SCAN_PENDING
from auditor.web.urls import is_same_site

_NETWORK: Sequence[Condition] = (conditions.document_is_loading, conditions.request_is_pending)
_GETTING_READY: Sequence[Condition] = (
    *_NETWORK,
    conditions.main_thread_is_busy,
    conditions.tools_are_arriving,
    conditions.tools_are_promised,
    conditions.browser_is_scanning_tools,
)
_MAY_REGISTER: Sequence[Condition] = (*_GETTING_READY, conditions.channel_may_deliver)
_UNCHANGED: Sequence[Condition] = (*_GETTING_READY, conditions.usual_tools_may_come)
# If one of these holds at the deadline, tools may be missing. Any other reason just ends there.
_INCOMPLETE: dict[Condition, str] = {
    conditions.document_is_loading: "the page was still loading",
    conditions.own_scripts_are_arriving: "the page's scripts were still loading",
    conditions.tools_are_arriving: "tools were still arriving",
    conditions.tools_are_promised: "the page's waitForToolsUntil promise was still pending",
    conditions.browser_is_scanning_tools: "the browser was still scanning the tools",
    conditions.is_starved: "the machine was too busy to run the page, which was still working",
}

_WAITING_SHARE_OF_TIMEOUT = 2 / 3
_FIRST_STEP_SECONDS, _STEP_SECONDS = 0.05, 0.4
# How far the page's clock is run ahead. An interval never ends, and each of its turns costs CPU time, so it gets less.
_TIMEOUTS_AHEAD_SECONDS, _INTERVALS_AHEAD_SECONDS, _AFTER_INPUT_SECONDS = 20, 10, 3
_TIMERS_CPU_SECONDS = 3


class CutShortError(Exception):
    """The page did not get as far as registering all its tools. The text names the limit."""


@dataclass(frozen=True)
class WaitPolicy:
    timeout: float
    least: float = 0
    """The site's `wait`."""
    expectations: Expectations = field(default_factory=Expectations)
    started_at: float = field(default_factory=time.monotonic)
    on_answer: Callable[[], object] = lambda: None
    """Called whenever the page shows that it still answers."""

    @property
    def deadline(self) -> float:
        return self.started_at + self.least + self.timeout


class Waiter:
    """For one document."""

    def __init__(self, tab: Tab, policy: WaitPolicy, clock: PageClock) -> None:
        self._tab, self._policy, self._clock = tab, policy, clock
        self._reasons, self._deadline = _MAY_REGISTER, policy.deadline
        self._watch_limit = policy.least + _WAITING_SHARE_OF_TIMEOUT * policy.timeout
        self.meter = ActivityMeter(tab)
        self._watched = self._ready_at = self._progress_at = self._request_at = 0.0
        self._new_tool_at = float("-inf")
        self._ready_age = self._new_tool_age = 0.0
        self._seen: set[object] = set()
        self._finished_count = 0

    async def until_ready(self, *, for_layout_shifts: bool = False) -> float:
        """Waits for the load and the page's first work. Returns the page's time at the end, in milliseconds."""
        reasons = (*_GETTING_READY, conditions.layout_may_shift) if for_layout_shifts else _GETTING_READY
        await self._wait_while(_NETWORK)
        page_time: float = await self._next_paint()
        if await self._wait_while(reasons):
            page_time = await self._next_paint()
        self._ready_at, self._ready_age = self._watched, self._clock.age
        return page_time

    async def while_tools_may_come(self) -> None:
        """Watches the page in real time, for as long as it has a way to register a tool and for the site's `wait`."""
        least_age = self._ready_age + self._policy.least if self._policy.least else 0
        await self._wait_while((*self._reasons, lambda page: page.age < least_age))

    def assume_unchanged(self, is_unchanged: bool) -> None:
        """A page that is as it was will register no new tool, so only its usual ones are waited for."""
        self._reasons = _UNCHANGED if is_unchanged else _MAY_REGISTER

    async def while_expected_may_come(self) -> None:
        if await self._wait_while([conditions.expected_tool_may_come], for_expected=True):
            self._allow_more_watching()
            await self._wait_while(_GETTING_READY)

    async def until_expected_are_there(self) -> bool:
        """For a page whose timers we do not run ahead. Returns whether they are all there."""
        await self.until_ready()
        await self._wait_while(
            (conditions.expected_tool_may_come, conditions.expected_tool_may_be_timed),
            for_expected=True,
        )
        return not self._policy.expectations.missing(self._tab)

    async def run_timers(self, seconds: float | None = None) -> None:
        """Runs the page's timers ahead, a step at a time, and waits for whatever each step starts."""
        fixed_end = None if seconds is None else self._clock.age + seconds
        cpu_limit = self.meter.latest.cpu_seconds + _TIMERS_CPU_SECONDS
        while self.meter.latest.cpu_seconds < cpu_limit and (step := self._next_timer_step(fixed_end)):
            await self._clock.run_ahead(step)
            await self._wait_while(self._reasons, virtual_seconds=step)

    async def for_reaction_to_input(self) -> None:
        self._ready_at = self._watched
        self._allow_more_watching()
        await self._wait_while(_NETWORK)
        # A script runs some time after it has arrived.
        await self._next_paint()
        await self._wait_while(_MAY_REGISTER)
        await self.run_timers(_AFTER_INPUT_SECONDS)

    def overdue_scripts(self) -> list[Request]:
        """Those that we have stopped waiting for."""
        scripts = (request for request in self._tab.traffic.open.values() if request.kind == "Script")
        return [each for each in scripts if self._tab.traffic.seconds_stalled(each) >= conditions.SCRIPT_SECONDS]

    def _allow_more_watching(self) -> None:
        """For what follows a wait that may have used up all the time."""
        self._deadline = max(self._deadline, time.monotonic() + conditions.MIN_WATCH_SECONDS)
        self._watch_limit = max(self._watch_limit, self._watched + conditions.MIN_WATCH_SECONDS)

    def _next_timer_step(self, fixed_end: float | None) -> float | None:
        """To just past the next timeout, but a second at a time while an interval runs."""
        activity, age = self.meter.latest, self._clock.age
        missing = self._policy.expectations.worth_waiting_for(self._tab, activity)
        expected_until = min(max(map(conditions.latest_arrival, missing), default=0), self._policy.timeout)
        tools_until = min(self._new_tool_age + conditions.MIN_WATCH_SECONDS, self._policy.timeout)

        def end(usual_seconds: float) -> float:
            return fixed_end or max(self._ready_age + usual_seconds, expected_until, tools_until)

        if "interval" in activity.signs and age < end(_INTERVALS_AHEAD_SECONDS):
            return 1
        if activity.timeout_in is not None and age + activity.timeout_in < end(_TIMEOUTS_AHEAD_SECONDS):
            return max(activity.timeout_in + _FIRST_STEP_SECONDS, 1)
        return None

    async def _next_paint(self) -> float:
        has_callbacks = (await self.meter.measure()).callbacks > 0
        page_time: float = await self._clock.running(self._tab.run("tab/painted", has_callbacks))
        return page_time

    async def _wait_while(
        self, reasons: Sequence[Condition], *, for_expected: bool = False, virtual_seconds: float = 0
    ) -> bool:
        """Returns whether it had to wait."""
        step, has_waited = _FIRST_STEP_SECONDS, False
        while True:
            self._check_limits()
            started, page = time.monotonic(), self._situation()
            # The network's events come by themselves, so the page is asked only once they give no reason.
            on_network = any(reason(page) for reason in reasons if reason in _NETWORK)
            if not on_network and reasons is not _NETWORK:
                await self.meter.measure(virtual_seconds)
                self._policy.on_answer()
                page = self._situation()
            if not any(reason(page) for reason in reasons):
                return has_waited
            if started > self._deadline and for_expected:
                return has_waited
            if not for_expected and self._has_run_out_of_time(page):
                return has_waited
            await self._clock.let_pass(_STEP_SECONDS if on_network else step, until_event=on_network)
            # What a busy machine or page adds to a step does not count.
            self._watched += min(time.monotonic() - started, 2 * _STEP_SECONDS)
            step, has_waited, virtual_seconds = min(2 * step, _STEP_SECONDS), True, 0

    def _situation(self) -> Situation:
        tab = self._tab
        requests = tab.traffic.open.values()
        is_top = [each.kind == "Document" and each.frame_id == tab.top_id for each in requests]
        self._note_progress()
        page = Situation(
            activity=self.meter.latest,
            requests=[
                OpenRequest(each.kind, tab.traffic.seconds_stalled(each), is_same_site(each.url, tab.url), each.is_poll)
                for each, top in zip(requests, is_top, strict=True)
                if not top
            ],
            document_is_open=any(is_top),
            has_loaded=tab.loaded,
            has_tools=len(tab.registry) > 0,
            has_frames=bool(tab.frame_ids),
            # We no longer hear the requests of a page that has flooded us, so any may be open.
            has_socket=bool(tab.traffic.sockets or tab.floods),
            has_polled=tab.traffic.poll_count > 0,
            is_scan_pending=SCAN_PENDING in tab.registry.rejections.values(),
            age=self._clock.age,
            watched=self._watched - self._ready_at,
            watched_since_progress=self._watched - self._progress_at,
            watched_since_new_tool=self._watched - self._new_tool_at,
            watched_since_request=self._watched - self._request_at,
            slowest_arrival=max((tool.registered_after or 0 for tool in self._policy.expectations.tools), default=0),
            missing=self._policy.expectations.worth_waiting_for(tab, self.meter.latest),
        )
        if self._is_new({channel for channel in conditions.CHANNELS if channel(page)}):
            self._progress_at = self._watched
            return replace(page, watched_since_progress=0)
        return page

    def _note_progress(self) -> None:
        tab = self._tab
        if self._is_new({("tool", name) for name in tab.registry.names}):
            self._progress_at = self._new_tool_at = self._watched
            self._new_tool_age = self._clock.age
        if self._is_new({("loaded", tab.loaded), *(("script", each.url) for each in tab.traffic.scripts.values())}):
            self._progress_at = self._watched
        if tab.traffic.finished_count != self._finished_count:
            self._finished_count, self._request_at = tab.traffic.finished_count, self._watched

    def _is_new(self, things: Set[object]) -> bool:
        is_new = not things <= self._seen
        self._seen |= things
        return is_new

    def _has_run_out_of_time(self, page: Situation) -> bool:
        """Raises if tools may still be on their way. On an overloaded machine, such a page first gets more time."""
        now = time.monotonic()
        if now <= self._deadline and self._watched <= self._watch_limit:
            return False
        unfinished = next((what for condition, what in _INCOMPLETE.items() if condition(page)), None)
        if (
            is_overloaded()
            and (unfinished or page.activity.is_busy)
            and now < self._policy.deadline + self._policy.timeout
        ):
            self._policy.on_answer()
            return False
        if unfinished:
            raise CutShortError(f"{unfinished} after {now - self._policy.started_at:.0f} s")
        return True

    def _check_limits(self) -> None:
        tab = self._tab
        if len(tab.frame_ids) > limits.FRAMES:
            raise CutShortError(f"the page has more than {limits.FRAMES} frames")
        if tab.traffic.request_count > limits.REQUESTS:
            raise CutShortError(f"the page made more than {limits.REQUESTS:,} requests")
        if tab.floods >= limits.FLOODS:
            raise CutShortError(f"the page caused more than {limits.FLOODS * limits.EVENT_BYTES // 2**20} MB of events")
