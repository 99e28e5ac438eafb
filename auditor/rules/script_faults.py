"""Which failed script or exception explains which missing tool."""

from collections import defaultdict

from auditor.model.jobs import ExpectedTool
from auditor.model.visit import PageError
from auditor.rules.page import Page
from auditor.rules.registry import loss_errors
from auditor.web.urls import is_same_site, same_resource

_ALSO_EXPLAIN_NO_TOOLS = ("polyfill-only", "form-invalid", "legacy-api", "tools-need-interaction", "tool-aborted")


def is_own(page: Page, error: PageError) -> bool:
    return is_same_site(error.url, page.top.url)


def lacks_tools_without_a_reason(page: Page) -> bool:
    """The API is on, no tool registers on any screen, and no earlier rule says why."""
    findings = page.earlier_findings
    is_explained = loss_errors(findings) or any(finding.rule in _ALSO_EXPLAIN_NO_TOOLS for finding in findings)
    is_empty = page.top.api and page.complete and not (page.registered or page.unknown_tools or page.tools_elsewhere)
    return is_empty and not (is_explained or page.policy.discovered)


def errors_that_explain_losses(page: Page) -> dict[str, list[str]]:
    """By the error's key, the names of the tools that it explains. On a page with no known tool that list is empty."""
    if not page.evidence.job.expected:
        return {error.key: [] for error in _suspects(page)} if lacks_tools_without_a_reason(page) else {}
    explained = defaultdict(list)
    for tool in missing_tools(page):
        if cause := _cause(page, tool):
            explained[cause.key].append(tool.name)
    return explained


def missing_tools(page: Page) -> list[ExpectedTool]:
    """The expected tools that this screen is known to lack, and whose absence no earlier rule explains."""
    errors = loss_errors(page.earlier_findings)
    if not page.complete or any(not error.tools for error in errors):
        return []
    accounted_for = {*page.unknown_tools, *(tool.name for tool in page.dormant)}
    accounted_for |= {name for error in errors for name in error.tools}
    here, anywhere = {tool.name for tool in page.visit.tools}, {tool.name for tool in page.registered}
    return [
        tool
        for tool in page.evidence.job.expected
        if tool.is_for(page.visit.devices) and tool.name not in (here if tool.devices else anywhere)
        if tool.name not in accounted_for and not page.policy.ignores.has_tool(tool.name)
        if not tool.went_without_error
    ]


def _cause(page: Page, tool: ExpectedTool) -> PageError | None:
    """A fault counts if it is new, or is in the tool's own script. A failed script often causes an exception too."""

    def is_in_its_script(error: PageError) -> bool:
        # All inline scripts have their document's URL, so that URL does not show that it is the same script.
        is_inline = any(same_resource(error.url, frame.url) for frame in page.visit.frames)
        return tool.script is not None and same_resource(error.url, tool.script) and not is_inline

    def is_new(error: PageError) -> bool:
        if tool.harmless_errors is None:
            return error in _suspects(page) and (is_own(page, error) or not page.registered)
        return error.key not in tool.harmless_errors

    def distance(error: PageError) -> int:
        if is_in_its_script(error):
            # A library that did not load can make a script throw, but cannot break its syntax.
            return 0 if error.kind == "script" or error.message.startswith("SyntaxError") else 2
        if any(same_resource(error.url, other.script or "") for other in page.evidence.job.expected):
            return 3 if error.kind == "script" else 5
        return 1 if error.kind == "script" else 4

    candidates = [error for error in page.visit.errors if is_in_its_script(error) or is_new(error)]
    if not page.top.api:
        # No tool would register even with the API, so the script that did not load may have held the token too.
        has_history = tool.harmless_errors is not None
        candidates = [each for each in candidates if each.kind == "script" and (has_history or is_in_its_script(each))]
    return min(candidates, key=lambda error: (distance(error), not is_own(page, error), error.url), default=None)


def _suspects(page: Page) -> list[PageError]:
    """The likely causes when no history shows which errors are new. The site's own come before a third party's."""
    failed = [error for error in page.visit.errors if error.kind == "script"]
    thrown = [error for error in page.visit.errors if error.kind == "exception"]
    own_failed, own_thrown = ([error for error in errors if is_own(page, error)] for errors in (failed, thrown))
    if own_failed:
        return own_failed
    # A name that is not defined points to a library that did not load.
    if own_thrown and not (failed and own_thrown[0].message.startswith("ReferenceError")):
        return own_thrown[:1]
    return [] if page.visit.landmarks.held_scripts else failed or thrown[:1]
