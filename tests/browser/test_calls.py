"""A call fails when it really failed, and only then."""

import json

import pytest

from tests.support.calls import call_of, findings_on, offer_running, tools
from tests.support.kit import enrolled, iframe, js, page, script, text, tool
from tests.support.product import audit

SECRET = "open-sesame-1234567890"
PRIVATE = "ada@mail.test"
COUNT = {"outputSchema": {"type": "object", "properties": {"count": {"type": "integer"}}}}


def content(value, **more):
    return f"return {json.dumps({'content': [{'type': 'text', 'text': value}]} | more)}"


# tool -> (its code, what the finding says)
FAILING = {
    "api_down": ("await fetch('/down?user=ada')", "GET https://shop.test/down answered HTTP 500"),
    "xhr_down": ("const x=new XMLHttpRequest;x.open('POST','/down');x.send()", "POST https://shop.test/down answered"),
    "subdomain_down": (
        "await fetch('https://api.shop.test/down').catch(()=>{})",
        "api.shop.test/down answered HTTP 500",
    ),
    "down_while_page_is_busy": (
        "const sent=fetch('https://api.shop.test/down').catch(()=>{});"
        "for(const start=Date.now();Date.now()-start<300;);await sent",
        "api.shop.test/down answered HTTP 500",
    ),
    "no_connection": ("await fetch('/drop').catch(()=>{})", "GET https://shop.test/drop could not connect"),
    "no_cors": ("await fetch('https://api.shop.test/ok').catch(()=>{})", "was refused by CORS"),
    "worker_down": ("await new Promise(done=>{worker.onmessage=done;worker.postMessage('/down')})", "HTTP 500"),
    "socket_down": (
        "await new Promise(done=>new WebSocket('wss://shop.test/down').onclose=done)",
        "wss://shop.test/down",
    ),
    "throws": ("throw new TypeError('no index')", 'it threw "TypeError: no index".'),
    "throws_text": ("throw 'TypeError: no index'", 'it threw "TypeError: no index"'),
    "throws_object": ("throw {code:3,message:'index is not defined'}", 'it threw "index is not defined"'),
    "returns_error": ("try{shelf}catch(error){return error}", 'it returned "ReferenceError: shelf is not defined"'),
    "returns_failure": ("try{shelf}catch(error){return{ok:false,error}}", "shelf is not defined"),
    "dead_endpoint": ("await fetch('/gone');return []", "GET https://shop.test/gone answered HTTP 404"),
    "long_error": (f"throw TypeError('x'.repeat(174)+'{SECRET}'+'y'.repeat(5000))", "x[secret]yyyyyy…"),
    "huge_result": ("return {text:'x'.repeat(20e6)}", "its result is larger than 5 MB"),
    "huge_error": ("throw Error('x'.repeat(20e6))", "its result is larger than 5 MB"),
    "huge_upload": ("await fetch('/up',{method:'POST',body:'x'.repeat(6e6)}).catch(()=>{})", "send more than 5 MB"),
    "huge_upload_by_worker": ("await new Promise(done=>{worker.onmessage=done;worker.postMessage('/up')})", "5 MB"),
    "huge_upload_by_window": ("open('/sender');await new Promise(done=>onmessage=done)", "5 MB"),
    "down_and_throws": ("await fetch('/down');throw 'sorry'", 'HTTP 500, and it threw "sorry"'),
}
WORKING = {
    "third_party_down": "await fetch('https://stats.test/down',{mode:'no-cors'})",
    "falls_back": "if(!(await fetch('/gone')).ok)await fetch('/worker.js')",
    "no_error": "return {error:null,errors:[],found:false}",
    "cancels": "await fetch('/slow',{signal:AbortSignal.timeout(50)}).catch(()=>{})",
    "retries": "while(!(await fetch('/flaky')).ok);",
    "broken_picture": "await new Promise(done=>Object.assign(new Image,{onerror:done,src:'/down'}))",
    "debugs": "debugger",
    "private": content(PRIVATE),
}
FLOODS = "for(let n=0;;n++)await fetch('data:,'+'x'.repeat(1e6)+n)"
FORMS = (
    '<form toolname="ask" tooldescription="Asks." toolautosubmit id="ask"><input name="q" aria-label="Q"></form>'
    '<form toolname="order" tooldescription="Orders." toolautosubmit action="/down" method="post"></form>'
    '<form toolname="thank" tooldescription="Leads to a page with no token." toolautosubmit action="/thanks"></form>'
    '<form toolname="sized" tooldescription="Größe." toolautosubmit onsubmit="event.preventDefault();'
    'event.respondWith(Promise.resolve(String([...new FormData(this)])))"><input name="größe" aria-label="G"></form>'
    '<form toolname="manual" tooldescription="Waits."><input name="n" autocomplete="cc-number" aria-label="N">'
    '<input name="p" type="password" aria-label="P"><button>Go</button></form>'
) + script(
    "ask.addEventListener('submit',e=>{e.preventDefault();"
    "e.respondWith(fetch('/gone').then(()=>fetch('/down')).then(()=>'sent'))})"
)
CLASS_TOOL = script(
    "class Hours{get name(){return 'of_class'}description='Hours.';annotations={readOnlyHint:true};"
    "execute(){return '9 to 5'}};document.modelContext.registerTool(Object.freeze(new Hours))"
)


def only_on(query, name):
    return tools(**{name: ""}).replace("<script>", f"<script>if(matchMedia('({query}:900px)').matches)")


@pytest.fixture(scope="module")
def reports(shared_web):
    web = shared_web
    for host in ("shop.test", "api.shop.test", "stats.test", "forms.test"):
        web[f"{host}/down"] = text("", status=500)
    web["api.shop.test/ok"], web["shop.test/slow"] = text(""), text("", delay=30)
    web["shop.test/drop"] = lambda request: request.transport.abort()
    web["shop.test/flaky"] = lambda _: text("", status=503 if len(web.requests("/flaky")) == 1 else 200)
    web["shop.test/worker.js"] = js(
        "onmessage=e=>fetch(e.data,e.data=='/up'?{method:'POST',body:new Uint8Array(6e6)}:{})"
        ".finally(()=>postMessage(1))"
    )
    upload = "fetch('/up',{method:'POST',body:'x'.repeat(6e6)}).finally(()=>opener.postMessage(1))"
    web["shop.test/sender"] = page(body=script(upload))
    web["shop.test/mine"] = text("", status=401)
    web["widget.test"] = enrolled(tools(in_frame=""))
    web["shop.test"] = enrolled(
        script("const worker=new Worker('/worker.js')")
        + tools(**{name: code for name, (code, _) in FAILING.items()}, **WORKING)
        + CLASS_TOOL
        + offer_running(tool("wrong_output", required=()) | COUNT, f"return {{count:'{PRIVATE}'}}")
        + offer_running(tool("right_output", required=()) | COUNT, content('{"count":3}'))
        + offer_running(tool("search"), "await fetch('/ran/'+input.query);throw Error('no '+input.query)")
        + tools(needs_state="throw Error('先にノートを開いてください')")
        + offer_running(tool("shoes", properties={"größe": {"type": "object"}}, required=()), "return input")
        + offer_running(
            tool("order", properties={"id": {"examples": ["A-1"]}}, required=["id"]),
            "throw Error((await fetch('/orders/'+input.id)).status)",
        )
        + tools(needs_login="throw Error((await fetch('/mine')).status)", unclear="return{ok:false}")
        + tools(declines=content("Error: Bitte zuerst anmelden.", isError=True))
        + tools(json_text=content('[{"name":"Sencha"}]'))
        + iframe("https://widget.test/", allow="tools")
    )
    web["forms.test"] = web["thanks.test"] = enrolled(FORMS)
    web["thanks.test/thanks"] = page(body="Thank you")
    web["moves.test"] = enrolled(
        tools(hangs="for(;;);", leaves="location='/bare'", lost="location='/gone'", stays="", last="")
    )
    web["late.test"] = enrolled(
        tools(
            first="const wait=()=>window.begun?location='/bare':setTimeout(wait,300);window.armed=1;wait()",
            second="if(window.armed){window.begun=1;await new Promise(()=>{})}else await fetch('/ran')",
        )
    )
    web["late.test/ran"], web["late.test/bare"], web["moves.test/bare"] = text(""), enrolled(""), page(body="")
    web["floods.test"] = enrolled(tools(floods=FLOODS, after=""))
    web["noisy.test"] = enrolled(f'<button onclick="(async()=>{{{FLOODS}}})()">Go</button>')
    noisy = {"name": "go", "steps": [{"click": "button"}, {"wait": "#never"}]}
    web["screens.test"] = enrolled(only_on("min-width", "wide") + only_on("max-width", "narrow"))
    searches = [{"tool": "search", "input": each} for each in ({"query": "tea"}, {"query": "cups"}, {"qeury": "x"})]
    json_text = {"tool": "json_text", "contains": ['"name":"Sencha"'], "within": "30s"}
    shoes = {"tool": "shoes", "input": {"größe": {"色": "é"}}, "result": {"$['größe']['色']": "é"}, "within": "30s"}
    sized = {"tool": "sized", "input": {"größe": "m"}, "contains": "größe,m", "allow_writes": True, "within": "30s"}
    form_calls = [{"tool": name, "allow_writes": True, "within": "30s"} for name in ("ask", "manual", "order")]
    moves = [{"tool": "hangs", "within": "1s"}, {"tool": "last", "within": "30s"}]
    phone = {"devices": ["phone"]}
    return audit(
        web,
        {"url": "moves.test", "smoke": True, "calls": moves} | phone,
        {
            "url": "shop.test",
            "smoke": True,
            "timeout": "3m",
            "calls": [*searches, json_text, shoes],
            "headers": {"X-Key": SECRET},
        },
        {"url": "forms.test", "calls": [sized, *form_calls]} | phone,
        {"url": "thanks.test", "calls": [{"tool": "thank", "allow_writes": True, "within": "30s"}]} | phone,
        {"url": "floods.test", "calls": [{"tool": name, "within": "2m"} for name in ("floods", "after")]} | phone,
        {"url": "noisy.test", "scenarios": [noisy], "timeout": "6m"} | phone,
        {"url": "late.test", "smoke": True} | phone,
        {"url": "screens.test", "smoke": True, "expect": [{"tool": "wide"}, {"tool": "narrow"}]},
    )


@pytest.mark.parametrize("name", FAILING)
def test_a_failed_call_says_why(reports, name):
    (finding,) = findings_on(reports["shop.test"], name)
    assert finding.rule == "call-failed"
    assert finding.severity == "error"
    assert FAILING[name][1] in finding.message


@pytest.mark.parametrize("name", [*WORKING, "of_class", "in_frame", "right_output", "json_text"])
def test_a_working_tool_passes(reports, name):
    assert call_of(reports["shop.test"], name).outcome == "ok"


def test_a_result_that_breaks_the_output_schema_fails(reports):
    (finding,) = findings_on(reports["shop.test"], "wrong_output")
    assert "count must be of type integer" in finding.message


@pytest.mark.parametrize(
    ("name", "reason"), [("needs_state", "先にノートを"), ("needs_login", "a login"), ("declines", "zuerst anmelden")]
)
def test_a_tool_that_declines_a_smoke_call_is_not_broken(reports, name, reason):
    reasons = {skipped.tool: skipped.reason for skipped in reports["shop.test"].skipped_calls}
    assert reason in reasons[name]
    assert findings_on(reports["shop.test"], name) == []


def test_an_example_that_has_failed_is_not_proposed_again(reports):
    (skipped,) = [each for each in reports["shop.test"].skipped_calls if each.tool == "order"]
    assert "the example in its own schema" in skipped.reason
    assert 'input = { id = "..." }' in skipped.config


@pytest.mark.parametrize(("site", "name"), [("shop.test", "shoes"), ("forms.test", "sized")])
def test_an_input_may_have_keys_in_any_script(reports, site, name):
    assert call_of(reports[site], name).outcome == "ok"


def test_a_tool_that_leads_to_a_missing_page_fails(reports):
    assert call_of(reports["moves.test"], "lost").detail == "GET https://moves.test/gone answered HTTP 404"


def test_a_smoke_calls_error_that_we_cannot_read_is_a_warning(reports):
    (finding,) = findings_on(reports["shop.test"], "unclear")
    assert finding.severity == "warning"


def test_a_form_field_is_sensitive_by_its_attributes(reports):
    (finding,) = [each for each in reports["forms.test"].findings if each.rule == "sensitive-parameter"]
    assert "a card number (n) and a password (p)" in finding.message


def test_no_result_is_in_the_report(reports):
    assert PRIVATE not in reports["shop.test"].model_dump_json()


def test_each_call_of_one_tool_has_its_own_finding(reports):
    messages = {finding.subject: finding.message for finding in findings_on(reports["shop.test"], "search")}
    assert "no tea" in messages["search"]
    assert "no cups" in messages["search call 2"]


def test_a_typo_in_the_config_runs_nothing(reports, shared_web):
    assert call_of(reports["shop.test"], "search", 3).outcome == "refused"
    assert [seen.url for seen in shared_web.requests("/ran/")] == [
        "https://shop.test/ran/tea",
        "https://shop.test/ran/cups",
    ]


@pytest.mark.parametrize(("name", "request_made"), [("ask", "GET"), ("order", "POST")])
def test_a_form_fails_when_its_request_does(reports, name, request_made):
    assert f"{request_made} https://forms.test/down answered HTTP 500" in call_of(reports["forms.test"], name).detail


def test_a_form_works_though_the_next_page_has_no_api(reports):
    assert call_of(reports["thanks.test"], "thank").outcome == "ok"


def test_a_form_that_waits_for_a_person_is_not_called(reports):
    assert call_of(reports["forms.test"], "manual").fault == "needs-person"


def test_a_call_that_floods_us_with_events_is_ended(reports):
    assert call_of(reports["floods.test"], "floods").detail == "it caused more than 64 MB of browser events"
    assert call_of(reports["floods.test"], "after").outcome == "ok"


def test_so_is_a_scenario_without_calls(reports):
    (finding,) = [each for each in reports["noisy.test/ (go)"].findings if each.is_fault]
    assert "more than 64 MB of browser events" in finding.message


def test_a_body_past_the_limit_is_not_sent(reports, shared_web):
    assert shared_web.requests("/up") == []


def test_a_tool_that_hangs_the_page_fails(reports):
    assert call_of(reports["moves.test"], "hangs").detail == "it gave no result within 6 s"


@pytest.mark.parametrize("name", ["leaves", "stays", "last"])
def test_a_call_works_after_another_has_hung_or_left_the_page(reports, name):
    assert call_of(reports["moves.test"], name).outcome == "ok"


def test_a_call_starts_again_if_an_earlier_one_takes_its_page_away(reports, shared_web):
    assert [call.outcome for call in reports["late.test"].calls] == ["ok", "ok"]
    assert len(shared_web.requests("late.test/ran")) == 1


@pytest.mark.parametrize("name", ["wide", "narrow"])
def test_a_tool_is_called_on_the_screen_that_has_it(reports, name):
    assert call_of(reports["screens.test"], name).outcome == "ok"


def test_a_tool_on_one_screen_only_keeps_its_contract(reports):
    assert [each.message for each in reports["screens.test"].findings if each.rule == "contract-broken"] == []
