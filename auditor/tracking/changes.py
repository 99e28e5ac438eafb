"""The tool changes of one sweep, sorted into those that are sent and those that are only history."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from auditor.diff.tools import across_pages, by_name, with_note
from auditor.model.events import Suppression, ToolChange
from auditor.model.noise import FieldNoise, Flapping
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.state import SiteState
from auditor.model.tools import Definition, Tool
from auditor.text.sentences import listing
from auditor.tracking.comparison import PageComparison
from auditor.tracking.noise import flapping
from auditor.tracking.noise.learner import FieldLearner
from auditor.tracking.noise.memory import Clock

ByPage = Mapping[PageKey, list[ToolChange]]
_LAST_ALERT = "This keeps changing, so we will stop sending it."


@dataclass(frozen=True)
class SweepChanges:
    real: ByPage
    """Without noise in fields, and without what only an upgrade shows."""
    to_send: list[ToolChange]
    suppressed: dict[Suppression, list[ToolChange]]
    field_noise: dict[str, FieldNoise]
    flapping: dict[str, Flapping]


def sweep_changes(
    old: SiteState, pages: Mapping[PageKey, PageComparison], ignores: Ignores, clock: Clock
) -> SweepChanges:
    learner = FieldLearner(old.field_noise, [each for page in pages.values() for each in page.disagreements()], clock)
    earlier_definitions = _earlier_definitions(old, pages)
    found: list[ToolChange] = []
    real, noise, baseline = (defaultdict[PageKey, list[ToolChange]](list) for _ in range(3))
    for key, page in pages.items():
        for change in page.changes(_earlier_forms(page, earlier_definitions)):
            if page.is_due_to_upgrade(change, old.former_tools):
                baseline[key].append(change)
                continue
            found.append(change)
            without_noise, only_noise = learner.split(change)
            if without_noise:
                real[key].append(without_noise)
            if only_noise:
                noise[key].append(only_noise)
    field_noise = learner.learn(found)
    last_time = {change.tool for changes in real.values() for change in changes if learner.is_newly_learned(change)}
    joined = [_with_former_pages(change, old) for change in across_pages(real)]
    joined = [with_note(change, _LAST_ALERT) if change.tool in last_time else change for change in joined]
    damped = flapping.damp(old.flapping, joined, ignores, clock)
    return SweepChanges(
        real=dict(real),
        to_send=damped.to_send,
        suppressed={"noise": across_pages(noise), "flapping": damped.suppressed, "baseline": across_pages(baseline)},
        field_noise=field_noise,
        flapping=damped.records,
    )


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


def _with_former_pages(change: ToolChange, old: SiteState) -> ToolChange:
    """Says so if a tool that the site had lost comes back on other pages."""
    if change.kind != "added" or change.tool in old.tool_names:
        return change
    left = [key for key, page in old.pages.items() if any(each.tool.name == change.tool for each in page.lost)]
    if not left or set(left) & set(change.pages):
        return change
    return with_note(change, f"Moved from {listing(map(str, left), 3)} to {listing(map(str, change.pages), 3)}.")
