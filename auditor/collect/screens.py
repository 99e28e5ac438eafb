"""The deciding visits of a page, on each of the site's screens."""

import asyncio
from dataclasses import dataclass, replace
from functools import partial

from auditor.collect.browsing import Browsing
from auditor.collect.gatherers.screen_use import Resource, are_served_alike
from auditor.collect.tab.access_failures import failure_shown_by
from auditor.collect.tab.expectations import Expectations
from auditor.collect.visit import Plan
from auditor.model.evidence import Failure, Frame, Visit
from auditor.model.tools import Device, Tool
from auditor.parsing.allowlists import delegates
from auditor.parsing.urls import is_secure, is_web, origin_of


@dataclass(frozen=True)
class ScreenResult:
    devices: list[Device]
    seen: Visit | Failure
    seconds: float = 0
    diagnosis: Visit | None = None
    resources: list[Resource] | None = None


async def visit_screens(browsing: Browsing, devices: list[Device]) -> list[ScreenResult]:
    """The first screen gives the ratio. The second starts as soon as it is known to be needed."""
    found: set[str] = set()
    is_needed = asyncio.Event()

    def plan(device: Device, *, audits: bool) -> Plan:
        expected = Expectations([tool for tool in browsing.job.expected if tool.is_for([device])], found)
        picture = audits and browsing.job.screenshot and browsing.site.allows_screenshots
        return replace(
            browsing.plan(device),
            decides=True,
            audits=audits,
            screenshot=picture,
            expectations=expected,
            on_screen_use=is_needed.set,
        )

    if len(devices) == 1:
        return [await _visit_screen(browsing, plan(devices[0], audits=True))]
    first = asyncio.create_task(_visit_screen(browsing, plan(devices[0], audits=True)))
    waiting = asyncio.create_task(is_needed.wait())
    try:
        await asyncio.wait([first, waiting], return_when=asyncio.FIRST_COMPLETED)
        if first.done():
            if _asks_us_to_stay_away(first.result().seen):
                return [first.result()]
            if await _holds_for(browsing, first.result(), devices[1]):
                return [replace(first.result(), devices=sorted(devices))]
        has_failed = first.done() and isinstance(first.result().seen, Failure)
        second = await _visit_screen(browsing, plan(devices[1], audits=has_failed))
        return [await first, second]
    finally:
        for task in (first, waiting):
            task.cancel()
        await asyncio.gather(first, waiting, return_exceptions=True)


def labelled(visit: Visit, devices: list[Device]) -> Visit:
    """The visit and its tools, marked with the screens that they hold for."""

    def marked(tools: list[Tool]) -> list[Tool]:
        return [tool.model_copy(update={"devices": devices}) for tool in tools]

    frames = [frame.model_copy(update={"tools": marked(frame.tools)}) for frame in visit.frames]
    return visit.model_copy(
        update={"devices": devices, "frames": frames, "tools_after_input": marked(visit.tools_after_input)}
    )


def forced_plan(plan: Plan, seen: Visit, shims: list[str]) -> Plan:
    """Another load of the page that a deciding visit has ended on, which decides nothing."""
    url = plan.url if plan.steps else seen.top.url
    return Plan(url, plan.site, plan.device, plan.credentials, plan.steps, shims)


async def _visit_screen(browsing: Browsing, plan: Plan) -> ScreenResult:
    outcome = await browsing.visit(plan)
    seen = outcome.seen if isinstance(outcome.seen, Failure) else _unless_replaced(plan, outcome.seen)
    result = ScreenResult([plan.device], seen, outcome.seconds, resources=outcome.resources)
    if isinstance(seen, Failure):
        return result
    uses_removed_api = any(script.mentions_removed_api for script in seen.scripts)
    if not (is_secure(seen.top.url) and (uses_removed_api or any(_may_hide_tools(each, seen) for each in seen.frames))):
        return result
    shims = ["gatherers/removed_api"] if uses_removed_api else []
    forced = await browsing.visit(forced_plan(plan, seen, shims), forced=True)
    diagnosis = forced.seen if isinstance(forced.seen, Visit) else None
    # With the API on, the page runs other code, which may use the screen.
    is_same_code = [each.url for each in forced.resources or []] == [each.url for each in outcome.resources or []]
    return replace(result, diagnosis=diagnosis, resources=outcome.resources if is_same_code else None)


def _unless_replaced(plan: Plan, seen: Visit) -> Visit | Failure:
    """A failure if a bot wall, a login or something that is no web page has answered in the page's place."""
    if not is_web(seen.top.url):
        return Failure(kind="unreachable", reason=f"it leads to {seen.top.url}, which is no web page")
    # A scenario may well lead to a login form on purpose.
    if plan.steps and not plan.site.has_session:
        return seen
    failure = failure_shown_by(plan.url, seen, has_session=plan.site.has_session)
    return failure.model_copy(update={"screenshot": seen.screenshot}) if failure else seen


def _asks_us_to_stay_away(seen: Visit | Failure) -> bool:
    return isinstance(seen, Failure) and (seen.kind in ("rate-limit", "login") or seen.retry_after is not None)


async def _holds_for(browsing: Browsing, result: ScreenResult, other: Device) -> bool:
    if isinstance(result.seen, Failure) or result.resources is None:
        return False
    return await are_served_alike(result.resources, partial(browsing.get_as, other))


def _may_hide_tools(frame: Frame, seen: Visit) -> bool:
    """Whether tools might register here with WebMCP forced on, and do not now."""
    if frame.api:
        return frame.token_injected
    if frame.parent_id is None:
        return True
    same_origin = origin_of(frame.url) == origin_of(seen.top.url) or frame.url == "about:srcdoc"
    return (same_origin or delegates(frame.allow)) and (frame.has_scripts or frame.has_tool_forms)
