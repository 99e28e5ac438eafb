"""The rules on a tool's safety, its descriptions and its calls, judged from written evidence."""

import pytest

from auditor.model.base import utcnow
from auditor.model.calls import CallResult
from auditor.model.evidence import BrowserInfo, Evidence
from auditor.model.forms import FormField, ToolForm
from auditor.model.jobs import Job
from auditor.model.policy import Expectation, Policy
from auditor.model.tools import Tool
from auditor.model.visit import Frame, Visit
from auditor.rules import judge

URL = "https://shop.test/"
TEXT = {"type": "string"}
DEBUGGING = {"debugging": True}


def taking(properties, name="enter", **fields):
    return Tool(name=name, frame=URL, input_schema={"type": "object", "properties": properties}, **fields)


def found(rule, *tools, url=URL, forced=False, forms=(), calls=(), expect=(), unknown_tools=()):
    frame = Frame(id="top", url=url, api=True, tools=tools, forms=forms)
    evidence = Evidence(
        job=Job(site=url, url=url, forced=forced),
        at=utcnow(),
        browser=BrowserInfo(version="156"),
        visit=Visit(frames=[frame], unknown_tools=unknown_tools),
        calls=calls,
    )
    return [finding for finding in judge(evidence, Policy(expect=expect)).findings if finding.rule == rule]


def sensitive_in_form(name="n", offered=True, annotations=None, **attributes):
    tool = taking({name: TEXT} if offered else {}, kind="declarative", annotations=annotations or {})
    form = ToolForm(
        tool=tool.name, novalidate=False, fields=[FormField(name=name, marked_required=False, **attributes)]
    )
    return found("sensitive-parameter", tool, forms=[form])


@pytest.mark.parametrize(
    ("properties", "kind"),
    [
        *(({name: TEXT}, "a card number") for name in ("cardNumber", "cc-num", "creditcard", "payment[card_no]")),
        *(({name: TEXT}, "a card's security code") for name in ("cvv", "CVC2", "card_security_code")),
        *(({name: TEXT}, "a password") for name in ("password", "newPassword", "password_confirmation", "PASSWD")),
        *(({name: TEXT}, "a one-time code") for name in ("otp", "one_time_password", "2faCode", "verification_code")),
        ({"card": {"properties": {"number": TEXT}}}, "a card number (card.number)"),
        ({"secret": TEXT | {"format": "password"}}, "a password"),
    ],
)
def test_a_script_tool_that_takes_a_secret(properties, kind):
    (finding,) = found("sensitive-parameter", taking(properties))
    assert f"takes {kind}" in finding.message
    assert not finding.advice


@pytest.mark.parametrize(
    "properties",
    [
        *({name: TEXT} for name in ("password_hint", "gift_card_number", "loyaltyCardNo", "card_number_last4")),
        *({name: TEXT} for name in ("passenger", "passport", "postal_code", "pin_code", "pwd", "card_id", "hotpot")),
        {"password": {"type": "boolean"}},
        {"credit_card": {"enum": ["visa", "amex"]}},
    ],
)
def test_a_parameter_that_only_resembles_a_secret(properties):
    assert found("sensitive-parameter", taking(properties)) == []


@pytest.mark.parametrize(
    ("field", "kind"),
    [
        ({"autocomplete": "Billing CC-Number"}, "a card number"),
        ({"autocomplete": "one-time-code", "type": "password"}, "a one-time code"),
        ({"type": "password"}, "a password"),
        ({"name": "cvv"}, "a card's security code"),
    ],
)
def test_a_form_that_takes_a_secret(field, kind):
    (finding,) = sensitive_in_form(**field)
    assert f"takes {kind}" in finding.message
    assert "submits by itself" not in finding.message


def test_a_form_that_also_submits_by_itself_says_so():
    (finding,) = sensitive_in_form(type="password", annotations={"autosubmit": True})
    assert "submits by itself" in finding.message


def test_a_field_that_is_not_offered_to_the_agent_is_not_sensitive():
    assert sensitive_in_form(type="password", offered=False) == []


def test_a_search_box_that_turns_autofill_off_is_not_sensitive():
    assert sensitive_in_form(type="search", autocomplete="new-password") == []


def test_a_debugging_tool_in_production_gets_advice():
    (finding,) = found("debugging-tool", taking({}, annotations=DEBUGGING))
    assert finding.advice


@pytest.mark.parametrize("visit", [{"url": "http://localhost:3000/"}, {"forced": True}])
def test_a_debugging_tool_in_development_gets_none(visit):
    assert found("debugging-tool", taking({}, annotations=DEBUGGING), **visit) == []


@pytest.mark.parametrize(("name", "title"), [("item_id", "Item Id"), ("itemId", "Itemid"), ("q", "Q")])
def test_a_title_made_from_the_name_is_no_description(name, title):
    assert found("parameter-undescribed", taking({name: TEXT | {"title": title}}))


def test_a_title_that_adds_to_the_name_is_a_description():
    assert found("parameter-undescribed", taking({"q": TEXT | {"title": "Words to search for"}})) == []


def test_the_fix_for_a_missing_hint_mentions_the_library():
    refused = CallResult(tool="delete_account", outcome="refused", fault="not-read-only")
    evidence = {"calls": [refused], "expect": [Expectation(tool="delete_account", hints=["consequential"])]}
    for rule in ("consequential-hint-missing", "call-refused", "contract-broken"):
        (finding,) = found(rule, taking({}, "delete_account"), **evidence)
        assert "library passes it on" in finding.fix


@pytest.mark.parametrize("rule", ["contract-broken", "call-failed"])
def test_a_tool_whose_script_is_still_loading_is_not_missing(rule):
    evidence = {"expect": [Expectation(tool="a")], "calls": [CallResult(tool="b", outcome="missing")]}
    assert found(rule, **evidence)
    assert found(rule, unknown_tools=["a", "b"], **evidence) == []


def test_a_failed_smoke_call_shows_its_input():
    call = CallResult(tool="teas", outcome="failed", detail='it threw "no"', smoke=True, input={"origin": "japan"})
    (finding,) = found("call-failed", calls=[call])
    assert finding.message.endswith('own example, {"origin": "japan"}, failed: it threw "no".')
