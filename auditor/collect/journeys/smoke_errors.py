"""Whether the error of a smoke call shows that the tool is broken.

Nobody promised that a smoke call would succeed. A healthy tool may answer "Open a notebook first".
"""

from collections.abc import Collection

from auditor.collect.journeys.error_text import kind_of_error
from auditor.model.calls import CallResult

_LOGIN_STATUSES = (401, 403)
_INPUT_STATUSES = (400, 404, 422)


def judge_smoke_error(
    failure: CallResult, statuses: Collection[int | None], *, was_thrown: bool, is_logged_in: bool
) -> CallResult:
    """`refused` if the tool only declined the call. `statuses` are those of the requests that it made."""
    kind = kind_of_error(failure.detail)
    if kind == "broken":
        return failure
    if kind == "needs-login" or any(status in _LOGIN_STATUSES for status in statuses):
        return failure if is_logged_in else _declined(failure, "a login")
    if kind == "needs-state":
        return _declined(failure, "more input or another state of the page")
    # An example in a schema, such as an order's ID, need not exist.
    if failure.input and (kind == "bad-input" or any(status in _INPUT_STATUSES for status in statuses)):
        return _declined(failure, "other input")
    return failure if was_thrown else failure.model_copy(update={"fault": "unclear"})


def _declined(failure: CallResult, need: str) -> CallResult:
    return failure.model_copy(update={"outcome": "refused", "detail": f"it needs {need}; when tried, {failure.detail}"})
