"""How the monitor itself is doing."""

from datetime import datetime
from typing import Literal

from auditor.model.base import Data

Trigger = Literal["schedule", "manual", "deploy", "outage"]
"""What started a sweep: its schedule, "Check now", a change of the site, or the start or end of an outage."""

SweepKind = Literal["manual", "news", "schedule", "repeat", "doubt"]
"""It decides how long a sweep waits. A repeat is for a change that another site has shown already."""


class SweepRequest(Data):
    trigger: Trigger
    kind: SweepKind


class Progress(Data):
    """How far the first sweep of new sites has come."""

    done: int
    total: int
    """Both count sites."""
    expected_end: datetime | None = None


class Status(Data):
    faults: list[str] = []
    """Why sweeps have stopped."""
    notices: list[str] = []
    """What needs attention while sweeps go on."""
    config_error: str | None = None
    """Why the edited config is not in use. It is also among the notices."""
    first_sweep: Progress | None = None
    sweeping: list[str] = []
    behind: int = 0
    probed_at: dict[str, datetime] = {}
    """By site. It is not stored, so that the probe writes nothing while nothing changes."""
