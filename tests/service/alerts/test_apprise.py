"""Apprise keeps the delivery contract of the other formats, also for a URL with several targets."""

import json
from datetime import timedelta

import pytest

from auditor.model.base import utcnow
from auditor.store import outbox, receivers
from auditor.store.rows import execute
from tests.support.kit import redirect, text
from tests.support.receivers import DOWN, OK, Receiver, deliveries, flush, statuses, sweep_and_send, through_apprise
from tests.support.stories import SHOP, loaded, made

A, AB, ABC = loaded("a"), loaded("a", "b"), loaded("a", "b", made("c", "Tracks a parcel."))
TEAM, BOSS = "team@agency.test", "boss@agency.test"
B_ADDED, C_ADDED = "🔵 Info · shop.test: b added", "🔵 Info · shop.test: c added"


def answered(story, web, reply, query=""):
    receiver = Receiver(web, reply=reply)
    table = through_apprise(receiver)
    story.rewrite(webhooks=[table | {"url": table["url"] + query}])
    sweep_and_send(story, A, AB)
    return receiver


def test_a_redirect_to_a_login_page_is_no_delivery(story, web):
    login = Receiver(web, "login")
    answered(story, web, redirect("/login"))
    assert login.requests == []
    assert statuses(story) == ["pending"]
    assert deliveries(story)[0]["error"].endswith("redirects are not followed")


def test_a_receiver_that_answers_after_five_seconds_gets_the_message_once(story, web):
    receiver = answered(story, web, text("ok", delay=5))
    flush(story)
    assert len(receiver.requests) == 1
    assert statuses(story) == ["delivered"]


def test_retry_after_is_honoured(story, web):
    receiver = answered(story, web, text("", status=429, headers={"Retry-After": "600"}))
    flush(story)
    assert len(receiver.requests) == 1
    assert deliveries(story)[0]["next_at"] > utcnow() + timedelta(seconds=300)


def test_410_stops_the_receiver(story, web):
    receiver = answered(story, web, text("", status=410))
    sweep_and_send(story, ABC)
    assert len(receiver.requests) == 1
    assert story.read(receivers.failing, ["hook"])[0].stopped


@pytest.mark.parametrize("query", ["?optional=yes", "?retry=2"])
def test_no_option_of_the_url_hides_or_repeats_a_failure(story, web, query):
    receiver = answered(story, web, DOWN, query)
    assert len(receiver.requests) == 1
    assert statuses(story) == ["pending"]


@pytest.mark.parametrize(
    ("limits", "markup"),
    [
        ({"body_maxlen": 400}, "html"),
        ({"body_maxlen": 160, "title_maxlen": 0}, "text"),
        ({"body_maxlen": 160, "title_maxlen": 0}, "html"),
        ({"body_maxlen": 400, "overflow_amalgamate_title": True}, "markdown"),
        ({"body_max_line_count": 2}, "text"),
    ],
    ids=str,
)
def test_clipping_keeps_the_link(story, web, monkeypatch, limits, markup):
    for name, value in limits.items():
        monkeypatch.setattr(f"apprise.plugins.custom_json.NotifyJSON.{name}", value)
    receiver = Receiver(web)
    table = through_apprise(receiver)
    story.rewrite(webhooks=[table | {"url": f"{table['url']}?format={markup}"}])
    sweep_and_send(story, A, loaded("a", *(f"<tool_{n}>" * 3 for n in range(12))))
    message = receiver.bodies[0]["message"]
    link = message.replace("\\", "").rpartition("http://127.0.0.1:8080/changes/")
    assert link[2] in [event.id for event in story.events]
    assert len(message) <= limits.get("body_maxlen", 32768)


@pytest.fixture
def topics(story, web):
    """An ntfy server with two topics. `replies` has its answers by topic, and `got` what each has taken."""
    replies, got = {"one": OK, "two": OK}, {"one": [], "two": []}

    async def handle(request):
        message = json.loads(await request.read())
        if replies[message["topic"]] is OK:
            got[message["topic"]].append(message["title"])
        return replies[message["topic"]]

    web[web.local("/")] = handle
    story.rewrite(webhooks=[{"format": "apprise", "name": "ntfy", "url": f"ntfy://127.0.0.1:{web.http}/one/two"}])
    return replies, got


def test_a_target_that_fails_is_tried_again_alone_and_in_order(story, topics):
    replies, got = topics
    replies["two"] = DOWN
    sweep_and_send(story, A, AB, AB, ABC)
    assert got == {"one": [B_ADDED, C_ADDED], "two": []}
    assert deliveries(story)[0]["error"] == "it has reached only some of its recipients: HTTP 503"
    replies["two"] = OK
    flush(story)
    assert got == {"one": [B_ADDED, C_ADDED], "two": [B_ADDED, C_ADDED]}
    assert statuses(story) == ["delivered", "delivered"]


def test_a_target_in_its_backoff_does_not_make_the_others_wait(story, topics):
    topics[0]["two"] = text("", status=429, headers={"Retry-After": "600"})
    sweep_and_send(story, A, AB)
    story.sweep(ABC)
    assert story.read(outbox.due_receivers, utcnow()) == {"ntfy"}
    flush(story)
    assert topics[1]["one"] == [B_ADDED, C_ADDED]


def test_one_target_that_has_gone_stops_no_other(story, topics):
    topics[0]["two"] = text("", status=410)
    sweep_and_send(story, A, AB, ABC, ABC)
    assert topics[1]["one"] == [B_ADDED, C_ADDED]
    assert statuses(story) == ["delivered", "delivered"]


def test_a_message_that_reached_one_target_has_not_failed_after_three_days(story, topics):
    topics[0]["two"] = DOWN
    sweep_and_send(story, A, AB)
    story.write(execute, "UPDATE deliveries SET first_tried_at = :then", then=utcnow() - timedelta(days=3))
    flush(story)
    assert statuses(story) == ["delivered"]
    assert "only some of its recipients" in deliveries(story)[0]["error"]


@pytest.mark.parametrize("to", [f"{TEAM},{BOSS}", f"{TEAM}&cc={BOSS}", f"{TEAM}&bcc={BOSS}"])
def test_a_greylisted_recipient_is_tried_again_and_no_other(story, mailbox, to):
    story.rewrite(webhooks=[mailbox.table(to=to)])
    mailbox.refusals[BOSS] = "451 Greylisted"
    sweep_and_send(story, A, AB, AB)
    assert statuses(story) == ["pending"]
    mailbox.refusals.clear()
    flush(story)
    assert mailbox.subjects_for(TEAM) == mailbox.subjects_for(BOSS) == [B_ADDED]


def test_an_unknown_recipient_is_named_as_the_reason_and_is_not_tried_again(story, mailbox):
    story.rewrite({"url": SHOP}, webhooks=[mailbox.table(to=f"{TEAM},{BOSS}")])
    mailbox.refusals[BOSS] = "550 No such user"
    sweep_and_send(story, A, AB, AB)
    assert len(mailbox.messages) == 1
    assert statuses(story) == ["delivered"]
    assert deliveries(story)[0]["error"] == "it has reached only some of its recipients: SMTP 550"
