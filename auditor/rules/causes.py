"""Which finding explains that a tool is missing, and in which script or frame a cause lies."""

from collections.abc import Iterable

from auditor.model.report import Finding, Report, Severity
from auditor.model.state import LostTool
from auditor.model.tools import Tool
from auditor.rules.identity import fault_id, identity
from auditor.rules.registry import RULES, Topic, loss_errors
from auditor.web.urls import is_web, same_resource, without_version


def explanation(tool: Tool, without: Report, before: Report | None) -> Finding | None:
    """The error in `without` that explains why it lacks the tool.

    An error that names tools explains only those. One that names none explains the tool if the report `before` did not
    have it. So no error is blamed for a tool that went earlier.
    """
    errors = loss_errors(without.findings)
    if named := next((error for error in errors if tool.name in error.tools), None):
        return named
    harmless = {identity(finding) for finding in before.findings} if before else set()
    for error in errors:
        can_explain = not (error.tools or (tool.in_top_frame and error.rule.startswith("frame-")))
        if can_explain and identity(error) not in harmless:
            return error
    return None


def cause_of(tool: Tool, without: Report, before: Report | None) -> Finding | None:
    """Also the warning that says why a tool is dormant. That is a cause, but it does not replace `tool-lost`."""
    is_dormant = any(each.name == tool.name for each in without.dormant_tools)
    warnings = (
        finding
        for finding in without.findings
        if is_dormant and finding.severity is Severity.WARNING and tool.name in finding.tools
        if finding.rule in RULES and RULES[finding.rule].topic is Topic.REGISTRATION
    )
    return explanation(tool, without, before) or next(warnings, None)


def is_explained_by(loss: LostTool, finding: Finding) -> bool:
    return fault_id(loss.cause or "", loss.cause_subject) == fault_id(finding.rule, finding.subject)


def source_of_tool(tool: Tool) -> str | None:
    """None for a tool that is part of the page itself."""
    if not tool.in_top_frame:
        return without_version(tool.frame) if is_web(tool.frame) else None
    is_external = tool.script and is_web(tool.script) and not same_resource(tool.script, tool.frame)
    return without_version(tool.script) if tool.script and is_external else None


def source_of_finding(finding: Finding, report: Report, tools: Iterable[Tool]) -> str | None:
    """A page's own token and headers are no shared cause, even if they cost it the tools of a shared script."""
    if finding.rule == "script-failed":
        return finding.subject
    if error := next((error for error in report.errors if error.key == finding.subject), None):
        return None if same_resource(error.url, report.final_url or "") else without_version(error.url)
    if finding.rule not in RULES or RULES[finding.rule].topic in (Topic.TOKENS, Topic.FRAMES):
        return finding.party
    sources = {source_of_tool(tool) for tool in tools if tool.name in finding.tools}
    return sources.pop() if len(sources) == 1 else None
