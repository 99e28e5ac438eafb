"""The deciding visits of a page, on the screens that need one."""

import asyncio
from collections.abc import Mapping
from dataclasses import replace
from functools import partial

from auditor.collect import steady
from auditor.collect.browsing import Browsing
from auditor.collect.gatherers.screen_use import are_served_alike
from auditor.collect.tab.expectations import Expectations
from auditor.collect.visit.deciding import ScreenResult, visit_screen
from auditor.collect.visit.plan import Purpose, VisitPlan
from auditor.model.cache import ScreenCache
from auditor.model.evidence import ScreenEvidence
from auditor.model.tools import Screen, Tool
from auditor.model.visit import Failure, Visit

_SLOW_VISIT_SECONDS = 12


class Screens:
    def __init__(self, browsing: Browsing, cache: Mapping[Screen, ScreenCache], *, audits: bool = True) -> None:
        """`cache` holds the screens whose last visits may be reused."""
        self._browsing, self._cache, self._audits = browsing, cache, audits and not browsing.job.sample
        # The phone first, because the ratio is the phone's.
        self._screens = browsing.site.screens_of(browsing.job.key)[::-1]
        self._found: set[str] = set()
        self._uses_screen = asyncio.Event()

    async def visit(self) -> list[ScreenResult]:
        """The first result gives the ratio."""
        if screen := self._browsing.job.sample:
            return [await self._visit(screen)]
        if len(self._screens) == 1:
            return [await self._visit(self._screens[0])]
        return await (self._visit_due_screen() if self._cache.keys() >= set(self._screens) else self._visit_both())

    async def _visit_both(self) -> list[ScreenResult]:
        """The second screen starts as soon as it is known to be needed, or when the first is slow and may fail."""
        first = asyncio.create_task(self._visit(self._screens[0]))
        sign = asyncio.create_task(self._uses_screen.wait())
        begun = asyncio.create_task(self._browsing.begun.wait())
        try:
            # Waiting behind other pages does not make a visit slow.
            await asyncio.wait([first, begun], return_when=asyncio.FIRST_COMPLETED)
            await asyncio.wait([first, sign], timeout=_SLOW_VISIT_SECONDS, return_when=asyncio.FIRST_COMPLETED)
            if first.done() and (alone := await self._without_second_load(first.result(), self._screens[1])):
                return [alone]
            has_failed = first.done() and isinstance(first.result().seen, Failure)
            second = await self._visit(self._screens[1], replaces_first=has_failed)
            return [await first, second]
        finally:
            for task in (first, sign, begun):
                task.cancel()
            await asyncio.gather(first, sign, begun, return_exceptions=True)

    async def _visit_due_screen(self) -> list[ScreenResult]:
        """While the page is as it was, each sweep visits only the screen that has waited longer."""
        due, other = sorted(self._screens, key=lambda screen: self._cache[screen].visited_at)
        result = await self._visit(due)
        if alone := await self._without_second_load(result, other):
            return [alone]
        is_enough = steady.is_unchanged(result, self._cache[due]) and self._has_called_tools()
        if is_enough and await steady.other_scripts_are_unchanged(
            result, self._cache[other], partial(self._browsing.get_as, other)
        ):
            return [result]
        second = await self._visit(other, replaces_first=isinstance(result.seen, Failure))
        return sorted([result, second], key=lambda each: each.devices, reverse=True)

    def _has_called_tools(self) -> bool:
        """A configured call is made in every sweep, so it needs a screen that has its tool."""
        return all(call.tool in self._found for call in self._browsing.site.calls_on(self._browsing.job.key))

    async def _without_second_load(self, result: ScreenResult, other: Screen) -> ScreenResult | None:
        """The result, if it also holds for the other screen, or if the site does not want another visit now."""
        if isinstance(result.seen, Failure):
            asks_us_to_stay_away = result.seen.kind in ("rate-limit", "login") or result.seen.retry_after is not None
            return result if asks_us_to_stay_away else None
        # Only the first screen has audits, so only its result can count for both.
        may_hold_for_both = result.resources is not None and result.devices[0] == self._screens[0]
        getters = [partial(self._browsing.get_as, screen) for screen in (result.devices[0], other)]
        if may_hold_for_both and await are_served_alike(result.resources or [], *getters):
            return replace(result, devices=sorted(self._screens))
        return None

    async def _visit(self, screen: Screen, *, replaces_first: bool = False) -> ScreenResult:
        return await visit_screen(self._browsing, self._plan(screen, replaces_first))

    def _plan(self, screen: Screen, replaces_first: bool) -> VisitPlan:
        job, audits = self._browsing.job, self._audits and (replaces_first or screen == self._screens[0])
        return replace(
            self._browsing.plan(Purpose.AUDIT if audits else Purpose.DECIDE, screen),
            expectations=Expectations([tool for tool in job.expected if tool.is_for([screen])], self._found),
            cache=self._cache.get(screen),
            on_screen_use=self._uses_screen.set,
        )


def screen_evidence(results: list[ScreenResult]) -> list[ScreenEvidence]:
    """Of the screens that loaded."""
    return [
        ScreenEvidence(
            visit=_labelled(seen, each.devices), diagnosis=each.diagnosis and _labelled(each.diagnosis, each.devices)
        )
        for each in results
        if isinstance(seen := each.seen, Visit)
    ]


def _labelled(visit: Visit, screens: list[Screen]) -> Visit:
    """The visit and its tools, marked with the screens that they hold for."""

    def marked(tools: list[Tool]) -> list[Tool]:
        return [tool.model_copy(update={"devices": screens}) for tool in tools]

    frames = [frame.model_copy(update={"tools": marked(frame.tools)}) for frame in visit.frames]
    return visit.model_copy(
        update={
            "devices": screens,
            "frames": frames,
            "tools_after_input": marked(visit.tools_after_input),
            "tools_on_the_way": marked(visit.tools_on_the_way),
        }
    )
