"""Which finding explains that a tool is missing."""

from auditor.model.report import Finding, Report, Severity
from auditor.model.tools import Tool
from auditor.rules import RULES, Topic
from auditor.rules.registry import loss_errors
from auditor.tracking.identity import identity


def explanation(
    tool: Tool, without: Report, with_tool: Report | None, known_cause: str | None = None
) -> Finding | None:
    """The error in `without` that explains why it lacks the tool.

    An error that names tools explains only those. One that names none explains the tool if it is not in the report
    `with_tool`, if it is known as the cause already, or if the page has no tool at all.
    """
    errors = loss_errors(without.findings)
    if named := next((error for error in errors if tool.name in error.tools), None):
        return named
    harmless = {identity(finding) for finding in with_tool.findings} if with_tool else set()
    for error in errors:
        if error.tools or (tool.in_top_frame and error.rule.startswith("frame-")):
            continue
        is_new = with_tool is not None and identity(error) not in harmless
        if is_new or error.rule == known_cause or not without.tools:
            return error
    return None


def dormancy_warning(name: str, report: Report) -> Finding | None:
    """The warning that says why a tool is dormant. It is the cause of a loss, but it does not replace `tool-lost`."""
    if any(tool.name == name for tool in report.dormant_tools):
        for finding in report.findings:
            is_about_registration = finding.rule in RULES and RULES[finding.rule].topic is Topic.REGISTRATION
            if is_about_registration and finding.severity is Severity.WARNING and name in finding.tools:
                return finding
    return None
