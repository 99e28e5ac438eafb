"""Order, retries, and what each answer of a receiver means."""

import asyncio
from datetime import timedelta

import pytest
from standardwebhooks import Webhook

from auditor.alerts.errors import DeliveryError
from auditor.alerts.retries import next_attempt
from auditor.model.base import utcnow
from auditor.model.deliveries import Delivery
from auditor.store import receivers
from auditor.store.rows import execute
from tests.support.kit import redirect, text
from tests.support.product import SECRET
from tests.support.receivers import DOWN, OK, Receiver, deliveries, flush, statuses, sweep_and_send
from tests.support.stories import SHOP, loaded


def queue_two_changes(story, *hooks):
    story.rewrite(webhooks=[hook.table for hook in hooks])
    for page in (loaded("a"), loaded("a", "b"), loaded("a", "b", "c")):
        story.sweep(page)


def failing(story):
    return story.read(receivers.failing, [hook.receiver for hook in story.config.webhooks])


def waits_between_attempts():
    start = now = utcnow()
    waits = []
    while True:
        delivery = Delivery.model_construct(attempts=len(waits), first_tried_at=start)
        next_at = next_attempt(delivery, DeliveryError("down"), now)
        if next_at is None:
            return waits
        waits.append(next_at - now)
        now = next_at


def test_the_wait_starts_at_five_seconds_and_doubles_up_to_an_hour():
    seconds = [wait.total_seconds() for wait in waits_between_attempts()]
    assert seconds[:10] == [5, 10, 20, 40, 80, 160, 320, 640, 1280, 2560]
    assert set(seconds[10:]) == {3600}


def test_retries_go_on_for_three_days():
    total = sum(waits_between_attempts(), timedelta())
    assert timedelta(days=3) <= total < timedelta(days=3, hours=1)


def test_a_delivery_fails_for_good_after_three_days(story, web):
    queue_two_changes(story, Receiver(web, reply=DOWN))
    flush(story)
    story.write(execute, "UPDATE deliveries SET first_tried_at = :then WHERE id = 1", then=utcnow() - timedelta(days=3))
    flush(story)
    assert statuses(story) == ["failed", "pending"]


def test_a_retry_keeps_the_order(story, web):
    receiver = Receiver(web, reply=DOWN)
    queue_two_changes(story, receiver)
    flush(story)
    receiver.answer(OK)
    flush(story)
    assert receiver.alerts == ["b added", "b added", "c added"]


def test_a_retry_keeps_the_id(story, web):
    receiver = Receiver(web, reply=DOWN)
    queue_two_changes(story, receiver)
    flush(story)
    receiver.answer(OK)
    flush(story)
    first, retry, second = (request.headers["webhook-id"] for request in receiver.requests)
    assert first == retry
    assert first != second


def test_nothing_is_sent_twice(story, receiver):
    queue_two_changes(story, receiver)
    flush(story)
    flush(story)
    assert receiver.alerts == ["b added", "c added"]


def test_a_request_verifies_as_a_standard_webhook(story, web):
    receiver = Receiver(web, secret=SECRET)
    queue_two_changes(story, receiver)
    flush(story)
    request = receiver.requests[0]
    payload = Webhook(SECRET).verify(request.body, request.headers)
    assert list(payload) == ["type", "timestamp", "data"]
    assert payload["data"]["site"] == SHOP
    assert payload["data"]["link"] == f"http://127.0.0.1:8080/changes/{request.headers['webhook-id']}"


@pytest.mark.parametrize("name", ["Acme Tea", None])
def test_the_payload_has_the_sites_name(story, receiver, name):
    story.rewrite({"url": SHOP, "name": name}, webhooks=[receiver.table])
    sweep_and_send(story, loaded("a"), loaded("a", "b"))
    assert receiver.bodies[0]["data"]["site_name"] == name


@pytest.mark.parametrize(
    ("reply", "status", "requests"),
    [
        pytest.param(text("", status=410), "failed", 1, id="410 stops the receiver"),
        pytest.param(text("invalid_blocks", status=400), "failed", 2, id="400 fails one message"),
        pytest.param(text("", status=429, headers={"Retry-After": "600"}), "pending", 1, id="Retry-After is honoured"),
        pytest.param(text("", status=404), "pending", 2, id="404 is tried again"),
        pytest.param(redirect("/elsewhere"), "pending", 2, id="a redirect is not followed"),
    ],
)
def test_a_receivers_answer_is_honoured(story, web, reply, status, requests):
    queue_two_changes(story, Receiver(web, reply=reply))
    flush(story)
    flush(story)
    assert statuses(story) == [status, status]
    assert len(web.seen) == requests


def test_a_receiver_that_has_gone_starts_again_with_a_new_url(story, web):
    queue_two_changes(story, Receiver(web, "old", text("", status=410)))
    flush(story)
    new = Receiver(web, "new")
    story.rewrite(webhooks=[new.table | {"name": "old"}])
    sweep_and_send(story, loaded("a", "b", "c", "d"))
    assert new.alerts == ["d added"]


def test_a_receiver_that_hangs_holds_up_no_other(story, web):
    alive = Receiver(web, "alive")

    async def hang_until_the_other_has_all(_):
        while len(alive.requests) < 2:
            await asyncio.sleep(0.05)
        return text("", status=500)

    queue_two_changes(story, Receiver(web, "dead", hang_until_the_other_has_all), alive)
    flush(story)
    assert statuses(story) == ["pending", "delivered", "pending", "delivered"]
    assert deliveries(story)[0]["error"] == "HTTP 500"


def test_a_receiver_that_is_down_is_listed_with_the_reason(story, web):
    queue_two_changes(story, Receiver(web, "down", DOWN), Receiver(web, "up"))
    flush(story)
    (down,) = failing(story)
    assert down.receiver == "down"
    assert down.error == "HTTP 503"
    assert down.pending == 2
    assert not down.stopped


def test_a_receiver_is_failing_since_its_first_failure(story, web):
    queue_two_changes(story, Receiver(web, reply=DOWN))
    flush(story)
    first_failure = deliveries(story)[0]["tried_at"]
    flush(story)
    assert failing(story)[0].since == first_failure


def test_a_success_ends_a_receivers_failure(story, web):
    receiver = Receiver(web, reply=DOWN)
    queue_two_changes(story, receiver)
    flush(story)
    receiver.answer(OK)
    flush(story)
    assert failing(story) == []


def test_a_receiver_that_has_gone_is_listed_as_stopped(story, web):
    queue_two_changes(story, Receiver(web, reply=text("", status=410)))
    flush(story)
    (gone,) = failing(story)
    assert gone.stopped
    assert gone.failed == 2


def test_headers_are_sent_with_each_request(story, web, monkeypatch):
    monkeypatch.setenv("RECEIVER_TOKEN", "t0ken-value")
    receiver = Receiver(web, headers={"authorization": "Bearer ${RECEIVER_TOKEN}"})
    queue_two_changes(story, receiver)
    flush(story)
    assert [request.headers["authorization"] for request in receiver.requests] == ["Bearer t0ken-value"] * 2


def test_a_secret_that_the_receiver_echoes_is_not_stored_or_logged(story, web, caplog):
    echo = text('{"message": "t0ken-value may not post to /s3cret-path"}', status=401)
    receiver = Receiver(web, "s3cret-path", echo, headers={"Authorization": "Bearer t0ken-value"})
    receiver.table["name"] = "ours"
    queue_two_changes(story, receiver)
    flush(story)
    assert deliveries(story)[0]["error"] == "HTTP 401 (… may not post to /…)"
    assert "t0ken-value" not in caplog.text
