"""Each hostile page ends with a finding that names the fault or the limit, and harms no other."""

import asyncio
import gzip
import os

import psutil
import pytest
from aiohttp import web as server

from auditor.collect import limits
from auditor.collect.collector import Collector
from auditor.model.jobs import Job
from tests.support.kit import SEARCH, Reply, enrolled, iframe, page, redirect, script, text
from tests.support.product import audit, configured, names, rules


def flood(loop):
    return enrolled(
        SEARCH
        + script(
            f"const add=(name,inputSchema)=>"
            f"document.modelContext.registerTool({{name,description:'x',inputSchema,execute(){{}}}});{loop}"
        )
    )


def endless(pause):
    async def reply(request):
        response = server.StreamResponse(headers={"Content-Type": "text/plain"})
        await response.prepare(request)
        while True:
            await response.write(b"x" * (1 if pause else 2**16))
            await asyncio.sleep(pause)

    return reply


BOMB = gzip.compress(bytes(200 * 2**20), 1)
SHORT = {"timeout": "15s"}
# site -> (its replies, its settings, the rule, what the finding says)
HOSTILE = {
    "spins": (
        {"/": enrolled(SEARCH + script("setTimeout(()=>{for(;;);},50)"))},
        SHORT,
        "page-unreachable",
        "for the whole 15 s",
    ),
    "silent": ({"/": page(delay=300)}, SHORT, "page-unreachable", "gave no answer"),
    "eats-memory": (
        {"/": enrolled(script("const all=[];for(;;)all.push(new Uint8Array(2**26).fill(1))"))},
        {},
        "page-unreachable",
        "crashed, or used more than",
    ),
    "loops": ({"/": redirect("/")}, {}, "page-unreachable", "redirects without end"),
    "reloads": ({"/": enrolled(script("location.reload()"))}, {}, "page-unreachable", "more than 10 times"),
    "downloads": ({"/": Reply("x", headers={"Content-Disposition": "attachment"})}, {}, "page-unreachable", "download"),
    "nests": (
        {"/*": lambda r: enrolled(SEARCH * (r.path == "/") + iframe(f"{r.path}a") + iframe(f"{r.path}b"))},
        {"timeout": "90s"},
        "evidence-cut-short",
        "more than 100 frames",
    ),
    "many-tools": ({"/": flood("for(let n=0;n<10000;n++)add('t'+n)")}, {}, "evidence-cut-short", "more than 500 tools"),
    "huge-schema": (
        {"/": flood("add('huge',{description:'x'.repeat(50e6)})")},
        {},
        "evidence-cut-short",
        "definition of huge",
    ),
    "deep-schema": (
        {"/": flood("let s={};for(let n=0;n<400;n++)s={items:s};add('deep',s)")},
        {},
        "evidence-cut-short",
        "definition of deep",
    ),
    "stuck-script": (
        {"/": enrolled(SEARCH + '<script async src="/s.js"></script>'), "/s.js": page(delay=300)},
        {"timeout": "36s"},
        "evidence-cut-short",
        "/s.js was still loading",
    ),
    "endless-file": ({"/": enrolled(), "/llms.txt": endless(0)}, {}, "evidence-cut-short", "larger than 5 MB"),
    "slow-file": (
        {"/": enrolled(), "/robots.txt": endless(1)},
        {},
        "evidence-cut-short",
        "no whole answer within 15 s",
    ),
    "bomb": (
        {"/": enrolled(), "/llms.txt": text(BOMB, headers={"Content-Encoding": "gzip"})},
        {},
        "evidence-cut-short",
        "larger than 5 MB",
    ),
    "sitemap-bomb": (
        {"/": enrolled(), "/sitemap.xml": text(BOMB)},
        {"discover": 3},
        "evidence-cut-short",
        "unpacks to more than 10 MB",
    ),
    "challenge": ({"/": page(body='<form id="challenge-form"></form>')}, {}, "page-blocked", "bot wall"),
}


@pytest.fixture(scope="module")
def reports(shared_web):
    for name, (replies, *_) in HOSTILE.items():
        for path, reply in replies.items():
            shared_web[f"{name}.test{path}"] = reply
    shared_web["bystander.test"] = enrolled()
    shared_web["pop-ups.test"] = enrolled(SEARCH + script("if(!opener)for(let n=0;n<5;n++)open('/')"))
    sites = [{"url": f"{name}.test", **settings} for name, (_, settings, *_) in HOSTILE.items()]
    return audit(shared_web, "bystander.test", "pop-ups.test", *sites, browser={"concurrency": 6})


@pytest.mark.parametrize("name", HOSTILE)
def test_the_fault_is_named(reports, name):
    *_, rule, says = HOSTILE[name]
    report = reports[f"{name}.test"]
    assert set(rules(report)) - {"too-many-tools"} == {rule}
    assert says in " ".join(finding.message for finding in report.findings if finding.rule == rule)


@pytest.mark.parametrize("name", ["bystander", "pop-ups"])
def test_others_are_not_affected(reports, name):
    report = reports[f"{name}.test"]
    assert (names(report.tools), rules(report)) == (["search"], [])


def test_only_a_limit_on_the_page_makes_its_tools_unknown(reports):
    assert [reports[f"{name}.test"].complete for name in ("many-tools", "stuck-script", "bomb")] == [False, False, True]
    assert len(reports["many-tools.test"].tools) == limits.TOOLS


def own_processes(part):
    found = (process for process in psutil.Process().children(recursive=True) if process.status() != "zombie")
    return [
        process
        for process in found
        if part in " ".join(process.cmdline()) and "--type=" not in " ".join(process.cmdline())
    ]


def collect(web, times):
    async def run():
        async with Collector(configured(web, "shop.test")) as collector:
            job = Job(site="https://shop.test", url="https://shop.test/", twin=False)
            return [(await collector.collect(job), own_processes("run-driver")) for _ in range(times)]

    return asyncio.run(run())


@pytest.mark.parametrize("victim", ["--origin-trial-public-key", "run-driver"])
def test_a_dead_browser_is_replaced(web, victim):
    def kill_once(request):
        web["shop.test"] = enrolled()
        for process in own_processes(victim):
            process.kill()
        return enrolled()

    web["shop.test"] = kill_once
    ((evidence, _),) = collect(web, 1)
    assert names(evidence.visit.tools) == ["search"]
    assert len(web.requests("https://shop.test/llms.txt")) == 1


def test_the_browser_is_recycled(web, monkeypatch):
    monkeypatch.setattr(limits, "VISITS_PER_BROWSER", 2)
    web["shop.test"] = enrolled()
    (_, first), (evidence, second) = collect(web, 2)
    assert set(second) - set(first)
    assert names(evidence.visit.tools) == ["search"]
    assert own_processes("run-driver") == []


def test_the_sandbox_is_on_wherever_it_can_be(web, monkeypatch, caplog):
    """As root it cannot start, and that is the way to see the fallback for a user without namespaces."""
    is_root, flags = os.geteuid() == 0, []
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    web["shop.test"] = lambda _: flags.extend(own_processes("--origin-trial-public-key")[0].cmdline()) or enrolled()
    ((evidence, _),) = collect(web, 1)
    fell_back = "sandbox cannot start" in caplog.text
    assert names(evidence.visit.tools) == ["search"]
    assert ("--no-sandbox" in " ".join(flags)) == fell_back
    assert fell_back or not is_root
