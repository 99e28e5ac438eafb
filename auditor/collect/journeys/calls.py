"""Calling a page's tools, in visits of their own where time runs as usual. docs/calls.md has the rules."""

import asyncio
import time
from collections import deque
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field

from playwright.async_api import Error

from auditor.collect.journeys.caller import Caller
from auditor.collect.journeys.plan import PlannedCall, by_device, config_block, plan_calls
from auditor.collect.tab.navigation import NoVerdictError
from auditor.collect.tab.tab import Tab
from auditor.config import Site
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.tools import Screen, Tool

CALL_SHIMS = ("journeys/mark_calls",)
"""The scripts that a page needs before its own, if its tools are to be called."""

OpenPage = Callable[[Screen, Sequence[ExpectedTool]], AbstractAsyncContextManager[Tab]]
"""Opens the job's page on a screen, runs its scenario, and waits for these tools as a visit does, in real time.

It raises `NoVerdictError` if the page does not get that far within the site's timeout.
"""


async def call_tools(
    job: Job, site: Site, tools: Sequence[Tool], open_page: OpenPage
) -> tuple[list[CallResult], list[SkippedCall]]:
    if not (site.smoke or site.calls_on(job.key)):
        return [], []
    plan = await asyncio.to_thread(plan_calls, site, job.key, tools)
    run = _Run(job, site, tools, open_page, plan.unmade, plan.skipped)
    for device, calls in by_device(plan.calls, site.devices).items():
        waiting = deque(calls)
        while waiting:
            await run.call_in_new_page(device, waiting)
    return run.results, run.skipped


@dataclass
class _Run:
    job: Job
    site: Site
    tools: Sequence[Tool]
    open_page: OpenPage
    results: list[CallResult] = field(default_factory=list)
    skipped: list[SkippedCall] = field(default_factory=list)
    _smoke_seconds: float = 0

    async def call_in_new_page(self, device: Screen, waiting: deque[PlannedCall]) -> None:
        """Takes at least one call from `waiting`. It leaves those that need a fresh page."""
        self._skip_late_smoke_calls(waiting)
        if not waiting:
            return
        count_before = len(waiting)
        expected = {call.tool.name: ExpectedTool.of(call.tool) for call in waiting}
        try:
            async with self.open_page(device, list(expected.values())) as tab:
                async with asyncio.timeout(self.site.timeout.total_seconds()):
                    caller = Caller(tab, await tab.page.context.new_cdp_session(tab.page), self.site)
                    await caller.start()
                try:
                    await self._make_calls(caller, waiting)
                finally:
                    for result in await caller.finish():
                        self._record(result)
        except (NoVerdictError, Error, TimeoutError) as error:
            if len(waiting) == count_before:
                reason = error.failure.reason if isinstance(error, NoVerdictError) else "it broke or hung"
                detail = f"the page did not load again for the call: {reason}"
                self.results += [call.result("failed", detail, "page") for call in waiting]
                waiting.clear()

    async def _make_calls(self, caller: Caller, waiting: deque[PlannedCall]) -> None:
        is_fresh_page = True
        while waiting and caller.suits(waiting[0]):
            call, started = waiting[0], time.monotonic()
            found = await caller.find(call)
            if found is None and not is_fresh_page:
                # An earlier call has taken the tool away, as by leaving the page.
                return
            waiting.popleft()
            if found is None:
                self._record(call.result("refused", "it did not register on a second load", "not-registered"))
            elif refusal := call.refusal(found[1].definition):
                self._record(refusal)
            else:
                await caller.make(call, *found)
                is_fresh_page = False
            if call.smoke:
                self._smoke_seconds += time.monotonic() - started
            self._skip_late_smoke_calls(waiting)

    def _skip_late_smoke_calls(self, waiting: deque[PlannedCall]) -> None:
        allowed = self.site.timeout.total_seconds()
        while waiting and waiting[0].smoke and self._smoke_seconds > allowed:
            call = waiting.popleft()
            self._record(call.result("refused", f"the page's other smoke calls took all of {allowed:g} s"))

    def _record(self, result: CallResult) -> None:
        """Nobody asked for a smoke call by name, so one that is refused is no finding."""
        if result.smoke and result.outcome == "refused":
            tool = next(tool for tool in self.tools if tool.name == result.tool)
            block = config_block(self.site, self.job.key, tool, result.input or {})
            self.skipped.append(SkippedCall(tool=result.tool, reason=result.detail, config=block))
        else:
            self.results.append(result)
