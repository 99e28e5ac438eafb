"""The result of one audit."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from auditor.model.evidence import Fetched
from auditor.model.report import Outcome
from auditor.text import clip


class Result(NamedTuple):
    outcome: Outcome
    details: list[str]


NOT_APPLICABLE = Result("not-applicable", [])
NOT_MEASURED = Result("not-applicable", ["Not measured: the visit was cut short."])


def failed_by(faults: Iterable[str]) -> Result:
    """A pass if there are none."""
    details = [clip(fault, 400) for fault in islice(faults, 10)]
    return Result("fail" if details else "pass", details)


def answered_by_catch_all(file: Fetched) -> Result:
    return failed_by(
        [
            f"{file.url} is HTML, because the server answers every path with the app's page. "
            "Serve the file there, or answer 404."
        ]
    )
