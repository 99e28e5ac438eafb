"""Faults of the monitor itself, each told once."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from auditor.model.events import Event
from auditor.model.state import OpenFinding
from auditor.rules import Problem
from auditor.rules.history import MONITOR_FAULT
from auditor.tracking.events import finding_event

Part = Literal["network", "collector"]
FEWEST_SITES = 3
ALL_SITES_DOWN = "Every site failed to load, so the fault is probably in our own network or browser."
_FIX = "Run `auditor doctor` on the monitor's machine. Until this is resolved, no site is reported as down."


def note_fault(
    known: Sequence[OpenFinding], part: Part, fault: str | None, now: datetime
) -> tuple[list[OpenFinding], list[Event]]:
    """The monitor's findings once `part` has this fault, or none."""
    was = next((finding for finding in known if finding.subject == part), None)
    if was and not fault:
        return [each for each in known if each is not was], [finding_event("finding.resolved", None, was, now)]
    if fault and not was:
        finding = OpenFinding(**dict(MONITOR_FAULT.finding(Problem(fault, _FIX, subject=part))), since=now)
        return [*known, finding], [finding_event("finding.opened", None, finding, now)]
    return list(known), []
