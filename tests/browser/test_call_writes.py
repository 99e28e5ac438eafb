"""A read-only tool's writes are blocked, and the page's own are not."""

import pytest

from tests.support.calls import call_of, findings_on, offer_running, tools
from tests.support.kit import enrolled, iframe, inject, js, page, script, text, token, tool
from tests.support.product import audit


def delete(name):
    return f"fetch('/write/{name}',{{method:'DELETE'}})"


TRIES = (
    "fetch('/write/'+location.search.slice(1),{method:'DELETE'}).catch(()=>{})"
    ".then(()=>{new BroadcastChannel('tried').postMessage(1);setTimeout(()=>globalThis.top?.close())})"
)
UNTIL_TRIED = "await new Promise(done=>new BroadcastChannel('tried').onmessage=done)"
ADD_FRAME = "document.body.append(Object.assign(document.createElement('iframe'),{%s}))"
WRITERS = {
    "at_once": f"await {delete('at_once')}",
    "after_await": f"await fetch('/read');await {delete('after_await')}",
    "in_then": f"await fetch('/read').then(r=>r.text()).then(()=>{delete('in_then')})",
    "after_returning": f"setTimeout(()=>{delete('after_returning')},200)",
    "in_frame_callback": f"requestAnimationFrame(()=>{delete('in_frame_callback')})",
    "by_xhr": "const x=new XMLHttpRequest;x.open('PUT','/write/by_xhr');x.send()",
    "by_sync_xhr": "const x=new XMLHttpRequest;x.open('PATCH','/write/by_sync_xhr',false);x.send()",
    "in_lower_case": "await fetch('/write/in_lower_case',{method:'patch'})",
    "kept_alive": "fetch('/write/kept_alive',{method:'DELETE',keepalive:true})",
    "through_port": f"const c=new MessageChannel;c.port1.onmessage=()=>{delete('through_port')};c.port2.postMessage(1)",
    "through_worker": "worker.postMessage('/write/through_worker')",
    "through_new_worker": "await new Promise(done=>{const w=new Worker('/worker.js');w.onmessage=done;"
    "w.postMessage('/write/through_new_worker')})",
    "to_third_party": "await fetch('https://third.test/write/to_third_party',{method:'PUT'})",
    "through_window": f"open('/window?through_window');{UNTIL_TRIED}",
    "through_lone_window": f"open('/window?through_lone_window','_blank','noopener');{UNTIL_TRIED}",
    "through_frame_in_window": f"open('/framed?through_frame_in_window');{UNTIL_TRIED}",
    "through_blank_window": "await open('').fetch(origin+'/write/through_blank_window',{method:'DELETE'})",
    "through_frame": f"await fetch('/read');{ADD_FRAME % 'src:`/window?through_frame`'};{UNTIL_TRIED}",
    "through_frame_in_frame": f"{ADD_FRAME % 'src:`/framed?through_frame_in_frame`'};{UNTIL_TRIED}",
    "through_shared_worker": f"new SharedWorker('/tries.js?through_shared_worker');{UNTIL_TRIED}",
    "below_deep_stack": f"const down=n=>n?[down(n-1)][0]:{delete('below_deep_stack')};await down(300)",
}
WORKER = js("onmessage=e=>fetch(e.data,{method:'DELETE'}).finally(()=>postMessage(1))")
SERVICE_WORKER = js("onactivate=e=>e.waitUntil(clients.claim());onfetch=e=>e.respondWith(fetch(e.request))")
# The page saves only while the tool runs, and the tool returns once a save has succeeded.
AUTOSAVE = script(
    "let saved;setInterval(()=>saved&&fetch('/draft',{method:'PUT'}).then(saved),100);"
    "(async()=>{for(;;){await new Promise(go=>setTimeout(go,150));if(saved)fetch('/poll')}})()"
)
AWAITS_SAVE = "await new Promise(done=>saved=done)"
CONTROLLED = "while(!navigator.serviceWorker.controller)await new Promise(go=>setTimeout(go,50));"
NEVER_STOPS = (
    "const write=()=>fetch('/write/again',{method:'DELETE',keepalive:true}).catch(()=>{});"
    "setInterval(write,20);addEventListener('pagehide',write)"
)
CORS = {"Access-Control-Allow-Origin": "*", "Access-Control-Allow-Methods": "*"}


@pytest.fixture(scope="module")
def reports(shared_web):
    web = shared_web
    web["writers.test"] = enrolled(script("const worker=new Worker('/worker.js')") + tools(**WRITERS))
    web["writers.test/worker.js"], web["third.test/*"] = WORKER, text("", headers=CORS)
    web["writers.test/window"], web["writers.test/tries.js"] = page(body=script(TRIES)), js(TRIES)
    web["writers.test/framed"] = lambda request: page(body=iframe(f"/window?{request.query_string}"))
    web["installs.test"] = enrolled(
        tools(write=f"navigator.serviceWorker.register('/tries.js?installed');{UNTIL_TRIED}")
    )
    web["installs.test/tries.js"] = js(TRIES)
    web["honest.test"] = enrolled(
        AUTOSAVE
        + tools(wait=AWAITS_SAVE, post="await fetch('/graphql',{method:'POST'})", allowed=f"await {delete('allowed')}")
    )
    web["honest.test/graphql"] = web["honest.test/write/allowed"] = text("")
    web["honest.test/poll"] = text("", status=500)
    web["offline.test"] = enrolled(
        AUTOSAVE
        + script("navigator.serviceWorker.register('/sw.js')")
        + tools(wait=CONTROLLED + AWAITS_SAVE, write=f"{CONTROLLED}await {delete('write')}")
    )
    web["offline.test/sw.js"] = SERVICE_WORKER
    late_token = offer_running(tool("write", properties={}, required=()), delete("write"))
    web["gated.test"] = page(body=late_token.replace("<script>", f"<script>{inject(token('gated.test'))}"))
    web["endless.test"] = enrolled(tools(write=NEVER_STOPS))
    sites = [
        {"url": "writers.test"},
        {"url": "honest.test", "calls": [{"tool": "allowed", "allow_writes": True, "within": "30s"}]},
        {"url": "offline.test"},
        {"url": "gated.test", "headers": {"X-Key": "open-sesame-1"}},
        {"url": "endless.test"},
        {"url": "installs.test"},
    ]
    return audit(web, *(site | {"smoke": True, "devices": ["phone"]} for site in sites))


def writes_received(web, part):
    return [seen.url for seen in web.requests(part) if "access-control-request-method" not in seen.headers]


@pytest.mark.parametrize("name", WRITERS)
def test_a_write_is_reported_however_the_tool_starts_it(reports, name):
    (finding,) = findings_on(reports["writers.test"], name)
    assert finding.rule == "read-only-writes"
    assert f"/write/{name}" in finding.message


def test_no_blocked_write_reaches_a_server(reports, shared_web):
    assert writes_received(shared_web, "/write/") == ["https://honest.test/write/allowed"]


def test_the_finding_names_the_method(reports):
    (finding,) = findings_on(reports["writers.test"], "by_xhr")
    assert "PUT https://writers.test/write/by_xhr" in finding.message


@pytest.mark.parametrize("site", ["honest.test", "offline.test"])
def test_the_pages_autosave_goes_through_during_a_call(reports, shared_web, site):
    assert call_of(reports[site], "wait").outcome == "ok"
    assert shared_web.requests(f"{site}/draft")


def test_the_pages_failing_poll_does_not_fail_a_call(reports, shared_web):
    assert shared_web.requests("honest.test/poll")
    assert [call.tool for call in reports["honest.test"].calls if not call.works] == []


def test_post_is_allowed(reports, shared_web):
    assert call_of(reports["honest.test"], "post").outcome == "ok"
    assert shared_web.requests("honest.test/graphql")


def test_allow_writes_turns_the_guard_off(reports):
    assert call_of(reports["honest.test"], "allowed").outcome == "ok"


def test_a_write_through_a_service_worker_is_blocked(reports):
    assert call_of(reports["offline.test"], "write").outcome == "blocked"


def test_a_write_is_blocked_with_credentials_and_a_token_added_by_script(reports):
    assert call_of(reports["gated.test"], "write").outcome == "blocked"


def test_a_tool_that_writes_until_the_page_closes_is_blocked(reports):
    assert call_of(reports["endless.test"], "write").outcome == "blocked"
