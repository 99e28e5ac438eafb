"""Collection through a real Redis, with real worker processes."""

import json
import threading

import pytest

from tests.support.cluster import PASSWORD, Cluster
from tests.support.kit import enrolled, iframe, offer, page, text, tool
from tests.support.monitor import serving_monitor
from tests.support.product import auditor, eventually, fetch, write_config


@pytest.fixture
def cluster(web, tmp_path):
    made = Cluster(web, tmp_path)
    with made.processes:
        yield made


def stall_first_visit(web):
    reached = threading.Event()
    web["shop.test"] = lambda _: enrolled() if reached.is_set() else reached.set() or text("", delay=20)
    return reached


def without_times(output):
    times = ("checked_at", "seconds", "registered_after")
    return json.loads(output, object_hook=lambda each: {key: each[key] for key in each if key not in times})["pages"]


def test_results_equal_those_of_one_process_and_no_secret_passes_through_redis(cluster, web, tmp_path):
    web["shop.test"] = enrolled(offer("search") + iframe("https://widget.test/") + '<a href="/cart">Cart</a>')
    web["shop.test/cart"] = lambda request: enrolled(offer(request.headers["X-Key"].replace("-", "_")[:7]))
    web["widget.test"], web["bare.test"] = enrolled(), page()
    cluster.sites = [
        {"url": "shop.test", "discover": 1, "headers": {"X-Key": "${SHOP_PASSWORD}"}},
        "bare.test",
        "down.test",
    ]
    cluster.redis()
    cluster.start("redis-cli", "-p", cluster.port, "monitor")
    cluster.worker()
    queued = auditor("run", "--json", "--config", write_config(tmp_path, **cluster.coordinator))
    assert "with 1 worker" in auditor("doctor", "--config", tmp_path / "config.toml").stdout

    config = write_config(tmp_path, database="alone.db", network=web.network, sites=cluster.sites)
    alone = auditor("run", "--json", "--config", config, env={"SHOP_PASSWORD": PASSWORD})
    assert without_times(queued.stdout) == without_times(alone.stdout)
    assert [[tool["name"] for tool in each["tools"]] for each in without_times(queued.stdout)] == [
        ["search"], ["correct"], [], [],
    ]  # fmt: skip
    through_redis = (tmp_path / "log").read_text()
    assert "shop.test/cart" in through_redis
    assert PASSWORD not in through_redis


def test_a_killed_workers_job_runs_again(cluster, web):
    reached = stall_first_visit(web)
    cluster.redis()
    doomed, run = cluster.worker(), cluster.run()
    eventually(reached.is_set)
    doomed.kill()
    cluster.worker()
    assert run.wait(200) == 0
    assert [tool["name"] for tool in cluster.stored("tools")] == ["search"]


@pytest.mark.parametrize("restarted", ["worker", "redis"])
def test_a_job_that_runs_again_does_not_repeat_a_journey_that_writes(cluster, web, restarted):
    order = tool("order", required=(), readOnlyHint=False)
    web["shop.test"] = enrolled(offer(order, execute="fetch('/order', {method: 'POST'})"))
    web["shop.test/order"] = text("", delay=8)
    journey = {"name": "buy", "steps": [{"call": "order", "allow_writes": True, "within": "30s"}]}
    cluster.sites = [{"url": "shop.test", "devices": "phone", "scenarios": [journey]}]
    processes, run = {"redis": cluster.redis(), "worker": cluster.worker()}, cluster.run()
    eventually(lambda: web.requests("/order"))
    processes[restarted].terminate()
    processes[restarted].wait()
    getattr(cluster, restarted)()
    assert run.wait(200) == 0
    assert len(web.requests("/order")) == 1


def test_a_restart_of_redis_loses_no_sweep(cluster, web):
    reached = stall_first_visit(web)
    redis, _, run = cluster.redis(), cluster.worker(), cluster.run()
    eventually(reached.is_set)
    redis.kill()
    redis.wait()
    cluster.redis()
    assert run.wait(200) == 0
    assert [tool["name"] for tool in cluster.stored("tools")] == ["search"]
    assert cluster.stored("events") == []


def test_a_worker_waits_for_redis_and_ends_cleanly_without_it(cluster, tmp_path):
    worker = cluster.worker()
    eventually(lambda: "Ready" in (tmp_path / "log").read_text())
    worker.terminate()
    assert worker.wait(100) == 0
    assert "Traceback" not in (tmp_path / "log").read_text()


def test_with_no_worker_the_fault_is_ours(cluster, web, tmp_path):
    web["shop.test"] = enrolled()
    cluster.redis()
    cluster.queue["wait"] = "2s"
    result = auditor("run", "--config", write_config(tmp_path, **cluster.coordinator))
    assert result.returncode == 1
    assert "No worker has answered" in result.stderr
    assert cluster.stored("visits") == []
    with serving_monitor(tmp_path, **cluster.coordinator) as monitor:
        assert fetch(f"{monitor.url}/healthz").status == 503
        assert monitor.states() == {"shop.test": "pending"}
        cluster.worker()
        eventually(lambda: fetch(f"{monitor.url}/api/sites/shop.test/check", b"") and web.seen)
        eventually(lambda: "It works again" in fetch(f"{monitor.swept().url}/healthz").text)
        events = [(event["type"], event["data"]["rule"]) for event in monitor.api("changes")["events"]]
    assert events == [("finding.opened", "monitor-fault")]
