"""A fault with one receiver, or with the disk, neither stops the others nor doubles an alert."""

import asyncio

import pytest

from auditor.alerts import attempts, retries
from auditor.alerts.receivers.slack import Slack
from auditor.store.rows import execute
from tests.support.product import eventually
from tests.support.receivers import Receiver, deliveries, flush, serve_until, statuses
from tests.support.stories import loaded


@pytest.fixture
def hooks(story, web):
    """A chat and a JSON receiver, with two changes waiting for each."""
    chat, plain = Receiver(web, "chat", format="slack"), Receiver(web, "plain")
    story.rewrite(webhooks=[chat.table, plain.table])
    for page in (loaded("a"), loaded("a", "b"), loaded("a", "b", "c")):
        story.sweep(page)
    return chat, plain


@pytest.fixture
def crashing_message(monkeypatch):
    payload = Slack.payload

    def crash_on_b(self, message):
        if "b added" in message.title:
            raise KeyError(message.link)
        return payload(self, message)

    monkeypatch.setattr(Slack, "payload", crash_on_b)


def test_an_exception_in_one_receiver_stops_no_other(story, hooks, crashing_message):
    serve_until(story, lambda: len(hooks[1].requests) == 2)
    assert hooks[1].alerts == ["b added", "c added"]


def test_a_message_that_keeps_crashing_fails_and_lets_the_next_go(story, hooks, crashing_message, caplog):
    for _ in range(3):
        flush(story)
    assert statuses(story) == ["failed", "delivered", "delivered", "delivered"]
    assert deliveries(story)[0]["error"] == "sending it crashed with KeyError; the log says where"
    assert "crash_on_b" in caplog.text
    assert "/changes/" not in caplog.text


def test_a_delivery_that_cannot_be_read_stops_no_other_receiver(story, hooks):
    story.write(execute, "UPDATE deliveries SET payload = '{}' WHERE receiver = 'chat'")
    flush(story)
    story.sweep(loaded("a", "b", "c", "d"))
    serve_until(story, lambda: len(hooks[1].requests) == 3)
    assert hooks[1].alerts == ["b added", "c added", "d added"]


def test_alerts_go_on_as_soon_as_a_full_disk_has_room_and_none_is_doubled(story, hooks, monkeypatch, caplog):
    record, disk = retries.record, {"full": True}

    def record_if_there_is_room(db, *arguments):
        db.execute(f"PRAGMA max_page_count = {1 if disk['full'] else 10**6}")
        if disk["full"]:
            db.execute("CREATE TABLE filler AS SELECT zeroblob(10000000)")
        return record(db, *arguments)

    async def make_room(_):
        await asyncio.to_thread(eventually, lambda: caplog.text.count("free some space") == 2)
        disk["full"] = False

    monkeypatch.setattr(retries, "record", record_if_there_is_room)
    monkeypatch.setattr(attempts, "_RECORD_RETRY_SECONDS", 0.05)
    serve_until(story, lambda: statuses(story) == ["delivered"] * 4, make_room)
    assert [len(hook.requests) for hook in hooks] == [2, 2]
