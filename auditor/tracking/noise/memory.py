"""How soon noise is learned, and how long it is remembered."""

from dataclasses import dataclass
from datetime import datetime, timedelta

from auditor.model.noise import Timed

CHANGES_TO_LEARN = 3
"""This many changes are sent. Those that follow are not."""
REPLACEMENTS_TO_LEARN = 10
"""The same for ordinary words in one place, such as a product's name. A person may well reword that a few times."""
REMEMBERED_SWEEPS = 10
REMEMBERED_TIME = timedelta(days=7)
"""A field is remembered for this long too, because a date changes only once in many sweeps."""


@dataclass(frozen=True)
class Clock:
    """The number and the time of a sweep."""

    sweep: int
    now: datetime

    def is_recent(self, sweep: int) -> bool:
        return sweep > self.sweep - REMEMBERED_SWEEPS

    def remembers(self, record: Timed) -> bool:
        return self.is_recent(record.changed_in) or self.now < record.changed_at + REMEMBERED_TIME
