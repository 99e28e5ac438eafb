"""How the tools of one name differ on one page: in their screens, frames, scripts and definitions."""

from collections.abc import Iterator, Mapping, Sequence
from operator import attrgetter

from auditor.diff.definitions import definition_differences
from auditor.diff.redaction import redacted_like
from auditor.model.events import Difference, Impact
from auditor.model.screens import on_screens
from auditor.model.tools import Screen, Tool
from auditor.web.urls import host_of, is_web, origin_of, registrable_domain

_COMPARED = attrgetter("devices", "desktop_definition", "frame", "in_top_frame", "script")


def registration_differences(old: Sequence[Tool], new: Sequence[Tool], *, sees_more: bool = False) -> list[Difference]:
    """The worst first. With `sees_more`, a field that was not reported before counts as unchanged."""
    if len(old) == len(new) == 1 and _COMPARED(old[0]) == _COMPARED(new[0]) and old[0].version == new[0].version:
        return []
    old_screens, new_screens = ({screen for tool in tools for screen in tool.devices} for tools in (old, new))
    found = list(_screens(old_screens, new_screens)) if old_screens and new_screens else []
    shared = sorted(old_screens & new_screens)
    by_screen = {each: (on_screens(old, [each]), on_screens(new, [each])) for each in shared}
    found += _by_screen(by_screen, sees_more) if shared else _paired(list(old), list(new), sees_more)
    distinct = {(each.summary, each.values): each for each in found}
    return sorted(distinct.values(), key=lambda each: -each.impact.rank)


def _screens(old: set[Screen], new: set[Screen]) -> Iterator[Difference]:
    for screen in sorted(old - new):
        yield Difference(impact=Impact.BREAKING, keyword="devices", summary=f"it no longer registers on a {screen}")
    for screen in sorted(new - old):
        yield Difference(impact=Impact.INFO, keyword="devices", summary=f"it now also registers on a {screen}")


def _by_screen(sides: Mapping[Screen, tuple[list[Tool], list[Tool]]], sees_more: bool) -> Iterator[Difference]:
    """A difference that is on one screen only says so."""
    found = {screen: list(_paired(old, new, sees_more)) for screen, (old, new) in sides.items()}
    summaries = [{(each.summary, each.values) for each in differences} for differences in found.values()]
    for screen, differences in found.items():
        for each in differences:
            if all((each.summary, each.values) in on_screen for on_screen in summaries):
                yield each
            else:
                yield each.model_copy(update={"screen": screen, "summary": f"on a {screen}, {each.summary}"})


def _paired(old: list[Tool], new: list[Tool], sees_more: bool) -> Iterator[Difference]:
    """Pairs what is the same first, then what is in the same place, then the rest."""
    before, after = list(old), list(new)
    for key in (lambda tool: (_place(tool), tool.version), _place, lambda _: None):
        for one in list(before):
            if other := next((each for each in after if key(each) == key(one)), None):
                before.remove(one)
                after.remove(other)
                yield from _pair(one, other, sees_more)
    for tool in before:
        yield Difference(impact=Impact.BREAKING, keyword="frame", summary=f"it is gone from {_place(tool)}")
    for tool in [] if sees_more else after:
        yield Difference(impact=Impact.REVIEW, keyword="frame", summary=f"it is now also in {_place(tool)}")


def _pair(old: Tool, new: Tool, sees_more: bool) -> Iterator[Difference]:
    places = (_place(old), _place(new))
    if places[0] != places[1] and (old.in_top_frame != new.in_top_frame or _domain(old.frame) != _domain(new.frame)):
        summary = f"it moved from {places[0]} to {places[1]}"
        yield Difference(impact=Impact.REVIEW, keyword="frame", summary=summary, values=places)
    yield from _script_party(old, new)
    if old.version != new.version and not (old.truncated or new.truncated):
        if _lacks_schema(old) or _lacks_schema(new):
            old = old.model_copy(update={"input_schema": new.input_schema})
        if old.output_schema is None and sees_more:
            old = old.model_copy(update={"output_schema": new.output_schema})
        if sees_more:
            title = new.title if old.title is None else old.title
            old = old.model_copy(update={"annotations": new.annotations | old.annotations, "title": title})
        yield from definition_differences(redacted_like(old, new), new)


def _lacks_schema(tool: Tool) -> bool:
    """Whether we could not read its input schema. A form always has one."""
    return tool.schema_unknown or (tool.kind == "declarative" and tool.input_schema is None)


def _script_party(old: Tool, new: Tool) -> Iterator[Difference]:
    """A party is a registrable domain, so a new file name or another host of the same domain is no change."""
    if not (old.script and new.script and is_web(old.script) and is_web(new.script)):
        return
    was_own, is_own = _domain(old.script) == _domain(old.frame), _domain(new.script) == _domain(new.frame)
    if _domain(old.script) == _domain(new.script) or (was_own and is_own):
        return
    before, after = origin_of(old.script), origin_of(new.script)
    yield Difference(
        impact=Impact.INFO if is_own else Impact.REVIEW,
        keyword="script",
        summary=f"it is now registered by a script of {after}, not of {before}",
        values=(before, after),
    )


def _place(tool: Tool) -> str:
    """A frame's URL may hold a version or a session ID, so only its origin counts."""
    return "the top document" if tool.in_top_frame else f"a frame of {origin_of(tool.frame)}"


def _domain(url: str) -> str:
    return registrable_domain(host_of(url)) if is_web(url) else url
