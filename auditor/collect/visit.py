"""One visit: load a page, wait for its tools, and read it, all within a deadline."""

import asyncio
import contextlib
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.auth.steps import StepError, perform
from auditor.collect.browser.engine import Profile
from auditor.collect.gatherers import accessibility, screen_use
from auditor.collect.gatherers.input_tools import tools_after_input
from auditor.collect.gatherers.page_content import read_visit
from auditor.collect.gatherers.screenshot import screenshot
from auditor.collect.network.gate import Gate
from auditor.collect.network.http import ANONYMOUS, Credentials
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.expectations import Expectations
from auditor.collect.tab.navigation import NoVerdictError as NoVerdictError
from auditor.collect.tab.navigation import check_status, explain, load
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter, WaitPolicy
from auditor.config import Site
from auditor.config.site import Step
from auditor.model.evidence import Failure, Violation, Visit
from auditor.model.tools import Device
from auditor.parsing.urls import is_web, without_query

_READING_SECONDS = 10
_SCROLL_ROUNDS = 3
_CRASHED = f"the page crashed, or used more than {limits.RENDERER_BYTES / 2**30:.1f} GB of memory"
_TOO_MANY_NAVIGATIONS = f"it redirects or reloads more than {limits.NAVIGATIONS} times"


@dataclass(frozen=True)
class Plan:
    url: str
    site: Site
    device: Device
    credentials: Credentials = ANONYMOUS
    steps: Sequence[Step] = ()
    shims: Sequence[str] = ()
    expectations: Expectations = field(default_factory=Expectations)
    decides: bool = False
    """Its result is the verdict, so the page also gets input."""
    audits: bool = False
    """Its result gives the ratio, so it runs axe and measures layout shifts."""
    screenshot: bool = False
    on_screen_use: Callable[[], object] = lambda: None
    """Called as soon as the page shows that it may depend on the screen."""

    async def open_tab(self, profile: Profile) -> Tab:
        return await Tab.open(profile, self.credentials, self.shims, gets_input=bool(self.steps))

    def wait_policy(self) -> WaitPolicy:
        least = self.site.wait.total_seconds() if self.site.wait else 0
        return WaitPolicy(self.site.timeout.total_seconds(), least, self.expectations)


@dataclass(frozen=True)
class Outcome:
    seen: Visit | Failure
    seconds: float = 0
    resources: list[screen_use.Resource] | None = None
    """All the page's code, if the page has not used the screen."""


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


class _Visitor:
    def __init__(self, tab: Tab, gate: Gate, plan: Plan, policy: WaitPolicy, timeout: asyncio.Timeout) -> None:
        self.tab, self._gate, self._plan, self._policy, self._timeout = tab, gate, plan, policy, timeout
        self._clock = PageClock(tab)
        self._waiter = Waiter(tab, policy, self._clock)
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
        shifts_until: float | None = None
        violations: list[Violation] | None = None
        picture, cut_short = None, []
        try:
            page_time = await self._waiter.until_ready(for_layout_shifts=plan.audits)
            self._note_screen_use()
            await self._waiter.while_tools_may_come()
            if plan.audits:
                shifts_until = page_time
                self._allow(_READING_SECONDS)
                violations = await self._clock.running(accessibility.violations(tab, self._seconds_left - 3))
            picture = await screenshot(tab) if plan.screenshot else None
            await self._bring_out_late_tools()
        except CutShortError as limit:
            cut_short.append(str(limit))
            await tab.send("Page.stopLoading")
        self._allow(_READING_SECONDS)
        seen, html = await read_visit(tab, shifts_until, plan.site.logged_in, self._waiter.overdue_scripts())
        check_status(tab)
        if tab.url.startswith("chrome-error:"):
            raise NoVerdictError(explain("", self._gate, seen.top.url))
        added = {
            "violations": violations,
            "screenshot": picture,
            "unknown_tools": plan.expectations.unknown(tab),
            "cut_short": list(dict.fromkeys(cut_short + seen.cut_short)),
        }
        is_comparable = not (self._note_screen_use() or plan.steps or added["cut_short"])
        resources = await screen_use.resources(tab, plan.url, html) if is_comparable else None
        await self._note_onward_navigation(seen)
        return Outcome(seen.model_copy(update=added), resources=resources)

    async def _bring_out_late_tools(self) -> None:
        """Scrolls for lazy frames, waits for expected tools, and runs timers ahead. New frames get the same."""
        for _ in range(_SCROLL_ROUNDS):
            await self._clock.running(self.tab.run("tab/scroll"))
            frame_count = len(self.tab.frame_ids)
            await self._waiter.while_tools_may_come()
            if self._plan.expectations.missing(self.tab):
                self._allow(self._policy.deadline_for_expected - time.monotonic() + _READING_SECONDS)
                await self._waiter.while_expected_may_come()
            await self._waiter.run_timers()
            if len(self.tab.frame_ids) <= frame_count:
                return

    async def _with_input(self, outcome: Outcome) -> Outcome:
        seen = outcome.seen
        assert isinstance(seen, Visit)
        if not (self._plan.decides and seen.top.api) or seen.cut_short or self.leads_to:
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
        latest = self._policy.deadline_for_expected - time.monotonic() + 2 * _READING_SECONDS
        if self._seconds_left < min(seconds, latest) and not self._timeout.expired():
            self._timeout.reschedule(asyncio.get_running_loop().time() + min(seconds, latest))
