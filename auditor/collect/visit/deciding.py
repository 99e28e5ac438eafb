"""The deciding visit on one screen, and the diagnosing visit that it may call for."""

from dataclasses import dataclass, replace

from auditor.collect.browsing import Browsing
from auditor.collect.gatherers.screen_use import Resource
from auditor.collect.tab.access_failures import failure_shown_by
from auditor.collect.visit.plan import VisitPlan
from auditor.model.cache import Fingerprint
from auditor.model.tools import Screen
from auditor.model.visit import Failure, Frame, Visit
from auditor.web.allowlists import delegates
from auditor.web.same_page import is_home_page, is_same_page
from auditor.web.urls import is_secure, is_web, origin_of


@dataclass(frozen=True)
class ScreenResult:
    devices: list[Screen]
    seen: Visit | Failure
    seconds: float = 0
    diagnosis: Visit | None = None
    resources: list[Resource] | None = None
    fingerprint: Fingerprint | None = None


async def visit_screen(browsing: Browsing, plan: VisitPlan) -> ScreenResult:
    outcome = await browsing.visit(plan)
    if isinstance(outcome.seen, Visit) and outcome.seen.journey:
        return ScreenResult([plan.screen], outcome.seen, outcome.seconds)
    seen = outcome.seen if isinstance(outcome.seen, Failure) else _or_access_failure(plan, outcome.seen)
    result = ScreenResult(
        [plan.screen], seen, outcome.seconds, resources=outcome.resources, fingerprint=outcome.fingerprint
    )
    # A sample is one load. With two servers in turn, a second load after each bad one would use up every good turn.
    if isinstance(seen, Failure) or plan.job.sample:
        return result
    needed = {
        "gatherers/removed_api": any(script.mentions_removed_api for script in seen.scripts),
        "gatherers/allow_repeats": any(frame.has_repeats for frame in seen.frames),
    }
    shims = [shim for shim, is_needed in needed.items() if is_needed]
    if not (is_secure(seen.top.url) and (shims or any(_may_hide_tools(each, seen) for each in seen.frames))):
        return result
    forced = await browsing.forced.visit(plan, outcome, shims)
    # With the API on, the page runs other code, which may use the screen.
    return replace(result, diagnosis=forced.seen, resources=outcome.resources if forced.ran_same_code else None)


def _or_access_failure(plan: VisitPlan, seen: Visit) -> Visit | Failure:
    """A failure if a bot wall, a login or something that is no web page has answered in the page's place."""
    if not is_web(seen.top.url):
        return Failure(kind="unreachable", reason=f"it leads to {seen.top.url}, which is no web page")
    # A scenario may well lead to a login form on purpose.
    if plan.steps and not plan.site.has_session:
        return seen
    had_tools = any(not tool.lost and tool.is_for([plan.screen]) for tool in plan.job.expected)
    if failure := failure_shown_by(plan.url, seen, has_session=plan.site.has_session, had_tools=had_tools):
        return failure.model_copy(update={"screenshot": seen.screenshot})
    is_redirected = not (plan.steps or is_home_page(plan.url) or is_same_page(plan.url, seen.top.url))
    return seen.model_copy(update={"redirected_to": seen.top.url}) if is_redirected else seen


def _may_hide_tools(frame: Frame, seen: Visit) -> bool:
    """Whether tools might register here with WebMCP forced on, and do not now."""
    if frame.api:
        return frame.token_injected
    if frame.parent_id is None:
        return True
    same_origin = origin_of(frame.url) == origin_of(seen.top.url) or frame.url == "about:srcdoc"
    return (same_origin or delegates(frame.allow)) and (frame.has_scripts or frame.has_tool_forms)
