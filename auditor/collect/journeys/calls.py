"""A page's smoke calls and `[[sites.calls]]`, in loads of their own where time runs as usual."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from playwright.async_api import Error

from auditor.collect.journeys.attempt import Attempt, CallLog
from auditor.collect.journeys.plan import PlannedCall, by_screen, config_block, plan_calls
from auditor.collect.journeys.runner import Runner
from auditor.collect.journeys.verdicts import CallEvidence, Verdict
from auditor.collect.network.gate import Gate
from auditor.collect.tab.navigation import NoVerdictError
from auditor.collect.tab.tab import Tab
from auditor.config import Site
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.tools import Screen, Tool

OpenPage = Callable[[Screen, Sequence[ExpectedTool]], AbstractAsyncContextManager[Tab]]
"""Opens the job's page on a screen, runs its scenario, and waits for these tools as a visit does, in real time.

It raises `NoVerdictError` if the page does not get that far within the site's timeout.
"""

_REGISTRATION_SECONDS = 10


async def call_tools(
    job: Job, site: Site, tools: Sequence[Tool], open_page: OpenPage, gate: Gate, log: CallLog
) -> tuple[list[CallResult], list[SkippedCall]]:
    if not (site.smoke or site.calls_on(job.key)):
        return [], []
    may_write = job.may_write and not log.has_written
    plan = await asyncio.to_thread(plan_calls, site, job.key, tools, job.earlier_calls, may_write=may_write)
    run = _Run(job, site, open_page, gate, log, plan.unmade, plan.skipped)
    for screen, calls in by_screen(plan.calls, site.devices).items():
        waiting = deque(calls)
        while waiting:
            await run.call_in_new_page(screen, waiting)
    return run.results, run.skipped


@dataclass
class _Run:
    job: Job
    site: Site
    open_page: OpenPage
    gate: Gate
    log: CallLog
    results: list[CallResult] = field(default_factory=list)
    skipped: list[SkippedCall] = field(default_factory=list)
    _smoke_seconds: float = 0

    async def call_in_new_page(self, screen: Screen, waiting: deque[PlannedCall]) -> None:
        """Takes at least one call from `waiting`. It leaves those that need a fresh page."""
        self._skip_late_smoke_calls(waiting)
        if not waiting:
            return
        count_before = len(waiting)
        expected = {call.tool.name: ExpectedTool.of(call.tool) for call in waiting}
        try:
            async with self.open_page(screen, list(expected.values())) as tab:
                runner = Runner(tab, self.site, [call.step for call in waiting], gate=self.gate)
                await asyncio.wait_for(runner.start(), self.site.timeout.total_seconds())
                made: list[tuple[PlannedCall, Attempt]] = []
                try:
                    await self._make_calls(runner, waiting, made)
                finally:
                    await runner.finish()
                    for call, attempt in made:
                        self._record(call, runner.verdict(attempt), attempt.seconds)
        except (NoVerdictError, Error, TimeoutError) as error:
            if len(waiting) == count_before:
                reason = error.failure.reason if isinstance(error, NoVerdictError) else "it broke or hung"
                verdict = Verdict("failed", f"the page did not load again for the call: {reason}", "page")
                self.results += [call.result(verdict) for call in waiting]
                waiting.clear()

    async def _make_calls(
        self, runner: Runner, waiting: deque[PlannedCall], made: list[tuple[PlannedCall, Attempt]]
    ) -> None:
        first_url = runner.tab.page.url

        def is_there(call: PlannedCall) -> bool:
            return runner.find(call.tool.name, in_top_frame=call.tool.in_top_frame) is not None

        while waiting and not (made and runner.is_stuck):
            call, started = waiting[0], time.monotonic()
            # A smoke call needs the page as it loaded. A configured one goes on where the calls before it have led.
            if made and (call.smoke or made[-1][0].smoke) and not (runner.tab.page.url == first_url and is_there(call)):
                return
            if not is_there(call):
                await runner.wait_for([ExpectedTool.of(call.tool)], _REGISTRATION_SECONDS)
            if made and not is_there(call):
                # An earlier call has taken the tool away, as by leaving the page.
                return
            waiting.popleft()
            if is_there(call):
                document = runner.tab.loader_id
                attempt = await self._make(runner, call)
                is_spoiled = runner.is_stuck or (call.smoke and runner.tab.loader_id != document)
                if made and is_spoiled and not call.step.allow_writes and runner.was_led_away_before(attempt):
                    # An earlier call has left the page a moment after it returned, so this one starts again.
                    waiting.appendleft(call)
                    return
                made.append((call, attempt))
            else:
                self._record(call, Verdict("refused", "it did not register on a second load", "not-registered"))
            if call.smoke:
                self._smoke_seconds += time.monotonic() - started
            self._skip_late_smoke_calls(waiting)

    async def _make(self, runner: Runner, call: PlannedCall) -> Attempt:
        self.log.has_written |= call.step.allow_writes
        known = CallEvidence(arguments=call.arguments, is_smoke=call.smoke, has_worked=call.has_worked)
        attempt = await runner.perform(call.step, call.tool, known)
        self.log.show(f"{self.job.key}, call {call.number} of {call.tool.name}", attempt)
        return attempt

    def _skip_late_smoke_calls(self, waiting: deque[PlannedCall]) -> None:
        allowed = self.site.timeout.total_seconds()
        while waiting and waiting[0].smoke and self._smoke_seconds > allowed:
            self._record(
                waiting.popleft(), Verdict("refused", f"the page's other smoke calls took all of {allowed:g} s")
            )

    def _record(self, call: PlannedCall, verdict: Verdict, seconds: float | None = None) -> None:
        """Nobody asked for a smoke call by name, so one that is refused is no finding."""
        if not (call.smoke and verdict.outcome == "refused"):
            self.results.append(call.result(verdict, seconds))
            return
        # An input that has just failed is not proposed again.
        placeholders = dict.fromkeys(call.arguments, "...") if verdict.fault == "input" else {}
        block = config_block(self.site, self.job.key, call.tool, call.arguments | placeholders, list(placeholders))
        self.skipped.append(SkippedCall(tool=call.tool.name, reason=verdict.detail, config=block))
