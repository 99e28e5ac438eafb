"""A smoke call's error is a fault only if the tool did not simply decline the call."""

import pytest

from auditor.collect.journeys.smoke_errors import judge_smoke_error
from auditor.model.calls import CallResult


def judged(text, arguments=None, statuses=(), was_thrown=False, is_logged_in=False):
    failure = CallResult(tool="a", outcome="failed", detail=f'it returned "{text}"', smoke=True, input=arguments or {})
    return judge_smoke_error(failure, statuses, was_thrown=was_thrown, is_logged_in=is_logged_in)


@pytest.mark.parametrize(
    "text",
    [
        '{"error":"NO_ACTIVE_DOCUMENT"}',
        "No file is open.",
        "Nothing selected",
        "Choose a store first.",
        "Your cart is empty",
        "Provide either id or slug",
        "Please sign in",
        "You must be logged in",
    ],
)
@pytest.mark.parametrize("was_thrown", [True, False])
def test_a_tool_that_needs_something_has_declined(text, was_thrown):
    assert judged(text, was_thrown=was_thrown).outcome == "refused"


@pytest.mark.parametrize(
    "text",
    ["Error: cart is not defined", "The search is down", "No active database connection", "HTTP 502", "Timed out"],
)
def test_an_error_that_names_a_breakdown_is_a_failure(text):
    result = judged(text)
    assert result.outcome == "failed"
    assert result.fault is None


def test_a_login_error_is_a_failure_when_we_are_logged_in():
    assert judged("Nein", statuses=[401]).outcome == "refused"
    assert judged("Nein", statuses=[401], is_logged_in=True).outcome == "failed"


@pytest.mark.parametrize("error", [{"text": "Order not found"}, {"text": "Nein", "statuses": [404]}])
def test_not_found_is_a_failure_only_if_we_passed_no_example(error):
    assert judged(arguments={"id": "A-1"}, **error).outcome == "refused"
    assert judged(**error).outcome == "failed"


def test_any_other_error_is_unclear_unless_it_was_thrown():
    assert judged("Nein").fault == "unclear"
    assert judged("Nein", was_thrown=True).fault is None
