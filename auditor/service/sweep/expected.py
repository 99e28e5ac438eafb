"""The tools that a visit should wait for."""

from collections.abc import Sequence

from auditor.diff.tools import by_name
from auditor.model.jobs import ExpectedTool
from auditor.model.report import Report
from auditor.model.screens import on_screens
from auditor.model.state import PageState
from auditor.model.tools import Screen, Tool


def expected_tools(page: PageState, screens: Sequence[Screen]) -> list[ExpectedTool]:
    """One entry for each tool that the page had in the last sweep, and one for each that it has lost."""
    expected = [
        _expected(tools, page.harmless_errors(name)) for name, tools in by_name(on_screens(page.tools, screens)).items()
    ]
    losses = {each.tool.name: each for each in page.lost}
    for name, tools in by_name(on_screens((each.tool for each in page.lost), screens)).items():
        as_lost = {"lost": True, "went_without_error": losses[name].cause is None}
        expected.append(_expected(tools, losses[name].harmless_errors).model_copy(update=as_lost))
    return expected


def also_expecting(expected: Sequence[ExpectedTool], reports: Sequence[Report]) -> list[ExpectedTool]:
    """For a sample. It waits in full for each tool that this sweep has seen, so that a late one is not missing."""
    seen = {
        name: _expected(tools, [error.key for error in report.errors])
        for report in reports
        for name, tools in by_name(report.tools).items()
    }
    known = [each for each in expected if not (each.lost and each.name in seen)]
    names = {each.name for each in known}
    return known + [each.model_copy(update={"devices": []}) for name, each in seen.items() if name not in names]


def _expected(tools: list[Tool], harmless_errors: list[str] | None) -> ExpectedTool:
    slowest = max(tools, key=lambda tool: tool.registered_after or 0)
    screens = sorted({screen for tool in tools for screen in tool.devices})
    return ExpectedTool.of(slowest, harmless_errors).model_copy(update={"devices": screens})
