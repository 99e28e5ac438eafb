"""A journey's steps in the config, and the placeholders in them."""

import json
import re
import tomllib
from datetime import date

import jsonpath
import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.config import ConfigError
from auditor.config.loading import validate
from auditor.config.placeholders import Values
from auditor.config.values import Secret
from auditor.model.page_key import PageKey
from tests.unit.test_docs import blocks

BUY = PageKey("https://shop.test/", "buy")
FIRST = {"call": "search", "capture": {"id": "$.id"}}
TODAY = date(2027, 1, 31)


def site_with(*steps, **settings):
    scenarios = [{"name": "buy", "steps": list(steps)}]
    return validate({"sites": [{"url": "shop.test", "scenarios": scenarios, **settings}]}).sites[0]


@pytest.mark.parametrize(
    ("step", "says"),
    [
        ({"call": "add", "input": {"id": "{{idd}}"}}, "{{idd}}, which no earlier step captures; did you mean 'id'?"),
        ({"call": "add", "input": {"id": "{{own}}"}, "capture": {"own": "$"}}, "no earlier step captures"),
        ({"goto": "/{{today+1y}}"}, "no earlier step captures"),
        ({"call": "add", "capture": {"id": "products[0]"}}, "is not a JSONPath"),
        ({"call": "add", "result": {"$.[": 1}}, "is not a JSONPath"),
        ({"call": "add", "capture": {"id": {"regex": "(a"}}}, "is not a regex"),
        ({"call": "add", "capture": {"id": {"regex": "a"}}}, "has no group"),
        ({"call": "add", "capture": {"today": "$"}}, 'is not "today"'),
        ({"call": "add", "result": {"$": {"minimum": "3"}}}, "not a JSON Schema: minimum"),
        ({"call": "add", "result": {"$": {"pattern": "("}}}, "not a JSON Schema: pattern"),
        ({"call": "add", "result": {"$": {"minitems": 1}}}, "did you mean 'minItems'?"),
        ({"call": "add", "result": {"$": {"sku": 1}}}, "write { const ="),
        ({"call": "add", "captures": {}}, "unknown key; did you mean 'capture'?"),
        ({"call": "add", "click": "a"}, "exactly one of"),
        ({"click": "a", "allow_writes": True}, "only a step with call takes allow_writes"),
    ],
)
def test_a_bad_step_is_an_error_that_names_the_scenario_and_the_step(step, says):
    with pytest.raises(ConfigError) as error:
        site_with(FIRST, step)
    assert re.search(r'scenario "buy".*step 2', str(error.value))
    assert says in str(error.value)


def test_a_journey_has_at_most_fifty_steps():
    with pytest.raises(ConfigError, match="at most 50 steps"):
        site_with(*[FIRST] * 51)


def test_a_configured_call_may_not_run_a_journey_a_second_time():
    with pytest.raises(ConfigError, match="call track in one of its steps"):
        site_with(FIRST, calls=[{"tool": "track", "scenario": "buy"}])


def test_a_journey_that_writes_has_one_screen():
    reads, writes = site_with(FIRST), site_with(FIRST | {"allow_writes": True})
    assert (reads.writes_on(BUY), reads.screens_of(BUY)) == (False, ["desktop", "phone"])
    assert (writes.writes_on(BUY), writes.screens_of(BUY)) == (True, ["desktop"])


def test_a_secret_in_an_input_makes_the_scenario_private():
    assert site_with({"call": "redeem", "input": {"codes": ["${COUPON}"]}}).scenarios[0].has_secrets


def test_a_toml_date_is_sent_as_text():
    assert site_with(tomllib.loads('call = "a"\ninput = { day = 2027-01-31 }')).steps_of("buy")[0].input == {
        "day": "2027-01-31"
    }


def test_the_example_in_the_manual_loads():
    assert validate(tomllib.loads(blocks("docs/calls.md", "toml")[0])).sites[0].scenarios


def test_a_placeholder_keeps_its_type_only_when_it_stands_alone():
    filled = Values({"id": 7}, TODAY).in_data({"a": ["{{ id }}"], "b": "no. {{id}}", "c": "{{today+1d}} {{today-31d}}"})
    assert filled == {"a": [7], "b": "no. 7", "c": "2027-02-01 2026-12-31"}


def test_neither_a_captured_value_nor_a_secret_is_expanded_again(monkeypatch):
    monkeypatch.setenv("KEY", "{{id}}")
    assert Values({"id": "${KEY} {{today}}"}, TODAY).in_text(Secret("${KEY}/{{id}}")) == "{{id}}/${KEY} {{today}}"


@given(st.text())
def test_any_captured_text_is_data_in_a_path_a_regex_and_an_address(text):
    values = Values({"id": text}, TODAY)
    for path in ("$[?@ == {{id}}]", "$[?@ == '{{id}}']", '$[?@ == "{{id}}"]'):
        assert jsonpath.findall(values.in_path(path), json.dumps([text, f"{text}x"]), strict=True) == [text]
    assert re.fullmatch(values.in_regex("({{id}})"), text)
    assert re.fullmatch(r"/a/[^/?#]*", values.in_url("/a/{{id}}"))
