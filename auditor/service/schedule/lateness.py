"""Which sites the schedule cannot keep up with. Pure."""

from collections import Counter
from datetime import datetime, timedelta

_LATE_SWEEPS_TO_BE_BEHIND = 2
_STUCK_AFTER = timedelta(minutes=10)
_STUCK_AFTER_INTERVALS = 3


class Lateness:
    """A sweep is late if it takes longer than its site's interval, counting the wait for its turn."""

    def __init__(self) -> None:
        self._under_way: dict[str, tuple[datetime, timedelta]] = {}
        self._late_in_a_row: Counter[str] = Counter()

    def begin(self, site: str, now: datetime, interval: timedelta) -> None:
        self._under_way.setdefault(site, (now, interval))

    def end(self, site: str, now: datetime, *, was_scheduled: bool) -> None:
        """Only a scheduled sweep can show that the backlog has gone, since the others overtake it."""
        since, interval = self._under_way.pop(site)
        if now - since > interval:
            self._late_in_a_row[site] += 1
        elif was_scheduled:
            self._late_in_a_row.pop(site, None)

    def forget(self, site: str) -> None:
        self._under_way.pop(site, None)
        self._late_in_a_row.pop(site, None)

    def behind(self, now: datetime) -> list[str]:
        late = self._late_in_a_row.copy()
        for site, (since, interval) in self._under_way.items():
            if now - since > max(_STUCK_AFTER_INTERVALS * interval, _STUCK_AFTER):
                late[site] += _LATE_SWEEPS_TO_BE_BEHIND
            elif now - since > interval:
                late[site] += 1
        return sorted(site for site, times in late.items() if times >= _LATE_SWEEPS_TO_BE_BEHIND)
