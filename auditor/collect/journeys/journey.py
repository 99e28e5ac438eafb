"""The visit of a journey: load its page, run its steps, and read each page on the way.

The page's clock runs in real time throughout, and the page gets no input but the steps.
"""

import asyncio
import contextlib
import time
from collections.abc import Callable
from contextlib import AbstractAsyncContextManager
from dataclasses import replace

from playwright.async_api import Error

from auditor.collect.browser.engine import Profile
from auditor.collect.gatherers.page_content import read_visit
from auditor.collect.gatherers.refused_requests import refused_requests
from auditor.collect.journeys.attempt import Attempt, CallLog
from auditor.collect.journeys.privacy import Mask
from auditor.collect.journeys.runner import CALL_SHIMS, Runner
from auditor.collect.journeys.verdicts import Verdict
from auditor.collect.network.gate import Gate
from auditor.collect.tab.access_failures import failure_shown_by
from auditor.collect.tab.navigation import NoVerdictError, check_status, explain, load
from auditor.collect.tab.waiting import Waiter
from auditor.collect.visit.plan import VisitPlan, VisitResult
from auditor.config.steps import Step
from auditor.model.calls import CallFault, CallOutcome
from auditor.model.jobs import ExpectedTool
from auditor.model.journeys import JourneyRun, StepOutcome, StepResult
from auditor.model.tools import Tool
from auditor.model.visit import Failure, Visit
from auditor.web.urls import is_web

_NOT_REPEATED = "our browser or worker was lost, and a journey that writes is not started twice in one sweep"
_MOMENT_SECONDS = 3
"""A timer that is due within this time may still navigate, or register a tool, as part of the step."""
_FAULTS: dict[CallOutcome, CallFault] = {"missing": "not-registered", "blocked": "wrote"}
_NOT_LOADED = "it broke or hung before the journey's first step"


async def visit_journey(
    plan: VisitPlan, gate: Gate, open_profile: Callable[[], AbstractAsyncContextManager[Profile]], log: CallLog
) -> VisitResult:
    """Once the first step has begun it gives a `Visit`, so that nothing takes the load for one to repeat."""
    writes = plan.site.writes_on(plan.job.key)
    if not plan.purpose.decides or (writes and (log.has_written or not plan.job.may_write)):
        return VisitResult(Failure(kind="interrupted", reason=_NOT_REPEATED))
    async with open_profile() as profile:
        started, journey = time.monotonic(), _Journey(replace(plan, shims=CALL_SHIMS), gate, profile, log)
        try:
            await journey.open()
        except NoVerdictError as error:
            return VisitResult(error.failure, time.monotonic() - started)
        log.has_written |= writes
        return VisitResult(await journey.run(), time.monotonic() - started)


class _Journey:
    def __init__(self, plan: VisitPlan, gate: Gate, profile: Profile, log: CallLog) -> None:
        self._plan, self._gate, self._profile, self._log = plan, gate, profile, log
        self._made: dict[int, tuple[Runner, Attempt]] = {}
        self._met: dict[tuple[str, bool], Tool] = {}
        """By name, and by whether it is in the top document."""
        self._cut_short: list[str] = []
        self._document = ""
        self._page: Visit

    async def open(self) -> None:
        """Raises `NoVerdictError` if the first page does not load, or is a wall or a login in its place."""
        plan = self._plan
        self._runner = await self._open_page()
        if not await self._arrive(1):
            raise NoVerdictError(_NOT_LOADED)
        if failure := self._page_failure():
            raise NoVerdictError(failure)
        # A journey may well start at a login form on purpose.
        failure = failure_shown_by(plan.url, self._page, has_session=plan.site.has_session)
        if failure and (plan.site.has_session or failure.kind != "login"):
            raise NoVerdictError(failure)

    async def run(self) -> Visit:
        steps = dict(enumerate(self._plan.steps, 1))
        try:
            for number, step in steps.items():
                attempt = await self._perform(number, step)
                if not self._has_failed:
                    await self._follow(attempt, number)
                elif attempt.seconds is not None and not self._runner.is_stuck:
                    await self._read(number + 1)
                if self._has_failed:
                    break
            for number, step in steps.items():
                if step.always and number not in self._made and self._runner.captured.keys() >= set(step.names_used):
                    await self._clean_up(number, step)
        finally:
            await self._runner.finish()
        return self._as_visit()

    @property
    def _has_failed(self) -> bool:
        return not all(runner.verdict(attempt).works for runner, attempt in self._made.values())

    @property
    def _names_met(self) -> set[str]:
        return {name for name, _ in self._met}

    async def _open_page(self) -> Runner:
        try:
            async with asyncio.timeout(self._plan.site.timeout.total_seconds()):
                tab = await self._plan.open_tab(self._profile)
                await load(tab, self._gate, self._plan.url)
                runner = Runner(tab, self._plan.site, self._plan.steps, gate=self._gate)
                await runner.start()
        except TimeoutError:
            raise NoVerdictError(f"it gave no answer for {self._plan.site.timeout.total_seconds():.0f} s") from None
        except Error:
            raise NoVerdictError(_NOT_LOADED) from None
        return runner

    async def _perform(self, number: int, step: Step, *, on_read_page: bool = True) -> Attempt:
        tool = next((tool for tool in self._page.tools if tool.name == step.call and on_read_page), None)
        attempt = await self._runner.perform(step, tool)
        self._made[number] = (self._runner, attempt)
        self._log.show(f"{self._plan.job.key} on a {self._plan.screen}, step {number}, {step}", attempt)
        return attempt

    async def _follow(self, attempt: Attempt, number: int) -> None:
        """A step has failed too if it leads to a page that does not load."""
        if not await self._arrive(number + 1):
            attempt.end(Verdict("failed", "the page then hung or crashed", "page"))
        elif failure := self._page_failure():
            url = self._runner.mask.url(self._page.top.url)
            attempt.end(Verdict("failed", f"it led to {url}, and {failure.reason}", "page"))

    async def _arrive(self, number: int) -> bool:
        """Waits for the tools that the page should have before this step, and reads it. False if it is stuck."""

        async def until_settled(waiter: Waiter) -> None:
            await waiter.until_ready()
            await _while_timers_are_due(waiter)
            if self._runner.tab.loader_id != self._document:
                await waiter.while_tools_may_come()

        await self._runner.wait_for(self._expected_before(number), first=until_settled)
        return not self._runner.is_stuck and await self._read(number)

    def _expected_before(self, number: int) -> list[ExpectedTool]:
        """The step's tool, and those that the last run met here. Those in `expect` are waited for at the end."""
        steps = self._plan.steps
        step = steps[number - 1] if number <= len(steps) else None
        usual = [
            tool
            for tool in self._plan.expectations.tools
            if (tool.met_at_step or len(steps) + 1) == number and tool.name not in self._names_met and not tool.lost
        ]
        return [*usual, *([ExpectedTool(name=step.call)] if step and step.call else [])]

    async def _read(self, number: int) -> bool:
        tab, site = self._runner.tab, self._plan.site
        try:
            async with asyncio.timeout(site.timeout.total_seconds()):
                while not (read := await tab.within_document(read_visit(tab, None, site.logged_in, [], None))):
                    await self._runner.wait_for(self._expected_before(number))
        except (Error, TimeoutError):
            self._runner.is_stuck = True
            return False
        self._page = read[0].model_copy(update={"refused_requests": refused_requests(tab, self._gate)})
        self._document = tab.loader_id
        self._cut_short += filter(None, (*self._page.cut_short, self._runner.limit_reached))
        mask = self._runner.mask
        for tool in (tool for tool in self._page.tools if _key(tool) not in self._met):
            self._met[_key(tool)] = mask.schemas(tool).model_copy(update={"met_at_step": number})
        return True

    def _page_failure(self) -> Failure | None:
        tab, url = self._runner.tab, self._page.top.url
        try:
            check_status(tab)
        except NoVerdictError as error:
            return error.failure
        return None if is_web(tab.url) else NoVerdictError(explain("", self._gate, url)).failure

    async def _clean_up(self, number: int, step: Step) -> None:
        """If the journey has stopped on a page without the step's tool, the step runs on the journey's first page."""
        wanted = [ExpectedTool(name=step.call)] if step.call else []
        if not self._runner.is_stuck:
            await self._runner.wait_for(wanted, _MOMENT_SECONDS)
        if self._runner.is_stuck or (step.call and not self._runner.find(step.call)):
            await self._reopen()
            await self._runner.wait_for(wanted)
        await self._perform(number, step, on_read_page=False)

    async def _reopen(self) -> None:
        """In the same profile, so that the site still knows the visitor."""
        old = self._runner
        with contextlib.suppress(NoVerdictError, Error):
            await old.finish()
            await old.tab.window.close()
            self._runner = await self._open_page()
            self._runner.captured, self._runner.returned_ids = old.captured, old.returned_ids

    def _as_visit(self) -> Visit:
        mask, page, plan = self._runner.mask, self._page, self._plan
        steps = [self._step_result(number, step, mask) for number, step in enumerate(plan.steps, 1)]
        run = JourneyRun(screen=plan.screen, writes=plan.site.writes_on(plan.job.key), steps=steps)
        # Each tool is listed once, as the journey first met it. Those of the last page stay in their frames.
        frames = [
            frame.model_copy(update={"tools": [self._met[_key(tool)] for tool in frame.tools]}) for frame in page.frames
        ]
        here = set(map(_key, page.tools))
        not_met = {tool.name for tool in plan.expectations.tools} - self._names_met
        added = {
            "frames": frames,
            "journey": run,
            "tools_on_the_way": [tool for key, tool in sorted(self._met.items()) if key not in here],
            "cut_short": [mask.text(reason) for reason in dict.fromkeys(self._cut_short)],
            "unknown_tools": sorted(not_met) if run.stopped_at else plan.expectations.unknown(self._runner.tab),
        }
        return mask.visit(page.model_copy(update=added))

    def _step_result(self, number: int, step: Step, mask: Mask) -> StepResult:
        result = StepResult(
            number=number, action=step.action, target=step.target, always=step.always, outcome="skipped"
        )
        if number not in self._made:
            lacking = [name for name in step.names_used if name not in self._runner.captured]
            return (
                result.model_copy(update={"detail": f"{{{{{lacking[0]}}}}} was not captured"})
                if step.always
                else result
            )
        runner, attempt = self._made[number]
        verdict = runner.verdict(attempt)
        outcome: StepOutcome = "failed" if not verdict.works else "slow" if verdict.outcome == "slow" else "ok"
        fault = _FAULTS.get(verdict.outcome, verdict.fault)
        found = {"outcome": outcome, "detail": verdict.detail, "fault": fault, "seconds": attempt.seconds}
        return result.model_copy(update=found | {"page": mask.url(attempt.page)})


def _key(tool: Tool) -> tuple[str, bool]:
    return tool.name, tool.in_top_frame


async def _while_timers_are_due(waiter: Waiter) -> None:
    end = time.monotonic() + _MOMENT_SECONDS
    while (due_in := (await waiter.meter.measure()).timeout_in) is not None and time.monotonic() + due_in < end:
        await asyncio.sleep(max(due_in, 0.05))
