"""Changes that keep happening: a tool in an A/B test, an enum that is filled from live data."""

import json
from collections.abc import Collection, Iterator, Mapping, Sequence

from auditor.model.events import ToolChange
from auditor.model.policy import Ignores
from auditor.model.report import Finding
from auditor.model.state import Flapping
from auditor.rules import Problem
from auditor.rules.history import ENUM_CHURN, TOOL_FLAPPING

WINDOW, FLIPS, ENUM_CHANGES = 10, 4, 3


def damp_flapping(
    known: Mapping[str, Flapping], changes: Sequence[ToolChange], explained: Collection[str], sweep: int
) -> tuple[dict[str, Flapping], list[ToolChange]]:
    """The new record of flips, and the changes to send.

    Once a tool has been still for a whole window, the state that it ended in is told, unless that was told last.
    """
    records = {name: each.model_copy(update={"sweeps": _recent(each.sweeps, sweep)}) for name, each in known.items()}
    send = []
    for change in changes:
        record = records.get(change.tool, Flapping())
        if change.kind == "changed" or change.tool in explained:
            send.append(change)
            if record.untold and change.kind != "changed":
                records[change.tool] = record.model_copy(update={"untold": None})
            continue
        sweeps = [*record.sweeps, sweep]
        if record.quiet or len(sweeps) >= FLIPS:
            records[change.tool] = Flapping(sweeps=sweeps, quiet=True, untold=None if record.untold else change)
        else:
            records[change.tool] = Flapping(sweeps=sweeps)
            send.append(change)
    sent = {change.tool for change in send}
    send += [each.untold for name, each in records.items() if each.untold and not each.sweeps and name not in sent]
    return {name: record for name, record in records.items() if record.sweeps}, send


def count_enum_changes(
    known: Mapping[str, list[int]], changes: Sequence[ToolChange], sweep: int
) -> dict[str, list[int]]:
    """By the config entry that would ignore them. One that reached the count stays until it has been still."""
    records = {
        entry: sweeps[-ENUM_CHANGES:] if len(sweeps) >= ENUM_CHANGES else _recent(sweeps, sweep)
        for entry, sweeps in known.items()
        if _recent(sweeps, sweep)
    }
    for change in changes:
        if all(each.keyword == "enum" for each in change.differences):
            for entry in {f"{change.tool}:{each.path}#enum" for each in change.differences}:
                records[entry] = [*records.get(entry, []), sweep]
    return records


def noise_findings(
    flapping: Mapping[str, Flapping], enums: Mapping[str, list[int]], ignores: Ignores
) -> Iterator[Finding]:
    for name, record in flapping.items():
        if record.quiet and not ignores.has_tool(name):
            message = f"{name} keeps coming and going, as in an A/B test. Its further flips are not sent."
            fix = f'If that is intended, add to the site in the config: ignore_tools = ["{name}"]'
            yield TOOL_FLAPPING.finding(Problem(message, fix, subject=name, tools=[name]))
    for entry, sweeps in enums.items():
        name, _, path = entry.removesuffix("#enum").partition(":")
        if len(sweeps) >= ENUM_CHANGES and entry not in ignores.paths and not ignores.has_tool(name):
            message = f"The values of {path} in {name} keep changing, as live data does."
            line = f"ignore_paths = {json.dumps([entry], ensure_ascii=False)}"
            fix = f"To ignore them, add to the site in the config: {line}"
            yield ENUM_CHURN.finding(Problem(message, fix, subject=entry, tools=[name]))


def _recent(sweeps: Sequence[int], now: int) -> list[int]:
    return [sweep for sweep in sweeps if sweep > now - WINDOW]
