"""The links that a page has once its scripts have run."""

import asyncio
import contextlib

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.browser.engine import Profile
from auditor.collect.network.gate import Gate
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.navigation import NoVerdictError, load
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter, WaitPolicy
from auditor.collect.visit.plan import VisitPlan

_MAX_LINKS = 2000


async def rendered_links(profile: Profile, gate: Gate, plan: VisitPlan) -> str:
    """As HTML. It is empty if the page does not load, which the page's own visit will report."""
    policy = WaitPolicy(plan.site.timeout.total_seconds() / 2)
    with contextlib.suppress(NoVerdictError, TimeoutError, Error):
        async with asyncio.timeout(policy.timeout):
            tab = await plan.open_tab(profile)
            clock = PageClock(tab)
            await load(tab, gate, plan.url)
            for _ in range(limits.NAVIGATIONS):
                if (html := await tab.within_document(_wait_and_read(tab, Waiter(tab, policy, clock)))) is not None:
                    return html
    return ""


async def _wait_and_read(tab: Tab, waiter: Waiter) -> str:
    with contextlib.suppress(CutShortError):
        await waiter.until_ready(for_layout_shifts=True)
        if not await tab.run("discovery/rendered_links", 1):
            await waiter.while_tools_may_come()
            await waiter.run_timers()
    return str(await tab.run("discovery/rendered_links", _MAX_LINKS))
