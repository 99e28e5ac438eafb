"""What the bad loads of a mix of versions show."""

from collections.abc import Sequence
from typing import NamedTuple

from auditor.model.base import Json
from auditor.model.events import ToolChange
from auditor.model.report import Finding, Report
from auditor.model.tools import Tool
from auditor.rules.causes import cause_of, source_of_finding, source_of_tool
from auditor.rules.registry import RULES, Problem
from auditor.text.sentences import clip

_MAX_ERRORS = 5


class BadLoad(NamedTuple):
    is_missing: bool
    """If not, the tool's definition breaks its callers."""
    cause: Finding | None
    source: str | None
    evidence: Json
    """Fields of `Mix`."""


def telling_bad_load(tools: Sequence[Tool], bad: Sequence[tuple[Report, ToolChange]], good: Report | None) -> BadLoad:
    """The latest that shows a cause. `tools` are the definitions of one name, as the good loads have them."""
    report, change = max(reversed(bad), key=lambda each: _cause(tools[0], each[0], good) is not None)
    is_missing, usual_errors = change.kind == "removed", {error.key for error in good.errors} if good else set()
    cause = _cause(tools[0], report, good) if is_missing else None
    evidence = {
        "cause": cause and cause.rule,
        "evidence": clip(cause.message if cause else "" if is_missing else change.summary, 500),
        "errors": [error for error in report.errors if error.key not in usual_errors][:_MAX_ERRORS],
    }
    source = source_of_finding(cause, report, tools) if cause else source_of_tool(tools[0])
    return BadLoad(is_missing, cause, source, evidence)


def _cause(tool: Tool, load: Report, good: Report | None) -> Finding | None:
    if load.answers_error:
        return RULES["page-unreachable"].finding(Problem(f"The page answered HTTP {load.http_status}.", fix=""))
    if tool.name in load.hanging_tools and (script := source_of_tool(tool)):
        problem = Problem(f"{script} did not finish loading.", fix="", subject=script, tools=[tool.name])
        return RULES["script-failed"].finding(problem)
    return cause_of(tool, load, good)
