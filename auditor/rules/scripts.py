"""Scripts that do not run or that throw, and a page where nothing registers. These rules come after all others."""

import json
from collections.abc import Iterator, Sequence

from auditor.model.jobs import ExpectedTool
from auditor.model.report import Severity
from auditor.model.visit import Frame, PageError
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.script_faults import errors_that_explain_losses, is_own, lacks_tools_without_a_reason, missing_tools
from auditor.text.sentences import listing
from auditor.web.urls import host_of, origin_of, path_of, same_resource, without_query, without_version

# By a word in the reason for the failure.
_LOAD_FIXES = {
    "HTTP 4": "Deploy that file, or correct its URL in the page.",
    "Content-Type": "Serve that file as text/javascript. If the server answers with HTML, the file is missing.",
    "CORS": "Send Access-Control-Allow-Origin with the script, or serve it from the page's own origin.",
    "integrity": "Update the integrity attribute to the hash of the file that is deployed.",
    "Content-Security-Policy": "Allow the script in script-src, by its origin, a nonce or a hash.",
}


@rule(
    "script-blocked",
    Severity.ERROR,
    Topic.REGISTRATION,
    title="The page's CSP blocks a script",
    explains_loss=True,
    last_resort=True,
)
def script_blocked(page: Page) -> Iterator[Problem]:
    """The page's Content-Security-Policy stops an inline script that registers a tool, or no tool registers and it
    stops a script that may be needed."""
    live, is_empty = {tool.name for tool in page.registered}, lacks_tools_without_a_reason(page)
    # Such a page may have an inline script that only starts the code with the tools.
    has_idle_code = any(script.url != without_query(page.top.url) for script in page.visit.scripts)
    for frame in (frame for frame in page.visit.frames if frame.api and frame.tools_allowed):
        costly = [
            script
            for script in frame.blocked_scripts
            if script.registers_tools and not (script.tool_names and live >= set(script.tool_names))
        ]
        suspects = [script for script in frame.blocked_scripts if is_empty and (script.url or has_idle_code)]
        if blocked := costly or suspects:
            named = [name for script in costly for name in script.tool_names if name not in live]
            lost = [tool.name for tool in missing_tools(page) if tool.name in named or _is_inline_in(frame, tool)]
            places = listing(script.url or f"the inline script on line {script.line}" for script in blocked)
            yield Problem(
                f"The Content-Security-Policy of {without_query(frame.url)} has {blocked[0].directive}, "
                f"which stops {places}. "
                + (f"That registers {listing(lost or named) or 'tools'}." if costly else "No tool registers."),
                fix="Allow the script that registers the tools in script-src, by its origin, a nonce or a hash.",
                subject=origin_of(frame.url),
                tools=[*lost, *named] if costly else [],
            )


def _is_inline_in(frame: Frame, tool: ExpectedTool) -> bool:
    return same_resource(tool.script or "", frame.url)


@rule(
    "tool-aborted",
    Severity.ERROR,
    Topic.REGISTRATION,
    title="The page takes a tool away again",
    explains_loss=True,
    last_resort=True,
)
def tool_aborted(page: Page) -> Iterator[Problem]:
    """The page registers a known tool and then aborts its signal. A warning if that leaves a new page with no tool."""
    aborted = {name for frame in page.visit.frames for name in frame.aborted_tools}
    lost = [tool.name for tool in missing_tools(page) if tool.name in aborted]
    if lost or (aborted and lacks_tools_without_a_reason(page)):
        names = lost or sorted(aborted)
        yield Problem(
            f"The page registers {listing(names)}, and then aborts the signal that it gave to registerTool.",
            fix="Abort that signal only when the tool should go. "
            "If a component mounts again, register the tool again, with a new AbortController.",
            subject=page.origin,
            severity=None if lost else Severity.WARNING,
            tools=names,
        )


@rule(
    "address-refused",
    Severity.ERROR,
    Topic.REGISTRATION,
    title="The monitor refused a private address",
    explains_loss=True,
    last_resort=True,
)
def address_refused(page: Page) -> Iterator[Problem]:
    """Our address guard kept the page from a private address. An error if that explains missing tools, a warning for
    any other script or frame, and otherwise `info`."""
    refused = page.visit.refused_requests
    if not refused:
        return
    urls, explained = {request.url for request in refused}, errors_that_explain_losses(page)
    causes = [error for error in page.visit.errors if error.key in explained]
    # A refused request for data shows as an exception of the page's.
    ours = [error for error in causes if error.url in urls or "Failed to fetch" in error.message]
    lost = [name for error in ours for name in explained[error.key]]
    lost += [tool.name for tool in missing_tools(page) if any(same_resource(tool.frame or "", url) for url in urls)]
    is_cause = bool(ours or lost) or (lacks_tools_without_a_reason(page) and not causes)
    yield Problem(
        f"The page asked for {listing(request.url for request in refused)}, and {refused[0].reason}."
        + (_consequence(lost) if is_cause else ""),
        fix='If the page may reach that address, allow it in the config, as in `[network] allow = ["10.20.0.0/16"]`. '
        "If the page is public, its visitors cannot reach it either, so take it out of the page.",
        subject=page.origin,
        severity=None if is_cause else Severity.WARNING if refused[0].is_code else Severity.INFO,
        tools=lost,
    )


@rule(
    "script-failed",
    Severity.ERROR,
    Topic.REGISTRATION,
    title="A script did not load",
    explains_loss=True,
    last_resort=True,
)
def script_failed(page: Page) -> Iterator[Problem]:
    """A script did not load, because of its status, its type, CORS or its integrity. It is an error if tools are
    missing and the fault is new or is in their script. Otherwise it is a warning, or `info` for a third party's."""
    explained_tools = errors_that_explain_losses(page)
    reported_elsewhere: set[str | None] = {request.url for request in page.visit.refused_requests}
    if any(finding.rule == "script-blocked" and not finding.tools for finding in page.earlier_findings):
        reported_elsewhere |= {script.url for frame in page.visit.frames for script in frame.blocked_scripts}
    for error in page.visit.errors:
        if error.kind != "script" or error.url in reported_elsewhere:
            continue
        severity, consequence = _effect_of_failure(page, error, explained_tools.get(error.key))
        fixes = (fix for word, fix in _LOAD_FIXES.items() if word in error.message)
        yield Problem(
            f"{error.url} did not load: {error.message}.{consequence}",
            fix=next(fixes, "Repair the server of that script, or take the script out of the page."),
            subject=without_version(error.url),
            severity=severity,
            tools=explained_tools.get(error.key, []),
            party=None if is_own(page, error) else host_of(error.url),
        )


def _effect_of_failure(page: Page, error: PageError, lost: Sequence[str] | None) -> tuple[Severity, str]:
    if lost is not None:
        return Severity.ERROR, _consequence(lost)
    expected = (tool for tool in page.evidence.job.expected if tool.name in page.unknown_tools)
    if unknown := [tool.name for tool in expected if same_resource(tool.script or "", error.url)]:
        return Severity.WARNING, f" So we cannot tell whether the page still has {listing(unknown)}."
    never_had_tools = page.policy.discovered and not (page.registered or page.evidence.job.expected)
    return Severity.WARNING if is_own(page, error) and not never_had_tools else Severity.INFO, ""


@rule(
    "script-threw",
    Severity.ERROR,
    Topic.REGISTRATION,
    title="A script threw an exception",
    explains_loss=True,
    last_resort=True,
)
def script_threw(page: Page) -> Iterator[Problem]:
    """There is an uncaught exception or rejection on a page that has no tool or lacks a known one, and no other rule
    says why. It explains a known tool's loss only if it is new, or is in that tool's script."""
    explained_tools = errors_that_explain_losses(page)
    for error in page.visit.errors:
        if error.kind == "exception" and error.key in explained_tools:
            yield Problem(
                f"{error.url} threw {error.message.rstrip('.')}.{_consequence(explained_tools[error.key])}",
                fix="Fix that exception, or register the tools before the code that throws it.",
                subject=error.key,
                tools=explained_tools[error.key],
                party=None if is_own(page, error) else host_of(error.url),
            )


def _consequence(lost: Sequence[str]) -> str:
    return f" The page now lacks {listing(lost)}." if lost else " No tool registers."


@rule("no-tools", Severity.WARNING, Topic.REGISTRATION, title="No tool registers", last_resort=True)
def no_tools(page: Page) -> Iterator[Problem]:
    """The API is on, nothing registers, and no other rule says why. It names the scripts that a consent manager holds
    back. Not raised for a discovered page."""
    if not lacks_tools_without_a_reason(page):
        return
    message, fix = (
        "WebMCP is on, but no tool registers.",
        "Call document.modelContext.registerTool, or give a form a toolname.",
    )
    if held := page.visit.landmarks.held_scripts:
        button, *others = page.visit.landmarks.consent_buttons or ["THE BUTTON'S LABEL"]
        path, click = (
            json.dumps(text, ensure_ascii=False) for text in (path_of(page.evidence.job.url), f"text={button}")
        )
        message += f" A consent manager holds back {listing(held)} until the visitor gives consent."
        fix = (
            "Load the script that registers the tools without waiting for consent. "
            "Or audit the page after consent, with this in the site's config: "
            f'`scenarios = [{{ name = "consent", page = {path}, steps = [{{ click = {click} }}] }}]`'
        )
        if others:
            fix += f" Name the button that gives consent; the others are {listing(others)}."
    elif page.visit.landmarks.login_form:
        message += " The page shows a login form."
        fix += " If the tools are behind that login, give the site login steps, or save a session with `auditor login`."
    elif page.top.blocked_scripts:
        message += " The Content-Security-Policy stops an inline script, which does not mention tools."
    yield Problem(message, fix, subject=page.origin)
