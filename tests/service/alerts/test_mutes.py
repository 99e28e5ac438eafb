"""What a mute quiets, what it holds, and what is sent when it ends."""

from datetime import timedelta

import pytest

from auditor.model.base import utcnow
from auditor.store import mutes, outbox
from auditor.store.changes import EventFilter, list_events
from auditor.store.deliveries import count_undelivered
from auditor.store.rows import Paging, execute
from tests.support.receivers import DOWN, deliveries, flush, serve_until, statuses, sweep_and_send
from tests.support.stories import SHOP, loaded, made

WORKING, EXPIRED = loaded("a"), loaded("a", days=-1)
SITE_OR_RULE = pytest.mark.parametrize("rule", ["", "token-expired"], ids=["site", "rule"])


def mute(story, rule=""):
    story.write(mutes.set_mute, SHOP, rule, utcnow() + timedelta(days=7))


def unmute(story, rule=""):
    story.write(mutes.set_mute, SHOP, rule, None)


def let_mutes_expire(story):
    story.write(execute, "UPDATE mutes SET until = :now", now=utcnow())


@pytest.fixture(autouse=True)
def baseline(story, receiver):
    story.sweep(WORKING)


@SITE_OR_RULE
def test_a_mute_quiets_an_error_and_the_loss_that_it_causes(story, receiver, rule):
    mute(story, rule)
    sweep_and_send(story, EXPIRED)
    assert receiver.alerts == []


def test_muted_events_are_kept_as_history(story):
    mute(story)
    sweep_and_send(story, EXPIRED)
    assert len(story.read(list_events, EventFilter(), Paging()).items) == 2


def test_a_mute_of_another_rule_quiets_nothing(story, receiver):
    mute(story, "token-expiring")
    sweep_and_send(story, EXPIRED)
    assert receiver.alerts == ["a removed", "opened token-expired"]


def test_a_muted_rule_leaves_the_changes_that_it_did_not_cause(story, receiver):
    story.rewrite({"url": SHOP, "pages": ["/", "/cart"]}, webhooks=[receiver.table])
    sweep_and_send(story, {f"{SHOP}/": WORKING, f"{SHOP}/cart": loaded("cart")})
    mute(story, "token-expired")
    sweep_and_send(story, {f"{SHOP}/": EXPIRED, f"{SHOP}/cart": loaded(made("cart", "Shows what is in the cart."))})
    assert receiver.alerts == ["cart changed"]
    assert receiver.bodies[0]["data"]["cause"] is None


def test_a_muted_rule_does_not_hide_a_tool_that_comes_back_broken(story, receiver):
    mute(story, "token-expired")
    sweep_and_send(story, EXPIRED, loaded(made("a", query={"type": "number", "description": "An ID."})))
    assert receiver.alerts == ["a added"]


def test_muting_tool_lost_quiets_a_loss_with_no_other_cause(story, receiver):
    sweep_and_send(story, loaded("a", "b"))
    receiver.clear()
    mute(story, "tool-lost")
    sweep_and_send(story, WORKING)
    assert receiver.alerts == []


@SITE_OR_RULE
def test_an_error_that_is_still_open_is_sent_when_the_mute_is_ended_by_hand(story, receiver, rule):
    mute(story, rule)
    sweep_and_send(story, EXPIRED)
    unmute(story, rule)
    flush(story)
    assert receiver.alerts == ["opened token-expired"]


def test_an_error_that_is_still_open_is_sent_once_after_the_mutes_date(story, receiver):
    mute(story)
    sweep_and_send(story, EXPIRED)
    let_mutes_expire(story)
    sweep_and_send(story, EXPIRED, EXPIRED)
    assert receiver.alerts == ["opened token-expired"]


def test_a_running_sender_sends_it_without_waiting_for_a_sweep(story, receiver):
    async def shorten_the_mute(_):
        await story.store.write(mutes.set_mute, SHOP, "", utcnow() + timedelta(seconds=0.2))

    mute(story)
    sweep_and_send(story, EXPIRED)
    serve_until(story, lambda: receiver.alerts, shorten_the_mute)
    assert receiver.alerts == ["opened token-expired"]


def test_an_error_that_was_sent_late_is_resolved(story, receiver):
    mute(story)
    sweep_and_send(story, EXPIRED)
    unmute(story)
    flush(story)
    sweep_and_send(story, WORKING)
    assert receiver.alerts[-1] == "resolved token-expired"


def test_an_error_that_opened_and_ended_during_the_mute_is_never_sent(story, receiver):
    mute(story)
    sweep_and_send(story, EXPIRED, WORKING)
    unmute(story)
    flush(story)
    assert receiver.alerts == []


def test_an_error_that_was_sent_before_the_mute_is_not_sent_again(story, receiver):
    sweep_and_send(story, EXPIRED)
    receiver.clear()
    mute(story)
    sweep_and_send(story, EXPIRED)
    unmute(story)
    flush(story)
    assert receiver.alerts == []


def test_an_error_waits_for_the_last_of_two_mutes(story, receiver):
    mute(story)
    mute(story, "token-expired")
    sweep_and_send(story, EXPIRED)
    unmute(story)
    flush(story)
    assert receiver.alerts == []


@SITE_OR_RULE
def test_the_end_of_what_was_sent_goes_out_during_a_mute(story, receiver, rule):
    sweep_and_send(story, EXPIRED)
    receiver.clear()
    mute(story, rule)
    sweep_and_send(story, WORKING)
    assert receiver.alerts == ["a added", "resolved token-expired"]


def test_a_recovery_during_a_mute_takes_no_other_change_with_it(story, receiver):
    sweep_and_send(story, EXPIRED)
    receiver.clear()
    mute(story)
    sweep_and_send(story, loaded("a", "b"))
    assert receiver.alerts[0] == "a added"


@SITE_OR_RULE
def test_a_mute_holds_queued_alerts(story, receiver, rule):
    story.sweep(EXPIRED)
    mute(story, rule)
    flush(story)
    assert receiver.alerts == []
    assert story.read(count_undelivered) == {"pending": 0, "held": 2, "failed": 0}


def test_held_alerts_go_out_in_order_when_the_mute_ends(story, receiver):
    story.sweep(EXPIRED)
    mute(story)
    sweep_and_send(story, WORKING)
    assert receiver.alerts == []
    let_mutes_expire(story)
    flush(story)
    assert receiver.alerts == ["a removed", "opened token-expired", "a added", "resolved token-expired"]


def test_held_alerts_hold_up_no_other_site(story, receiver):
    story.rewrite({"url": SHOP}, {"url": "other.test"}, webhooks=[receiver.table])
    story.sweep(EXPIRED)
    mute(story)
    sweep_and_send(story, WORKING, loaded("a", "b"), site="https://other.test")
    assert receiver.alerts == ["b added"]


def test_a_held_reminder_does_not_arrive_after_the_resolve(story, receiver):
    sweep_and_send(story, loaded("a", days=10))
    story.sweep(loaded("a", days=5))
    mute(story)
    sweep_and_send(story, WORKING)
    unmute(story)
    flush(story)
    assert receiver.alerts == ["opened token-expiring", "opened token-expiring", "resolved token-expiring"]


def test_the_time_that_an_alert_is_held_does_not_use_up_its_retries(story, receiver):
    receiver.answer(DOWN)
    sweep_and_send(story, loaded("a", "b"))
    story.write(execute, "UPDATE deliveries SET first_tried_at = :then", then=utcnow() - timedelta(days=7))
    mute(story)
    let_mutes_expire(story)
    flush(story)
    assert statuses(story) == ["pending"]


def test_a_delivery_does_not_list_the_removal_that_a_mute_left_out(story, receiver):
    mute(story, "tool-lost")
    sweep_and_send(story, loaded(made("cart", "Shows what is in the cart.")))
    (delivery,) = deliveries(story)
    assert [change["tool"] for change in delivery["data"]["changes"]] == ["cart"]


def test_an_event_is_marked_as_muted_even_without_receivers(story):
    story.rewrite()
    mute(story)
    story.sweep(loaded("a", "b"))
    assert story.read(outbox.unsent_reason, story.events[0].id) == "muted"


def test_a_held_alert_that_had_failed_does_not_make_other_sites_wait(story, receiver):
    receiver.answer(DOWN)
    sweep_and_send(story, loaded("a", "b"))
    story.write(execute, "UPDATE deliveries SET next_at = :later", later=utcnow() + timedelta(hours=1))
    mute(story)
    assert not story.read(outbox.is_backing_off, "hook", utcnow(), only_if_asked=False)
