"""One visit: load a page, wait for its tools, and read it, all within a deadline."""

import asyncio
import contextlib
import time
from dataclasses import replace

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.browser.engine import Profile
from auditor.collect.browser.load import is_overloaded
from auditor.collect.gatherers.screenshot import screenshot
from auditor.collect.journeys.actions import StepError
from auditor.collect.network.gate import Gate
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.navigation import NoVerdictError
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter
from auditor.collect.visit.deadline import READING_SECONDS, Deadline
from auditor.collect.visit.plan import VisitPlan, VisitResult
from auditor.collect.visit.stages import TOO_MANY_NAVIGATIONS, Visitor, load_and_perform_steps
from auditor.model.visit import Failure

_CRASHED = f"the page crashed, or used more than {limits.RENDERER_BYTES / 2**30:.1f} GB of memory"


async def visit(profile: Profile, gate: Gate, plan: VisitPlan) -> VisitResult:
    policy, visitor = plan.wait_policy(), None
    try:
        async with Deadline(policy.timeout + policy.least, policy.timeout) as deadline:
            for _ in range(limits.NAVIGATIONS):
                visitor = Visitor(await plan.open_tab(profile), gate, plan, policy, deadline)
                outcome = await visitor.visit()
                if visitor.leads_to is None:
                    return replace(outcome, seconds=time.monotonic() - policy.started_at)
                await visitor.tab.window.close()
                plan = replace(plan, url=visitor.leads_to)
            raise NoVerdictError(TOO_MANY_NAVIGATIONS)
    except (NoVerdictError, StepError, TimeoutError, Error) as error:
        seconds, tab = time.monotonic() - policy.started_at, visitor.tab if visitor else None
        failure = _failure(error, tab, policy.timeout)
        if tab and failure.http_status is None:
            # Any answer shows that the fault is not in our own network.
            failure = failure.model_copy(update={"http_status": tab.traffic.first_status})
        if plan.takes_screenshot and tab and tab.navigations and isinstance(error, NoVerdictError | StepError):
            failure = failure.model_copy(update={"screenshot": await screenshot(tab)})
        return VisitResult(failure, seconds)


async def open_for_calls(profile: Profile, gate: Gate, plan: VisitPlan) -> Tab:
    """A page that has registered the expected tools, and whose clock still runs in real time."""
    policy, tab = plan.wait_policy(), None
    try:
        async with asyncio.timeout(policy.timeout + policy.least + READING_SECONDS):
            tab = await plan.open_tab(profile)
            clock = PageClock(tab)
            await load_and_perform_steps(tab, gate, plan, Waiter(tab, policy, clock))
            for _ in range(limits.NAVIGATIONS):
                with contextlib.suppress(CutShortError):
                    if await tab.within_document(Waiter(tab, policy, clock).until_expected_are_there()) is None:
                        continue
                return tab
            raise NoVerdictError(TOO_MANY_NAVIGATIONS)
    except (StepError, TimeoutError, Error) as error:
        raise NoVerdictError(_failure(error, tab, policy.timeout)) from None


def _failure(error: Exception, tab: Tab | None, timeout: float) -> Failure:
    if isinstance(error, NoVerdictError):
        return error.failure
    if isinstance(error, StepError):
        return Failure(kind="scenario", reason=str(error))
    if isinstance(error, TimeoutError):
        what = "kept the browser busy" if tab and tab.navigations else "gave no answer"
        note = ", while our machine was overloaded" if is_overloaded() else ""
        return Failure(kind="unreachable", reason=f"it {what} for the whole {timeout:.0f} s{note}")
    return Failure(kind="unreachable", reason=_CRASHED if tab and tab.crashed else "the page closed or broke")
