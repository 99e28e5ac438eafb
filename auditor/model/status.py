"""How the monitor itself is doing."""

from datetime import datetime
from typing import Literal

from auditor.model.base import Data

Trigger = Literal["schedule", "manual", "deploy"]
"""What started a sweep: its schedule, "Check now", or a change that the probe saw."""


class Status(Data):
    faults: list[str] = []
    """Why sweeps have stopped."""
    notices: list[str] = []
    """What needs attention while sweeps go on."""
    sweeping: list[str] = []
    behind: int = 0
    probed_at: dict[str, datetime] = {}
    """By site. It is not stored, so that the probe writes nothing while nothing changes."""
