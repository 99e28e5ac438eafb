"""A step that has had its turn, and what a job remembers of its calls."""

from collections.abc import Callable
from dataclasses import dataclass, field, replace

from auditor.collect.journeys.verdicts import CallEvidence, Verdict
from auditor.collect.journeys.watched import WatchedStep
from auditor.config.steps import Step


@dataclass
class Attempt:
    """Its requests may still change its verdict, so ask `Runner.verdict`."""

    step: Step
    page: str
    call: CallEvidence = field(default_factory=CallEvidence)
    seconds: float | None = None
    """None if nothing ran."""
    result: Callable[[], str] | None = None
    """Gives the result as text, without secrets."""
    watched: WatchedStep = field(default_factory=lambda: WatchedStep(may_write=True))
    index: int | None = None
    """By which the watch knows its requests."""

    def end(self, verdict: Verdict) -> None:
        self.call = replace(self.call, by_response=verdict)


@dataclass
class CallLog:
    """It lasts through all of a job's loads and browsers."""

    on_result: Callable[[str, str], object] | None = None
    """Gets a label and a result. No model holds a result, so this is the only way to see one."""
    has_written: bool = False

    def show(self, label: str, attempt: Attempt) -> None:
        if self.on_result and attempt.result:
            self.on_result(label, attempt.result())
