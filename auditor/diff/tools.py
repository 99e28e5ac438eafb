"""The changes in the tools of a page, and of a whole site."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence

from auditor.diff.definitions import definition_differences, for_inputs
from auditor.diff.registrations import registration_differences
from auditor.diff.renames import likely_renames
from auditor.model.events import Difference, Impact, ToolChange
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.screens import on_screens
from auditor.model.tools import Tool
from auditor.rules.wording import instructions_in

__all__ = ["across_pages", "by_name", "definition_differences", "page_changes", "with_differences", "with_note"]

MAX_DIFFERENCES, _MAX_IN_SUMMARY = 50, 3


def by_name(tools: Iterable[Tool]) -> dict[str, list[Tool]]:
    """Several frames or screens may have a tool of the same name."""
    named = defaultdict(list)
    for tool in tools:
        named[tool.name].append(tool)
    return dict(named)


def page_changes(
    old: Sequence[Tool],
    new: Sequence[Tool],
    ignores: Ignores,
    lost: Mapping[str, Sequence[Tool]],
    *,
    sees_more: bool = False,
) -> list[ToolChange]:
    """`lost` has tools as they were before they went, to compare with those that come back.

    `sees_more` says that our browser or release changed, so that a field which only now appears is no change.
    """
    before, after = by_name(old), by_name(new)
    changes = {}
    for name in sorted(name for name in before.keys() | after.keys() if not ignores.has_tool(name)):
        earlier = before.get(name) or lost.get(name)
        if change := _tool_change(earlier or [], after.get(name, []), name not in before, ignores, sees_more):
            changes[name] = change
    removed = [before[name][0] for name in changes if name not in after]
    added = [after[name][0] for name in changes if name not in before]
    for old_name, new_name in likely_renames(removed, added):
        changes[old_name] = with_note(changes[old_name], f"Probably renamed to {new_name}.", renamed_to=new_name)
        changes[new_name] = with_note(changes[new_name], f"Probably renamed from {old_name}.", renamed_from=old_name)
    return list(changes.values())


def with_differences(change: ToolChange, differences: Sequence[Difference]) -> ToolChange | None:
    """The change of a changed or returned tool, with the class and summary that these differences give it."""
    if differences:
        impact, summary = differences[0].impact, _summary(differences)
        if change.kind == "added":
            summary = f"Back, but changed: {summary}"
    elif change.kind == "added":
        impact, summary = Impact.INFO, "Back as it was."
    else:
        return None
    return change.model_copy(update={"impact": impact, "summary": summary, "differences": list(differences)})


def with_note(change: ToolChange, note: str, **fields: str) -> ToolChange:
    return change.model_copy(update={"summary": f"{change.summary} {note}", **fields})


def across_pages(changes_by_page: Mapping[PageKey, Sequence[ToolChange]]) -> list[ToolChange]:
    """One entry for each tool, with the worst class that applies, the worst first."""
    grouped: defaultdict[str, dict[PageKey, ToolChange]] = defaultdict(dict)
    for page, changes in changes_by_page.items():
        for change in changes:
            grouped[change.tool][page] = change
    return sorted(map(_joined, grouped.values()), key=lambda change: (-change.impact.rank, change.tool))


def _tool_change(
    old: Sequence[Tool], new: Sequence[Tool], was_absent: bool, ignores: Ignores, sees_more: bool
) -> ToolChange | None:
    if not new:
        tool = old[0]
        return ToolChange(
            tool=tool.name, kind="removed", impact=Impact.BREAKING, summary="Removed.", before=tool.version
        )
    tool = new[0]
    if not old:
        if words := next((words for each in new for words in instructions_in(each)), None):
            impact, summary = Impact.REVIEW, f'Added, with an instruction to the agent: "{words}".'
        elif tool.has_hint("readOnly"):
            impact, summary = Impact.INFO, "Added, read-only."
        else:
            impact, summary = Impact.REVIEW, "Added, and not read-only."
        return ToolChange(tool=tool.name, kind="added", impact=impact, summary=summary, after=tool.version)
    found = registration_differences(old, new, sees_more=sees_more)
    found = [each for each in found if not ignores.has_difference(tool.name, each)]
    if found and ignores.only_used and (inputs := ignores.used.get(tool.name)):
        on_each_screen = [form for each in new for screen in each.devices for form in on_screens([each], [screen])]
        found = for_inputs(found, on_each_screen or new, inputs)
    change = ToolChange(
        tool=tool.name,
        kind="added" if was_absent else "changed",
        impact=Impact.INFO,
        summary="",
        before=old[0].version if found else None,
        after=tool.version,
    )
    return with_differences(change, found)


def _summary(differences: Sequence[Difference]) -> str:
    parts = [each.summary for each in differences[:_MAX_IN_SUMMARY]]
    if len(differences) > _MAX_IN_SUMMARY:
        parts.append(f"and {len(differences) - _MAX_IN_SUMMARY} more")
    return "; ".join(parts) + "."


def _joined(on_pages: Mapping[PageKey, ToolChange]) -> ToolChange:
    """The changes of one tool on several pages, as one."""
    worst = max(on_pages.values(), key=lambda change: (change.impact.rank, change.kind == "removed"))
    left = [page for page, change in on_pages.items() if change.kind == "removed" and not change.cause]
    arrived = [page for page, change in on_pages.items() if change.kind == "added"]
    others = on_pages
    if len(left) == len(arrived) == 1 and worst.cause is None:
        summary = f"Moved from {left[0]} to {arrived[0]}."
        worst = worst.model_copy(update={"kind": "changed", "summary": summary, "after": on_pages[arrived[0]].after})
        if differences := on_pages[arrived[0]].differences:
            worst = with_note(worst, f"It changed too: {_summary(differences)}")
        others = {page: change for page, change in on_pages.items() if page not in {*left, *arrived}}
    summaries = {each.summary: page for page, each in others.items() if each.summary != worst.summary}
    notes = [f"On {page}: {summary}" for summary, page in summaries.items()][:_MAX_IN_SUMMARY]
    return worst.model_copy(
        update={
            "pages": list(on_pages),
            "summary": " ".join([worst.summary, *notes]),
            "cause": worst.cause or next((change.cause for change in on_pages.values() if change.cause), None),
            "differences": _differences_with_pages(on_pages),
        }
    )


def _differences_with_pages(on_pages: Mapping[PageKey, ToolChange]) -> list[Difference]:
    pages: defaultdict[str, dict[PageKey, None]] = defaultdict(dict)
    differences = {}
    for page, change in on_pages.items():
        for each in change.differences:
            differences[each.summary] = each
            pages[each.summary][page] = None
    worst_first = sorted(differences.values(), key=lambda each: -each.impact.rank)[:MAX_DIFFERENCES]
    return [each.model_copy(update={"pages": list(pages[each.summary]), "values": None}) for each in worst_first]
