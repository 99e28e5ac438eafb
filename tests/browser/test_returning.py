"""What a visitor gets who comes back, once a service worker serves the page."""

import pytest

from tests.support.kit import SEARCH, enrolled, js, later, offer, page, register, script, src, tool
from tests.support.product import audit, finding, names, rules

INSTALL = "navigator.serviceWorker.register('/sw.js')"
TRACK = tool("track", "Follows a parcel.")
PASSES_ON = "onfetch=e=>e.respondWith(fetch(e.request))"
KEEPS_SHELL = (
    "oninstall=e=>e.waitUntil(new Promise(go=>setTimeout(go,300)).then(()=>caches.open('a')).then(c=>c.add('/shell')));"
    "addEventListener('fetch',e=>{if(e.request.mode=='navigate')e.respondWith(caches.match('/shell'))})"
)
FETCHES_SHELL = "onfetch=e=>{if(e.request.mode=='navigate')e.respondWith(fetch('/shell'))}"
OLD_SHELL = "e.respondWith(new Response('<p>Old',{headers:{'Content-Type':'text/html'}}))"
OLD_SCRIPT = "onfetch=e=>{if(e.request.url.endsWith('/tools.js'))e.respondWith(new Response(''))}"
FROM_WEB_WORKER = f"new Worker(URL.createObjectURL(new Blob(['postMessage(1)']))).onmessage=()=>{register('search')}"
PINS = {"headers": {"X-Version": "next"}, "cookies": {"arm": "b"}, "locale": "de-DE"}


def installs(body=SEARCH):
    return enrolled(body + script(INSTALL))


def only_when_pinned(request):
    wanted = {"X-Version": "next", "Cookie": "arm=b", "Accept-Language": "de-DE", "User-Agent": "Mobile"}
    is_pinned = all(value in request.headers.get(name, "") for name, value in wanted.items())
    return installs(SEARCH + offer(TRACK) * is_pinned)


# host -> (its page, its worker, its shell, the tools that it loses, what the finding says)
LOSSES = {
    "expired": (installs(), KEEPS_SHELL, enrolled(days=-5), ["search"], "token-expired"),
    "late": (
        enrolled(SEARCH + later(15000, INSTALL)),
        "importScripts('/shell.js')",
        page(),
        ["search"],
        "token-missing",
    ),
    "gone-script": (installs(), KEEPS_SHELL, enrolled(src("/old.js")), ["search"], "/old.js did not load"),
    "old-script": (installs(SEARCH + src("/tools.js")), OLD_SCRIPT, None, ["track"], "/tools.js with an old"),
    "broken": (installs(), "onfetch=e=>e.respondWith(Promise.reject())", None, ["search"], "does not load"),
    "phones": (
        installs(),
        f"onfetch=e=>navigator.userAgentData.mobile&&{OLD_SHELL}",
        None,
        ["search"],
        "token-missing",
    ),
    "headers": (installs(), KEEPS_SHELL, enrolled(days=-5), ["search"], "token-expired"),
    "session": (installs(script(FROM_WEB_WORKER)), KEEPS_SHELL, enrolled(days=-5), ["search"], "token-expired"),
}
FINE = {
    "good-shell": (installs(), KEEPS_SHELL, enrolled()),
    "push-only": (installs(), "onpush=()=>{}", None),
    "no-install": (installs(), KEEPS_SHELL, None),
    "first-time": (
        installs(SEARCH + script(f"if(!localStorage.seen){register(TRACK)};localStorage.seen=1")),
        PASSES_ON,
        None,
    ),
    "pinned-shell": (only_when_pinned, KEEPS_SHELL, only_when_pinned),
    "pinned-network": (only_when_pinned, PASSES_ON, None),
}


@pytest.fixture(scope="module")
def reports(shared_web, tmp_path_factory):
    state = tmp_path_factory.mktemp("login") / "state.json"
    state.write_text('{"cookies": []}')
    settings = {
        "session": {"storage_state": str(state)},
        **dict.fromkeys(("headers", "pinned-shell", "pinned-network"), PINS),
    }
    for name, (home, worker, shell, *_) in (LOSSES | FINE).items():
        files = {"/sw.js": js(worker), "/shell": shell, "/shell.js": js(KEEPS_SHELL), "/tools.js": js(register(TRACK))}
        for path, reply in {"/": home, **files}.items():
            shared_web[f"{name}.test{path}"] = reply
    return audit(
        shared_web, *({"url": f"{name}.test", "devices": "phone", **settings.get(name, {})} for name in LOSSES | FINE)
    )


@pytest.mark.parametrize("name", LOSSES)
def test_a_loss_names_the_tool_the_worker_and_the_cause(reports, name):
    *_, lost, says = LOSSES[name]
    report = reports[f"{name}.test"]
    assert rules(report) == ["lost-on-return"]
    found = finding(report, "lost-on-return")
    assert found.tools == lost
    assert f"https://{name}.test/sw.js" in found.message
    assert says in found.message
    assert set(lost) <= set(names(report.tools))


@pytest.mark.parametrize("name", FINE)
def test_a_worker_that_costs_no_tool_is_no_fault(reports, name):
    assert rules(reports[f"{name}.test"]) == []


@pytest.mark.parametrize(
    ("name", "loads"), [("push-only", 1), ("no-install", 1), ("good-shell", 2), ("pinned-network", 2)]
)
def test_only_a_worker_with_a_fetch_handler_costs_a_load(reports, name, loads):
    assert reports[f"{name}.test"].cost == loads


def test_a_workers_own_requests_have_the_pins(reports):
    assert names(reports["pinned-shell.test"].tools) == ["search", "track"]
    assert reports["pinned-shell.test"].cost == 2


# host -> (its worker, the loads of two first visits and their returns)
SPARING = {
    "passes": (PASSES_ON, 3),
    "lets-through": ("onfetch=()=>{}", 3),
    "keeps-shell": (KEEPS_SHELL, 4),
    "fetches-shell": (FETCHES_SHELL, 4),
    "asks-as-data": ("onfetch=e=>e.respondWith(fetch(e.request.url))", 4),
    "tests-screen": (
        "onfetch=e=>/Mobile/.test(e.request.headers.get('User-Agent'))||e.respondWith(fetch(e.request))",
        4,
    ),
}


def test_a_worker_that_only_passes_requests_on_is_tried_on_one_screen(shared_web):
    for name, (worker, _) in SPARING.items():
        for path, reply in {"/": installs(), "/sw.js": js(worker), "/shell": enrolled()}.items():
            shared_web[f"{name}.test{path}"] = reply
    found = audit(shared_web, *(f"{name}.test" for name in SPARING))
    assert {name: found[f"{name}.test"].cost for name in SPARING} == {name: cost for name, (_, cost) in SPARING.items()}
    assert not any(map(rules, found.values()))


def test_a_script_that_only_the_slower_screen_loads_is_tried_under_the_worker(shared_web):
    load = "document.body.append(Object.assign(document.createElement('script'),{src:'/tools.js'}))"
    shared_web["wide.test/"] = installs(SEARCH + script(f"if(innerWidth>900)setTimeout(()=>{load},3000)"))
    shared_web["wide.test/sw.js"], shared_web["wide.test/tools.js"] = js(OLD_SCRIPT), js(register(TRACK))
    assert finding(audit(shared_web, "wide.test")["wide.test"], "lost-on-return").tools == ["track"]
