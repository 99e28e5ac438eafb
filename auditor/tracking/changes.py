"""The tool changes of one sweep, sorted into those that are sent and those that are only history."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass

from auditor.diff.tools import across_pages, by_name, page_changes, with_note
from auditor.model.events import Impact, Suppression, ToolChange
from auditor.model.noise import FieldNoise, is_tool
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.state import Doubt, PageState, SiteState
from auditor.model.tools import Definition, Tool
from auditor.rules.causes import explanation, source_of_tool
from auditor.tracking.comparison import PageComparison
from auditor.tracking.noise.damper import Damper
from auditor.tracking.noise.learner import FieldLearner
from auditor.tracking.noise.memory import Clock

ByPage = Mapping[PageKey, list[ToolChange]]
_LAST_ALERT = "This keeps changing, so we will stop sending it."
_STATES = {True: "present", False: "absent"}


@dataclass(frozen=True)
class SweepChanges:
    real: ByPage
    """Without noise in fields."""
    planned: set[tuple[PageKey, str]]
    """The losses that were accepted ahead, or that end a rollout."""
    held_back: set[tuple[PageKey, str]]
    """The flips whose messages the damper holds back."""
    entries: dict[Suppression | None, list[ToolChange]]
    """The changes of each event, by the reason why it is not sent."""
    field_noise: dict[str, FieldNoise]


def sweep_changes(
    old: SiteState,
    pages: Mapping[PageKey, PageState],
    compared: Mapping[PageKey, PageComparison],
    ignores: Ignores,
    damper: Damper,
    clock: Clock,
) -> SweepChanges:
    disagreeing = [each for page in compared.values() for each in page.disagreements()]
    learner = FieldLearner(old.field_noise, disagreeing, clock)
    earlier_definitions = _earlier_definitions(old, compared)
    plans = {name for name, until in old.plans.items() if clock.now <= until}
    found: list[ToolChange] = []
    real, planned = defaultdict[PageKey, list[ToolChange]](list), set[tuple[PageKey, str]]()
    groups: dict[Suppression | None, defaultdict[PageKey, list[ToolChange]]] = {
        why: defaultdict(list) for why in (None, "noise", "flapping", "unused")
    }
    for key, page in compared.items():
        for whole in page.changes(_earlier_forms(page, earlier_definitions)):
            found.append(whole)
            change, only_noise = learner.split(whole)
            groups["noise"][key] += filter(None, [only_noise])
            if change is None:
                continue
            if excuse := _excuse(change, page, plans):
                planned.add((key, change.tool))
                change = with_note(_as_harmless(change), excuse)
            real[key].append(change)
            is_held = not ignores.has_tool(change.tool) and _is_held_back(change, key, page, damper)
            why: Suppression | None = "flapping" if is_held else "noise" if page.catches_up(change) else None
            groups["unused" if ignores.has_tool(change.tool) else why][key].append(change)
    for key, change in list(_owed(pages, real, ignores, damper, clock)):
        groups[None][key].append(change)
    field_noise = learner.learn(found)
    last_time = {change.tool for changes in real.values() for change in changes if learner.is_newly_learned(change)}
    entries = {why: across_pages(by_page) for why, by_page in groups.items()}
    entries[None] = [with_note(each, _LAST_ALERT) if each.tool in last_time else each for each in entries[None]]
    held_back = {(key, change.tool) for key, changes in groups["flapping"].items() for change in changes}
    return SweepChanges(dict(real), planned, held_back, entries, field_noise)


def _excuse(change: ToolChange, page: PageComparison, plans: Collection[str]) -> str | None:
    """Why a loss opens nothing. A fault of the whole page, such as an expired token, is never the planned removal."""
    if not (gone := page.gone(change.tool)):
        return None
    doubt, error = page.old.doubts.get(change.tool, Doubt()), explanation(gone[0], page.after, page.before)
    if (change.tool in plans or doubt.is_accepted) and (error is None or error.tools):
        return "This was planned."
    return "Its rollout was taken back." if doubt.is_new_in_some_loads(gone[0].devices) and not error else None


def _as_harmless(change: ToolChange) -> ToolChange:
    differences = [
        each.model_copy(update={"impact": Impact.INFO}) if each.keyword == "devices" else each
        for each in change.differences
    ]
    impact = max((each.impact for each in differences), key=lambda impact: impact.rank, default=Impact.INFO)
    return change.model_copy(update={"impact": impact, "differences": differences})


def _is_held_back(change: ToolChange, key: PageKey, page: PageComparison, damper: Damper) -> bool:
    """A flip is a loss or a return that nothing explains, of a tool that is otherwise the same."""
    states = {f"{screen} {key}": _STATES[is_there] for screen, is_there in page.flips(change.tool).items()}
    is_same = all(each.keyword == "devices" for each in change.differences)
    is_flip = change.cause is None and not page.was_replaced and (is_same or change.kind == "added")
    held = [damper.holds_back(change.tool, place, state) for place, state in states.items() if is_flip]
    if held and all(held) and is_same:
        return True
    for place, state in states.items():
        damper.tell(change.tool, place, state)
    return False


def _owed(
    pages: Mapping[PageKey, PageState], real: ByPage, ignores: Ignores, damper: Damper, clock: Clock
) -> Iterator[tuple[PageKey, ToolChange]]:
    """What was held back, once the tool has come to rest or a loss has lasted a second sweep."""
    told: defaultdict[tuple[PageKey, str], dict[str, bool]] = defaultdict(dict)
    for name, place, flips in damper.held_back():
        screen, _, page = place.partition(" ")
        has_lasted = flips.state == _STATES[False] and clock.sweep not in flips.sweeps
        if is_tool(name) and flips.state and (has_lasted or not damper.is_active(flips)):
            key = PageKey.parse(page)
            # A tool has one entry in an event. If it has one already, this waits for the next sweep.
            if all(change.tool != name for change in real.get(key, [])):
                damper.tell(name, place, flips.state)
                told[key, name][screen] = flips.told == _STATES[True]
    for (key, name), screens in told.items():
        page_state = pages.get(key, PageState())
        now = by_name(page_state.tools).get(name, [])
        forms = [*now, *(each.tool for each in page_state.lost if each.tool.name == name)]
        was_on = {screen: True for tool in now for screen in tool.devices} | screens
        before = [tool.model_copy(update={"devices": sorted(filter(was_on.get, was_on))}) for tool in forms[:1]]
        for change in page_changes([tool for tool in before if tool.devices], now[:1], ignores, {name: now[:1]}):
            yield key, change.model_copy(update={"source": source_of_tool(forms[0])})


def _earlier_definitions(old: SiteState, pages: Mapping[PageKey, PageComparison]) -> dict[str, list[Definition]]:
    """Of the tools that leave a page in this sweep, and of those that the whole site was without."""
    present = old.tool_names
    gone = [each.tool for page in old.pages.values() for each in page.lost if each.tool.name not in present]
    gone += [
        tool
        for page in pages.values()
        for name, tools in page.old_tools.items()
        if name not in page.new_tools
        for tool in tools
    ]
    distinct = by_name({tool.version: tool for tool in gone}.values())
    former = {name: definitions for name, definitions in old.former_tools.items() if name not in present}
    return former | {name: [tool.definition for tool in tools] for name, tools in distinct.items()}


def _earlier_forms(page: PageComparison, definitions: Mapping[str, list[Definition]]) -> dict[str, list[Tool]]:
    """For each tool that is new on the page and that the site had: the tool with the definition that it had then."""
    earlier = {}
    for name in (page.new_tools.keys() & definitions.keys()) - page.old_tools.keys() - page.lost_tools.keys():
        earlier[name] = [
            tool if tool.definition in definitions[name] else tool.model_copy(update=dict(definitions[name][-1]))
            for tool in page.new_tools[name]
        ]
    return earlier
