"""Why a page lacks its tools: a script that fails or throws, or that waits for input or consent."""

import asyncio

import pytest

from auditor.collect import limits
from auditor.collect.collector import Collector
from auditor.collect.tab.tab import Tab
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.policy import Policy
from auditor.rules import judge
from tests.support.kit import (
    NEVER,
    SEARCH,
    SHOP,
    enrolled,
    iframe,
    js,
    later,
    offer,
    page,
    register,
    script,
    src,
    text,
    token,
)
from tests.support.product import audit, audit_expecting, configured, finding, names, rules

TOOLS = register("search")
THROWS = "const settings={};settings.base.replace('/','');"
TRACKER = src("https://cdn.test/blocked.js", async_="")
LOAD_TOOLS = "document.body.append(Object.assign(document.createElement('script'),{src:'https://cdn.test/tools.js'}))"
# host -> (its body, the rule, what the finding says)
FAULTS = {
    "missing": (src("/gone.js"), "script-failed", "/gone.js did not load: it answered HTTP 404"),
    "html": (src("/html.js"), "script-failed", "Content-Type is text/html"),
    "html-module": (src("/html.js", type="module"), "script-failed", "Content-Type is text/html"),
    "html-import": (script("import('/html.js').catch(()=>{})"), "script-failed", "Content-Type is text/html"),
    "nosniff": (src("/nosniff.js"), "script-failed", "Content-Type is text/plain"),
    "cors": (src("https://cdn.test/tools.js", type="module"), "script-failed", "CORS"),
    "integrity": (src("/tools.js", integrity="sha256-" + "A" * 43 + "="), "script-failed", "integrity"),
    "library": (src("https://cdn.test/gone.js") + script("library.start()"), "script-failed", "cdn.test/gone.js"),
    "throws": (TRACKER + src("/throws.js"), "script-threw", "/throws.js threw TypeError"),
    "other-origin": (src("https://cdn.test/throws.js"), "script-threw", "reading 'replace'"),
    "rejects": (script("(async()=>{await 0;throw new Error('no store')})()"), "script-threw", "no store"),
    "throws-much": (src("/throws-much.js"), "script-threw", "/throws-much.js threw RangeError: no store xxx"),
    "rejects-much": (script("Promise.reject('no store '+'x'.repeat(1e6))"), "script-threw", "no store xxx"),
    "syntax": (script("let let = 1"), "script-threw", "SyntaxError"),
    "refused": (offer("bad name"), "registration-failed", "bad name"),
}
MESS = {
    "tracker": SEARCH + TRACKER,
    "unrelated": SEARCH + later(10, "carousel.start()"),
    "plain-type": src("/plain.js"),
    "advert-throws": SEARCH + iframe("https://cdn.test/advert"),
}


def delayed(*types):
    return script(
        f"let done;for(const type of {list(types)})addEventListener(type,()=>{{if(!done){LOAD_TOOLS};done=true}})"
    )


DORMANT = {
    **{kind: delayed(kind) for kind in ("keydown", "wheel", "mousemove", "mouseover", "touchstart")},
    "any-input": delayed("scroll", "keydown") + '<div style="height:5000px"></div>',
    "then-waits": script(
        f"onkeydown=()=>{{{TOOLS};fetch('/never');setInterval(()=>fetch('/never?'+Date.now()),4000)}}"
    ),
    "then-timer": script(f"onkeydown=()=>setTimeout(()=>{TOOLS},1500)"),
}
OTHERS = {
    "click": script("for(const type of ['click','keydown'])addEventListener(type,()=>type=='click'&&fetch('/clicked'))")
    + SEARCH,
    "consent": "<button>Allow all</button>"
    + TRACKER
    + '<script type="text/plain" data-category="tools" data-src="/tools.js"></script>',
    "two-frames": SEARCH + iframe("https://cdn.test/widget?a") + iframe("https://cdn.test/widget?b", allow="payment"),
    "new-name": SEARCH + iframe("https://cdn.test/widget", allow="tool-composition"),
    "own-mess": SEARCH + src("/gone.js"),
    "attributed": src("/tools.js") + offer("inline"),
}


@pytest.fixture(scope="module")
def web(shared_web):
    files = {
        "/tools.js": js(TOOLS),
        "/throws-much.js": js("throw new RangeError('no store '+'x'.repeat(1e6))"),
        "/throws.js": js(THROWS + TOOLS),
        "/html.js": page(),
        "/plain.js": text(TOOLS),
        "/nosniff.js": text(TOOLS, headers={"X-Content-Type-Options": "nosniff"}),
        "/never": text("", delay=NEVER),
        "/blocked.js": js("", status=403),
        "/advert": page(body=script(THROWS)),
        "/widget": enrolled(offer("book")),
    }
    bodies = {name: body for name, (body, *_) in FAULTS.items()} | MESS | DORMANT | OTHERS
    for name, body in (bodies | {"cdn": ""}).items():
        shared_web[f"{name}.test"] = enrolled(body)
        shared_web[f"{name}.test/*"] = lambda request: files.get(request.path)
    widgets = "".join(iframe(f"https://{host}.test/widget", allow="tools") for host in ("cdn", "own-mess"))
    headers = {"Origin-Trial": token("header.test"), "Permissions-Policy": "tools=(self), tool-composition=(self)"}
    shared_web["header.test"] = page(body=SEARCH + widgets, headers=headers)
    return shared_web


@pytest.fixture(scope="module")
def reports(web):
    sites = [{"url": f"{name}.test", "devices": "phone"} for name in (*FAULTS, *MESS, *DORMANT, *OTHERS, "header")]
    return audit_expecting(web, {}, *sites)


@pytest.mark.parametrize("name", FAULTS)
def test_the_cause_of_a_page_without_tools_is_its_one_error(reports, name):
    _, rule, says = FAULTS[name]
    (found,) = [each for each in reports[name].findings if each.severity != "info"]
    assert found.rule == rule
    assert found.severity == "error"
    assert says in found.message


@pytest.mark.parametrize("name", MESS)
def test_ordinary_mess_is_no_fault(reports, name):
    assert names(reports[name].tools) == ["search"]
    assert rules(reports[name]) == []


def test_errors_are_recorded_though_they_are_no_fault(reports):
    (error,) = reports["unrelated"].errors
    assert error.message == "ReferenceError: carousel is not defined"
    assert reports["advert-throws"].errors == []


def test_the_sites_own_failed_script_is_a_warning_while_it_has_tools(reports):
    assert finding(reports["own-mess"], "script-failed").severity == "warning"


def test_a_tool_names_its_script(reports):
    assert [tool.script for tool in reports["attributed"].tools] == [
        "https://attributed.test/",
        "https://attributed.test/tools.js",
    ]


@pytest.mark.parametrize("name", DORMANT)
def test_a_tool_that_waits_for_input_is_dormant(reports, name):
    assert reports[name].tools == []
    assert names(reports[name].dormant_tools) == ["search"]
    assert rules(reports[name]) == ["tools-need-interaction"]


def test_input_that_the_browser_confirms_and_drops_is_given_again(web, monkeypatch):
    send, dropped = Tab.send, []

    async def drop_first_wheel(tab, method, **params):
        if params.get("type") == "mouseWheel" and not dropped:
            dropped.append(params)
            return {}
        return await send(tab, method, **params)

    monkeypatch.setattr(Tab, "send", drop_first_wheel)
    assert names(audit(web, {"url": "wheel.test", "devices": "phone"})["wheel.test"].dormant_tools) == ["search"]
    assert dropped


def test_the_input_never_clicks(reports, web):
    assert web.requests("/clicked") == []


def test_scripts_held_for_consent_are_named_with_the_step_that_gives_it(reports):
    assert rules(reports["consent"]) == ["no-tools"]
    assert "https://consent.test/tools.js" in finding(reports["consent"], "no-tools").message
    assert '{ click = "text=Allow all" }' in finding(reports["consent"], "no-tools").fix


def test_each_blocked_frame_has_its_own_finding(reports):
    first, second = [each for each in reports["two-frames"].findings if each.rule == "frame-not-delegated"]
    assert 'allow="tools; tool-composition"` on the iframe with src https://cdn.test/widget?a' in first.fix
    assert 'allow="payment; tools; tool-composition"` on the iframe with src https://cdn.test/widget?b' in second.fix


def test_each_frame_that_a_header_blocks_has_its_own_finding(reports):
    first, second = [each for each in reports["header"].findings if each.rule == "frame-not-delegated"]
    assert "https://cdn.test/widget are stopped" in first.message
    assert "https://own-mess.test/widget are stopped" in second.message
    assert 'tools=(self "https://cdn.test" "https://own-mess.test")' in first.fix


def test_a_policy_name_that_the_browser_ignores_is_named(reports):
    """This fails, as it should, once the tests run on a browser that knows the new name."""
    report = reports["new-name"]
    assert names(report.tools) == ["search"]
    assert "ignores the name tool-composition" in finding(report, "frame-not-delegated").message


def test_a_script_fault_explains_a_loss_only_if_it_is_new_or_in_the_tools_script(reports, web):
    def lost(name, script_url, harmless):
        return [ExpectedTool(name="gone", script=f"https://{name}.test{script_url}", harmless_errors=harmless)]

    old = {name: [error.key for error in reports[name].errors] for name in ("unrelated", "own-mess", "tracker")}
    expected = {
        "unrelated.test": lost("unrelated", "/", old["unrelated"]),
        "own-mess.test": lost("own-mess", "/gone.js", old["own-mess"]),
        "tracker.test": lost("tracker", "/", []),
    }
    again = audit_expecting(web, expected, *expected)
    assert rules(again["unrelated"]) == []
    assert finding(again["own-mess"], "script-failed").tools == ["gone"]
    assert finding(again["tracker"], "script-failed").severity == "error"


@pytest.fixture(scope="module")
def site_reports(web):
    web["app.test/*"] = enrolled()
    web["mixed.test"], web["mixed.test/bare"] = enrolled(), page()
    web["down.test"], web["www.down.test"] = page(status=500), page()
    web["someone.github.io"] = enrolled()
    return audit(web, "app.test", {"url": "mixed.test", "pages": ["/", "/bare"]}, "down.test", "someone.github.io")


@pytest.mark.parametrize("name", ["llms-txt", "ard-schema"])
def test_a_server_that_answers_every_path_is_named(site_reports, name):
    assert "every path" in site_reports["app.test"].agentic.details[name][0]


def test_a_page_that_lacks_the_sites_token_is_told_to_add_it(site_reports):
    fix = finding(site_reports["mixed.test/bare"], "token-missing").fix
    assert "Add the same meta tag" in fix
    assert "Register" not in fix


def test_the_www_host_is_checked_though_the_page_fails(site_reports):
    assert rules(site_reports["down.test"]) == ["host-uncovered", "page-unreachable"]


def test_a_name_that_a_platform_gives_out_has_no_www_host(site_reports, web):
    assert web.requests("www.someone") == []
    assert len(site_reports["someone.github.io"].hosts) == 1


def screenshots(web, reply, *settings):
    async def take(more):
        async with Collector(configured(web, {"url": SHOP, **more})) as collector:
            evidence = await collector.collect(Job(site=SHOP, url=f"{SHOP}/", screenshot=True, sibling_host=False))
        return judge(evidence, Policy()).screenshot

    web["shop.test"] = reply
    return [asyncio.run(take(more)) for more in settings]


@pytest.mark.parametrize("reply", [enrolled(), page(status=403)], ids=["loaded", "blocked"])
def test_a_screenshot_is_a_small_jpeg(web, reply):
    (picture,) = screenshots(web, reply, {})
    assert picture.startswith(b"\xff\xd8")
    assert len(picture) <= limits.SCREENSHOT_BYTES


def test_a_scenario_that_types_a_secret_has_no_screenshot_and_no_echo(web, monkeypatch):
    monkeypatch.setenv("PIN", "x7")
    web["shop.test"] = enrolled(SEARCH + "<input id=pin oninput=\"history.replaceState(0,'','?pin='+value)\">")
    scenario = {"name": "account", "steps": [{"fill": "#pin", "value": "${PIN}"}]}

    async def collect():
        async with Collector(configured(web, {"url": SHOP, "devices": "phone", "scenarios": [scenario]})) as collector:
            return await collector.collect(Job(site=SHOP, url=f"{SHOP}/", scenario="account", screenshot=True))

    report = judge(asyncio.run(collect()), Policy())
    assert (report.screenshot, report.final_url, rules(report)) == (None, f"{SHOP}/?pin=[secret]", [])


def test_a_site_with_credentials_has_a_screenshot_only_if_it_asks(web):
    login = {"basic_auth": {"username": "staging", "password": "secret words"}}
    by_default, asked = screenshots(web, enrolled(), login, login | {"screenshots": True})
    assert by_default is None
    assert asked
