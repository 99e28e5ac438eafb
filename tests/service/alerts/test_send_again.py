"""Sending any delivery again, at once."""

from datetime import timedelta

import pytest

from auditor.model.base import utcnow
from auditor.store import mutes, outbox
from auditor.text.deliveries import describe_outcome
from tests.support.kit import text
from tests.support.receivers import (
    DOWN,
    OK,
    Receiver,
    actions,
    deliveries,
    flush,
    open_incidents,
    pager,
    send_again,
    statuses,
    sweep_and_send,
)
from tests.support.stories import SHOP, loaded

WORKING, EXPIRED = loaded("a"), loaded("a", days=-1)


@pytest.fixture
def backlog(story, receiver):
    """Two deliveries that wait, because the receiver was down. It is up again."""
    receiver.answer(DOWN)
    sweep_and_send(story, WORKING, loaded("a", "b"), loaded("a", "b", "c"))
    receiver.answer(OK)
    receiver.clear()


@pytest.fixture
def refused_opening(story, receiver):
    """Delivery 1 is an opening that was refused, and 2 its resolve, which was therefore not sent."""
    story.rewrite(webhooks=[receiver.table | {"events": ["finding.opened", "finding.resolved"]}])
    receiver.answer(text("", status=400))
    sweep_and_send(story, WORKING, EXPIRED, WORKING)
    receiver.clear()


def test_the_newest_delivery_is_sent_after_the_earlier_ones_of_its_site(story, receiver, backlog):
    assert send_again(story, 2).status == "delivered"
    assert receiver.alerts == ["b added", "c added"]


def test_it_is_sent_even_if_an_earlier_one_still_fails(story, receiver, backlog):
    receiver.answer(lambda _: DOWN if receiver.alerts[-1] == "b added" else OK)
    assert send_again(story, 2).status == "delivered"
    assert statuses(story) == ["pending", "delivered"]


def test_a_success_ends_the_receivers_backoff(story, receiver):
    story.rewrite({"url": SHOP}, {"url": "other.test"}, webhooks=[receiver.table])
    receiver.answer(DOWN)
    for site in story.config.sites:
        sweep_and_send(story, WORKING, loaded("a", "b"), site=site.key)
    receiver.answer(OK)
    send_again(story, 2)
    assert story.read(outbox.find_delivery, 1).next_at is None


def test_the_outcome_says_why_it_did_not_get_through(story, receiver, backlog):
    receiver.answer(DOWN)
    outcome = send_again(story, 2)
    assert describe_outcome(outcome) == "It did not get through to hook (HTTP 503), and will be tried again."


def test_the_outcome_of_a_refusal_is_failed(story, receiver, backlog):
    receiver.answer(text("", status=400))
    assert send_again(story, 1).status == "failed"


def test_a_delivered_one_is_not_sent_until_that_is_confirmed(story, receiver):
    sweep_and_send(story, WORKING, loaded("a", "b"))
    assert send_again(story, 1, even_if_delivered=False).status == "already-delivered"
    assert receiver.alerts == ["b added"]


def test_a_delivered_one_is_sent_again_under_the_same_id(story, receiver):
    sweep_and_send(story, WORKING, loaded("a", "b"))
    assert send_again(story, 1).status == "delivered"
    first, second = receiver.requests
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


def test_an_unknown_delivery_has_no_outcome(story, receiver):
    assert send_again(story, 7) is None


def test_a_receiver_that_left_the_config_is_named_as_the_reason(story, backlog):
    story.rewrite()
    assert "no longer in the config" in send_again(story, 1).error


def test_it_works_on_a_receiver_that_had_gone(story, receiver):
    receiver.answer(text("", status=410))
    sweep_and_send(story, WORKING, loaded("a", "b"))
    receiver.answer(OK)
    assert send_again(story, 1).status == "delivered"


def test_it_sends_a_held_delivery_and_leaves_the_others_held(story, receiver, backlog):
    story.write(mutes.set_mute, SHOP, "", utcnow() + timedelta(days=1))
    send_again(story, 2)
    assert receiver.alerts == ["c added"]


def test_a_resolve_takes_its_failed_opening_with_it(story, receiver, refused_opening):
    receiver.answer(OK)
    assert send_again(story, 2).status == "delivered"
    assert receiver.alerts == ["opened token-expired", "resolved token-expired"]


def test_a_resolve_is_not_sent_while_its_opening_is_refused(story, receiver, refused_opening):
    assert "has not got the alert that opened" in send_again(story, 2).error
    assert receiver.alerts == ["opened token-expired"]


def test_an_opening_takes_its_failed_resolve_with_it(story, receiver, refused_opening):
    receiver.answer(OK)
    send_again(story, 1)
    flush(story)
    assert receiver.alerts == ["opened token-expired", "resolved token-expired"]


def test_a_trigger_that_is_sent_again_is_resolved_again(story, web):
    receiver = pager(web)
    story.rewrite(webhooks=[receiver.table])
    sweep_and_send(story, WORKING, EXPIRED, WORKING)
    send_again(story, 1)
    flush(story)
    assert actions(receiver) == ["trigger", "resolve", "trigger", "resolve"]


def test_a_sweep_that_waits_for_chat_is_still_one_message(story, web):
    chat = Receiver(web, format="slack")
    story.rewrite(webhooks=[chat.table])
    story.sweep(WORKING)
    story.sweep(EXPIRED)
    send_again(story, 2)
    assert len(chat.requests) == 1
    assert statuses(story) == ["delivered", "delivered"]


def test_an_old_resolve_does_not_end_the_incident_that_has_opened_since(story, web):
    receiver = pager(web)
    story.rewrite(webhooks=[receiver.table])
    sweep_and_send(story, WORKING, EXPIRED, WORKING, EXPIRED)
    assert "a later alert has opened this incident again" in send_again(story, 2).error
    assert open_incidents(receiver) == ["token-expired"]


def test_a_delivered_one_is_not_said_to_be_sent_to_a_receiver_that_has_left(story, receiver):
    sweep_and_send(story, WORKING, loaded("a", "b"))
    story.rewrite()
    assert describe_outcome(send_again(story, 1)).startswith(
        "It did not get through to hook (not sent: it is no longer"
    )
    assert story.read(outbox.find_delivery, 1).outcome.status == "failed"
    assert statuses(story) == ["delivered"]


def test_a_delivered_one_is_sent_to_its_renamed_receiver(story, receiver):
    sweep_and_send(story, WORKING, loaded("a", "b"))
    story.rewrite(webhooks=[receiver.table | {"name": "renamed"}])
    assert describe_outcome(send_again(story, 1)) == "It was delivered to renamed."
    assert receiver.alerts == ["b added", "b added"]


def test_queueing_all_that_failed_keeps_their_number_of_tries(story, receiver):
    receiver.answer(text("", status=400))
    sweep_and_send(story, WORKING, loaded("a", "b"))
    story.write(outbox.queue_again)
    flush(story)
    assert deliveries(story)[0]["attempts"] == 2
