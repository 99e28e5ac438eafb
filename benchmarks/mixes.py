"""How soon a mix of versions is noticed, and how often its error ends too early: `python -m benchmarks.mixes`.

A seeded simulation of the real decision function, on one screen of one page. Each load is bad by chance.
"""

import random
import statistics
from dataclasses import dataclass, field

from auditor.model.state import Observation
from auditor.model.tools import Screen
from auditor.service.sweep.next_load import LOADS_FOR_SAMPLING
from auditor.tracking.decision import MAX_OBSERVATIONS, Decision, decide

SHARES = (0.5, 0.2, 0.05)
PAGES, SWEEPS_OF_MIX = 200, 50
_PHONE: list[Screen] = ["phone"]


@dataclass
class Page:
    """One tool's doubt, loaded as a sweep loads it."""

    chance: random.Random
    works: bool = True
    is_mixed: bool = False
    observations: list[Observation] = field(default_factory=list)
    sweeps: int = 0
    loads: int = 0
    losses: int = 0

    def sweep(self, bad_share: float) -> None:
        self.sweeps += 1
        first, is_confirming = self.loads, False
        while True:
            decision = self._load(bad_share)
            if decision.verdict == "changed" and not is_confirming:
                is_confirming = True
            elif not decision.wants_load or self.loads - first >= LOADS_FOR_SAMPLING:
                break
        self.is_mixed = decision.verdict == "mixed"
        self.losses += decision.verdict == "changed" and self.works
        self.works = self.is_mixed or self.works != (decision.verdict == "changed")
        if decision.is_over or decision.verdict == "changed":
            self.observations = []

    def _load(self, bad_share: float) -> Decision:
        self.loads += 1
        seen = Observation(self.sweeps, _PHONE, self.chance.random() >= bad_share)
        self.observations = [*self.observations, seen][-MAX_OBSERVATIONS:]
        return decide(self.observations, _PHONE * self.works, self.sweeps, was_mixed=self.is_mixed)


def row(share: float, pages: int = PAGES, sweeps: int = SWEEPS_OF_MIX) -> dict[str, float]:
    chance, to_notice, to_end = random.Random(1), list[int](), list[int]()
    as_loss = too_early = loads = 0
    for _ in range(pages):
        page = Page(chance)
        while not page.is_mixed:
            page.sweep(share)
        to_notice.append(page.sweeps)
        as_loss += page.losses > 0
        loads -= page.loads
        for _ in range(sweeps):
            was_mixed = page.is_mixed
            page.sweep(share)
            too_early += was_mixed and not page.is_mixed
        loads += page.loads
        rolled_back_in = page.sweeps
        while page.is_mixed:
            page.sweep(0)
        to_end.append(page.sweeps - rolled_back_in)
    return {
        "sweeps to notice, median": statistics.median(to_notice),
        "sweeps to notice, 95th percentile": statistics.quantiles(to_notice, n=20)[-1],
        "first sent as a plain loss, in %": 100 * as_loss / pages,
        "ends too early, in 1,000 sweeps": 1000 * too_early / (pages * sweeps),
        "loads in a sweep of the mix": loads / (pages * sweeps),
        "sweeps to end after a rollback, median": statistics.median(to_end),
    }


if __name__ == "__main__":
    for each in SHARES:
        print(f"{each:.0%} of loads are bad")
        for name, figure in row(each).items():
            print(f"  {name}: {figure:.1f}")
