"""What a sweep of an unchanged page reuses, and what makes it look again."""

import asyncio
from datetime import timedelta

import pytest

from auditor.collect.collector import Collector
from auditor.collect.gatherers import accessibility
from auditor.model.cache import PageCache
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.policy import Expectation, Policy
from auditor.rules import judge
from tests.support.kit import SEARCH, SHOP, enrolled, js, page, register, script, socket_after, src
from tests.support.product import configured, names, rules

BOTH = ["desktop", "phone"]
LOAD_WIDE = "document.body.append(Object.assign(document.createElement('script'),{src:'/wide.js'}))"
BODY = SEARCH + '<input aria-label="Name">' + src("/app.js")


class Sweeps:
    """Visits the shop as sweeps do, each with what the one before has left."""

    def __init__(self, web, runner, collector):
        self._web, self._runner, self._collector = web, runner, collector
        self.cache, self.expected = PageCache(), {}

    def __call__(self, policy=None, **job):
        self._web.seen.clear()
        job = Job(
            site=SHOP,
            url=f"{SHOP}/",
            batch=str(id(self.cache)),
            cache=self.cache,
            expected=self.expected.values(),
            **job,
        )
        report = judge(self._runner.run(self._collector.collect(job)), policy or Policy())
        self.cache = report.cache
        self.expected = {tool.name: ExpectedTool.of(tool) for tool in report.tools} | self.expected
        return report


@pytest.fixture(scope="module")
def collecting(shared_web):
    collector = Collector(configured(shared_web, SHOP))
    with asyncio.Runner() as runner:
        yield runner, runner.run(collector.__aenter__())
        runner.run(collector.__aexit__())


@pytest.fixture
def web(shared_web):
    shared_web.replies.clear()
    shared_web["shop.test"] = enrolled(BODY)
    shared_web["shop.test/app.js"] = js(f"if(innerWidth>900){LOAD_WIDE}")
    shared_web["shop.test/wide.js"] = js(register("wide"))
    return shared_web


@pytest.fixture
def sweep(web, collecting):
    return Sweeps(web, *collecting)


@pytest.fixture
def axe_runs(monkeypatch):
    runs, real = [], accessibility.violations
    monkeypatch.setattr(accessibility, "violations", lambda *args: runs.append(1) or real(*args))
    return runs


def test_an_unchanged_page_is_visited_on_one_screen_in_turn_and_axe_runs_once(sweep, axe_runs):
    assert [sweep().devices for _ in range(4)] == [BOTH, ["phone"], ["desktop"], ["phone"]]
    assert len(axe_runs) == 1


def test_every_sweep_fetches_llms_txt_and_the_www_host_but_visits_that_host_once(sweep, web):
    web["www.shop.test"] = page()
    sweep()
    assert rules(sweep()) == ["host-uncovered"]
    assert web.requests("/llms.txt")
    assert [seen.headers.get("sec-fetch-dest") for seen in web.requests("www.shop.test")] == [None]
    web["www.shop.test"] = enrolled()
    assert rules(sweep()) == []


def test_a_changed_script_brings_both_screens(sweep, web):
    sweep()
    web["shop.test/app.js"] = js(f"if(innerWidth>800){LOAD_WIDE}")
    assert sweep().devices == BOTH


def test_so_does_a_change_in_a_script_that_only_the_other_screen_loads(sweep, web):
    sweep()
    web["shop.test/wide.js"] = js(register("wise"))
    assert names(sweep().tools) == ["search", "wise"]


def test_changed_markup_is_audited_again(sweep, web):
    sweep()
    web["shop.test"] = enrolled(BODY + "<button></button>")
    assert sweep().agentic.audits["agent-accessibility-tree"] == "fail"


def test_a_full_audit_comes_on_request_and_daily(sweep, axe_runs):
    sweep()
    assert sweep(full_audit=True).devices == BOTH
    sweep.cache = sweep.cache.model_copy(update={"audited_at": sweep.cache.audited_at - timedelta(days=1)})
    assert sweep().devices == BOTH
    assert len(axe_runs) == 3


def test_an_unchanged_page_is_waited_for_until_its_slowest_tool_and_no_longer(sweep, web):
    web["shop.test"] = enrolled(
        script(
            "new WebSocket('/live').onmessage=()=>{"
            + register("late")
            + "new WebSocket('/more').onmessage=()=>"
            + register("extra")
            + "}"
        )
    )
    web["shop.test/live"], web["shop.test/more"] = socket_after(2), socket_after(600)
    sweep()
    web["shop.test/more"] = socket_after(5)
    assert names(sweep().tools) == ["late"]
    assert names(sweep(full_audit=True).tools) == ["extra", "late"]


def test_a_tool_of_the_screen_that_is_not_visited_is_not_missed(sweep, web):
    web["shop.test"] = enrolled(src("/app.js"))
    contract = Policy(expect=[Expectation(tool="wide")])
    assert [rules(sweep(contract)) for _ in range(3)] == [[], [], []]


def serve_worker(web, code):
    web["shop.test"] = enrolled(SEARCH + script("navigator.serviceWorker.register('/sw.js')"))
    web["shop.test/sw.js"], web["shop.test/imported.js"] = js("importScripts('/imported.js')"), js(code)


def test_a_worker_that_passes_requests_on_costs_no_load_until_its_code_changes(sweep, web):
    serve_worker(web, "onfetch=e=>e.respondWith(fetch(e.request))")
    assert [sweep().cost for _ in range(3)] == [3, 1, 1]
    serve_worker(web, "onfetch=e=>e.respondWith(new Response('<p>Offline',{headers:{'Content-Type':'text/html'}}))")
    assert rules(sweep()) == ["lost-on-return"]


def test_a_worker_that_fetches_a_shell_of_its_own_is_tried_in_every_sweep(sweep, web):
    serve_worker(web, "onfetch=e=>{if(e.request.mode=='navigate')e.respondWith(fetch('/shell'))}")
    web["shop.test/shell"] = enrolled()
    assert [rules(sweep()) for _ in range(2)] == [[], []]
    web["shop.test/shell"] = enrolled(days=-5)
    assert rules(sweep()) == ["lost-on-return"]


def test_a_forced_load_is_reused_until_a_script_of_any_party_changes(sweep, web):
    def sweep_with(code):
        web["cdn.test/fallback.js"] = js(code)
        report = sweep()
        loads = [seen for seen in web.requests(f"{SHOP}/") if seen.headers.get("sec-fetch-dest") == "document"]
        return len(loads), report.tools[0].seen_by["chatgpt"].visible

    form = '<form toolname="ask" tooldescription="Asks the shop."></form>'
    web["shop.test"] = enrolled(form + src("https://cdn.test/fallback.js"))
    assert [sweep_with("0") for _ in range(2)] == [(2, "no"), (1, "no")]
    fallback = f"if(!('agentInvoked' in SubmitEvent.prototype)){register('ask')}"
    assert [sweep_with(fallback) for _ in range(2)] == [(2, "yes"), (1, "yes")]
