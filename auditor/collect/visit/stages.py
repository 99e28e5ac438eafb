"""The stages of a visit in one tab: load, wait, measure, bring out late tools, read, and give input."""

import contextlib
from dataclasses import dataclass, field, replace

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.gatherers import accessibility, screen_use
from auditor.collect.gatherers.fingerprint import fingerprint, script_hashes
from auditor.collect.gatherers.input_tools import tools_after_input
from auditor.collect.gatherers.page_content import read_visit
from auditor.collect.gatherers.refused_requests import refused_requests
from auditor.collect.gatherers.screenshot import screenshot
from auditor.collect.journeys.runner import run_steps
from auditor.collect.network.gate import Gate
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.navigation import NoVerdictError, check_status, explain, load
from auditor.collect.tab.schemas import read_missing_schemas
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter, WaitPolicy
from auditor.collect.visit.deadline import READING_SECONDS, Deadline
from auditor.collect.visit.plan import Purpose, VisitPlan, VisitResult
from auditor.model.base import Json
from auditor.model.cache import Fingerprint
from auditor.model.page_facts import Violation
from auditor.model.visit import Visit
from auditor.web.urls import is_web, without_query

TOO_MANY_NAVIGATIONS = f"it redirects or reloads more than {limits.NAVIGATIONS} times"
_SCROLL_ROUNDS = 3


async def load_and_perform_steps(tab: Tab, gate: Gate, plan: VisitPlan, waiter: Waiter) -> None:
    await load(tab, gate, plan.url)
    if plan.steps:
        with contextlib.suppress(CutShortError):
            await tab.within_document(waiter.until_ready())
        await run_steps(tab, plan.site, plan.steps)
        tab.navigations = 1


@dataclass
class _Measured:
    """What a visit has gathered before it is cut short, or gets to its end."""

    shifts_until: float | None = None
    violations: list[Violation] | None = None
    screenshot: str | None = None
    fingerprint: Fingerprint | None = None
    cut_short: list[str] = field(default_factory=list)


class Visitor:
    def __init__(self, tab: Tab, gate: Gate, plan: VisitPlan, policy: WaitPolicy, deadline: Deadline) -> None:
        self.tab, self._gate, self._plan, self._deadline = tab, gate, plan, deadline
        self._policy = replace(policy, on_answer=deadline.allow)
        self._clock = PageClock(tab)
        self._waiter = Waiter(tab, self._policy, self._clock)
        tab.on("Network.loadingFinished", self._on_request_finished)
        self.leads_to: str | None = None
        """Where a page without tools would go after some seconds. Such a page is only a way to the real one."""

    async def visit(self) -> VisitResult:
        await load_and_perform_steps(self.tab, self._gate, self._plan, self._waiter)
        while self.tab.navigations <= limits.NAVIGATIONS:
            self._waiter = Waiter(self.tab, self._policy, self._clock)
            if outcome := await self.tab.within_document(self._wait_and_read()):
                return await self._with_input(outcome)
        raise NoVerdictError(TOO_MANY_NAVIGATIONS)

    async def _wait_and_read(self) -> VisitResult:
        tab, plan = self.tab, self._plan
        measured = _Measured()
        try:
            await self._wait_and_measure(measured)
            await self._bring_out_late_tools()
        except CutShortError as limit:
            measured.cut_short.append(str(limit))
            await tab.send("Page.stopLoading")
        self._deadline.allow()
        await read_missing_schemas(tab, self._clock)
        final = await self._with_late_scripts(measured.fingerprint)
        known_scripts = (
            plan.cache.scripts if plan.cache and final and final.has_code_of(plan.cache.fingerprint) else None
        )
        overdue = [] if measured.cut_short else self._waiter.overdue_scripts()
        seen, html = await read_visit(tab, measured.shifts_until, plan.site.logged_in, overdue, known_scripts)
        check_status(tab)
        if tab.url.startswith("chrome-error:"):
            raise NoVerdictError(explain("", self._gate, seen.top.url))
        added: Json = {
            "violations": measured.violations,
            "screenshot": measured.screenshot,
            "refused_requests": refused_requests(tab, self._gate),
            "unknown_tools": plan.expectations.unknown(tab),
            "cut_short": list(dict.fromkeys(measured.cut_short + seen.cut_short)),
        }
        if plan.purpose is Purpose.AUDIT and plan.cache and plan.cache.shifts is not None and self._is_unchanged(final):
            # Shifts vary with our own machine's load, so a page that has not changed keeps its score.
            added["shifts"] = plan.cache.shifts
        is_comparable = not (self._note_screen_use() or plan.steps or added["cut_short"])
        resources = await screen_use.resources(tab, plan.url, html) if is_comparable else None
        await self._note_onward_navigation(seen)
        return VisitResult(
            seen.model_copy(update=added),
            resources=resources,
            fingerprint=final,
            installs_worker="service-worker" in self._waiter.meter.latest.signs,
        )

    async def _wait_and_measure(self, measured: _Measured) -> None:
        """All that must see the page as a visitor first does: before we scroll it or run its timers ahead."""
        tab, plan, cache = self.tab, self._plan, self._plan.cache
        page_time = await self._waiter.until_ready(for_layout_shifts=plan.purpose is Purpose.AUDIT)
        self._note_screen_use()
        if plan.purpose is Purpose.RETURN:
            # Only the tools of the first visit matter.
            self._waiter.assume_unchanged(True)
        if cache:
            self._waiter.assume_unchanged(True)
            await self._waiter.while_tools_may_come()
            measured.fingerprint = await fingerprint(tab, self._tool_scripts)
            self._waiter.assume_unchanged(self._is_unchanged(measured.fingerprint))
        if not self._is_unchanged(measured.fingerprint):
            await self._waiter.while_tools_may_come()
            measured.fingerprint = await fingerprint(tab, self._tool_scripts) if plan.takes_fingerprint else None
        if plan.purpose is Purpose.AUDIT:
            measured.shifts_until = page_time
            measured.violations = await self._violations(measured.fingerprint)
        if plan.takes_screenshot:
            measured.screenshot = await screenshot(tab)

    async def _violations(self, now: Fingerprint | None) -> list[Violation] | None:
        cache = self._plan.cache
        if cache and cache.violations is not None and now and now.markup == cache.fingerprint.markup:
            return cache.violations
        self._deadline.allow(2 * READING_SECONDS)
        return await self._clock.running(
            accessibility.violations(self.tab, self._deadline.seconds_left - READING_SECONDS / 2)
        )

    @property
    def _tool_scripts(self) -> set[str | None]:
        return {tool.script for tool in self._plan.expectations.tools}

    def _is_unchanged(self, now: Fingerprint | None) -> bool:
        return bool(self._plan.cache and now and now.has_nothing_new_since(self._plan.cache.fingerprint))

    async def _with_late_scripts(self, first: Fingerprint | None) -> Fingerprint | None:
        return first and first.model_copy(update={"scripts": await script_hashes(self.tab, self._tool_scripts)})

    async def _bring_out_late_tools(self) -> None:
        """Scrolls for lazy frames, waits for expected tools, and runs timers ahead. New frames get the same."""
        await self.tab.run("tab/hold_navigation")
        for _ in range(_SCROLL_ROUNDS):
            # Drawing a long page is costly, and one that has not looked at the screen cannot notice it.
            if self._note_screen_use():
                await self._clock.running(self.tab.run("tab/scroll"))
            frame_count = len(self.tab.frame_ids)
            await self._waiter.while_tools_may_come()
            if self._plan.expectations.missing(self.tab):
                await self._waiter.while_expected_may_come()
            await self._waiter.run_timers()
            if len(self.tab.frame_ids) <= frame_count:
                return

    async def _with_input(self, outcome: VisitResult) -> VisitResult:
        seen = outcome.seen
        assert isinstance(seen, Visit)
        if not (self._plan.purpose.decides and seen.top.api) or seen.cut_short or self.leads_to:
            return outcome
        if self._plan.cache and self._is_unchanged(outcome.fingerprint) and not self._plan.cache.has_tools_after_input:
            return outcome
        tools = None
        with contextlib.suppress(Error):
            tools = await self.tab.within_document(
                tools_after_input(self.tab, self._waiter, self._clock, self._deadline)
            )
        return replace(outcome, seen=seen.model_copy(update={"tools_after_input": tools or []}))

    async def _note_onward_navigation(self, seen: Visit) -> None:
        url = None if seen.tools or self._plan.steps else await self.tab.evaluate("window.heldNavigation")
        if isinstance(url, str) and is_web(url) and without_query(url) != without_query(seen.top.url):
            self.leads_to = url

    def _on_request_finished(self, _: Json) -> None:
        """A heavy page answers us only between long tasks, but its requests show early that it works and how."""
        self._deadline.allow()
        self._note_screen_use()

    def _note_screen_use(self) -> bool:
        if uses_screen := screen_use.may_use_screen(self.tab, self._waiter.meter.latest):
            self._plan.on_screen_use()
        return uses_screen
