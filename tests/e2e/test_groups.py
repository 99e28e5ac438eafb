"""A platform drops a tool from all its shops, while a real monitor that sweeps them daily is killed and restarted."""

import contextlib
import signal
import sqlite3
from types import SimpleNamespace

import pytest

from tests.support.kit import enrolled, js, register, src
from tests.support.monitor import far_off_schedule, serving_monitor
from tests.support.product import auditor, eventually, fetch
from tests.support.receivers import Receiver, actions, lines, pager, titles

PLATFORM = "https://cdn.platform.test/tools.js"
SHOPS = [f"shop{n}.test" for n in range(4)]


@pytest.fixture(scope="module")
def platform(shared_web, tmp_path_factory):
    """One shop is checked by hand. The monitor dies while the chat message waits for the last shop, which hangs."""
    web, folder = shared_web, tmp_path_factory.mktemp("platform")
    chat, paging, plain = Receiver(web, "chat", format="slack"), pager(web), Receiver(web, "plain")
    web[PLATFORM] = js(register("search", "get_cart"))
    web["alone.test"] = enrolled()
    for shop in SHOPS:
        web[shop] = enrolled(src(PLATFORM))
    table = {
        "network": web.network,
        "defaults": far_off_schedule() | {"devices": ["phone"], "tags": ["shops"]},
        "sites": [{"url": host} for host in (*SHOPS, "alone.test")],
        "webhooks": [chat.table, paging.table, plain.table],
    }
    with serving_monitor(folder, **table) as monitor:
        monitor.swept()
        web[PLATFORM], web[SHOPS[-1]] = js(register("search")), enrolled(src(PLATFORM), delay=600)
        fetch(f"{monitor.url}/api/sites/{SHOPS[0]}/check", b"{}", Content_Type="application/json")
        eventually(lambda: len(plain.alerts) == 6 and not monitor.api("deliveries?status=pending")["deliveries"][6:])
        monitor.process.send_signal(signal.SIGKILL)
    sent_before_restart = titles(chat)

    # However slow the restart is, the wait does not reach its bound.
    with contextlib.closing(sqlite3.connect(folder / "auditor.db")) as db, db:
        db.execute("UPDATE deliveries SET queued_at = queued_at + 3600000 WHERE status = 'pending'")
    web[SHOPS[-1]] = enrolled(src(PLATFORM))
    with serving_monitor(folder, **table) as monitor:
        eventually(lambda: chat.bodies and len(plain.alerts) == 8)
        states, sweeps_alone = monitor.states(), monitor.api("sites/alone.test/sweeps")["sweeps"]
        assert auditor("accept", "--tag", "shops", "get_cart", "--config", folder / "config.toml").returncode == 0
        eventually(lambda: len(chat.bodies) == len(paging.bodies) == 2)
    return SimpleNamespace(
        chat=chat,
        paging=paging,
        plain=plain,
        states=states,
        sweeps_alone=sweeps_alone,
        sent_before_restart=sent_before_restart,
    )


def test_every_shop_is_red_and_no_other_site_is_swept(platform):
    assert platform.states == dict.fromkeys(SHOPS, "error") | {"alone.test": "healthy"}
    assert len(platform.sweeps_alone) == 1


def test_the_waiting_group_survives_the_restart_as_one_message(platform):
    assert platform.sent_before_restart == []
    assert titles(platform.chat)[0] == "🔴 Breaking · 4 sites: get_cart removed"
    assert f"Source: {PLATFORM}" in lines(platform.chat.bodies[0])


def test_one_accept_ends_it_everywhere(platform):
    assert titles(platform.chat)[1] == "✅ Resolved · 4 sites: A tool is gone: get_cart (accepted)"
    assert actions(platform.paging) == ["trigger", "resolve"]


def test_json_gets_every_sites_events_with_one_key(platform):
    (key,) = {body["data"]["group"] for body in platform.plain.bodies}
    assert key
