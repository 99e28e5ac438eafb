"""The tools of two screens as one list, and that list as one screen sees it."""

from collections.abc import Collection, Iterable, Sequence

from auditor.model.tools import Screen, Tool


def join_screens(on_phone: Sequence[Tool], on_desktop: Sequence[Tool]) -> list[Tool]:
    """One entry for a tool that is on both screens."""
    joined, unmatched = [], list(on_desktop)
    for tool in on_phone:
        alike = [other for other in unmatched if (other.name, other.in_top_frame) == (tool.name, tool.in_top_frame)]
        match = min(alike, key=lambda other: other.frame != tool.frame, default=None)
        if match:
            unmatched.remove(match)
        joined.append(joined_tool(tool, match) if match else tool)
    return joined + unmatched


def joined_tool(on_phone: Tool, on_desktop: Tool) -> Tool:
    differs = on_phone.version != on_desktop.version and not (on_phone.truncated or on_desktop.truncated)
    return also_on_screens_of(on_phone, on_desktop).model_copy(
        update={"desktop_definition": on_desktop.definition if differs else None}
    )


def also_on_screens_of(tool: Tool, other: Tool) -> Tool:
    times = [each.registered_after for each in (tool, other) if each.registered_after is not None]
    devices = sorted({*tool.devices, *other.devices})
    return tool.model_copy(update={"devices": devices, "registered_after": max(times, default=None)})


def on_screens(tools: Iterable[Tool], screens: Collection[Screen]) -> list[Tool]:
    """The tools that register on these screens, without their other screens.

    A tool that names none was stored by the first release, and may be on any.
    """
    return [
        tool if shared == tool.devices else _only_on(tool, shared)
        for tool in tools
        if (shared := [screen for screen in tool.devices if screen in screens]) or not tool.devices
    ]


def _only_on(tool: Tool, screens: list[Screen]) -> Tool:
    definition = dict(tool.desktop_definition) if tool.desktop_definition and screens == ["desktop"] else {}
    return tool.model_copy(update={**definition, "devices": screens, "desktop_definition": None})
