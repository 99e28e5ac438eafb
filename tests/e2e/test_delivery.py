"""The outbox, against a real receiver, and with real processes where one must die."""

import asyncio
import json
import signal
import threading
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from auditor.alerts import discord, slack, teams
from auditor.alerts.heartbeat import beat
from auditor.alerts.message import compose
from auditor.alerts.retries import next_attempt
from auditor.alerts.sender import Sender
from auditor.alerts.errors import DeliveryError
from auditor.model.base import utcnow
from auditor.model.events import Event, Impact, ToolChange, ToolsChanged
from auditor.store import history, outbox
from auditor.store.rows import Paging, scalar
from tests.support.kit import enrolled, offer, redirect, text
from tests.support.product import AUDITOR, SECRET, auditor, eventually, running, write_config
from tests.support.stories import SHOP, loaded

OK = text("ok")


def hook(web, name, reply=OK, **settings):
    web[web.local(f"/{name}")] = reply
    return {"url": web.local(f"/{name}"), "name": name, "secret": SECRET, **settings}


def two_changes(story, *hooks):
    story.rewrite(webhooks=list(hooks))
    for look in (loaded("a"), loaded("a", "b"), loaded("a", "b", "c")):
        story.sweep(look)


def flush(story):
    asyncio.run(Sender(story.store, story.config).flush())
    return [each["status"] for each in story.read(history.list_deliveries, Paging()).items][::-1]


def tools_told(web, name):
    return [seen.json()["data"]["changes"][0]["tool"] for seen in web.requests(f"/{name}")]


def test_a_retry_keeps_the_id_and_the_order_and_verifies(story, web):
    two_changes(story, hook(web, "hook", text("", status=503)))
    assert flush(story) == ["pending", "pending"]
    hook(web, "hook")
    assert flush(story) == flush(story) == ["delivered", "delivered"]
    first, again, second = web.seen
    assert tools_told(web, "hook") == ["b", "b", "c"]
    assert first.headers["webhook-id"] == again.headers["webhook-id"] != second.headers["webhook-id"]
    payload = Webhook(SECRET).verify(second.body, second.headers)
    assert (list(payload), payload["data"]["site"]) == (["type", "timestamp", "data"], SHOP)
    assert payload["data"]["link"] == f"http://127.0.0.1:8080/changes/{second.headers['webhook-id']}"


@pytest.mark.parametrize(
    ("reply", "statuses", "requests"),
    [
        (text("", status=410), ["failed", "failed"], 1),
        (text("invalid_blocks", status=400), ["failed", "failed"], 2),
        (text("", status=429, headers={"Retry-After": "600"}), ["pending", "pending"], 1),
        (redirect("/elsewhere"), ["pending", "pending"], 2),
    ],
)
def test_what_a_receiver_says_is_honoured(story, web, reply, statuses, requests):
    two_changes(story, hook(web, "hook", reply))
    assert flush(story) == flush(story) == statuses
    assert len(web.seen) == len(web.requests("/hook")) == requests


def test_backoff_goes_on_for_more_than_a_day():
    start = now = utcnow()
    waits = []
    while again := next_attempt(outbox.Delivery(1, None, len(waits), start, None, False), DeliveryError("down"), now):
        waits.append(again - now)
        now = again
    assert (waits == sorted(waits), max(waits), now - start > timedelta(days=1)) == (True, timedelta(hours=1), True)


def test_a_dead_receiver_holds_up_no_other(story, web):
    async def hangs_until_the_other_has_all(_):
        while len(web.requests("/alive")) < 2:
            await asyncio.sleep(0.05)
        return text("", status=500)

    two_changes(story, hook(web, "dead", hangs_until_the_other_has_all), hook(web, "alive"))
    assert flush(story) == ["pending", "delivered", "pending", "delivered"]
    assert story.read(history.list_deliveries, Paging()).items[-1]["error"] == "HTTP 500"


def test_one_change_on_many_sites_is_one_chat_message(story, web):
    story.rewrite(
        *({"url": f"shop{n}.test"} for n in range(4)), webhooks=[hook(web, "chat", format="slack"), hook(web, "json")]
    )
    for number, site in enumerate(story.config.sites):
        story.sweep(loaded("a", "b"), site=site.key)
        story.sweep(loaded("b" if number == 1 else "a"), site=site.key)
    assert set(flush(story)) == {"delivered"}
    joined, single = (seen.json() for seen in web.requests("/chat"))
    assert "3 sites: b removed" in joined["text"]
    assert joined["blocks"][1]["text"]["text"] == "On shop0.test, shop2.test and shop3.test"
    assert ("shop1.test: a removed" in single["text"], len(web.requests("/json"))) == (True, 4)


@pytest.mark.parametrize("filler", ["😀", "*", "花"])
def test_chat_messages_keep_text_as_text_and_within_the_limits(filler):
    attack = "<!channel> @everyone [x](https://evil.test) "
    changes = [
        ToolChange(tool=f"{attack}{n}", kind="changed", impact=Impact.REVIEW, summary=filler * 5000) for n in range(300)
    ]
    events = [
        Event.of(
            "tools.changed",
            utcnow(),
            ToolsChanged(site=f"https://{'a' * 60}{n}.test", cause=None, changes=changes[: 1 + 299 * bool(n)]),
        )
        for n in range(200)
    ]
    for message in (compose(events[:1], "https://audit.test/"), compose(events[1:], "https://audit.test/")):
        *blocks, link = slack.payload(message)["blocks"]
        assert len(blocks) < 50
        assert len(blocks[0]["text"]["text"]) <= 150
        assert all(block["text"]["type"] == "plain_text" and len(block["text"]["text"]) <= 3000 for block in blocks)
        assert ("<!channel>" in slack.payload(message)["text"], message.link in str(link)) == (False, True)
        (embed,) = discord.payload(message)["embeds"]
        assert (len(embed["description"].encode("utf-16")) // 2 <= 4096, len(embed["title"]) <= 256) == (True, True)
        assert ("[x](" in embed["description"], discord.payload(message)["allowed_mentions"]) == (False, {"parse": []})
        card = json.dumps(teams.payload(message), ensure_ascii=False)
        assert (len(card.encode()) < 28_000, '"TextBlock"' in card, message.link in card) == (True, False, True)


def test_the_heartbeat_is_called_once_a_minute_while_nothing_is_overdue(story, web):
    story.rewrite(heartbeat_url=hook(web, "beat")["url"])
    story.sweep(loaded("a"))
    for sql, beats in (("SELECT 1", 1), ("SELECT 1", 1), ("UPDATE heartbeat SET at = at - 61000", 2)):
        story.write(scalar, sql)
        asyncio.run(beat(story.store, story.config))
        assert len(web.seen) == beats
    story.write(scalar, "DELETE FROM heartbeat")
    story.write(scalar, "UPDATE sites SET stale_at = 1")
    asyncio.run(beat(story.store, story.config))
    assert len(web.seen) == 2


def test_the_webhooks_commands(story, web, tmp_path):
    hooks = [hook(web, "hook", text("", status=410)), hook(web, "discord", format="discord", events="ratio.changed")]
    two_changes(story, *hooks)
    flush(story)
    config = write_config(tmp_path, webhooks=hooks)
    tested = auditor("webhooks", "test", "--config", config)
    assert (tested.returncode, "HTTP 410" in tested.stdout, len(web.requests("/discord?wait=true"))) == (1, True, 1)
    assert auditor("webhooks", "failed", "--config", config).stdout.count("410") == 2
    hook(web, "hook")
    assert auditor("webhooks", "retry", "--config", config).returncode == 0
    assert tools_told(web, "hook") == ["b", "test", "b", "c"]


@pytest.fixture
def changed_shop(web, tmp_path):
    """A config whose site has gained a tool since its first sweep."""
    config = write_config(
        tmp_path, network=web.network, sites=[{"url": SHOP}], webhooks=[hook(web, "hook-s3cret") | {"name": "ours"}]
    )
    web["shop.test"] = enrolled(offer("a"))
    assert auditor("run", "--config", config).returncode == 0
    web["shop.test"] = enrolled(offer("a", "b"))
    return config


def test_kill_9_in_a_sweep_and_in_a_delivery_loses_nothing(web, changed_shop, tmp_path):
    for url in ("https://shop.test/llms.txt", web.local("/hook-s3cret")):
        reached = threading.Event()
        web[url] = lambda _, reached=reached: reached.set() or text("", delay=60)
        with running(AUDITOR, "run", "--config", changed_shop, log=tmp_path / "log") as process:
            eventually(reached.is_set)
            process.send_signal(signal.SIGKILL)
        web[url] = OK if "hook" in url else None
    assert [auditor("run", "--config", changed_shop).returncode for _ in range(2)] == [0, 0]
    assert tools_told(web, "hook") == ["b", "b"]
    assert len({seen.headers["webhook-id"] for seen in web.requests("/hook")}) == 1
    written = b"".join(
        path.read_bytes() for path in (tmp_path / "log", *tmp_path.glob("auditor.db*")) if path.is_file()
    )
    assert (b"s3cret" in written, SECRET.encode() in written) == (False, False)


def test_two_processes_on_one_database_tell_a_change_once(web, changed_shop, tmp_path):
    command, log = (AUDITOR, "run", "--config", changed_shop), tmp_path / "log"
    with running(*command, log=log) as one, running(*command, log=log) as other:
        assert (one.wait(200), other.wait(200)) == (0, 0)
    assert tools_told(web, "hook") == ["b"]
