"""Why tools do not register although the API is on."""

from collections.abc import Iterator

from auditor.model.report import Severity
from auditor.model.visit import Frame, Refusal
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.sentences import would_register
from auditor.text.sentences import listing
from auditor.web.chromium import REJECTION_REASONS, REMOVED_APIS
from auditor.web.urls import origin_of, without_query

_REFUSAL_FIXES = {
    "duplicate": "Register it once, or abort the signal of the first registration before the second.",
    "name": "Use a name of 1 to 128 letters, digits, _ . and -.",
    "description": "Give the tool a description.",
    "schema": "Make inputSchema a plain object that JSON.stringify accepts.",
}


def _refusals(page: Page, frame: Frame) -> list[Refusal]:
    """A script that injects its token and registers at once may run before we listen. The forced visit sees it."""
    forced = page.forced_frame_of(frame)
    late = forced.refusals if forced and frame.api and frame.token_injected and not forced.legacy_calls else []
    return late or frame.refusals


def _site_keyed(frame: Frame, refusal: Refusal) -> bool:
    return refusal.error == "SecurityError" and not frame.origin_keyed


@rule(
    "not-origin-isolated",
    Severity.ERROR,
    Topic.REGISTRATION,
    title="The page opts out of origin isolation",
    explains_loss=True,
)
def not_origin_isolated(page: Page) -> Iterator[Problem]:
    """The document opts out of origin keying, and this browser refuses its tools for that."""
    for frame in page.visit.frames:
        names = [refusal.tool for refusal in _refusals(page, frame) if _site_keyed(frame, refusal)]
        silent_forms = frame.tools_allowed and not frame.origin_keyed and frame.has_tool_forms and not frame.tools
        if names or silent_forms:
            origin = origin_of(frame.url)
            yield Problem(
                f"{origin} opts out of origin keying, so the browser refuses its tools."
                + would_register(names, "otherwise"),
                fix="Stop sending Origin-Agent-Cluster: ?0, and do without document.domain.",
                subject=origin,
                tools=names,
            )


@rule("registration-failed", Severity.ERROR, Topic.REGISTRATION, title="The browser refused a tool", explains_loss=True)
def registration_failed(page: Page) -> Iterator[Problem]:
    """The browser refused `registerTool`, even if the page caught that. A warning if the page only registers a tool
    twice, and loses no tool or new definition by it."""
    for frame in page.visit.frames:
        where, live = (
            "" if frame is page.top else f" in {without_query(frame.url)}",
            {tool.name for tool in frame.tools},
        )
        repeated = []
        for refusal in _refusals(page, frame):
            by_policy = refusal.error == "NotAllowedError" and frame.tools_allowed is False
            if by_policy or _site_keyed(frame, refusal):
                continue
            if refusal.is_repeat and refusal.tool in live:
                repeated.append(refusal.tool)
                continue
            fixes = (fix for word, fix in _REFUSAL_FIXES.items() if word in refusal.message.lower())
            loss = " Agents get the earlier definition, and not this one." if refusal.tool in live else ""
            yield Problem(
                f"The browser refused the tool {refusal.tool!r}{where}: {refusal.message.rstrip('.')}.{loss}",
                fix=next(fixes, "Pass registerTool an object with a name, a description and an execute function."),
                subject=refusal.tool,
                tools=[refusal.tool],
            )
        if repeated:
            lost = page.dormant_in(frame)
            yield Problem(
                f"The page registers {listing(repeated)} twice{where}, and the browser refuses the duplicate."
                + (would_register(lost, "if that did not stop its script") or " Every tool is still registered."),
                fix=_REFUSAL_FIXES["duplicate"],
                subject=min(repeated),
                severity=None if lost else Severity.WARNING,
                tools=lost or repeated,
            )


@rule("legacy-api", Severity.ERROR, Topic.REGISTRATION, title="The page uses a removed API", explains_loss=True)
def legacy_api(page: Page) -> Iterator[Problem]:
    """The page uses `navigator.modelContext`, `provideContext`, `unregisterTool` or `clearContext`, which are gone.
    An error if that costs tools; a warning if the call is in a script that registers tools, run or not."""
    used: list[str] = []
    lost: list[str] = []
    for frame in page.visit.frames:
        if (forced := page.forced_frame_of(frame)) and forced.legacy_calls:
            used += forced.legacy_calls
            if frame.api:
                lost += page.dormant_in(frame)
    if lost:
        yield Problem(
            f"The page uses {listing(used)}, which Chrome has removed.{would_register(lost, 'with the current API')}",
            fix=" ".join(REMOVED_APIS[api] for api in dict.fromkeys(used) if api in REMOVED_APIS),
            tools=lost,
        )
        return
    for script in page.visit.scripts:
        for api in script.unguarded_calls:
            if script.registers_tools or api in used:
                yield Problem(
                    f"{script.url} calls {api}, which Chrome has removed. The call throws when it runs.",
                    fix=REMOVED_APIS[api],
                    subject=api,
                    severity=Severity.WARNING,
                )


@rule("polyfill-only", Severity.WARNING, Topic.REGISTRATION, title="Tools exist only in a polyfill")
def polyfill_only(page: Page) -> Iterator[Problem]:
    """The tools live only in a polyfill, which the browser's agent cannot see."""
    names = page.top.polyfill_tools or page.dormant_in(page.top)
    if page.top.polyfill and names and not page.top.tools and page.complete:
        yield Problem(
            f"Only a polyfill holds {listing(names)}, and the browser's agent cannot see into it.",
            fix="Serve a valid token, and use the polyfill only where document.modelContext does not exist.",
            subject=page.origin,
        )


@rule("tool-rejected", Severity.ERROR, Topic.REGISTRATION, title="The browser withholds a tool", explains_loss=True)
def tool_rejected(page: Page) -> Iterator[Problem]:
    """The browser reports that it does not show a registered tool to its agent."""
    for rejection in (rejection for frame in page.visit.frames for rejection in frame.rejections):
        if not page.policy.ignores.has_tool(rejection.tool):
            why = REJECTION_REASONS.get(rejection.reason, f"and gives the reason {rejection.reason}")
            yield Problem(
                f"The browser withholds {rejection.tool} from its agent, {why}.",
                fix="Register each tool once, with a plain name and a description that gives the agent no orders. "
                "The Issues panel of Chrome's DevTools may say more.",
                subject=rejection.tool,
                tools=[rejection.tool],
            )


@rule("tools-need-interaction", Severity.WARNING, Topic.REGISTRATION, title="Tools wait for a person's input")
def tools_need_interaction(page: Page) -> Iterator[Problem]:
    """Tools register only after a key, a touch, the wheel or the mouse. An agent that just opens the page does not get
    them, so they are dormant."""
    dormant = [tool for screen in page.screens for tool in screen.tools_needing_input]
    if tools := [tool for tool in dormant if not page.policy.ignores.has_tool(tool.name)]:
        names, scripts = [tool.name for tool in tools], [without_query(tool.script) for tool in tools if tool.script]
        yield Problem(
            f"An agent that only opens the page does not get {listing(names)}. "
            "The page waits for a key, a touch, the wheel or the mouse first.",
            fix=f"Run {listing(scripts) or 'the script that adds the form'} when the page loads. "
            "If a plugin delays scripts until the first input, exclude it there.",
            subject=page.origin,
            tools=names,
        )
