"""A visit waits for every way in which a tool can come late, and not for what cannot bring one."""

import asyncio
import time

import pytest
from aiohttp import web as server

from auditor.model.jobs import ExpectedTool
from tests.support.kit import (
    NEVER,
    SEARCH,
    enrolled,
    iframe,
    js,
    later,
    page,
    register,
    script,
    socket_after,
    src,
    text,
)
from tests.support.product import audit_expecting, finding, names, rules

LATE = register("late")
SPINNER = "<style>@keyframes turn{to{rotate:1turn}}h1{animation:turn 1s infinite}</style>"
PIXEL = '<img alt="" src="https://stuck.test/pixel.gif">'


def on_socket(seconds):
    return f"new WebSocket('wss://feed.test/{seconds}').onmessage=()=>{LATE}"


LATE_BY = {
    "socket": script(on_socket(3)),
    "timer-then-socket": later(8000, on_socket(3)),
    "event-stream": script(f"new EventSource('https://feed.test/events').onmessage=()=>{LATE}"),
    "worker": script(f"new Worker('/worker.js').onmessage=()=>{LATE}"),
    "shared-worker": script(f"new SharedWorker('/shared.js').port.onmessage=()=>{LATE}"),
    "frame-message": script(f"onmessage=()=>{LATE}") + iframe("https://feed.test/frame"),
    "animation": "<style>@keyframes o{to{opacity:0}}h1{animation:o 3s}</style>" + script(f"onanimationend=()=>{LATE}"),
    "spinner": SPINNER + script(f"let turns=0;onanimationiteration=()=>{{if(++turns==3){LATE}}}"),
    "spinner-that-ends": SPINNER
    + script(f"onanimationend=()=>{LATE};onanimationiteration=e=>e.target.style.animationIterationCount=3"),
    "frame-loop": script(f"let n=0;(function next(){{if(++n<150)requestAnimationFrame(next);else {LATE}}})()"),
    "image": script(f"const i=new Image;i.onerror=()=>{LATE};i.src='https://feed.test/slow'"),
    "busy": script(
        "let n=0;const c=new MessageChannel;c.port1.onmessage=()=>{for(const t=Date.now();Date.now()-t<20;);"
        f"if(++n<100)c.port2.postMessage(0);else {LATE}}};c.port2.postMessage(0)"
    ),
    "long-timer": later(17000, LATE),
    "posted-task": script(f"scheduler.postTask(()=>{LATE},{{delay:5000}})"),
}
ONE_BY_ONE = script(
    "(async()=>{for(let n=0;n<141;n++){await new Promise(go=>setTimeout(go));"
    "await document.modelContext.registerTool({name:'t'+n,description:'Reads.',execute(){}})}})()"
)
NEVER_ENDING = {
    "pixel": PIXEL,
    "advert": iframe("https://stuck.test/advert"),
    "tracker": src("https://stuck.test/tracker.js", async_=""),
    "quiet-socket": script(on_socket(NEVER)),
}
EXPECTING = {
    # host -> (its body, the tool that it should have)
    "slow-socket": (script(on_socket(16)), ExpectedTool(name="late")),
    "slow-timer": (later(30000, LATE), ExpectedTool(name="late")),
    "lost-for-long": (script(on_socket(25)), ExpectedTool(name="late", lost=True, registered_after=2)),
    "stuck-script": (
        src("/tools-2b81f9c.js", async_=""),
        ExpectedTool(name="late", script="https://stuck-script.test/tools-1a70e8b.js"),
    ),
    "stuck-pixel": (PIXEL, ExpectedTool(name="late", script="https://stuck-pixel.test/")),
}


async def events(request):
    answer = server.StreamResponse(headers={"Content-Type": "text/event-stream", "Access-Control-Allow-Origin": "*"})
    await answer.prepare(request)
    await asyncio.sleep(3)
    await answer.write(b"data: ready\n\n")
    await asyncio.sleep(NEVER)


def ready_after(seconds):
    first_asked = []

    def reply(request):
        first_asked.append(time.monotonic())
        return text("yes" if time.monotonic() - first_asked[0] > seconds else "")

    return reply


@pytest.fixture(scope="module")
def reports(shared_web):
    web = shared_web
    for seconds in (3, 16, 25, NEVER):
        web[f"feed.test/{seconds}"] = socket_after(seconds)
    web["feed.test/events"], web["feed.test/slow"], web["stuck.test/*"] = (
        events,
        text("", delay=3),
        text("", delay=NEVER),
    )
    web["feed.test/frame"] = page(body=script("new WebSocket('/3').onmessage=()=>parent.postMessage(1,'*')"))
    web["worker.test/worker.js"] = js("setTimeout(()=>postMessage(1),3000)")
    web["shared-worker.test/shared.js"] = js("onconnect=e=>setTimeout(()=>e.ports[0].postMessage(1),3000)")
    web["stuck-script.test/tools-2b81f9c.js"], web["waits.test/ready"] = js("", delay=NEVER), ready_after(9)
    polling = script(
        f"const t=setInterval(async()=>{{if(await(await fetch('/ready')).text()){{clearInterval(t);{LATE}}}}},1000)"
    )
    bodies = LATE_BY | NEVER_ENDING | {name: body for name, (body, _) in EXPECTING.items()}
    for name, body in (bodies | {"one-by-one": ONE_BY_ONE, "waits": polling}).items():
        web[f"{name}.test"] = enrolled(SEARCH + body)
    expected = {f"{name}.test": [tool] for name, (_, tool) in EXPECTING.items()}
    expected["stuck-script.test"].append(ExpectedTool(name="dropped", script="https://stuck-script.test/app.js"))
    settings = {"waits": {"wait": "12s"}, "stuck-script": {"timeout": "25s"}}
    sites = [
        {"url": f"{name}.test", "devices": "phone", **settings.get(name, {})}
        for name in ("waits", *reversed(bodies), "one-by-one")
    ]
    return audit_expecting(web, expected, *sites)


@pytest.mark.parametrize("name", [*LATE_BY, "slow-socket", "slow-timer", "waits"])
def test_a_late_tool_is_found(reports, name):
    assert names(reports[name].tools) == ["late", "search"]
    assert reports[name].complete
    assert rules(reports[name]) == []


def test_tools_that_come_one_by_one_are_all_found(reports):
    assert len(reports["one-by-one"].tools) == 142


@pytest.mark.parametrize("name", [*NEVER_ENDING, "stuck-pixel"])
def test_what_never_ends_leaves_the_page_complete(reports, name):
    assert reports[name].complete
    assert rules(reports[name]) == []
    assert reports[name].unknown_tools == []


def test_a_lost_tool_is_waited_for_only_as_long_as_it_used_to_take(reports):
    assert names(reports["lost-for-long"].tools) == ["search"]
    assert reports["lost-for-long"].complete


def test_only_the_tools_of_a_script_that_never_loads_are_unknown(reports):
    report = reports["stuck-script"]
    assert report.complete
    assert report.unknown_tools == ["late"]
    assert "still loading" in finding(report, "script-failed").message


def test_a_tool_says_when_it_registered(reports):
    late, search = reports["long-timer"].tools
    assert late.registered_after - search.registered_after >= 16.9
