"""A baseline that names no screens was saved by the first release, which saw less of a page."""

from auditor.diff.redaction import redacted_like
from auditor.diff.tools import by_name
from auditor.model.screens import on_screens
from auditor.model.tools import Screen, Tool


def as_first_release_saw(seen: list[Tool], saved: list[Tool], screens: set[Screen]) -> list[Tool]:
    """The seen tools, so that they differ from the saved ones only where the site has changed."""
    saved_by_name, kept = by_name(saved), []
    for name, tools in by_name(seen).items():
        # It sent a desktop's user agent with a phone's viewport, so it may or may not have seen a tool of one screen.
        if name in saved_by_name:
            kept += [_as_saved(tool, saved_by_name[name][0]) for tool in on_screens(tools, ["phone"]) or tools]
        elif all(on_screens(tools, [screen]) for screen in screens):
            kept += tools
    return kept


def _as_saved(tool: Tool, saved: Tool) -> Tool:
    """It did not read output schemas, and it redacted harmless header values, such as media types."""
    return redacted_like(tool if saved.output_schema else tool.model_copy(update={"output_schema": None}), saved)
