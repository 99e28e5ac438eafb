"""The long-running commands and those that set them up, as real processes."""

import json
import socket

import psutil
import pytest
from standardwebhooks import Webhook

from auditor.config import load_config
from benchmarks.processes import free_port
from tests.support.kit import enrolled, offer, text
from tests.support.monitor import serve_config, serving_monitor, started
from tests.support.product import SECRET, auditor, eventually, fetch, fetch_json, write_config

YEARLY = "0 0 29 2 *"


@pytest.fixture(scope="module")
def stopped(shared_web, tmp_path_factory):
    """A monitor that has sent a change, and was then ended by SIGTERM during a visit."""
    web = shared_web
    web["shop.test"], web[web.local("/hook")], web[web.local("/beat")] = enrolled(offer("a")), text(""), text("")
    config = {
        "network": web.network,
        "heartbeat_url": web.local("/beat"),
        "sites": [{"url": "shop.test", "every": "5s"}],
        "webhooks": [{"url": web.local("/hook"), "secret": SECRET}],
    }
    with serving_monitor(tmp_path_factory.mktemp("serve"), "--log-format", "json", **config) as monitor:
        monitor.swept()
        web["shop.test"] = enrolled(offer("a", "b"))
        eventually(lambda: web.requests("/beat") and web.requests("/hook"))
        web["shop.test"], visits = enrolled(delay=600), len(web.requests("//shop.test/"))
        eventually(lambda: len(web.requests("//shop.test/")) > visits)
        monitor.children = psutil.Process(monitor.process.pid).children(recursive=True)
    return monitor


@pytest.mark.usefixtures("stopped")
def test_a_scheduled_sweep_sends_a_signed_change(shared_web):
    request = shared_web.requests("/hook")[0]
    assert Webhook(SECRET).verify(request.body, request.headers)["data"]["changes"][0]["tool"] == "b"


def test_sigterm_is_a_normal_end(stopped):
    assert stopped.process.returncode == 0


def test_sigterm_leaves_no_browser(stopped):
    assert stopped.children
    assert eventually(lambda: not any(map(alive, stopped.children)), 10)


def test_each_line_of_the_json_log_is_an_object(stopped):
    levels = {json.loads(line)["level"] for line in stopped.log.read_text().splitlines()}
    assert "info" in levels
    assert "error" not in levels


def alive(process):
    try:
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_only_what_is_overdue_runs_at_start(web, story, tmp_path):
    web["late.test"] = web["fresh.test"] = enrolled()
    sites = [{"url": "late.test", "every": "1d"}, {"url": "fresh.test", "cron": YEARLY}]
    assert auditor("run", "--config", serve_config(tmp_path, network=web.network, sites=sites)).returncode == 0
    story.write(lambda db: db.execute("UPDATE sites SET swept_at = swept_at - 86400000 WHERE slug = 'late.test'"))
    web.seen.clear()
    with serving_monitor(tmp_path, network=web.network, sites=sites) as monitor:
        eventually(lambda: len(monitor.api("sites/late.test/sweeps")["sweeps"]) == 2)
    assert web.requests("fresh.test") == []


def test_an_edited_config_is_applied_and_a_broken_one_is_reported(web, tmp_path):
    web["one.test"] = web["two.test"] = enrolled()
    with serving_monitor(tmp_path, network=web.network, sites=["one.test"]) as monitor:
        serve_config(tmp_path, network=web.network, sites=["two.test"])
        eventually(lambda: monitor.states() == {"two.test": "healthy"})
        serve_config(tmp_path, network=web.network, sites=[{"url": "one.test", "evry": "1h"}])
        notice = "sites[1].evry: unknown key; did you mean 'every'?"
        eventually(lambda: notice in " ".join(fetch_json(f"{monitor.url}/healthz")["notices"]))
        assert fetch(f"{monitor.url}/api/sites/two.test/check", b"").status == 202
        eventually(lambda: len(monitor.api("sites/two.test/sweeps")["sweeps"]) == 2)


def test_a_browser_that_is_lost_is_a_monitor_fault(web, tmp_path):
    web["shop.test"] = enrolled()
    with serving_monitor(tmp_path, network=web.network, sites=["shop.test"]) as monitor:
        assert fetch(f"{monitor.swept().url}/healthz").status == 200
        site = {"url": "shop.test", "tags": "edited"}
        serve_config(tmp_path, network=web.network, sites=[site], browser={"path": "/no/such/chromium"})
        eventually(lambda: fetch(f"{monitor.url}/healthz").status == 503)
        assert monitor.states() == {"shop.test": "healthy"}
        (event,) = eventually(lambda: monitor.api("changes")["events"])
        assert event["data"]["rule"] == "monitor-fault"
        assert event["data"]["site"] is None
        serve_config(tmp_path, network=web.network, sites=["shop.test"])
        eventually(lambda: "It works again" in fetch(f"{monitor.url}/healthz").text)


def test_a_port_in_use_is_a_clear_error(tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        config = write_config(tmp_path, dashboard={"listen": taken.getsockname()[1]})
        result = auditor("serve", "--config", config)
    assert result.returncode == 2
    assert "Address already in use" in result.stderr


def test_the_demo_sweeps_for_real_and_keeps_nothing(tmp_path):
    with started(tmp_path, "demo", "--listen", "127.0.0.1:0") as demo:
        eventually(lambda: "verified a tools.changed webhook" in demo.log.read_text())
        sites = {site["slug"].partition(".")[0]: site for site in demo.swept().api("sites")["sites"]}
    found = {
        name: [finding["rule"] for finding in sites[name]["findings"]] for name in ("bakery", "bookshop", "clinic")
    }
    assert found == {"bakery": [], "bookshop": ["host-uncovered"], "clinic": ["frame-not-delegated"]}
    assert "auditor report --tag shops --config /" in demo.log.read_text()
    assert list(tmp_path.iterdir()) == [demo.log]


def test_init_writes_a_private_config_and_overwrites_none(tmp_path):
    arguments = (
        "init",
        "Shop.Example",
        "https://shop.example/",
        "bücher.example",
        "--webhook",
        "https://hooks.example",
    )
    assert auditor(*arguments, cwd=tmp_path).returncode == 0
    config = load_config(tmp_path / "config.toml")
    assert list(config.sites_by_key) == ["https://shop.example", "https://xn--bcher-kva.example"]
    assert config.webhooks[0].secret.reveal().startswith("whsec_")
    assert (tmp_path / "config.toml").stat().st_mode & 0o777 == 0o600
    assert "exists already" in auditor(*arguments, cwd=tmp_path).stderr


def test_doctor_names_the_fix_for_each_fault(tmp_path):
    sound = auditor("doctor", "--config", write_config(tmp_path, sites=["shop.test"]))
    assert sound.returncode == 0
    assert "knows the WebMCP trial" in sound.stdout
    (tmp_path / "auditor.db").write_text("This is no database, though it has the name of one.")
    faulty = {"browser": {"path": "/no/such/chromium"}, "queue": {"url": f"redis://127.0.0.1:{free_port()}"}}
    result = auditor("doctor", "--config", write_config(tmp_path, **faulty))
    assert result.returncode == 1
    for fix in ("apt-get install", "restore a backup", "Start it, or correct the URL"):
        assert fix in " ".join(result.stdout.split())
