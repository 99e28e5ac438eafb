"""The result of one audit."""

from collections.abc import Iterable
from itertools import islice
from typing import NamedTuple

from auditor.model.evidence import Fetched
from auditor.model.report import Outcome
from auditor.text.sentences import clip


class Result(NamedTuple):
    outcome: Outcome
    details: list[str]


NOT_APPLICABLE = Result("not-applicable", [])
NOT_MEASURED = Result("not-applicable", ["Not measured: the visit was cut short."])


def pass_unless(faults: Iterable[str]) -> Result:
    """The audit fails if there is any fault."""
    details = [clip(fault, 400) for fault in islice(faults, 10)]
    return Result("fail" if details else "pass", details)


def answered_by_catch_all(file: Fetched) -> Result:
    return pass_unless(
        [
            f"{file.url} is HTML, because the server answers every path with the app's page. "
            "Serve the file there, or answer 404."
        ]
    )
