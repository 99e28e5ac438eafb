"""Tools that keep coming and going, as in an A/B test."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.model.events import Impact, ToolChange
from auditor.model.noise import Flapping
from auditor.model.policy import Ignores
from auditor.model.report import Finding
from auditor.rules import Problem
from auditor.rules.history import TOOL_FLAPPING
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REMEMBERED_SWEEPS, Clock


class Damped(NamedTuple):
    records: dict[str, Flapping]
    to_send: list[ToolChange]
    suppressed: list[ToolChange]


def damp(known: Mapping[str, Flapping], changes: Sequence[ToolChange], ignores: Ignores, clock: Clock) -> Damped:
    """When a tool has stopped flapping, the state that it ended in is sent, unless that was sent last."""
    records = {
        name: record.model_copy(update={"sweeps": [*filter(clock.is_recent, record.sweeps)]})
        for name, record in known.items()
        if not ignores.has_tool(name)
    }
    to_send, suppressed = [], []
    for change in changes:
        record = records.get(change.tool, Flapping())
        if not _is_flip(change):
            to_send.append(change)
            if change.kind != "changed":
                records[change.tool] = record.model_copy(update={"unsent": None, "is_present": change.kind == "added"})
        elif _is_noise(record, change):
            suppressed.append(change)
            records[change.tool] = _flipped(record, change, clock, is_learned=True, unsent=_unsent(record, change))
        else:
            to_send.append(change)
            records[change.tool] = _flipped(record, change, clock, unsent=None)
    # A tool has one entry in an event. If it has one already, its final state waits for the next sweep.
    changed = {change.tool for change in to_send}
    settled = [record.unsent for name, record in records.items() if not record.sweeps and name not in changed]
    to_send += filter(None, settled)
    records = {name: each for name, each in records.items() if each.sweeps or (each.unsent and name in changed)}
    return Damped(records, to_send, suppressed)


def findings(records: Mapping[str, Flapping]) -> Iterator[Finding]:
    for name, record in records.items():
        if record.is_learned:
            message = (
                f"{name} keeps coming and going, as in an A/B test. Its further flips are not sent, unless it comes "
                f"back changed. We forget this once it has not flipped for {REMEMBERED_SWEEPS} sweeps."
            )
            fix = f'If that is intended, add to the site in the config: ignore_tools = ["{name}"]'
            yield TOOL_FLAPPING.finding(Problem(message, fix, subject=name, tools=[name]))


def _is_flip(change: ToolChange) -> bool:
    """A move is one too: in an A/B test, a tool may leave one page just as it returns to another."""
    return change.cause is None and (change.kind != "changed" or _is_otherwise_the_same(change))


def _is_otherwise_the_same(change: ToolChange) -> bool:
    """Each screen is loaded by itself, so a tool in an A/B test also comes and goes on one screen only."""
    return all(each.keyword == "devices" for each in change.differences)


def _unsent(record: Flapping, flip: ToolChange) -> ToolChange | None:
    """A removal and a return that are both suppressed cancel each other out."""
    came_or_went = record.unsent is not None and record.unsent.kind != "changed"
    if flip.kind == "changed":
        return flip if flip.differences and not came_or_went else record.unsent
    if record.is_present == (flip.kind == "added"):
        return record.unsent
    return None if came_or_went and not flip.differences else flip


def _is_noise(record: Flapping, flip: ToolChange) -> bool:
    """A flip on a page where the tool has not flipped before is a real change, and so is a changed return."""
    # One loss and one return are four flips if they reach the screens one after the other.
    regains_screen = flip.kind == "changed" and flip.impact is Impact.INFO
    can_be_learned = len(record.sweeps) >= CHANGES_TO_LEARN and not regains_screen
    is_frequent = bool(record.sweeps) and (record.is_learned or can_be_learned)
    return is_frequent and set(flip.pages) <= set(record.pages) and _is_otherwise_the_same(flip)


def _flipped(record: Flapping, flip: ToolChange, clock: Clock, **values: object) -> Flapping:
    """A tool that arrives on one page after another does not flip, so only a change of direction counts."""
    is_present = flip.kind != "removed"
    is_repeat = flip.kind != "changed" and is_present == record.is_present and record.sweeps
    # A loss on another page is an incident until the tool has come back there too.
    new_pages = [] if record.is_learned and not is_present else flip.pages
    update = {
        "sweeps": record.sweeps if is_repeat else [*record.sweeps, clock.sweep],
        "pages": list(dict.fromkeys([*record.pages, *new_pages])),
        "is_present": is_present,
    }
    return record.model_copy(update=update | values)
