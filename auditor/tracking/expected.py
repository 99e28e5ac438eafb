"""The tools that a visit should wait for."""

from auditor.config import Site
from auditor.diff.tools import by_name
from auditor.model.jobs import ExpectedTool
from auditor.model.screens import on_screens
from auditor.model.state import PageState
from auditor.model.tools import Tool


def expected_tools(site: Site, page: PageState) -> list[ExpectedTool]:
    """One entry for each tool that the page had in the last sweep, or has lost."""
    expected = [
        _expected(tools, page.harmless_errors(name), is_lost=False)
        for name, tools in by_name(on_screens(page.tools, site.devices)).items()
    ]
    lost_errors = {each.tool.name: each.harmless_errors for each in page.lost}
    expected += [
        _expected(tools, lost_errors[name], is_lost=True)
        for name, tools in by_name(on_screens((each.tool for each in page.lost), site.devices)).items()
    ]
    return expected


def _expected(tools: list[Tool], harmless_errors: list[str] | None, *, is_lost: bool) -> ExpectedTool:
    slowest = max(tools, key=lambda tool: tool.registered_after or 0)
    devices = sorted({screen for tool in tools for screen in tool.devices})
    return ExpectedTool.of(slowest, harmless_errors).model_copy(update={"devices": devices, "lost": is_lost})
