"""Each hostile page ends with a finding that names the fault or the limit, and harms no other."""

import asyncio
import gzip

import pytest
from aiohttp import web as server

from auditor.collect import limits
from tests.support.kit import SEARCH, Reply, enrolled, iframe, page, redirect, script, text
from tests.support.product import audit, names, rules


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
NOISY = {
    "logs": "for(let n=0;n<3000;n++)console.log(big+n)",
    "throws": "for(let n=0;n<100;n++)setTimeout(()=>{throw new Error(big+n)})",
    "rejects": "for(let n=0;n<100;n++)Promise.reject(new Error(big+n))",
    "worker-logs": "new Worker(URL.createObjectURL(new Blob([`for(let n=200;n--;)console.log('x'.repeat(1e6)+n)`])))",
    "data-urls": "for(let n=0;n<20;n++)fetch('data:,'+big+n)",
}


@pytest.fixture(scope="module")
def reports(shared_web):
    for name, (replies, *_) in HOSTILE.items():
        for path, reply in replies.items():
            shared_web[f"{name}.test{path}"] = reply
    shared_web["bystander.test"] = enrolled()
    shared_web["pop-ups.test"] = enrolled(SEARCH + script("if(!opener)for(let n=0;n<5;n++)open('/')"))
    for name, code in NOISY.items():
        shared_web[f"{name}.test"] = enrolled(SEARCH + script(f"const big='x'.repeat(1e6);{code}"))
    sites = [{"url": f"{name}.test", "devices": "phone", **settings} for name, (_, settings, *_) in HOSTILE.items()]
    noisy = [f"{name}.test" for name in NOISY]
    return audit(shared_web, *noisy, "bystander.test", "pop-ups.test", *sites, browser={"concurrency": 8})


@pytest.mark.parametrize("name", HOSTILE)
def test_the_fault_is_named(reports, name):
    *_, rule, says = HOSTILE[name]
    report = reports[f"{name}.test"]
    assert set(rules(report)) - {"too-many-tools"} == {rule}
    assert says in " ".join(finding.message for finding in report.findings if finding.rule == rule)


@pytest.mark.parametrize("name", ["bystander", "pop-ups", *NOISY])
def test_other_pages_and_noisy_ones_keep_their_verdicts(reports, name):
    report = reports[f"{name}.test"]
    assert names(report.tools) == ["search"]
    assert rules(report) == []


def test_only_a_limit_on_the_page_makes_its_tools_unknown(reports):
    assert not reports["many-tools.test"].complete
    assert reports["bomb.test"].complete
    assert len(reports["many-tools.test"].tools) == limits.TOOLS
