"""The geometry of the charts. The templates draw it. The strip is in pixels, and the rest is in percent."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime
from itertools import groupby

from auditor.model.base import Json
from auditor.model.journeys import StepResult
from auditor.store.sites import STRIP_LENGTH

_NARROWEST_BAR = 0.4
_STRIP_STEP = 6
STRIP_WIDTH, STRIP_HEIGHT = STRIP_LENGTH * _STRIP_STEP, 22
# The worse a sweep, the taller its bar. "vacant" fills the places that have no sweep yet.
_BAR_HEIGHTS, _TALLEST_BAR = {"vacant": 3, "skipped": 5, "healthy": 9, "warning": 14}, 20
_HEALTH_OF_STEP = {"ok": "healthy", "slow": "warning", "failed": "error", "skipped": "skipped"}


@dataclass(frozen=True)
class Axis:
    start: datetime
    end: datetime

    def x(self, moment: datetime | None) -> float:
        share = ((moment or self.end) - self.start).total_seconds() / ((self.end - self.start).total_seconds() or 1)
        return round(100 * min(max(share, 0), 1), 2)

    def width(self, since: datetime, until: datetime | None) -> float:
        """Wide enough to be seen, however short the time."""
        return max(round(self.x(until) - self.x(since), 2), _NARROWEST_BAR)


@dataclass(frozen=True)
class Chart:
    path: str
    low: float
    high: float
    top: float


@dataclass(frozen=True)
class Bar:
    x: float
    width: float
    since: datetime
    until: datetime | None
    changed: bool
    """It starts with another version than the one before."""


@dataclass(frozen=True)
class Run:
    """Sweeps in a row that had the same result. One path draws all their bars, which keeps the overview quick."""

    health: str
    sweeps: Sequence[Json]
    path: str


def strip(sweeps: Sequence[Json], *, joined: bool = True) -> list[Run]:
    """Unless they are `joined`, each has a path of its own, and so can have its own title."""
    places = [{"health": "vacant"}] * (STRIP_LENGTH - len(sweeps)) + list(sweeps)
    runs, start = [], 0
    for _, group in groupby(places, key=lambda place: place["health"] if joined else place):
        members = list(group)
        health = members[0]["health"]
        height = _BAR_HEIGHTS.get(health, _TALLEST_BAR)
        lefts = (place * _STRIP_STEP + 1 for place in range(start, start + len(members)))
        runs.append(Run(health, members, "".join(f"M{x} {STRIP_HEIGHT - 1}v-{height}h4v{height}z" for x in lefts)))
        start += len(members)
    return runs


def runs_of_step(step: StepResult, history: Sequence[Json]) -> list[Json]:
    """For a strip, the oldest first. A run from before an edit of the journey may have had another step here."""
    return [
        {"at": run["at"], "step": past, "health": _HEALTH_OF_STEP[past.outcome]}
        for run in reversed(history[:STRIP_LENGTH])
        for past in run["steps"]
        if (past.number, past.action, past.target) == (step.number, step.action, step.target)
    ]


def ratio_chart(axis: Axis, sweeps: Sequence[Json]) -> Chart:
    shares = [round(100 * sweep["passed"] / sweep["total"]) if sweep["total"] else None for sweep in sweeps]
    return _steps(axis, sweeps, shares, 100)


def tools_chart(axis: Axis, sweeps: Sequence[Json]) -> Chart:
    counts = [sweep["tools"] for sweep in sweeps]
    return _steps(axis, sweeps, counts, max([1, *filter(None, counts)]))


def lanes(axis: Axis, spans: Sequence[Json]) -> dict[str, list[Bar]]:
    """A lane for each tool. Its pages mostly change together, and then share a bar."""
    periods: defaultdict[str, dict[tuple[datetime, datetime | None], str]] = defaultdict(dict)
    for span in spans:
        periods[span["name"]].setdefault((span["since"], span["until"]), span["version"])
    found = {}
    for name in sorted(periods):
        ended = {until: version for (_, until), version in periods[name].items()}
        found[name] = [
            Bar(axis.x(since), axis.width(since, until), since, until, ended.get(since, version) != version)
            for (since, until), version in periods[name].items()
        ]
    return found


def _steps(axis: Axis, sweeps: Sequence[Json], values: Sequence[float | None], top: float) -> Chart:
    """A value holds until the next sweep. Where there was no verdict, the line has a gap."""
    path, previous = "", None
    for sweep, value in zip(sweeps, values, strict=True):
        if value != previous:
            x = axis.x(sweep["at"])
            path += f"H{x}" if previous is not None else ""
            if value is not None:
                y = round(100 - 100 * value / top, 1)
                path += f"M{x} {y}" if previous is None else f"V{y}"
            previous = value
    known = [value for value in values if value is not None] or [0]
    return Chart(path + ("H100" if previous is not None else ""), min(known), max(known), top)
