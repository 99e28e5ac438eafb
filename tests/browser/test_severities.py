"""Faults that look like others, or worse than they are: sandboxes, blocked scripts, aborts, repeats and redirects."""

import json

import pytest

from auditor.model.jobs import ExpectedTool
from tests.support.kit import SEARCH, enrolled, iframe, js, offer, redirect, register, script, src, tool
from tests.support.product import audit, audit_expecting, finding, names, rules

ONLY_FILES = {"Content-Security-Policy": "img-src *; script-src 'self'"}
ABORTS = script(
    f"const stop=new AbortController;{register('track', options='{signal:stop.signal}')}setTimeout(()=>stop.abort(),50)"
)
FIELDS = "".join(f'<input name="field{number}">' for number in range(60))


def in_turn(*tool_names):
    tools = json.dumps([tool(name) for name in tool_names])
    return script(
        f"(async()=>{{for(const t of {tools})await document.modelContext.registerTool({{...t,execute(){{}}}})}})()"
    )


def widget(path="/", **attributes):
    return enrolled(SEARCH + iframe(f"https://widget.test{path}", **{"allow": "tools; tool-composition"} | attributes))


# host -> (its page, the one rule that it breaks, the severity, what the finding says)
FAULTS = {
    "sandboxed-frame": (widget(sandbox="allow-scripts"), "document-sandboxed", "error", "sandbox attribute"),
    "sandboxed-parent": (
        widget("/outer", sandbox="allow-scripts"),
        "document-sandboxed",
        "error",
        "iframe of https://widget.test/outer lacks allow-same-origin",
    ),
    "sandboxed-page": (
        enrolled(headers={"Content-Security-Policy": "img-src *; sandbox allow-scripts"}),
        "document-sandboxed",
        "error",
        "sandbox directive in the Content-Security-Policy",
    ),
    "inline-tool": (
        enrolled(src("/tools.js") + offer("launch"), headers=ONLY_FILES),
        "script-blocked",
        "error",
        "has script-src 'self', which stops the inline script on line 1. That registers launch.",
    ),
    "inline-other-alone": (enrolled(script("track()"), headers=ONLY_FILES), "no-tools", "warning", "inline script"),
    "aborts": (enrolled(ABORTS), "tool-aborted", "warning", "registers track, and then aborts the signal"),
    "aborted-before": (
        enrolled(offer("track", options="{signal:AbortSignal.abort()}")),
        "tool-aborted",
        "warning",
        "registers track",
    ),
    "aborts-known": (enrolled(SEARCH + ABORTS), "tool-aborted", "error", "registers track"),
    "twice": (
        enrolled(offer("search", tool("track", "Follows a parcel.")) * 2),
        "registration-failed",
        "warning",
        "search and track twice",
    ),
    "twice-changed": (
        enrolled(SEARCH + offer(tool("search", "Looks further."))),
        "registration-failed",
        "error",
        "earlier definition",
    ),
    "twice-stops": (enrolled(in_turn("a", "a", "later")), "registration-failed", "error", "its script: later"),
    "many-fields": (
        enrolled(f'<form toolname="ask" tooldescription="Asks.">{FIELDS}</form>'),
        "form-invalid",
        "warning",
        "57 more with this fault, 60 in all",
    ),
}
HARMLESS = {
    "sandboxed-with-origin": widget(sandbox="allow-scripts allow-same-origin"),
    "sandboxed-advert": widget("/advert", sandbox="allow-scripts"),
    "inline-other": enrolled(src("/tools.js") + script("track('modelContext' in document)"), headers=ONLY_FILES),
    "inline-reported": enrolled(headers={"Content-Security-Policy-Report-Only": "script-src 'self'"}),
    "aborts-new": enrolled(SEARCH + ABORTS),
    "old-name": widget(allow="payment; tools"),
}


@pytest.fixture(scope="module")
def web(shared_web):
    for name, reply in ({name: reply for name, (reply, *_) in FAULTS.items()} | HARMLESS).items():
        shared_web[f"{name}.test"], shared_web[f"{name}.test/tools.js"] = reply, js(register("search"))
    shared_web["widget.test"], shared_web["widget.test/advert"] = enrolled(offer("book")), enrolled(script("0"))
    shared_web["widget.test/outer"] = enrolled(iframe("/", allow="tools *"))
    return shared_web


@pytest.fixture(scope="module")
def reports(web):
    sites = [{"url": f"{name}.test", "devices": "phone"} for name in (*FAULTS, *HARMLESS)]
    return audit_expecting(web, {"aborts-known.test": [ExpectedTool(name="track")]}, *sites)


@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_has_its_own_cause_and_severity(reports, name):
    _, rule, severity, says = FAULTS[name]
    (found,) = [each for each in reports[name].findings if each.is_fault and each.rule != "frame-wildcard"]
    assert (found.rule, found.severity) == (rule, severity)
    assert says in found.message


@pytest.mark.parametrize("name", HARMLESS)
def test_a_near_miss_is_no_fault(reports, name):
    assert "search" in names(reports[name].tools)
    assert rules(reports[name]) == []


def test_a_frame_is_told_to_allow_both_names_of_the_policy(reports):
    assert 'allow="payment; tools; tool-composition"' in finding(reports["old-name"], "policy-renamed").fix
    assert "policy-renamed" not in [each.rule for each in reports["sandboxed-with-origin"].findings]


def test_a_listed_page_that_leads_to_another_is_a_warning(web):
    web["moved.test"], web["moved.test/cart"] = redirect("/start"), redirect("/start")
    web["moved.test/help"], web["moved.test/*"] = redirect("/de/help/?from=1"), enrolled()
    found = audit(web, {"url": "moved.test", "pages": ["/", "/cart", "/help"], "devices": "phone"})
    assert {key: rules(report) for key, report in found.items() if rules(report)} == {
        "moved.test/cart": ["page-redirected"]
    }
    assert "/cart leads to https://moved.test/start" in finding(found["moved.test/cart"], "page-redirected").message


def test_the_config_can_say_that_tokens_are_no_longer_needed(web):
    web["shipped.test"] = enrolled(days=-1)
    report = audit(web, "shipped.test", browser={"needs_token": False})["shipped.test"]
    assert names(report.tools) == ["search"]
    assert rules(report) == []
