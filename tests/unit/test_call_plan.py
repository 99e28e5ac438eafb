"""Which tools are called, with what input, and on which screen."""

import tomllib

import pytest

from auditor.collect.journeys.plan import MAX_SMOKE_CALLS, by_screen, plan_calls
from auditor.collect.journeys.verdicts import Verdict
from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.model.tools import Tool

HOME = PageKey("https://shop.test/")
TEXT = {"type": "string"}


def reading(name="search", required=None, **fields):
    schema = {
        "type": "object",
        "properties": {"page": {"default": 1}, **(required or {})},
        "required": [*(required or {})],
    }
    return Tool(**{"name": name, "frame": HOME.url, "input_schema": schema, "annotations": {"readOnly": True}} | fields)


def plan(*tools, page=HOME, **settings):
    return plan_calls(Site.model_validate({"url": HOME.url, "smoke": True} | settings), page, tools)


def test_nothing_is_called_unless_the_config_asks():
    planned = plan(reading(), smoke=False)
    assert planned.calls == []
    assert planned.skipped == []


def test_optional_parameters_are_left_out():
    assert plan(reading()).calls[0].arguments == {}


@pytest.mark.parametrize(
    "schema",
    [
        {"default": "tea"},
        {"const": "tea"},
        {"enum": ["", "tea"]},
        {"examples": ["tea"]},
        {"example": "tea"},
        {"oneOf": [{"const": "tea"}, {"const": "cups"}]},
        {"default": "gone", "enum": ["tea"]},
        {"default": None, "examples": ["tea"]},
    ],
)
def test_a_required_value_comes_from_the_schema(schema):
    assert plan(reading(required={"query": TEXT | schema})).calls[0].arguments == {"query": "tea"}


@pytest.mark.parametrize(
    ("tool", "reason"),
    [
        (reading(required={"id": TEXT}), "its schema gives no value for id"),
        (reading(required={"all": {"type": "boolean"}}), "its schema gives no value for all"),
        (reading(input_schema={"minProperties": 1}), "no valid input follows"),
        (reading(annotations={}), "it is not marked read-only"),
        (reading(annotations={"readOnly": True, "consequential": True}), "it is marked consequential"),
        (reading("delete_account"), "it seems to write: its name says so"),
        (reading("promo_1"), "the config ignores it"),
        (reading(truncated=True), "past our limits"),
        (reading(kind="declarative", annotations={}), "waits for a person"),
    ],
)
def test_a_tool_that_smoke_skips_has_a_reason(tool, reason):
    planned = plan(tool, ignore_tools=["promo_*"])
    assert planned.calls == []
    assert reason in planned.skipped[0].reason


def test_smoke_calls_are_limited():
    planned = plan(*(reading(f"t{n}") for n in range(MAX_SMOKE_CALLS + 1)))
    assert len(planned.calls) == MAX_SMOKE_CALLS
    assert "at most 50" in planned.skipped[0].reason


def test_a_configured_call_replaces_the_smoke_call():
    planned = plan(reading(), calls=[{"tool": "search"}])
    assert [call.smoke for call in planned.calls] == [False]


@pytest.mark.parametrize("page", [HOME, PageKey("https://shop.test/cart?a=1"), PageKey(HOME.url, 'a "b"')])
def test_the_block_to_paste_calls_the_tool_on_its_page(page):
    tool = reading(required={'odd "key"\n': TEXT, "count": {"type": "integer"}, "filter": {"const": {"a": ["\x1b"]}}})
    settings = {"pages": ["/", "/cart?a=1"], "scenarios": [{"name": 'a "b"', "steps": [{"click": "a"}]}]}
    block = plan(tool, page=page, **settings).skipped[0].config
    (call,) = plan(tool, page=page, calls=tomllib.loads(block)["sites"]["calls"], **settings).calls
    assert call.arguments == {'odd "key"\n': "...", "count": 1, "filter": {"a": ["\x1b"]}}


@pytest.mark.parametrize("tool", [reading(annotations={}), reading("delete_account")])
def test_pasting_a_block_is_not_enough_to_run_a_tool_that_may_write(tool):
    block = plan(tool).skipped[0].config
    assert plan(tool, calls=tomllib.loads(block).get("sites", {}).get("calls", [])).calls == []


def test_calls_share_the_screen_that_has_all_their_tools():
    calls = plan(reading("both", devices=["desktop", "phone"]), reading("wide", devices=["desktop"])).calls
    assert by_screen(calls, ["desktop", "phone"]) == {"desktop": calls}


def test_tools_of_different_screens_are_called_apart():
    wide, narrow = plan(reading("wide", devices=["desktop"]), reading("narrow", devices=["phone"])).calls
    assert by_screen([wide, narrow], ["desktop", "phone"]) == {"desktop": [wide], "phone": [narrow]}


def sweeps(*tools, **call):
    """The result of one configured call, in each sweep over these versions of its tool."""
    site = Site.model_validate({"url": HOME.url, "calls": [{"tool": "search", "input": {"limit": 5}} | call]})
    results = []
    for tool in tools:
        planned = plan_calls(site, HOME, [tool], results[-1:])
        results += planned.unmade or [planned.calls[0].result(Verdict())]
    return results


LIMIT = {"limit": {"type": "integer"}}


@pytest.mark.parametrize(
    "changed", [{"limit": TEXT}, LIMIT | {"colour": TEXT | {"enum": ["red"]}}, {"limits": TEXT}, {}]
)
def test_an_input_that_no_longer_fits_stays_an_error_that_blames_the_site(changed):
    results = sweeps(reading(required=LIMIT), *[reading(required=changed)] * 2, reading(required=LIMIT))
    assert [(each.outcome, each.fault) for each in results] == [
        ("ok", None),
        *[("failed", "changed")] * 2,
        ("ok", None),
    ]
    assert "the site has changed the tool" in results[1].detail


def test_an_input_that_has_never_fitted_is_refused():
    assert [each.outcome for each in sweeps(*[reading(required={"limit": TEXT})] * 2)] == ["refused", "refused"]


def test_a_smoke_call_remembers_through_failures_that_it_has_worked():
    site, earlier = Site.model_validate({"url": HOME.url, "smoke": True}), []
    for verdict in (Verdict(), Verdict("failed"), Verdict("failed")):
        earlier = [plan_calls(site, HOME, [reading()], earlier).calls[0].result(verdict)]
    assert plan_calls(site, HOME, [reading()], earlier).calls[0].has_worked
    assert not plan_calls(site, HOME, [reading(required={"id": {"const": 1}})], earlier).calls[0].has_worked


def test_calls_that_write_keep_their_results_in_a_later_load():
    site = Site.model_validate({"url": HOME.url, "calls": [{"tool": "search", "allow_writes": True}]})
    first = [plan_calls(site, HOME, [reading()]).calls[0].result(Verdict("failed"))]
    later = plan_calls(site, HOME, [reading()], first, may_write=False)
    assert (later.calls, later.unmade) == ([], first)
