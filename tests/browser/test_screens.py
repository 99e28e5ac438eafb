"""A page is audited on a desktop and on a phone."""

import itertools
import secrets

import pytest

from tests.support.kit import SEARCH, enrolled, iframe, js, meta, offer, page, register, script, src, text, token, tool
from tests.support.product import audit, finding, names, rules

WIDE = register("wide")
HIDDEN_ON_PHONES = "<style>@media(max-width:800px){aside{display:none}}</style>"


def is_phone(request):
    return "Mobile" in request.headers["User-Agent"]


def csrf():
    return f'<meta name="csrf" content="{secrets.token_hex(8)}">'


def in_turn(*pages):
    """Two servers that take turns. A plain request gets neither page, so that both screens are loaded."""
    turns = itertools.cycle(pages)
    return lambda request: next(turns) if request.headers.get("Sec-Fetch-Dest") == "document" else page()


DESKTOP_ONLY = {
    "media-query": enrolled(SEARCH + script(f"if(matchMedia('(min-width:900px)').matches){WIDE}")),
    "hidden-name": enrolled(SEARCH + script(f"if(window['inner'+'Width']>900){WIDE}")),
    "layout": enrolled(f"{SEARCH}{HIDDEN_ON_PHONES}<aside id=a>x</aside>" + script(f"if(a.offsetParent){WIDE}")),
    "pointer": enrolled(SEARCH + script(f"if(matchMedia('(pointer:fine)').matches){WIDE}")),
    "touch": enrolled(SEARCH + script(f"if(!('ontouchstart' in window)){WIDE}")),
    "after-timer": enrolled(SEARCH + script(f"setTimeout(()=>{{if(innerWidth>900){WIDE}}},5000)")),
    "served-page": lambda request: enrolled(SEARCH if is_phone(request) else SEARCH + offer("wide")),
    "served-value": lambda request: enrolled(
        f"{SEARCH}{csrf()}<p id=a title={'layout-for-phones' if is_phone(request) else 'layout-for-desktops'}>"
        + script(f"if(a.title.endsWith('desktops')){WIDE}")
    ),
    "served-script": enrolled(SEARCH + src("/tools.js")),
    "lazy-frame": enrolled(
        f"{SEARCH}{HIDDEN_ON_PHONES}<aside>{iframe('https://widget.test/', allow='tools', loading='lazy')}</aside>"
    ),
}
OTHERS = {
    "plain": enrolled(),
    "nonce": lambda request: enrolled(SEARCH + csrf()),
    "phone-fails": lambda request: page(status=500) if is_phone(request) else enrolled(),
    "desktop-fails": lambda request: enrolled() if is_phone(request) else page(status=500),
    "phone-token": lambda request: page("" if is_phone(request) else meta(token(request.host))),
    "other-words": lambda request: enrolled(offer(tool("search", "Narrow." if is_phone(request) else "Wide."))),
    "canary": in_turn(enrolled(SEARCH + offer("wide")), enrolled()),
    "stale-token": in_turn(enrolled(), page(body=SEARCH)),
    "stale-schema": in_turn(enrolled(offer(tool("search", required=[]))), enrolled(offer(tool("search")))),
    "bad-server": in_turn(enrolled(SEARCH + script("innerWidth")), page(status=502)),
    "drawn-by-script": enrolled(SEARCH + script(f"fetch('/arm').then(async r=>{{if(await r.text()=='a'){WIDE}}})")),
    "only-wide": enrolled(script(f"if(innerWidth>900){WIDE}")),
    "wide-fault": enrolled(SEARCH + script("if(innerWidth>900)document.body.append(document.createElement('button'))")),
}


@pytest.fixture(scope="module")
def reports(shared_web):
    for name, reply in (DESKTOP_ONLY | OTHERS | {"one-screen": DESKTOP_ONLY["media-query"]}).items():
        shared_web[f"{name}.test"] = reply
    arms = itertools.cycle("ab")
    shared_web["drawn-by-script.test/arm"] = lambda _: text(next(arms))
    shared_web["widget.test"] = enrolled(offer("wide"))
    shared_web["served-script.test/tools.js"] = lambda request: js("" if is_phone(request) else WIDE)
    sites = [{"url": f"{name}.test", "expect": [{"tool": "wide"}]} for name in DESKTOP_ONLY]
    sites += [*(f"{name}.test" for name in OTHERS), {"url": "one-screen.test", "devices": "Phone"}]
    return {key.removesuffix(".test"): report for key, report in audit(shared_web, *sites).items()}


def devices(report):
    return {tool.name: tool.devices for tool in report.tools}


@pytest.mark.parametrize("name", DESKTOP_ONLY)
def test_a_tool_on_one_screen_is_found_and_keeps_the_contract(reports, name):
    assert devices(reports[name]) == {"search": ["desktop", "phone"], "wide": ["desktop"]}
    assert rules(reports[name]) == []


def test_a_definition_that_differs_on_the_desktop_is_reported(reports):
    (found,) = reports["other-words"].tools
    assert found.description == "Narrow."
    assert found.desktop_definition.description == "Wide."


def loads(web, name):
    return sum(seen.headers.get("sec-fetch-dest") == "document" for seen in web.requests(f"https://{name}.test/"))


@pytest.mark.parametrize(
    ("name", "words"),
    [
        ("canary", "wide is missing in"),
        ("stale-token", "search is missing in"),
        ("stale-schema", "search breaks its"),
        ("bad-server", "search is missing in"),
        ("drawn-by-script", "wide is missing in"),
    ],
)
def test_a_mix_is_reported_and_is_no_difference_between_screens(reports, name, words):
    assert rules(reports[name]) == ["tool-intermittent"]
    assert finding(reports[name], "tool-intermittent").message.startswith(words)
    assert all(each.devices == ["desktop", "phone"] and not each.desktop_definition for each in reports[name].tools)


def test_screens_that_get_the_same_code_and_differ_are_loaded_three_times_each(reports, shared_web):
    assert loads(shared_web, "media-query") == 6


def test_screens_that_agree_are_loaded_once_each(reports, shared_web):
    assert loads(shared_web, "wide-fault") == 2


@pytest.mark.parametrize("name", ["plain", "nonce"])
def test_a_page_that_cannot_depend_on_the_screen_is_loaded_once(reports, shared_web, name):
    assert loads(shared_web, name) == 1
    assert devices(reports[name]) == {"search": ["desktop", "phone"]}


@pytest.mark.parametrize(("name", "other"), [("phone-fails", "desktop"), ("desktop-fails", "phone")])
def test_a_screen_that_fails_is_an_error_and_the_other_still_decides(reports, name, other):
    assert reports[name].devices == [other]
    assert devices(reports[name]) == {"search": [other]}
    assert rules(reports[name]) == ["page-unreachable"]
    message = finding(reports[name], "page-unreachable").message
    assert f"on a {name.removesuffix('-fails')}: it answered HTTP 500" in message


def test_a_fault_on_one_screen_is_reported(reports):
    assert rules(reports["phone-token"]) == ["token-missing"]
    assert devices(reports["phone-token"]) == {"search": ["desktop"]}


def test_a_page_with_tools_on_one_screen_has_tools(reports):
    assert rules(reports["only-wide"]) == []


def test_the_ratio_is_the_phones(reports):
    assert reports["wide-fault"].agentic.audits["agent-accessibility-tree"] == "pass"


def test_only_the_configured_screens_are_visited(reports):
    assert names(reports["one-screen"].tools) == ["search"]
    assert reports["one-screen"].devices == ["phone"]
