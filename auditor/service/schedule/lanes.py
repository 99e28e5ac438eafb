"""Which waiting site is swept next. Pure.

Each kind of sweep waits in a lane of its own, with its own limit, so that no backlog holds up another kind.
"""

from collections import Counter
from typing import get_args

from auditor.model.status import Lane

_SLOW_LANE_SHARE = 6
"""Repeats, and sweeps of pages in doubt, may each have one in this many of the sweeps that a lane can have."""


class Lanes:
    def __init__(self, max_sweeps: int) -> None:
        self._max_sweeps = max_sweeps
        self._waiting: dict[Lane, dict[str, None]] = {lane: {} for lane in get_args(Lane)}
        self._running: dict[str, Lane] = {}

    def join(self, site: str, lane: Lane) -> None:
        """A site may wait in several lanes, and keeps its place in each."""
        self._waiting[lane].setdefault(site)

    def leave(self, site: str) -> None:
        self._running.pop(site, None)
        for sites in self._waiting.values():
            sites.pop(site, None)

    def start_next(self) -> tuple[str, Lane] | None:
        for lane, sites in self._waiting.items():
            if sites and self._has_room(lane):
                site = next(iter(sites))
                self.leave(site)
                self._running[site] = lane
                return site, lane
        return None

    def make_room_for_doubt(self, site: str) -> bool:
        """Whether a running sweep may go on loading pages in doubt. It moves to their lane if that has room."""
        if self._has_room("doubt"):
            self._running[site] = "doubt"
        lane = self._running[site]
        return lane == "doubt" or not self._waiting[lane]

    def _has_room(self, lane: Lane) -> bool:
        running = Counter(self._running.values())
        if lane == "repeat" and running["news"]:
            # The news gets the processors, and the repeats still advance.
            return not running[lane]
        is_slow = lane in ("repeat", "doubt")
        return running[lane] < max(self._max_sweeps // (_SLOW_LANE_SHARE if is_slow else 1), 1)
