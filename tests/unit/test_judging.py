"""The pure parts of judging a page: wording, script sources, walls, and the two file audits."""

import json
from datetime import UTC, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.collect.gatherers.removed_apis import scan
from auditor.collect.tab.access_failures import failure_shown_by
from auditor.model.evidence import Evidence, Fetched
from auditor.model.jobs import Job
from auditor.model.page_facts import Shift
from auditor.model.policy import Policy
from auditor.model.visit import Frame, Visit
from auditor.rules import judge
from auditor.rules.agentic.ard import ard_schema
from auditor.rules.agentic.audits import layout_shift
from auditor.rules.agentic.llms_txt import llms_txt
from auditor.schema.parameters import parameters
from auditor.web.allowlists import attribute_allowlist, header_allowlist
from auditor.web.retry_after import retry_after
from tests.support.stories import SHOP, loaded, made
from tests.unit.diff.test_schema_properties import JUNK, KEYWORDS

JOB = Job(site=SHOP, url=f"{SHOP}/")
LLMS = "# Shop\r\n\r\n- [Catalog](https://shop.test/catalog.md): all that we sell"
ENTRY = {
    "identifier": "urn:air:shop.test:shop",
    "displayName": "Shop",
    "type": "application/json",
    "url": "https://shop.test/a",
}


@pytest.mark.parametrize(
    ("code", "calls"),
    [
        ("document.modelContext.unregisterTool(n)", ["unregisterTool"]),
        ("const e=document.modelContext??navigator.modelContext;e.provideContext({})", ["provideContext"]),
        ("const e=document.modelContext;e.unregisterTool?.(n)", []),
        ("const e=document.modelContext;if(typeof e.unregisterTool=='function')e.unregisterTool(n)", []),
        ("document.modelContext.registerTool(t);this.unregisterTool(n)", []),
        ("document.modelContext; // was document.modelContext.clearContext()", []),
    ],
)
def test_removed_calls_in_a_script(code, calls):
    assert scan("a.js", code, registers_tools=True).unguarded_calls == calls


@pytest.mark.parametrize(
    ("asked", "landed", "blocked"),
    [
        ("/", "/account/login", True),
        ("/", "/wp-login.php", True),
        ("/login", "/login", False),
        ("/", "/en/", False),
        ("/", "/blog/login-tips", False),
    ],
)
def test_a_redirect_to_a_login(asked, landed, blocked):
    assert (
        bool(failure_shown_by(SHOP + asked, Visit(frames=[Frame(id="top", url=SHOP + landed)]), has_session=False))
        == blocked
    )


@pytest.mark.parametrize(
    ("attribute", "allowlist"),
    [("camera; tools", []), ("tools 'self' *;tools", ["'self'", "*"]), ("devtools", None), (None, None)],
)
def test_an_allow_attribute_gives_its_allowlist_for_tools(attribute, allowlist):
    assert attribute_allowlist(attribute) == allowlist


@pytest.mark.parametrize(
    ("header", "allowlist"),
    [
        ("tools=()", []),
        ('a=*, tools=(self "https://a.test")', ["self", "https://a.test"]),
        ("tools=*", ["*"]),
        ("devtools=()", None),
    ],
)
def test_a_policy_header_gives_its_allowlist_for_tools(header, allowlist):
    assert header_allowlist(header) == allowlist


@pytest.mark.parametrize(
    ("status", "text", "outcome"),
    [
        (200, LLMS, "pass"),
        (404, "", "not-applicable"),
        (429, "", "fail"),
        (None, "", "fail"),
        (200, f"<!DOCTYPE html>\n{LLMS}", "fail"),
        (200, LLMS[2:], "fail"),
        (200, LLMS.replace("](", "] ("), "fail"),
        (200, "# A\n[a](b)", "fail"),
    ],
)
def test_llms_txt_is_audited_by_its_status_and_text(status, text, outcome):
    assert llms_txt(Fetched(url="u", status=status, text=text)).outcome == outcome


@pytest.mark.parametrize(
    ("entry", "names"),
    [
        ({}, None),
        ({"data": {}}, "exactly one"),
        ({"identifier": "shop"}, "identifier"),
        ({"url": "/a"}, "url"),
        ({"displayName": ""}, "displayName"),
        ({"updatedAt": "2027-01-01"}, "updatedAt"),
    ],
)
def test_a_faulty_catalog_entry_fails_and_its_field_is_named(entry, names):
    result = ard_schema(Fetched(url="u", status=200, text=json.dumps({"entries": [ENTRY | entry]})))
    assert result.outcome == ("fail" if names else "pass")
    assert all(names in detail for detail in result.details)


@given(st.text() | JUNK.map(lambda junk: json.dumps({"entries": [junk, dict.fromkeys(ENTRY, junk)]})))
def test_no_file_breaks_an_audit(text):
    file = Fetched(url="u", status=200, text=text)
    assert llms_txt(file).outcome == "fail"
    assert ard_schema(file).outcome == "fail"


def test_layout_shifts_count_by_session():
    def outcome(*times):
        return layout_shift(Visit(frames=[], shifts=[Shift(at=at, score=0.06) for at in times])).outcome

    assert outcome(0, 900) == "fail"
    assert outcome(0, 1100) == "pass"


@given(st.dictionaries(st.sampled_from([*KEYWORDS, "$schema", "$defs"]), JUNK))
def test_no_schema_breaks_a_rule_and_evidence_survives_json(schema):
    evidence = loaded(made("a").model_copy(update={"input_schema": schema}))(JOB)
    assert judge(Evidence.model_validate_json(evidence.model_dump_json()), Policy()) == judge(evidence, Policy())
    assert all(each.path for each in parameters(schema))


@pytest.mark.parametrize(("has_scripts", "visible"), [(True, "unknown"), (False, "no")])
def test_without_a_visit_that_hides_forms_chatgpt_is_unknown_if_a_script_may_add_a_fallback(has_scripts, visible):
    look = loaded(made("ask").model_copy(update={"kind": "declarative"}), has_scripts=has_scripts)
    (form,) = judge(look(JOB), Policy()).tools
    assert form.seen_by["chatgpt"].visible == visible


@pytest.mark.parametrize(
    ("header", "seconds"),
    [
        ("120", 120),
        ("Fri, 01 Jan 2027 00:01:00 GMT", 60),
        ("9999999", 86400),
        ("soon", None),
        ("-1", None),
        (None, None),
    ],
)
def test_retry_after_gives_seconds_up_to_a_day(header, seconds):
    assert retry_after(header, datetime(2027, 1, 1, tzinfo=UTC)) == seconds
