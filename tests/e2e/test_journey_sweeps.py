"""A journey that writes runs exactly once in a sweep, whatever goes wrong. And the guide's example works."""

import asyncio
import json
import sqlite3
import threading

import psutil
import pytest

from auditor.collect.collector import Collector
from auditor.model.jobs import Job
from auditor.model.page_key import PageKey
from auditor.store import Store
from auditor.store.journeys import latest_runs
from tests.browser.test_browser_lifetime import BROWSER, own_processes
from tests.support.browsers import default_browser
from tests.support.cluster import Cluster
from tests.support.journeys import ADD, BUY, BUYER, SEARCH, SHOW, Shop, journey
from tests.support.kit import SHOP, enrolled, text
from tests.support.product import auditor, configured, eventually
from tests.support.web import serving
from tests.unit.test_docs import blocks

ORDER = {"id": Shop.item}


@pytest.fixture(scope="module")
def story(tmp_path_factory):
    """On a worker, a journey passes, breaks, stays broken, loses its worker, and recovers."""
    with serving() as web, (cluster := Cluster(web, tmp_path_factory.mktemp("queue"))).processes:
        shop, orders, reached = Shop().serve(web, "shop.test"), [], threading.Event()
        cluster.sites = [journey("shop.test", *BUY, devices=["desktop", "phone"], cookies={"arm": "b"}, locale="de-DE")]
        cluster.redis()
        cluster.start("redis-cli", "-p", cluster.port, "monitor")
        worker = cluster.worker()

        def sweep(run=None):
            (run or cluster.run()).wait(300)
            orders.append(shop.orders[:])
            shop.orders.clear()

        sweep()
        shop.script_status = 404
        sweep()
        sweep()
        shop.script_status, cart = 200, web.replies[f"{SHOP}/api/cart"]
        web["shop.test/api/cart"] = lambda request: (
            cart if request.method == "POST" else reached.set() or text("", delay=50)
        )
        run = cluster.run()
        eventually(reached.is_set)
        worker.terminate()
        worker.wait(100)
        web["shop.test/api/cart"] = cart
        cluster.worker()
        sweep(run)
        shop.cart.clear()
        sweep()
        return cluster, orders, cluster.stored("events")


def test_each_sweep_writes_once_even_if_its_worker_is_stopped(story):
    _, orders, _ = story
    assert orders == [[ORDER, {}], [{}], [{}], [ORDER], [ORDER, {}]]


def test_a_worker_sends_the_sites_pins(story):
    cluster, *_ = story
    sent = [seen.headers for seen in cluster.web.requests("/api/search")]
    assert {(headers["cookie"], headers["accept-language"][:5]) for headers in sent} == {("arm=b", "de-DE")}


def test_one_run_opens_the_one_error_and_one_run_resolves_it(story):
    *_, events = story
    assert sorted((event["type"], event["data"].get("rule")) for event in events) == [
        ("finding.opened", "journey-failed"),
        ("finding.resolved", "journey-failed"),
    ]


def test_each_steps_outcome_and_time_are_kept(story):
    cluster, *_ = story
    with Store(cluster.folder / "auditor.db") as store:
        runs = [past.run for past in asyncio.run(store.read(latest_runs, SHOP, PageKey(f"{SHOP}/", "buy")))]
    assert [run.stopped_at and run.stopped_at.number for run in runs] == [None, 3, 3, None]
    assert all(step.seconds is not None for step in runs[0].steps)


@pytest.mark.parametrize("private", [BUYER, str(Shop.item)])
def test_no_result_reaches_redis_a_log_or_the_database(story, private):
    cluster, *_ = story
    assert private not in (cluster.folder / "log").read_text()
    assert private not in "".join(sqlite3.connect(cluster.folder / "auditor.db").iterdump())


def collect(web, times=1, *, browser=None, **settings):
    async def run():
        config = configured(web, journey("shop.test", SEARCH, SHOW, ADD, **settings), browser=browser or {})
        async with Collector(config) as collector:
            jobs = (Job(site=SHOP, url=f"{SHOP}/", scenario="buy", batch=str(number)) for number in range(times))
            return [await collector.collect(job) for job in jobs]

    return asyncio.run(run())


def test_it_is_not_started_again_in_another_browser(web):
    shop = Shop().serve(web, "shop.test")
    cart = web.replies[f"{SHOP}/api/cart"]

    async def order_then_die(request):
        reply = await cart(request)
        for process in own_processes(BROWSER):
            psutil.Process.kill(process)
        return reply

    web["shop.test/api/cart"] = order_then_die
    (evidence,) = collect(web)
    assert shop.orders == [ORDER]
    assert evidence.failure.kind == "interrupted"


def test_a_new_login_a_form_tool_and_a_next_browser_do_not_repeat_it(web):
    shop = Shop().serve(web, "shop.test")
    home, product = web.replies[f"{SHOP}/"], web.replies[f"{SHOP}/*"]

    def with_form(request):
        reply = product(request)(request)
        reply.body = reply.body.replace("</body>", '<form toolname="ask" tooldescription="Asks."></form></body>')
        return reply

    def home_or_login(request):
        """A session ends with its first order."""
        is_current = request.cookies.get("orders") == str(len(shop.orders))
        return home if is_current else enrolled('<input type="password" aria-label="Password">')

    web["shop.test"], web[f"shop.test/product/{Shop.item}"] = home_or_login, with_form
    web["shop.test/login"] = lambda _: text("Welcome", headers={"Set-Cookie": f"orders={len(shop.orders)}"})
    runs = collect(web, 2, browser={"next": default_browser()}, login={"steps": [{"goto": "/login"}]})
    assert [evidence.visit.journey.stopped_at for evidence in runs] == [None, None]
    assert len(web.requests("/login")) == 2
    assert shop.orders == [ORDER, ORDER]


def test_the_guides_journey_passes_and_shows_its_results(web, tmp_path):
    shop, config = Shop().serve(web, "shop.example"), tmp_path / "config.toml"
    config.write_text(blocks("docs/guides/journey.md", "toml")[1])
    result = auditor(*blocks("docs/guides/journey.md", "sh")[0].split()[1:], *web.flags, cwd=tmp_path)
    assert result.returncode == 0, result.stdout
    assert (
        json.dumps(json.loads(blocks("docs/guides/journey.md", "json")[0])["products"]) in result.stdout + result.stderr
    )
    assert shop.orders == [ORDER]

    shop.script_status = 404
    pages = json.loads(auditor("check", "--config", config, "--json", *web.flags).stdout)["pages"]
    (message,) = [each["message"] for each in pages[1]["findings"] if each["severity"] == "error"]
    assert message.split() == blocks("docs/guides/journey.md", "text")[0].split()
