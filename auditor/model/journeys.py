"""One run of a journey, which is a scenario whose steps call tools. It holds no result and no captured value."""

from collections import Counter
from collections.abc import Iterable
from typing import Literal

from auditor.model.base import Data
from auditor.model.calls import CallFault, CallResult
from auditor.model.tools import Screen

Action = Literal["call", "goto", "click", "fill", "wait"]
StepOutcome = Literal["ok", "slow", "failed", "skipped"]


class StepResult(Data):
    number: int
    """From 1."""
    action: Action
    target: str
    """The tool, address or selector, as the config writes it."""
    always: bool = False
    outcome: StepOutcome
    seconds: float | None = None
    """For a call, the time until its tool answered. None if the step did not get as far as acting."""
    page: str | None = None
    """Where it ran, without the query and without captured values."""
    detail: str = ""
    """Why it failed, was slow or was skipped, as a clause."""
    fault: CallFault | None = None

    def __str__(self) -> str:
        return f"{self.action} {self.target}"


class JourneyRun(Data):
    screen: Screen
    writes: bool = False
    """A step has `allow_writes`, so the journey runs once in a sweep."""
    steps: list[StepResult]
    """All the steps in the config, including the skipped ones."""

    @property
    def stopped_at(self) -> StepResult | None:
        """The first step that failed."""
        return next((step for step in self.steps if step.outcome == "failed"), None)

    @property
    def calls(self) -> list[CallResult]:
        """Those in which a tool ran, for the history of each tool."""
        numbers: Counter[str] = Counter()
        made = []
        for step in (step for step in self.steps if step.action == "call"):
            numbers[step.target] += 1
            if step.seconds is not None and step.outcome != "skipped":
                shared = step.model_dump(include={"outcome", "detail", "seconds", "fault"})
                made.append(CallResult(tool=step.target, number=numbers[step.target], **shared))
        return made


def worst_run(runs: Iterable[JourneyRun | None]) -> JourneyRun | None:
    """The run that speaks for a page's screens: the first that stopped, or else the first."""
    return min(filter(None, runs), key=lambda run: run.stopped_at is None, default=None)
