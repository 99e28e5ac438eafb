"""A call is judged by evidence that means the same in every language."""

import json

import pytest

from auditor.collect.journeys.invocation import ToolError
from auditor.collect.journeys.outputs import returned_failure, value_of
from auditor.collect.journeys.privacy import Mask, ids_in
from auditor.collect.journeys.requests import Request
from auditor.collect.journeys.verdicts import CallEvidence, judge_call
from auditor.model.tools import Tool

EXAMPLE = {"id": "A-1"}


def answered(status, path="/api/orders/A-1", **more):
    return Request("GET", f"https://shop.test{path}", "Fetch", status=status, **more)


def judged(text=None, *requests, was_thrown=True, is_smoke=True, captured=None, **evidence):
    error = None if text is None else ToolError(text, was_thrown)
    call = CallEvidence(error=error, requests=requests, domains=["shop.test"], is_smoke=is_smoke, **evidence)
    return judge_call(call, Mask(captured or {}), str)


def in_content(value):
    return {"content": [{"type": "text", "text": value if isinstance(value, str) else json.dumps(value)}]}


DECLINES = [
    "Open a database first",
    "先にサインインしてください",
    "Bitte zuerst anmelden",
    "يرجى تسجيل الدخول",
    "Internal error",
]


@pytest.mark.parametrize("text", DECLINES)
def test_a_tool_that_declines_a_smoke_call_is_untested_in_any_language(text):
    assert judged(f"Error: {text}").outcome == "refused"


@pytest.mark.parametrize(("text", "outcome"), [("Bitte zuerst anmelden", "refused"), ("Failed to fetch", "failed")])
def test_an_error_that_an_mcp_library_returns_counts_as_thrown(text, outcome):
    call = CallEvidence(error=ToolError(f"Error: {text}", was_thrown=False, is_mcp_error=True), is_smoke=True)
    assert judge_call(call, Mask({}), str).outcome == outcome


@pytest.mark.parametrize("text", DECLINES)
def test_a_configured_call_that_throws_has_failed(text):
    verdict = judged(f"Error: {text}", is_smoke=False)
    assert (verdict.outcome, verdict.fault) == ("failed", None)


@pytest.mark.parametrize("was_thrown", [True, False])
@pytest.mark.parametrize(
    "text", ["TypeError: kein Index", "ReferenceError: 棚", "shelf is not defined", "cart.add is not a function"]
)
def test_an_error_of_javascript_itself_is_a_failure(text, was_thrown):
    verdict = judged(text, was_thrown=was_thrown, arguments=EXAMPLE)
    assert (verdict.outcome, verdict.fault) == ("failed", None)


def test_a_smoke_call_that_has_worked_before_may_not_start_to_decline():
    verdict = judged("Error: Bitte zuerst anmelden", has_worked=True)
    assert (verdict.outcome, verdict.fault) == ("failed", None)
    assert "has worked before" in verdict.detail


def test_a_401_is_a_failure_only_when_we_are_logged_in():
    assert judged("SyntaxError: Nein", answered(401)).outcome == "refused"
    assert judged("Nein", answered(401), is_logged_in=True).outcome == "failed"


def test_an_example_that_the_server_does_not_know_leaves_the_tool_untested():
    verdict = judged("Nein", answered(404), arguments=EXAMPLE)
    assert verdict.outcome == "refused"
    assert "example" in verdict.detail


@pytest.mark.parametrize("more", [{"arguments": EXAMPLE}, {"was_thrown": False}])
def test_an_unexplained_failure_is_not_excused(more):
    verdict = judged("Unknown error", **more)
    assert (verdict.outcome, verdict.fault) == ("failed", "unclear")


@pytest.mark.parametrize("status", [404, 410])
@pytest.mark.parametrize("path", ["/hours.json", "/api/orders?id=A-1"])
def test_a_fixed_endpoint_that_is_gone_fails_a_call_that_returns_normally(status, path):
    assert f"answered HTTP {status}" in judged(None, answered(status, path), arguments=EXAMPLE).detail


@pytest.mark.parametrize(
    "requests",
    [
        [answered(404, "/api/orders/a-1")],
        [answered(404, "/api/orders?id=A-1", answered_json=True)],
        [answered(404, "/v2/hours", sent_at=1, answered_at=2), answered(200, "/v1/hours", sent_at=3)],
        [Request("GET", "https://stats.test/gone", "Fetch", status=404)],
    ],
)
def test_nothing_found_is_no_failure(requests):
    assert judged(None, *requests, arguments=EXAMPLE).works


def test_a_call_that_leads_to_a_missing_page_fails_even_if_its_input_names_the_page():
    page = Request("GET", "https://shop.test/orders/A-1", "Document", status=404, is_navigation=True)
    assert judged(None, page, arguments=EXAMPLE, is_smoke=False).outcome == "failed"
    assert judged(None, page, arguments=EXAMPLE).outcome == "refused"
    assert judged(None, page).outcome == "failed"


def test_an_error_is_quoted_without_captured_values():
    captured = {"id": 7, "buyer": {"mail": "ada@mail.test"}}
    verdict = judged("No order 7 of 17 for ADA%40mail.test", answered(500, "/orders/7"), captured=captured)
    assert verdict.detail == (
        'GET https://shop.test/orders/{{id}} answered HTTP 500, and it threw "No order {{id}} of 17 for {{buyer}}"'
    )


def test_a_tools_description_loses_a_captured_id_and_keeps_its_words():
    tool = Tool(name="add", frame="https://shop.test/p/SKU-7?u=ada", description="Adds 1 tea, SKU-7.")
    masked = Mask({"id": "SKU-7", "count": 1, "kind": "tea"}).tool(tool)
    assert (masked.frame, masked.description) == ("https://shop.test/p/{{id}}", "Adds 1 tea, {{id}}.")


@pytest.mark.parametrize(
    "values",
    [{"enum": ["SKU-7", "SKU-8"]}, {"const": "SKU-7"}, {"oneOf": [{"const": "SKU-7"}, {}]}, {"default": "SKU-7"}],
)
def test_a_schema_loses_each_list_of_values_that_holds_a_captured_id(values):
    kind = {"enum": ["tea", "cups"]}
    tool = Tool(name="add", frame="", input_schema={"properties": {"id": {"title": "SKU-7"} | values, "enum": kind}})
    masked = Mask({"id": "SKU-7", "kind": "tea"}).schemas(tool)
    assert masked.input_schema == {"properties": {"id": {"title": "{{id}}"}, "enum": kind}}


@pytest.mark.parametrize(
    ("path", "masked"),
    [
        ("/orders/A-1042/v2", "/orders/{{...}}/v2"),
        ("/users/ada%40mail.test", "/users/{{...}}"),
        ("/files/5150/tools.js", "/files/5150/tools.js"),
    ],
)
def test_a_path_loses_the_ids_of_a_result(path, masked):
    returned = ids_in("Opening orders A-1042, for ada@mail.test. See /files/5150/tea.jpg")
    assert Mask({}, returned).url(f"https://shop.test{path}") == f"https://shop.test{masked}"


def test_a_long_captured_value_is_hidden_whole():
    secret = "".join(map(str, range(500)))
    assert judged(f"Bad {secret}", is_smoke=False, captured={"key": secret}).detail == 'it threw "Bad {{key}}"'


@pytest.mark.parametrize("wrap", [lambda value: value, in_content, lambda value: {"structuredContent": value}])
@pytest.mark.parametrize(
    "result",
    [
        {"ok": False, "error": "故障", "buyer": "ada"},
        {"success": False, "message": "故障"},
        {"error": {"code": 13, "message": "故障"}},
        {"errors": [{"message": "故障"}], "data": None},
        {"status": "error", "message": "故障"},
    ],
)
def test_a_failure_that_is_returned_is_a_failure(result, wrap):
    assert returned_failure(wrap(result)) == "故障"


@pytest.mark.parametrize(
    "result", ["Error: 故障", in_content("TypeError: 故障"), in_content("故障") | {"isError": True}]
)
def test_so_is_the_text_of_an_error(result):
    assert returned_failure(result).endswith("故障")


@pytest.mark.parametrize(
    "result",
    [
        {"error": None, "errors": [], "found": False, "title": "Error codes"},
        {"ok": True, "error": "none"},
        {"valid": False, "errors": ["The name is missing."]},
        {"mean": 3, "error": 0.2},
        {"job": 7, "status": "error"},
        "Nothing found",
        "Error codes: 1, 2",
        [],
        None,
    ],
)
def test_other_results_are_no_failure(result):
    assert returned_failure(result) is None


@pytest.mark.parametrize(
    ("output", "value"),
    [
        (in_content("Two teas.") | {"structuredContent": {"count": 2}}, {"count": 2}),
        (in_content({"count": 2}), {"count": 2}),
        (in_content("Two teas."), "Two teas."),
        ({"content": "Two teas."}, {"content": "Two teas."}),
    ],
)
def test_a_result_is_its_structured_content_else_its_content_else_the_whole(output, value):
    assert value_of(output) == value
