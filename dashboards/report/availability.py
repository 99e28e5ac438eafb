"""The share of time for which a site's tools were available. Pure."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import pairwise
from math import floor
from statistics import median

from auditor.model.base import Json

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    available: bool


@dataclass(frozen=True)
class Availability:
    periods: Sequence[Period]
    """The time that was watched. The rest counts neither for nor against the site."""

    @property
    def watched(self) -> timedelta:
        return sum((period.end - period.start for period in self.periods), timedelta())

    @property
    def unavailable(self) -> timedelta:
        return sum((period.end - period.start for period in self.periods if not period.available), timedelta())

    @property
    def percent(self) -> float | None:
        """Rounded down, so that only a site with no outage at all has 100."""
        if not self.watched:
            return None
        return floor((self.watched - self.unavailable) * 10_000 / self.watched) / 100


def availability(sweeps: Sequence[Json], start: datetime, end: datetime, interval: timedelta) -> Availability:
    """A sweep's result holds until the next sweep, but for no more than twice the usual time between sweeps."""
    gaps = [
        (later["at"] - earlier["at"]).total_seconds() for earlier, later in pairwise(sweeps) if not earlier["thinned"]
    ]
    longest = 2 * max(interval, timedelta(seconds=median(gaps or [0])))
    periods: list[Period] = []
    for sweep, following in pairwise([*sweeps, {"at": end}]):
        # Thinning keeps the first sweep of each day and each change, so one sweep may cover a whole day.
        holds_for = longest + _DAY if sweep["thinned"] else longest
        since, until = max(sweep["at"], start), min(following["at"], sweep["at"] + holds_for, end)
        if sweep["available"] is None or until <= since:
            continue
        available = bool(sweep["available"])
        if periods and periods[-1].end == since and periods[-1].available == available:
            since = periods.pop().start
        periods.append(Period(since, until, available))
    return Availability(periods)
