"""Collection through a real Redis, with real worker processes."""

import contextlib
import json
import socket
import threading

import pytest

from tests.support.kit import enrolled, iframe, offer, page, text
from tests.support.monitor import serving_monitor
from tests.support.product import AUDITOR, auditor, eventually, fetch, free_port, running, write_config

PASSWORD = "correct-horse-42"


class Cluster:
    """Only workers know the way to the sites, so a request by the coordinator would fail."""

    def __init__(self, web, folder):
        self.web, self.folder, self.port, self.processes = web, folder, free_port(), contextlib.ExitStack()
        self.queue, self.sites = {"url": f"redis://127.0.0.1:{self.port}"}, ["shop.test"]

    def start(self, *command, **options):
        return self.processes.enter_context(running(*command, log=self.folder / "log", **options))

    def redis(self):
        server = self.start("redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "", cwd=self.folder)
        eventually(lambda: socket.create_connection(("127.0.0.1", self.port))).close()
        return server

    def worker(self):
        (self.folder / "worker").mkdir(exist_ok=True)
        config = write_config(self.folder / "worker", network=self.web.network, sites=self.sites, queue=self.queue)
        return self.start(AUDITOR, "worker", "--config", config, env={"SHOP_PASSWORD": PASSWORD})

    @property
    def coordinator(self):
        network = self.web.network | {"connect_to": [f"::127.0.0.1:{free_port()}"]}
        return {"network": network, "sites": self.sites, "queue": self.queue, "browser": {"path": "/no/browser"}}

    def run(self):
        return self.start(AUDITOR, "run", "--config", write_config(self.folder, **self.coordinator))

    def stored(self, table):
        return json.loads(auditor("export", table, "--config", self.folder / "config.toml").stdout)[table]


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
    pages = json.loads(output)["pages"]
    return [{key: value for key, value in each.items() if key not in ("checked_at", "seconds")} for each in pages]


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
    assert ("shop.test/cart" in through_redis, PASSWORD in through_redis) == (True, False)


def test_a_killed_workers_job_runs_again(cluster, web):
    reached = stall_first_visit(web)
    cluster.redis()
    doomed, run = cluster.worker(), cluster.run()
    eventually(reached.is_set)
    doomed.kill()
    cluster.worker()
    assert (run.wait(200), [tool["name"] for tool in cluster.stored("tools")]) == (0, ["search"])


def test_a_restart_of_redis_loses_no_sweep(cluster, web):
    reached = stall_first_visit(web)
    redis, _, run = cluster.redis(), cluster.worker(), cluster.run()
    eventually(reached.is_set)
    redis.kill()
    redis.wait()
    cluster.redis()
    assert (run.wait(200), [tool["name"] for tool in cluster.stored("tools")]) == (0, ["search"])
    assert cluster.stored("events") == []


def test_a_worker_waits_for_redis_and_ends_cleanly_without_it(cluster, tmp_path):
    worker = cluster.worker()
    eventually(lambda: "Ready" in (tmp_path / "log").read_text())
    worker.terminate()
    assert (worker.wait(100), "Traceback" in (tmp_path / "log").read_text()) == (0, False)


def test_with_no_worker_the_fault_is_ours(cluster, web, tmp_path):
    web["shop.test"] = enrolled()
    cluster.redis()
    cluster.queue["wait"] = "2s"
    result = auditor("run", "--config", write_config(tmp_path, **cluster.coordinator))
    assert (result.returncode, "No worker has answered" in result.stderr, cluster.stored("visits")) == (1, True, [])
    with serving_monitor(tmp_path, **cluster.coordinator) as monitor:
        assert (fetch(f"{monitor.url}/healthz").status, monitor.states()) == (503, {"shop.test": "pending"})
        cluster.worker()
        eventually(lambda: fetch(f"{monitor.url}/api/sites/shop.test/check", b"") and web.seen)
        eventually(lambda: fetch(f"{monitor.swept().url}/healthz").status == 200)
        told = [(event["type"], event["data"]["rule"]) for event in monitor.api("changes")["events"]]
    assert told == [("finding.resolved", "monitor-fault"), ("finding.opened", "monitor-fault")]
