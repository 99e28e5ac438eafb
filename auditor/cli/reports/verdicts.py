"""The words that the terminal and Markdown reports share."""

from auditor.model.report import Report, Severity
from auditor.model.tools import Tool
from auditor.text import count

FORCED_NOTICE = "WebMCP was forced on: tokens were not checked, and a visitor may get none of these tools."
_AUDIENCES = {"chrome": "Chrome", "edge": "Edge", "chatgpt": "ChatGPT"}
_SIGNS = {"yes": "✓", "no": "✗", "unknown": "?"}


def level(report: Report) -> str:
    if report.has(Severity.ERROR) or not report.loaded:
        return "error"
    return "warning" if report.has(Severity.WARNING) else "healthy"


def verdict(report: Report) -> str:
    if not report.loaded:
        return "No verdict"
    working, lost = len(report.tools), len(report.dormant_tools)
    if not working:
        return f"{count(lost, 'tool')} lost" if lost else "No tools" if report.complete else "No verdict"
    works = f"{count(working, 'tool')} work{'s' * (working == 1)}"
    worst = Severity.ERROR if report.has(Severity.ERROR) else Severity.WARNING
    faults = sum(finding.severity is worst for finding in report.findings)
    return f"{works}, {count(faults, worst)}" if faults else works


def audiences(tool: Tool) -> str:
    """A tilde marks what is modelled, not measured."""
    return " ".join(
        f"{_AUDIENCES[name]} {'~' * (seen.basis == 'modelled')}{_SIGNS[seen.visible]}"
        for name, seen in tool.seen_by.items()
    )
