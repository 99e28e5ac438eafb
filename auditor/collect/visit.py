"""One visit: load a page, wait for its tools, and read it, all within a deadline."""

import asyncio
import contextlib
import time
from dataclasses import dataclass, field, replace

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.auth.steps import StepError, perform
from auditor.collect.browser.engine import Profile
from auditor.collect.gatherers import accessibility, screen_use
from auditor.collect.gatherers.fingerprint import fingerprint, script_hashes
from auditor.collect.gatherers.input_tools import tools_after_input
from auditor.collect.gatherers.page_content import read_visit
from auditor.collect.gatherers.screenshot import screenshot
from auditor.collect.network.gate import Gate
from auditor.collect.plan import Outcome, Plan
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.navigation import NoVerdictError, check_status, explain, load
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter, WaitPolicy
from auditor.model.cache import Fingerprint
from auditor.model.evidence import Failure, Visit
from auditor.model.page_facts import Violation
from auditor.parsing.urls import is_web, without_query

_READING_SECONDS = 10
_SCROLL_ROUNDS = 3
_CRASHED = f"the page crashed, or used more than {limits.RENDERER_BYTES / 2**30:.1f} GB of memory"
_TOO_MANY_NAVIGATIONS = f"it redirects or reloads more than {limits.NAVIGATIONS} times"


async def visit(profile: Profile, gate: Gate, plan: Plan) -> Outcome:
    policy, visitor = plan.wait_policy(), None
    try:
        async with asyncio.timeout(policy.timeout + policy.least) as timeout:
            for _ in range(limits.NAVIGATIONS):
                visitor = _Visitor(await plan.open_tab(profile), gate, plan, policy, timeout)
                outcome = await visitor.visit()
                if visitor.leads_to is None:
                    return replace(outcome, seconds=time.monotonic() - policy.started_at)
                await visitor.tab.window.close()
                plan = replace(plan, url=visitor.leads_to)
            raise NoVerdictError(_TOO_MANY_NAVIGATIONS)
    except (NoVerdictError, StepError, TimeoutError, Error) as error:
        seconds, tab = time.monotonic() - policy.started_at, visitor.tab if visitor else None
        failure = _failure(error, tab, policy.timeout)
        if plan.screenshot and tab and tab.navigations and isinstance(error, NoVerdictError | StepError):
            failure = failure.model_copy(update={"screenshot": await screenshot(tab)})
        return Outcome(failure, seconds)


async def open_for_calls(profile: Profile, gate: Gate, plan: Plan) -> Tab:
    """A page that has registered the expected tools, and whose clock still runs in real time."""
    policy, tab = plan.wait_policy(), None
    try:
        async with asyncio.timeout(policy.timeout + policy.least + _READING_SECONDS):
            tab = await plan.open_tab(profile)
            clock = PageClock(tab)
            await _load_and_perform_steps(tab, gate, plan, Waiter(tab, policy, clock))
            for _ in range(limits.NAVIGATIONS):
                with contextlib.suppress(CutShortError):
                    if await tab.within_document(Waiter(tab, policy, clock).until_expected_are_there()) is None:
                        continue
                return tab
            raise NoVerdictError(_TOO_MANY_NAVIGATIONS)
    except (StepError, TimeoutError, Error) as error:
        raise NoVerdictError(_failure(error, tab, policy.timeout)) from None


def _failure(error: Exception, tab: Tab | None, timeout: float) -> Failure:
    if isinstance(error, NoVerdictError):
        return error.failure
    if isinstance(error, StepError):
        return Failure(kind="scenario", reason=str(error))
    if isinstance(error, TimeoutError):
        what = "kept the browser busy" if tab and tab.navigations else "gave no answer"
        return Failure(kind="unreachable", reason=f"it {what} for the whole {timeout:.0f} s")
    return Failure(kind="unreachable", reason=_CRASHED if tab and tab.crashed else "the page closed or broke")


async def _load_and_perform_steps(tab: Tab, gate: Gate, plan: Plan, waiter: Waiter) -> None:
    await load(tab, gate, plan.url)
    if plan.steps:
        with contextlib.suppress(CutShortError):
            await tab.within_document(waiter.until_ready())
        await perform(tab.page, plan.steps, plan.site)
        tab.navigations = 1


@dataclass
class _Measured:
    """What a visit has gathered before it is cut short, or gets to its end."""

    shifts_until: float | None = None
    violations: list[Violation] | None = None
    screenshot: str | None = None
    fingerprint: Fingerprint | None = None
    cut_short: list[str] = field(default_factory=list)


class _Visitor:
    def __init__(self, tab: Tab, gate: Gate, plan: Plan, policy: WaitPolicy, timeout: asyncio.Timeout) -> None:
        self.tab, self._gate, self._plan, self._timeout = tab, gate, plan, timeout
        self._policy = replace(policy, on_answer=lambda: self._allow(_READING_SECONDS))
        self._clock = PageClock(tab)
        self._waiter = Waiter(tab, self._policy, self._clock)
        self.leads_to: str | None = None
        """Where a page without tools would go after some seconds. Such a page is only a way to the real one."""

    async def visit(self) -> Outcome:
        await _load_and_perform_steps(self.tab, self._gate, self._plan, self._waiter)
        while self.tab.navigations <= limits.NAVIGATIONS:
            self._waiter = Waiter(self.tab, self._policy, self._clock)
            if outcome := await self.tab.within_document(self._wait_and_read()):
                return await self._with_input(outcome)
        raise NoVerdictError(_TOO_MANY_NAVIGATIONS)

    async def _wait_and_read(self) -> Outcome:
        tab, plan = self.tab, self._plan
        measured = _Measured()
        try:
            await self._wait_and_measure(measured)
            await self._bring_out_late_tools()
        except CutShortError as limit:
            measured.cut_short.append(str(limit))
            await tab.send("Page.stopLoading")
        self._allow(_READING_SECONDS)
        final = await self._with_late_scripts(measured.fingerprint)
        known_scripts = (
            plan.cache.scripts if plan.cache and final and final.has_code_of(plan.cache.fingerprint) else None
        )
        overdue = [] if measured.cut_short else self._waiter.overdue_scripts()
        seen, html = await read_visit(tab, measured.shifts_until, plan.site.logged_in, overdue, known_scripts)
        check_status(tab)
        if tab.url.startswith("chrome-error:"):
            raise NoVerdictError(explain("", self._gate, seen.top.url))
        added = {
            "violations": measured.violations,
            "screenshot": measured.screenshot,
            "unknown_tools": plan.expectations.unknown(tab),
            "cut_short": list(dict.fromkeys(measured.cut_short + seen.cut_short)),
        }
        is_comparable = not (self._note_screen_use() or plan.steps or added["cut_short"])
        resources = await screen_use.resources(tab, plan.url, html) if is_comparable else None
        await self._note_onward_navigation(seen)
        return Outcome(seen.model_copy(update=added), resources=resources, fingerprint=final)

    async def _wait_and_measure(self, measured: _Measured) -> None:
        """All that must see the page as a visitor first does: before we scroll it or run its timers ahead."""
        tab, plan, cache = self.tab, self._plan, self._plan.cache
        page_time = await self._waiter.until_ready(for_layout_shifts=plan.audits)
        self._note_screen_use()
        if cache:
            self._waiter.assume_unchanged(True)
            await self._waiter.while_tools_may_come()
            measured.fingerprint = await fingerprint(tab, self._tool_scripts)
            self._waiter.assume_unchanged(self._is_unchanged(measured.fingerprint))
        if not self._is_unchanged(measured.fingerprint):
            await self._waiter.while_tools_may_come()
            measured.fingerprint = await fingerprint(tab, self._tool_scripts) if plan.fingerprints else None
        if plan.audits:
            measured.shifts_until = page_time
            measured.violations = await self._violations(measured.fingerprint)
        if plan.screenshot:
            measured.screenshot = await screenshot(tab)

    async def _violations(self, now: Fingerprint | None) -> list[Violation] | None:
        cache = self._plan.cache
        if cache and cache.violations is not None and now and now.markup == cache.fingerprint.markup:
            return cache.violations
        self._allow(2 * _READING_SECONDS)
        return await self._clock.running(accessibility.violations(self.tab, self._seconds_left - _READING_SECONDS / 2))

    @property
    def _tool_scripts(self) -> set[str | None]:
        return {tool.script for tool in self._plan.expectations.tools}

    def _is_unchanged(self, now: Fingerprint | None) -> bool:
        return bool(self._plan.cache and now and now.is_within(self._plan.cache.fingerprint))

    async def _with_late_scripts(self, first: Fingerprint | None) -> Fingerprint | None:
        return first and first.model_copy(update={"scripts": await script_hashes(self.tab, self._tool_scripts)})

    async def _bring_out_late_tools(self) -> None:
        """Scrolls for lazy frames, waits for expected tools, and runs timers ahead. New frames get the same."""
        for _ in range(_SCROLL_ROUNDS):
            await self._clock.running(self.tab.run("tab/scroll"))
            frame_count = len(self.tab.frame_ids)
            await self._waiter.while_tools_may_come()
            if self._plan.expectations.missing(self.tab):
                await self._waiter.while_expected_may_come()
            await self._waiter.run_timers()
            if len(self.tab.frame_ids) <= frame_count:
                return

    async def _with_input(self, outcome: Outcome) -> Outcome:
        seen = outcome.seen
        assert isinstance(seen, Visit)
        if not (self._plan.decides and seen.top.api) or seen.cut_short or self.leads_to:
            return outcome
        if self._plan.cache and self._is_unchanged(outcome.fingerprint) and not self._plan.cache.has_tools_after_input:
            return outcome
        self._allow(2 * _READING_SECONDS)
        tools = None
        with contextlib.suppress(Error):
            tools = await self.tab.within_document(tools_after_input(self.tab, self._waiter, self._clock))
        return replace(outcome, seen=seen.model_copy(update={"tools_after_input": tools or []}))

    async def _note_onward_navigation(self, seen: Visit) -> None:
        url = None if seen.tools or self._plan.steps else await self.tab.evaluate("window.heldNavigation")
        if isinstance(url, str) and is_web(url) and without_query(url) != without_query(seen.top.url):
            self.leads_to = url

    def _note_screen_use(self) -> bool:
        if uses_screen := screen_use.may_use_screen(self.tab, self._waiter.meter.latest):
            self._plan.on_screen_use()
        return uses_screen

    @property
    def _seconds_left(self) -> float:
        return (self._timeout.when() or 0) - asyncio.get_running_loop().time()

    def _allow(self, seconds: float) -> None:
        """Moves the deadline, so that waiting for a page that answers never costs us its verdict. It has a limit."""
        latest = self._policy.deadline - time.monotonic() + 3 * _READING_SECONDS
        if self._seconds_left < min(seconds, latest) and not self._timeout.expired():
            self._timeout.reschedule(asyncio.get_running_loop().time() + min(seconds, latest))
