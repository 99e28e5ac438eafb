"""A page is spared the quiet spell only if nothing can happen on it."""

import asyncio
import itertools

import pytest
from aiohttp import web as server

from auditor.collect.tab import idle
from tests.support.kit import SEARCH, enrolled, iframe, js, script
from tests.support.product import audit

BLOB = "URL.createObjectURL(new Blob(['setInterval(()=>{},500)']))"
RESTLESS = {
    "timer": script("setTimeout(()=>{},700)"),
    "interval": script("setInterval(()=>{},700)"),
    "frames": script("requestAnimationFrame(()=>{})"),
    "idle": script("requestIdleCallback(()=>{})"),
    "animation": "<style>h1{animation:grow 1s 60s}@keyframes grow{to{height:300px}}</style>",
    "video": "<video></video>",
    "iframe": iframe("about:blank"),
    "worker": script(f"w=new Worker({BLOB})"),
    "shared-worker": script(f"w=new SharedWorker({BLOB})"),
    "service-worker": script("navigator.serviceWorker.register('/worker.js')"),
    "socket": script("s=new WebSocket('wss://feed.test/socket')"),
    "stream": script("s=new EventSource('https://feed.test/stream')"),
}


async def for_ever(request):
    answer = server.StreamResponse(headers={"Content-Type": "text/event-stream", "Access-Control-Allow-Origin": "*"})
    await answer.prepare(request)
    await asyncio.Event().wait()


@pytest.fixture
def at_rest(web, monkeypatch):
    """The pages that a check finds at rest, when the processors seem to be as given."""

    def check(bodies, cpu_seconds):
        found, real = set(), idle.is_idle

        async def noted(tab):
            if answer := await real(tab):
                found.add(tab.page.url.removeprefix("https://").partition(".")[0])
            return answer

        monkeypatch.setattr(idle, "is_idle", noted)
        monkeypatch.setattr(idle, "_cpu_seconds", cpu_seconds)
        web["feed.test/*"], web["service-worker.test/worker.js"] = for_ever, js("setInterval(()=>{},500)")
        for name, body in bodies.items():
            web[f"{name}.test"] = enrolled(SEARCH + body, head='<link rel="icon" href="data:,">')
        reports = audit(web, *(f"{name}.test" for name in bodies), browser={"concurrency": 1})
        assert all(report.tools for report in reports.values())
        return found

    return check


def test_only_a_page_with_nothing_pending_is_idle(at_rest):
    assert at_rest({"still": "", **RESTLESS}, lambda: 0) == {"still"}


def test_on_a_busy_machine_no_page_is(at_rest):
    assert at_rest({"still": ""}, itertools.count().__next__) == set()
