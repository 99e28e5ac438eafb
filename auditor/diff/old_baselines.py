"""A baseline that names no screens was saved by release 0.1, which saw less of a page."""

import re

from auditor.diff.tools import by_name
from auditor.model.base import canonical
from auditor.model.screens import on_screens
from auditor.model.tools import Screen, Tool

_REDACTED = "[secret]"


def without_upgrade_effects(saved: list[Tool], seen: list[Tool], screens: set[Screen]) -> tuple[list[Tool], list[Tool]]:
    """The saved and the seen tools, which then differ only where the site has changed."""
    saved_names = {tool.name for tool in saved}
    # It sent a desktop's user agent with a phone's viewport, so it may or may not have seen a tool of one screen.
    comparable = {
        name: on_screens(tools, ["phone"]) or tools
        for name, tools in by_name(seen).items()
        if name in saved_names or all(on_screens(tools, [screen]) for screen in screens)
    }
    converted = [_completed(tool, comparable[tool.name][0]) if tool.name in comparable else tool for tool in saved]
    return converted, [tool for tools in comparable.values() for tool in tools]


def _completed(saved: Tool, seen: Tool) -> Tool:
    """It did not read output schemas, and it redacted harmless header values, such as media types."""
    saved = saved.model_copy(update={"output_schema": saved.output_schema or seen.output_schema})
    before, after = (canonical(tool.definition.model_dump()) for tool in (saved, seen))
    if _REDACTED in before and re.fullmatch('[^"]{1,100}'.join(map(re.escape, before.split(_REDACTED))), after):
        return saved.model_copy(update=dict(seen.definition))
    return saved
