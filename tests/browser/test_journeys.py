"""Journeys in a real browser: each step finds its tool, and one that stops gives one finding with its cause."""

import os
from datetime import timedelta
from unittest import mock

import pytest

from tests.support.calls import offer_running
from tests.support.journeys import ADD, BUY, BUYER, CHECKOUT, CLEAR, PATIENT, SEARCH, SHOW, Shop, journey, offering
from tests.support.kit import enrolled, page, script, text, tool
from tests.support.product import audit, names

ODD = '{{today}} ${HOME} "},"x":"'
PASSWORD = "open-sesame-1234"
SHOPS = {
    "shop.test": Shop(),
    "odd.test": Shop(item=ODD),
    "sold-out.test": Shop(stock=0),
    "free.test": Shop(price=0),
    "no-script.test": Shop(script_status=404),
    "elsewhere.test": Shop(checkout="https://pay.test/checkout"),
    "careful.test": Shop(),
}
FIND = {"call": "find_order", "capture": {"id": "$..identifier"}} | PATIENT
STATUS = {"call": "get_status", "input": {"id": "{{id}}"}, "result": {"$[?@.id == '{{id}}'].state": "sent"}} | PATIENT
GET_STATUS = offering("get_status", "return[{id:'B2',state:'lost'},{id:input.id,state:'sent'}]", "id")
REGISTER_STATUS = GET_STATUS.removeprefix("<script>").removesuffix("</script>")


def serve_airline(web):
    form = '<form toolname="search" tooldescription="Finds flights." toolautosubmit action="/flights">'
    hold = tool("hold", properties={"flight": {}, "fare": {"enum": ["saver"]}}, required=["flight", "fare"], x=False)
    late = offering("read", "return 'The cheapest is TK4711, at 9:00.'") + offer_running(
        hold, "await fetch('/held?'+new URLSearchParams(input))"
    )
    late = late.replace("</script><script>", ";").replace("<script>", "").replace("</script>", "")
    web["airline.test"] = enrolled(form + '<input name="day" aria-label="Day"></form>')
    web["airline.test/flights"] = enrolled(script(f"fetch('/slow').then(()=>{{{late}}})"))
    web["airline.test/slow"], web["airline.test/held"] = text("", delay=1), text("")
    return journey(
        "airline.test",
        {"call": "search", "input": {"day": "{{today+14d}}"}, "allow_writes": True} | PATIENT,
        {"call": "read", "capture": {"flight": {"regex": r"is (TK\d+)"}}} | PATIENT,
        {"call": "hold", "input": {"flight": "{{flight}}"}, "allow_writes": True} | PATIENT,
    )


def serve_orders(web):
    """Sites on which find_order leads to get_status, each in its own way."""
    leaves = offering("find_order", f"gone.abort();setTimeout(()=>{{{REGISTER_STATUS}}},500);return{{identifier:'A7'}}")
    web["single-page.test"] = enrolled(
        script("const gone=new AbortController") + leaves.replace("}})</script>", "}},{signal:gone.signal})</script>")
    )
    web["json-ld.test"] = enrolled(offering("find_order", "location='/order';await new Promise(()=>{})"))
    web["json-ld.test/order"] = enrolled('<script type="application/ld+json">{"identifier":"A7"}</script>' + GET_STATUS)
    web["by-hand.test"] = enrolled(offering("find_order", "return{identifier:'A7'}"))
    web["by-hand.test/orders/A7"] = enrolled(
        '<input id="code" aria-label="Code"><button>A7</button>'
        + script(f"document.querySelector('button').onclick=()=>{{if(code.value=='A7'){REGISTER_STATUS}}}")
    )
    by_hand = [{"goto": "/orders/{{id}}"}, {"fill": "#code", "value": "{{id}}"}, {"click": "text={{id}}"}]
    return [
        journey("single-page.test", FIND, STATUS),
        journey("json-ld.test", FIND, STATUS),
        journey("by-hand.test", FIND, *by_hand, STATUS),
    ]


def serve_others(web):
    web["thanks.test"], web["thanks.test/thanks"] = enrolled(offering("finish", "location='/thanks'")), page(body="")
    web["hangs.test"] = enrolled(offering("hang", "for(;;);") + offering("empty_cart", "fetch('/emptied')", x=False))
    web["hangs.test/emptied"] = text("")
    web["echo.test"] = enrolled(
        offering("find_order", "return{identifier:'ZX-81-private'}")
        + offering("get_status", "throw Error('No order '+input.id)", "id")
    )
    web["receipt.test"] = enrolled(
        offering(
            "find_order", "setTimeout(()=>location='/r/RC-77-private',50);return{identifier:'ZX-81',r:'RC-77-private'}"
        )
    )
    own_order = {"id": {"enum": ["ZX-81"], "description": "The order, ZX-81."}}
    web["receipt.test/r/RC-77-private"] = enrolled(
        offer_running(tool("get_status", properties=own_order, required=["id"]), "return[{...input,state:'sent'}]")
    )
    web["leaks.test"] = enrolled(offering("leave", "location='https://stranger.test/'"))
    web["inside.test"] = enrolled(offering("ask", f"await fetch('{web.local('/inside')}')"))
    web["stranger.test"] = enrolled(offering("take", "fetch('/taken')", "key"))
    wide = offering("filter", "").replace("<script>", "<script>if(innerWidth>900)")
    web["wide.test"] = enrolled(offering("search", "") + wide)
    web["account.test/login"] = enrolled(offering("sign_in", "document.cookie='key='+input.key", "key", x=False))
    web["account.test"] = lambda request: enrolled(
        offering("orders", "") if request.cookies.get("key") == PASSWORD else '<input type="password">'
    )
    sign_in = {"call": "sign_in", "input": {"key": "${SHOP_KEY}"}, "allow_writes": True} | PATIENT
    return [
        journey("thanks.test", {"call": "finish"} | PATIENT),
        journey("hangs.test", {"call": "hang", "within": "1s"}, CLEAR),
        journey("echo.test", FIND, STATUS),
        journey("inside.test", {"call": "ask"} | PATIENT),
        journey("receipt.test", FIND, STATUS),
        journey("leaks.test", {"call": "leave"} | PATIENT, {"call": "take", "input": {"key": "${SHOP_KEY}"}}),
        journey("wide.test", {"call": "filter"} | PATIENT, devices=["desktop", "phone"]),
        journey("account.test", {"call": "orders"} | PATIENT, login={"steps": [{"goto": "/login"}, sign_in]}),
    ]


@pytest.fixture(scope="module")
def reports(shared_web):
    web, pays = shared_web, [{"tool": "place_order", "scenario": "buy"}]
    for host, shop in SHOPS.items():
        shop.serve(web, host)
    web["pay.test/checkout"] = page(body=offering("pay", ""))
    sites = [
        journey("shop.test", *BUY, expect=pays, devices=["desktop", "phone"]),
        journey("odd.test", SEARCH, SHOW, ADD),
        *(journey(host, *BUY, expect=pays) for host in ("sold-out.test", "free.test", "no-script.test")),
        journey("elsewhere.test", CHECKOUT, {"call": "pay"}, CLEAR),
        journey("careful.test", SEARCH, SHOW, ADD | {"allow_writes": False}),
        serve_airline(web),
        *serve_orders(web),
        *serve_others(web),
    ]
    with mock.patch.dict(os.environ, SHOP_KEY=PASSWORD):
        found = audit(web, *sites)
    return {key.removesuffix("/ (buy)"): report for key, report in found.items() if report.scenario}


def outcomes(report):
    return [step.outcome for step in report.journey.steps]


@pytest.mark.parametrize(
    "site", ["shop", "odd", "airline", "single-page", "json-ld", "by-hand", "thanks", "account", "receipt"]
)  # fmt: skip
def test_a_journey_passes(reports, site):
    report = reports[f"{site}.test"]
    assert set(outcomes(report)) == {"ok"}
    assert [finding.message for finding in report.findings if finding.is_fault] == []


def test_the_inventory_is_every_tool_on_the_way(reports):
    met_at = {tool.name: tool.met_at_step for tool in reports["shop.test"].tools}
    assert {name: step for name, step in met_at.items() if step > 1} == {"add_to_cart": 3, "place_order": 6}
    assert names(reports["single-page.test"].tools) == ["find_order", "get_status"]


def test_a_journey_that_writes_runs_once_on_one_screen(reports):
    assert SHOPS["shop.test"].orders == [{"id": 4815162}, {}]
    assert reports["shop.test"].devices == ["desktop"]


def test_a_captured_value_arrives_as_it_is(reports):
    assert SHOPS["odd.test"].orders == [{"id": ODD}]


def test_dates_and_required_parameters_are_filled_in(reports, shared_web):
    days = {(reports["airline.test"].checked_at + timedelta(14, -hours * 3600)).date().isoformat() for hours in (0, 1)}
    assert shared_web.requests("airline.test/flights")[0].url.partition("day=")[2] in days
    assert shared_web.requests("airline.test/held")[0].url.endswith("?fare=saver&flight=TK4711")


@pytest.mark.parametrize(
    ("site", "says"),
    [
        ("sold-out", ["Step 1 (call search)", "$.products[?@.stock > 0].id matched nothing"]),
        ("free", ["Step 4 (call get_cart)", "https://free.test/product/{{id}}", "$.total", "exclusiveMinimum = 0"]),
        ("no-script", ["Step 3 (call add_to_cart)", "https://no-script.test/product.js did not load", "HTTP 404"]),
        ("elsewhere", ["Step 2 (call pay)", "https://pay.test has no WebMCP token"]),
        ("careful", ["Step 3 (call add_to_cart)", "not marked read-only", "allow_writes = true"]),
        ("hangs", ["Step 1 (call hang)", "no result within 6 s"]),
        ("leaks", ["Step 2 (call take)", "it would give a secret to https://stranger.test"]),
        ("inside", ["Step 1 (call ask)", "/inside was not sent: our own address guard refused it", "[network]"]),
        ("echo", ["Step 2 (call get_status)", 'it threw "Error: No order {{id}}"']),
    ],
)
def test_a_journey_that_stops_gives_one_error_with_its_cause(reports, site, says):
    (finding,) = [each for each in reports[f"{site}.test"].findings if each.is_fault]
    assert (finding.rule, finding.severity, finding.subject) == ("journey-failed", "error", "buy")
    assert [words for words in says if words not in f"{finding.message} {finding.fix}"] == []


def test_the_remaining_steps_are_skipped_and_their_tools_unknown(reports):
    report = reports["no-script.test"]
    assert outcomes(report) == ["ok", "ok", "failed", "skipped", "skipped", "ok"]
    assert report.unknown_tools == ["place_order"]


@pytest.mark.parametrize(
    ("site", "orders"),
    [("sold-out", [{}]), ("free", [{"id": 4815162}, {}]), ("elsewhere", [{}]), ("careful", [])],
)
def test_only_the_steps_that_clean_up_run_after_a_failure(reports, site, orders):
    assert SHOPS[f"{site}.test"].orders == orders


def test_a_journey_cleans_up_after_its_page_has_hung(reports, shared_web):
    assert outcomes(reports["hangs.test"]) == ["failed", "ok"]
    assert len(shared_web.requests("hangs.test/emptied")) == 1


def test_a_tool_that_was_never_on_a_screen_is_only_a_warning(reports):
    (finding,) = [each for each in reports["wide.test"].findings if each.rule == "journey-failed"]
    assert finding.severity == "warning"
    assert "on a phone only" in finding.message


@pytest.mark.parametrize("private", [BUYER, "4815162", "TK4711", "ZX-81", "RC-77", "HOME", PASSWORD])
def test_no_result_captured_value_or_secret_is_in_a_report(reports, private):
    assert [site for site, report in reports.items() if private in report.model_dump_json()] == []
