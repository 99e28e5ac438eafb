"""Which waiting site is swept next. Pure.

Each kind of sweep waits by itself and has its own limit, so that no backlog holds up another kind.
"""

from collections import Counter
from typing import get_args

from auditor.model.status import SweepKind

_SLOW_SHARE = 6
"""Repeats, and sweeps of pages in doubt, each have this many times fewer sweeps at once than the other kinds."""


class SweepQueue:
    def __init__(self, max_sweeps: int) -> None:
        self._max_sweeps = max_sweeps
        self._waiting: dict[SweepKind, dict[str, None]] = {kind: {} for kind in get_args(SweepKind)}
        self._running: dict[str, SweepKind] = {}

    def join(self, site: str, kind: SweepKind) -> None:
        """A site may wait for several kinds of sweep, and keeps its place for each."""
        self._waiting[kind].setdefault(site)

    def leave(self, site: str) -> None:
        self._running.pop(site, None)
        for sites in self._waiting.values():
            sites.pop(site, None)

    def start_next(self) -> tuple[str, SweepKind] | None:
        for kind, sites in self._waiting.items():
            if sites and self._has_room(kind):
                site = next(iter(sites))
                self.leave(site)
                self._running[site] = kind
                return site, kind
        return None

    def make_room_for_doubt(self, site: str) -> bool:
        """Whether a running sweep may go on loading pages in doubt. It becomes that kind if there is room."""
        if self._has_room("doubt"):
            self._running[site] = "doubt"
        kind = self._running[site]
        return kind == "doubt" or not self._waiting[kind]

    def _has_room(self, kind: SweepKind) -> bool:
        running = Counter(self._running.values())
        if kind == "repeat" and running["news"]:
            # The news gets the processors, and the repeats still advance.
            return not running[kind]
        is_slow = kind in ("repeat", "doubt")
        return running[kind] < max(self._max_sweeps // (_SLOW_SHARE if is_slow else 1), 1)
