"""The share of time for which all of a site's tools were available. Pure.

Sweeps say which time was watched, and incidents which of that time was lost. So downtime ends when its incident does,
as at an acceptance, and none is without a cause.
"""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from itertools import accumulate, pairwise
from math import floor
from statistics import median

from auditor.model.base import Json
from dashboards.report.incidents import Incident

_DAY = timedelta(days=1)


@dataclass(frozen=True)
class Period:
    start: datetime
    end: datetime
    available: bool


@dataclass(frozen=True)
class Availability:
    periods: Sequence[Period]
    """The time that counts. The rest had no sweep, no verdict, or neither tools nor an incident."""
    is_current: bool
    """Whether the last sweep is recent enough to speak for the end of the time."""

    @property
    def counted(self) -> timedelta:
        return _total(period.end - period.start for period in self.periods)

    @property
    def unavailable(self) -> timedelta:
        return _total(period.end - period.start for period in self.periods if not period.available)

    @property
    def percent(self) -> float | None:
        """Rounded down, so that only a site with no outage at all has 100."""
        if not self.counted:
            return None
        return floor((self.counted - self.unavailable) * 10_000 / self.counted) / 100

    def lost_to(self, incident: Incident) -> timedelta:
        """The part of the unavailable time that falls within this incident."""
        overlaps = (
            min(each.end, incident.until or each.end) - max(each.start, incident.since) for each in self.periods
        )
        return _total(overlap for overlap in overlaps if overlap > timedelta())


def availability(
    sweeps: Sequence[Json], incidents: Sequence[Incident], start: datetime, end: datetime, interval: timedelta
) -> Availability:
    changes = Counter(incident.since for incident in incidents if incident.is_loss)
    changes.subtract(incident.until for incident in incidents if incident.is_loss and incident.until)
    moments = sorted(changes)
    open_losses = [0, *accumulate(changes[moment] for moment in moments)]
    periods: list[Period] = []
    watched_until = None
    for sweep, watched_since, watched_until in _watched(sweeps, start, end, interval):
        first, last = bisect_right(moments, watched_since), bisect_right(moments, watched_until)
        for place, (since, until) in enumerate(pairwise([watched_since, *moments[first:last], watched_until]), first):
            available = not open_losses[place]
            if until <= since or (available and (sweep["available"] is None or not sweep["tools"])):
                continue
            if periods and periods[-1].end == since and periods[-1].available == available:
                since = periods.pop().start
            periods.append(Period(since, until, available))
    return Availability(periods, is_current=watched_until == end)


def _watched(
    sweeps: Sequence[Json], start: datetime, end: datetime, interval: timedelta
) -> Iterator[tuple[Json, datetime, datetime]]:
    """A sweep's result holds until the next sweep, but for no more than twice the usual time between sweeps."""
    gaps = [
        (later["at"] - earlier["at"]).total_seconds() for earlier, later in pairwise(sweeps) if not earlier["thinned"]
    ]
    longest = 2 * max(interval, timedelta(seconds=median(gaps or [0])))
    for sweep, following in pairwise([*sweeps, {"at": end}]):
        # Thinning keeps the first sweep of each day and each change, so one sweep may cover a whole day.
        holds_for = longest + _DAY if sweep["thinned"] else longest
        since, until = max(sweep["at"], start), min(following["at"], sweep["at"] + holds_for)
        if since <= until:
            yield sweep, since, until


def _total(lengths: Iterable[timedelta]) -> timedelta:
    return sum(lengths, timedelta())
