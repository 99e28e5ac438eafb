"""Holds back the messages about a tool, an audit or a warning that keeps flipping. It never changes a site's state.

A subject is what flips, and a place is where, such as a page. Each place is counted by itself. When a subject has come
to rest, the state that it ended in is owed to the receivers, unless that was sent last.
"""

from collections.abc import Iterator, Mapping

from auditor.model.noise import Flips, is_tool
from auditor.model.report import Finding
from auditor.rules.history import keeps_flipping
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REMEMBERED_SWEEPS, Clock

Records = Mapping[str, Mapping[str, Flips]]


class Damper:
    def __init__(self, known: Records, clock: Clock) -> None:
        self._clock = clock
        self._flips = {(subject, place): flips for subject, places in known.items() for place, flips in places.items()}

    def holds_back(self, subject: str, place: str, state: str | None) -> bool:
        """Counts a flip to this state, or with None one that was not confirmed. The first message is always sent."""
        was = self._flips.get((subject, place), Flips())
        # A tool's flips count only if they are close together, since each is a loss or a return that somebody made.
        earlier = [sweep for sweep in was.sweeps if not is_tool(subject) or self._clock.is_recent(sweep)]
        sweeps = [*earlier[-CHANGES_TO_LEARN:], self._clock.sweep]
        is_noisy = was.told is not None and (was.is_noisy or len(sweeps) > CHANGES_TO_LEARN)
        self._flips[subject, place] = Flips(sweeps=sweeps, is_noisy=is_noisy, state=state or was.state, told=was.told)
        return is_noisy

    def tell(self, subject: str, place: str, state: str) -> None:
        """Notes that this state is sent."""
        if flips := self._flips.get((subject, place)):
            self._flips[subject, place] = flips.model_copy(update={"state": state, "told": state})

    def is_noisy(self, subject: str, place: str) -> bool:
        flips = self._flips.get((subject, place), Flips())
        return flips.is_noisy and self.is_active(flips)

    def is_active(self, flips: Flips) -> bool:
        return bool(flips.sweeps) and self._clock.is_recent(flips.sweeps[-1])

    def held_back(self) -> list[tuple[str, str, Flips]]:
        """Each subject and place whose state has not been sent."""
        return [(*key, flips) for key, flips in self._flips.items() if flips.state != flips.told]

    def records(self) -> dict[str, dict[str, Flips]]:
        kept: dict[str, dict[str, Flips]] = {}
        for (subject, place), flips in self._flips.items():
            if self.is_active(flips) or flips.state != flips.told:
                kept.setdefault(subject, {})[place] = flips
        return kept

    def findings(self) -> Iterator[Finding]:
        for subject in sorted({subject for subject, place in self._flips if self.is_noisy(subject, place)}):
            yield keeps_flipping(subject, REMEMBERED_SWEEPS)


def forget(records: Records, subject: str) -> dict[str, dict[str, Flips]]:
    """What was held back is then sent by the next sweep."""
    return {
        each: {place: Flips(state=f.state, told=f.told) if each == subject else f for place, f in places.items()}
        for each, places in records.items()
    }
