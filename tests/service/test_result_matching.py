"""A step's `capture` and `result`, which run in a process of their own."""

import asyncio
from datetime import date

from auditor.collect.journeys.matching import match
from auditor.config.placeholders import Values
from auditor.config.steps import Step


def matched(output, captured=None, cpu_seconds=10, **step):
    values = Values(captured or {}, date(2027, 1, 1))
    return asyncio.run(match(Step.model_validate({"call": "a"} | step), output, values, cpu_seconds))


def test_values_are_compared_as_json_and_no_fault_quotes_the_result():
    output = {"price": 1290, "count": 1.0, "flag": True, "mail": "ada@mail.test", "line": {"type": "tea"}}
    result = {"$.price": 129, "$.count": 1, "$.flag": 1, "$.mail": {"pattern": "^b"}, "$.line": "{{line}}", "$.gone": 1}
    matches = matched(output, {"line": {"type": "tea"}}, result=result, capture={"price": "$.price"})
    assert matches.faults == [
        "$.price in its result is not 129",
        "$.flag in its result is not 1",
        '$.mail in its result breaks pattern = "^b"',
        "$.gone matched nothing in its result",
    ]
    assert matches.captured == {"price": 1290}


def test_a_result_that_is_a_text_stays_a_text():
    matches = matched("[sold out] TK12", capture={"all": "$", "flight": {"regex": r"(TK\d+)"}})
    assert matches.captured == {"all": "[sold out] TK12", "flight": "TK12"}


def test_a_result_cannot_make_a_regex_run_without_bound():
    matches = matched("a" * 100 + "!", cpu_seconds=1, capture={"id": {"regex": "^(a+)+$"}})
    assert matches.faults == ["matching its result with capture and result took more than 1 s of CPU time"]
