"""The tool changes of one sweep, sorted into those that are sent and those that are only history."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from auditor.diff.tools import across_pages, with_note
from auditor.model.events import Suppression, ToolChange
from auditor.model.noise import FieldNoise, Flapping
from auditor.model.page_key import PageKey
from auditor.model.state import SiteState
from auditor.model.tools import Tool
from auditor.text import listing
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


def sweep_changes(old: SiteState, pages: Mapping[PageKey, PageComparison], clock: Clock) -> SweepChanges:
    learner = FieldLearner(old.field_noise, [each for page in pages.values() for each in page.disagreements()], clock)
    elsewhere = _gone_elsewhere(old, pages)
    found: list[ToolChange] = []
    real, noise, baseline = (defaultdict[PageKey, list[ToolChange]](list) for _ in range(3))
    for key, page in pages.items():
        for change in page.changes(_earlier_forms(page, elsewhere, old)):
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
    damped = flapping.damp(old.flapping, joined, clock)
    return SweepChanges(
        real=dict(real),
        to_send=damped.to_send,
        suppressed={"noise": across_pages(noise), "flapping": damped.suppressed, "baseline": across_pages(baseline)},
        field_noise=field_noise,
        flapping=damped.records,
    )


def _gone_elsewhere(old: SiteState, pages: Mapping[PageKey, PageComparison]) -> dict[str, list[Tool]]:
    """The tools that leave a page in this sweep, and those that the whole site had lost before."""
    gone: defaultdict[str, list[Tool]] = defaultdict(list)
    present = old.tool_names
    for state in old.pages.values():
        for lost in state.lost:
            if lost.tool.name not in present:
                gone[lost.tool.name].append(lost.tool)
    for page in pages.values():
        for name in page.old_tools.keys() - page.new_tools.keys():
            gone[name] += page.old_tools[name]
    return dict(gone)


def _earlier_forms(page: PageComparison, elsewhere: Mapping[str, list[Tool]], old: SiteState) -> dict[str, list[Tool]]:
    """For each tool that is new on the page and that the site had: the tool with the definition that it had then."""
    earlier = {}
    for name in page.new_tools.keys() - page.old_tools.keys():
        tools = page.new_tools[name]
        definitions = [tool.definition for tool in elsewhere.get(name, [])] or old.former_tools.get(name, [])
        if any(tool.definition in definitions for tool in tools):
            earlier[name] = tools
        elif definitions and (name in elsewhere or name not in old.tool_names):
            earlier[name] = [tool.model_copy(update=dict(definitions[-1])) for tool in tools]
    return earlier


def _with_former_pages(change: ToolChange, old: SiteState) -> ToolChange:
    """Says so if a tool that the site had lost comes back on other pages."""
    if change.kind != "added" or change.tool in old.tool_names:
        return change
    left = [key for key, page in old.pages.items() if any(each.tool.name == change.tool for each in page.lost)]
    if not left or set(left) & set(change.pages):
        return change
    return with_note(change, f"Moved from {listing(map(str, left), 3)} to {listing(map(str, change.pages), 3)}.")
