"""Scripts that do not run or that throw, and a page where nothing registers. These rules come after all others."""

import json
from collections.abc import Iterator, Sequence

from auditor.model.evidence import PageError
from auditor.model.report import Severity
from auditor.rules.page import Page
from auditor.rules.registry import Problem, Topic, rule
from auditor.rules.script_faults import errors_that_explain_losses, is_own, lacks_tools_without_a_reason
from auditor.text.sentences import listing
from auditor.web.urls import host_of, path_of, same_resource, without_version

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
    """The page's Content-Security-Policy stops a script, and no tool registers."""
    if lacks_tools_without_a_reason(page) and page.visit.blocked_scripts:
        yield Problem(
            f"No tool registers, and the Content-Security-Policy stops {listing(page.visit.blocked_scripts)}.",
            fix="Allow the script that registers the tools in script-src, by its origin, a nonce or a hash.",
            subject=page.origin,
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
    has_csp_finding = any(finding.rule == "script-blocked" for finding in page.earlier_findings)
    for error in page.visit.errors:
        if error.kind != "script" or (has_csp_finding and error.url in page.visit.blocked_scripts):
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
        button = page.visit.landmarks.consent_button or "Accept all"
        path, click = (
            json.dumps(text, ensure_ascii=False) for text in (path_of(page.evidence.job.url), f"text={button}")
        )
        message += f" A consent manager holds back {listing(held)} until the visitor gives consent."
        fix = (
            "Load the script that registers the tools without waiting for consent. "
            "Or audit the page after consent, with this in the site's config: "
            f'scenarios = [{{ name = "consent", page = {path}, steps = [{{ click = {click} }}] }}]'
        )
    yield Problem(message, fix, subject=page.origin)
