"""Monitor faults: when one is open, and the alerts for its opening and its end."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from typing import Literal

from auditor.model.events import Event
from auditor.model.state import OpenFinding
from auditor.rules import Problem
from auditor.rules.history import MONITOR_FAULT
from auditor.tracking.events import finding_event

Kind = Literal["network", "collector", "database", "crash", "schedule"]
"""The subject of a `monitor-fault`."""

MIN_SITES_FOR_NETWORK_FAULT = 3
MAX_QUIET_PERIOD = timedelta(hours=2)
_QUIET_PERIOD_FACTOR = 5
_FIXES: dict[str, str] = {
    "network": "Run `auditor doctor` on the monitor's machine. While no site answers, none is reported as down.",
    "collector": "Run `auditor doctor` on the monitor's machine. Failed sweeps are tried again, and blame no site.",
    "database": "Run `auditor doctor` on the monitor's machine. Failed sweeps are tried again.",
    "crash": "This is a bug in webmcp-auditor. Please report it, with the traceback from the log.",
    "schedule": "Sweep less often, raise [browser] concurrency, or add workers.",
}


@dataclass
class Fault:
    """One kind of fault. It is open while something fails, and for a quiet period after that.

    The period grows when the fault comes back, so that an intermittent fault is one incident.
    """

    quiet_period: timedelta
    failures: dict[str, str] = field(default_factory=dict)
    """A message for each thing that failed the last time it was tried."""
    last_message: str = ""
    recovered_at: datetime | None = None

    def fail(self, what: str, message: str, now: datetime) -> None:
        if self.recovered_at:
            longer = max(self.quiet_period, _QUIET_PERIOD_FACTOR * (now - self.recovered_at))
            self.quiet_period = min(longer, MAX_QUIET_PERIOD)
        self.failures[what] = self.last_message = message
        self.recovered_at = None

    def succeed(self, what: str, now: datetime) -> None:
        if self.failures.pop(what, None) and not self.failures:
            self.recovered_at = now

    @property
    def resolves_at(self) -> datetime | None:
        return self.recovered_at + self.quiet_period if self.recovered_at else None

    def is_open(self, now: datetime) -> bool:
        return self.resolves_at is None or now < self.resolves_at

    def is_forgotten(self, now: datetime) -> bool:
        """Whether a failure would now be a new fault, and not this one again."""
        return self.recovered_at is not None and now - self.recovered_at > MAX_QUIET_PERIOD


def update_findings(
    stored: Sequence[OpenFinding], open_faults: Mapping[str, str], now: datetime
) -> tuple[list[OpenFinding], list[Event]]:
    """The monitor's findings when these faults, each with its message, are open. One that stays open is unchanged."""
    kept = [finding for finding in stored if finding.subject in open_faults]
    resolved = [finding for finding in stored if finding.subject not in open_faults]
    opened = [
        OpenFinding(
            **dict(MONITOR_FAULT.finding(Problem(message, _FIXES[kind], subject=kind))), since=now, announced=True
        )
        for kind, message in open_faults.items()
        if all(finding.subject != kind for finding in stored)
    ]
    events = [finding_event("finding.resolved", None, finding, now) for finding in resolved]
    events += [finding_event("finding.opened", None, finding, now) for finding in opened]
    return kept + opened, events
