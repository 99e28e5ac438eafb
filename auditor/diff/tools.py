"""How the tools of a page differ from before, and of a whole site."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from difflib import SequenceMatcher

from auditor.diff.schemas import schema_differences
from auditor.model.events import Difference, Impact, ToolChange
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.tools import Definition, Tool
from auditor.parsing.urls import origin_of
from auditor.text import clip

_MAX_DIFFERENCES, _MAX_RENAME_PAIRS = 50, 2500
# hint -> (its name in a sentence, the class when it is dropped, the class when it is added)
_HINTS = {
    "readOnly": ("read-only", Impact.BREAKING, Impact.REVIEW),
    "untrustedContent": ("untrusted-content", Impact.BREAKING, Impact.INFO),
    "consequential": ("consequential", Impact.BREAKING, Impact.INFO),
    "autosubmit": ("autosubmit", Impact.REVIEW, Impact.BREAKING),
}


def definition_differences(old: Definition, new: Definition) -> list[Difference]:
    """The worst first."""
    found = [*_told(old, new), *_hints(old, new), *schema_differences(old.input_schema, new.input_schema)]
    return sorted(found, key=lambda each: -each.impact.rank)


def by_name(tools: Iterable[Tool]) -> dict[str, list[Tool]]:
    """Frames may offer tools of one name."""
    named = defaultdict(list)
    for tool in tools:
        named[tool.name].append(tool)
    return dict(named)


def page_changes(
    old: Sequence[Tool], new: Sequence[Tool], ignores: Ignores, lost: Mapping[str, list[str]]
) -> list[ToolChange]:
    before, after = by_name(old), by_name(new)
    names = sorted(name for name in before.keys() | after.keys() if not ignores.has_tool(name))
    found = {
        name: tool_change(before.get(name, []), after.get(name, []), ignores, lost.get(name, [])) for name in names
    }
    changes = {name: change for name, change in found.items() if change}
    gone, come = ([name for name in changes if changes[name].kind == kind] for kind in ("removed", "added"))
    for old_name, new_name in _renames([before[name][0] for name in gone], [after[name][0] for name in come]):
        changes[old_name] = _noted(changes[old_name], f"Probably renamed to {new_name}.", renamed_to=new_name)
        changes[new_name] = _noted(changes[new_name], f"Probably renamed from {old_name}.", renamed_from=old_name)
    return list(changes.values())


def tool_change(
    old: list[Tool], new: list[Tool], ignores: Ignores, lost_versions: Sequence[str] = ()
) -> ToolChange | None:
    """The change in the tools of one name on one page."""
    if not new:
        return (
            ToolChange(
                tool=old[0].name, kind="removed", impact=Impact.BREAKING, summary="Removed.", before=old[0].version
            )
            if old
            else None
        )
    tool = new[0]
    if not old:
        if tool.version in lost_versions:
            impact, summary = Impact.INFO, "Back as it was."
        elif tool.has_hint("readOnly"):
            impact, summary = Impact.INFO, "Added, read-only."
        else:
            impact, summary = Impact.REVIEW, "Added, and not read-only."
        return ToolChange(tool=tool.name, kind="added", impact=impact, summary=summary, after=tool.version)
    found = [each for each in _paired(old, new) if not ignores.has_difference(tool.name, each)]
    if not found:
        return None
    found.sort(key=lambda each: -each.impact.rank)
    more = f"; and {len(found) - 3} more" if len(found) > 3 else ""
    return ToolChange(
        tool=tool.name,
        kind="changed",
        impact=found[0].impact,
        summary="; ".join(each.summary for each in found[:3]) + more + ".",
        differences=found[:_MAX_DIFFERENCES],
        before=old[0].version,
        after=tool.version,
    )


def across_pages(changes_by_page: Mapping[PageKey, Sequence[ToolChange]]) -> list[ToolChange]:
    """One entry for each tool, with the worst class that applies, the worst first."""
    grouped: defaultdict[str, dict[PageKey, ToolChange]] = defaultdict(dict)
    for page, changes in changes_by_page.items():
        for change in changes:
            grouped[change.tool][page] = change
    joined = []
    for on_pages in grouped.values():
        worst = max(on_pages.values(), key=lambda change: change.impact.rank)
        others = {each.summary: page for page, each in on_pages.items() if each.summary != worst.summary}
        notes = [f"On {page}: {summary}" for summary, page in others.items()][:3]
        joined.append(worst.model_copy(update={"pages": list(on_pages), "summary": " ".join([worst.summary, *notes])}))
    return sorted(joined, key=lambda change: (-change.impact.rank, change.tool))


def _whole(impact: Impact, keyword: str, summary: str) -> Difference:
    return Difference(impact=impact, keyword=keyword, summary=summary)


def _told(old: Definition, new: Definition) -> Iterator[Difference]:
    for field in ("description", "title"):
        text = getattr(new, field) or ""
        if (getattr(old, field) or "").split() != text.split():
            yield _whole(Impact.REVIEW, field, f'the {field} is now "{clip(text, 200)}"')
    if old.kind != new.kind:
        yield _whole(Impact.REVIEW, "kind", f"it is now {new.kind}, not {old.kind}")
    if schema_differences(old.output_schema, new.output_schema):
        yield _whole(Impact.REVIEW, "outputSchema", "the output schema changed")


def _hints(old: Definition, new: Definition) -> Iterator[Difference]:
    for hint in sorted(old.annotations.keys() | new.annotations.keys()):
        if old.has_hint(hint) != new.has_hint(hint):
            name, dropped, added = _HINTS.get(hint, (hint, Impact.REVIEW, Impact.REVIEW))
            if hint == "autosubmit":
                summary = f"the form {'now' if new.has_hint(hint) else 'no longer'} submits by itself"
            else:
                summary = f"the {name} hint was {'added' if new.has_hint(hint) else 'dropped'}"
            yield _whole(added if new.has_hint(hint) else dropped, hint, summary)


def _place(tool: Tool) -> str:
    """A frame's URL may hold a session ID, so only its origin counts."""
    return "the top document" if tool.in_top_frame else f"a frame of {origin_of(tool.frame)}"


def _paired(old: list[Tool], new: list[Tool]) -> Iterator[Difference]:
    """Pairs what is the same first, then what is in the same place, then the rest."""
    before, after = list(old), list(new)
    for match in (lambda tool: (_place(tool), tool.version), _place, lambda _: None):
        for one in list(before):
            if other := next((each for each in after if match(each) == match(one)), None):
                before.remove(one)
                after.remove(other)
                if _place(one) != _place(other):
                    yield _whole(Impact.REVIEW, "frame", f"it moved from {_place(one)} to {_place(other)}")
                if one.version != other.version and not (one.truncated or other.truncated):
                    yield from definition_differences(one, other)
    yield from (_whole(Impact.BREAKING, "frame", f"it is gone from {_place(tool)}") for tool in before)
    yield from (_whole(Impact.REVIEW, "frame", f"it is now also in {_place(tool)}") for tool in after)


def _renames(gone: list[Tool], come: list[Tool]) -> Iterator[tuple[str, str]]:
    if len(gone) * len(come) > _MAX_RENAME_PAIRS:
        return
    scored = sorted(((_likeness(old, new), old.name, new.name) for old in gone for new in come), reverse=True)
    taken: set[str] = set()
    for likeness, old_name, new_name in scored:
        if likeness and not {old_name, new_name} & taken:
            taken |= {old_name, new_name}
            yield old_name, new_name


def _likeness(old: Tool, new: Tool) -> float:
    """Zero unless they are alike enough. Many tools take the same one parameter, so the words must agree too."""
    old_words, new_words = (tool.description.lower().split()[:100] for tool in (old, new))
    words = SequenceMatcher(None, old_words, new_words).ratio()
    names = SequenceMatcher(None, old.name.lower(), new.name.lower()).ratio()
    same_input = words >= 0.5 and not schema_differences(old.input_schema, new.input_schema)
    alike = words >= 0.95 or (same_input and (words >= 0.75 or names >= 0.6))
    return words + names if alike else 0


def _noted(change: ToolChange, note: str, **fields: str) -> ToolChange:
    return change.model_copy(update={"summary": f"{change.summary} {note}", **fields})
