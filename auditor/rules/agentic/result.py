"""The result of one audit."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from auditor.model.report import Outcome
from auditor.text import clip


class Result(NamedTuple):
    outcome: Outcome
    details: list[str]


NOT_APPLICABLE = Result("not-applicable", [])


def failed_by(faults: Iterable[str]) -> Result:
    """A pass if there are none."""
    details = [clip(fault, 400) for fault in islice(faults, 10)]
    return Result("fail" if details else "pass", details)
