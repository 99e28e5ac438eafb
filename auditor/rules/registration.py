"""Why tools do not register although the API is on."""

from collections.abc import Iterator

from auditor.model.evidence import Frame, Refusal
from auditor.model.report import Severity
from auditor.parsing.urls import origin_of, without_query
from auditor.rules.page import Page, cost
from auditor.rules.registry import Problem, Topic, rule
from auditor.text import listing

_REPLACEMENTS = {
    "navigator.modelContext": "Use document.modelContext.",
    "provideContext": "Call document.modelContext.registerTool(tool) for each tool.",
    "unregisterTool": "Pass { signal } to registerTool, and abort it to remove the tool.",
    "clearContext": "Pass { signal } to registerTool, and abort it to remove the tools.",
}
_REFUSAL_CURES = {
    "duplicate": "Register it once, or abort the signal of the first registration before the second.",
    "name": "Use a name of 1 to 128 letters, digits, _ . and -.",
    "description": "Give the tool a description.",
    "schema": "Make inputSchema a plain object that JSON.stringify accepts.",
}


def _refusals(page: Page, frame: Frame) -> list[Refusal]:
    """A script that injects its token and registers at once gets ahead of our watch; the forced visit sees it."""
    forced = page.forced_view(frame)
    late = forced.refusals if forced and frame.api and frame.token_injected and not forced.legacy_calls else []
    return frame.refusals or late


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
                f"{origin} opts out of origin keying, so the browser refuses its tools.{cost(names, 'otherwise')}",
                fix="Stop sending Origin-Agent-Cluster: ?0, and do without document.domain.",
                subject=origin,
                tools=names,
            )


@rule("registration-failed", Severity.ERROR, Topic.REGISTRATION, title="The browser refused a tool", explains_loss=True)
def registration_failed(page: Page) -> Iterator[Problem]:
    """The browser refused `registerTool`, even if the page caught that. The page's own abort is no failure."""
    for frame in page.visit.frames:
        for refusal in _refusals(page, frame):
            by_policy = refusal.error == "NotAllowedError" and frame.tools_allowed is False
            if by_policy or _site_keyed(frame, refusal) or page.policy.ignores.has_tool(refusal.tool):
                continue
            where = "" if frame is page.top else f" in {without_query(frame.url)}"
            cures = (cure for word, cure in _REFUSAL_CURES.items() if word in refusal.message.lower())
            yield Problem(
                f"The browser refused the tool {refusal.tool!r}{where}: {refusal.message.rstrip('.')}.",
                fix=next(cures, "Pass registerTool an object with a name, a description and an execute function."),
                subject=refusal.tool,
                tools=[refusal.tool],
            )


@rule("legacy-api", Severity.ERROR, Topic.REGISTRATION, title="The page uses a removed API", explains_loss=True)
def legacy_api(page: Page) -> Iterator[Problem]:
    """The page uses `navigator.modelContext`, `provideContext`, `unregisterTool` or `clearContext`, which are gone.
    An error if that costs tools; a warning if the call is in a script that registers tools, run or not."""
    used: list[str] = []
    lost: list[str] = []
    for frame in page.visit.frames:
        if (forced := page.forced_view(frame)) and forced.legacy_calls:
            used += forced.legacy_calls
            lost += page.dormant_in(frame) if frame.api else []
    if lost:
        yield Problem(
            f"The page uses {listing(used)}, which Chrome has removed.{cost(lost, 'with the current API')}",
            fix=" ".join(_REPLACEMENTS[api] for api in dict.fromkeys(used) if api in _REPLACEMENTS),
            tools=lost,
        )
        return
    for script in page.visit.scripts:
        for api in script.unguarded_calls:
            if script.registers_tools or api in used:
                yield Problem(
                    f"{script.url} calls {api}, which Chrome has removed. The call throws when it runs.",
                    fix=_REPLACEMENTS[api],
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
            fix="Serve a valid token, and let the polyfill step aside where document.modelContext exists.",
            subject=page.origin,
        )


def _registers_nothing(page: Page) -> bool:
    return page.top.api and page.complete and not page.visit.tools and not page.policy.discovered


@rule(
    "script-blocked",
    Severity.ERROR,
    Topic.REGISTRATION,
    title="The page's CSP blocks a script",
    explains_loss=True,
    last_resort=True,
)
def script_blocked(page: Page) -> Iterator[Problem]:
    """The page's Content-Security-Policy stops a script, and no tool registers."""
    if _registers_nothing(page) and page.visit.blocked_scripts:
        yield Problem(
            f"No tool registers, and the Content-Security-Policy stops {listing(page.visit.blocked_scripts)}.",
            fix="Allow the script that registers the tools in script-src, by its origin, a nonce or a hash.",
            subject=page.origin,
        )


@rule("no-tools", Severity.WARNING, Topic.REGISTRATION, title="No tool registers", last_resort=True)
def no_tools(page: Page) -> Iterator[Problem]:
    """The API is on, nothing registers, and no other rule says why. Not raised for a discovered page."""
    if _registers_nothing(page):
        failed = page.visit.failed_scripts
        yield Problem(
            "WebMCP is on, but no tool registers." + (f" {listing(failed)} did not load." if failed else ""),
            fix="Restore that script."
            if failed
            else "Call document.modelContext.registerTool, or give a form a toolname.",
            subject=page.origin,
        )
