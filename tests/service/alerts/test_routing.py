"""Who is sent an event, and the record of why nobody was."""

from datetime import timedelta
from typing import get_args

import pytest

from auditor.alerts.publish import publish
from auditor.model.base import utcnow
from auditor.model.deliveries import UnsentReason
from auditor.store import mutes, outbox, retention
from auditor.text.deliveries import UNSENT_REASONS
from tests.support.kit import text
from tests.support.receivers import DOWN, OK, Receiver, deliveries, flush, statuses, sweep_and_send
from tests.support.stories import SHOP, loaded, made

WORKING, EXPIRED = loaded("a"), loaded("a", days=-1)


def thin_everything(story):
    story.write(retention.thin, SHOP, utcnow() + timedelta(days=2))


def reason(story, event_type):
    (event,) = [event for event in story.events if event.type == event_type]
    return story.read(outbox.unsent_reason, event.id)


@pytest.mark.parametrize(
    ("filters", "expected"),
    [
        ({}, ["b added", "a removed, b removed", "opened token-expired", "changed ratio"]),
        ({"events": "finding.opened"}, ["opened token-expired"]),
        ({"min_class": "breaking", "min_severity": "error"}, ["a removed, b removed", "opened token-expired"]),
        ({"tags": "eu", "events": "ratio.changed"}, ["changed ratio"]),
        ({"tags": "us"}, []),
        ({"sites": "other.test"}, []),
    ],
)
def test_filters_narrow_what_a_receiver_is_sent(story, web, filters, expected):
    receiver = Receiver(web, **filters)
    story.rewrite({"url": SHOP, "tags": ["EU"]}, {"url": "other.test"}, webhooks=[receiver.table])
    sweep_and_send(story, WORKING, loaded("a", "b"), loaded("a", "b", days=-1, llms_status=500))
    assert receiver.alerts == expected


@pytest.fixture
def breaking_only(story, web):
    receiver = Receiver(web, events="tools.changed", min_class="breaking")
    story.rewrite(webhooks=[receiver.table])
    return receiver


def test_a_receiver_that_was_sent_a_loss_is_sent_its_recovery(story, breaking_only):
    sweep_and_send(story, loaded("a", "b"), loaded("a"), loaded("a", "b"))
    assert breaking_only.alerts == ["b removed", "b added"]


def test_another_new_tool_is_no_recovery(story, breaking_only):
    sweep_and_send(story, loaded("a", "b"), loaded("a"), loaded("a", made("c", "Tracks a parcel.")))
    assert breaking_only.alerts == ["b removed"]


def test_a_receiver_that_was_not_sent_the_loss_is_not_sent_its_recovery(story, breaking_only):
    story.rewrite()
    sweep_and_send(story, loaded("a", "b"), loaded("a"))
    story.rewrite(webhooks=[breaking_only.table])
    sweep_and_send(story, loaded("a", "b"))
    assert breaking_only.alerts == []


def test_a_recovery_is_sent_after_the_record_of_the_loss_was_thinned(story, breaking_only):
    sweep_and_send(story, loaded("a", "b"), loaded("a"))
    thin_everything(story)
    sweep_and_send(story, loaded("a", "b"))
    assert breaking_only.alerts == ["b removed", "b added"]


def test_a_tool_that_comes_back_page_by_page_is_sent_each_time(story, breaking_only):
    story.rewrite({"url": SHOP, "pages": ["/", "/cart"]}, webhooks=[breaking_only.table])
    half_back = {f"{SHOP}/": loaded("a", "b"), f"{SHOP}/cart": loaded("a")}
    sweep_and_send(story, loaded("a", "b"), loaded("a"), half_back, loaded("a", "b"))
    assert breaking_only.alerts == ["b removed", "b added", "b added"]


def test_a_resolve_goes_only_to_the_receivers_that_got_the_opening(story, web):
    early, late = Receiver(web, "early"), Receiver(web, "late")
    story.rewrite(webhooks=[early.table])
    sweep_and_send(story, WORKING, EXPIRED)
    story.rewrite(webhooks=[early.table, late.table])
    sweep_and_send(story, WORKING)
    assert "resolved token-expired" in early.alerts
    assert late.alerts == ["a added"]


def test_a_warning_of_the_baseline_is_not_resolved(story, receiver):
    sweep_and_send(story, loaded(made("a", "Looks through the catalog. " * 30)))
    assert story.state.findings
    sweep_and_send(story, WORKING)
    assert receiver.alerts == ["a changed"]


def test_a_resolve_is_sent_after_the_record_of_the_opening_was_thinned(story, receiver):
    sweep_and_send(story, WORKING, EXPIRED)
    thin_everything(story)
    assert deliveries(story) == []
    sweep_and_send(story, WORKING)
    assert receiver.alerts[-1] == "resolved token-expired"


def test_a_resolve_is_sent_after_the_filters_have_changed(story, receiver):
    sweep_and_send(story, WORKING, EXPIRED)
    story.rewrite(webhooks=[receiver.table | {"tags": "others"}])
    sweep_and_send(story, WORKING)
    assert receiver.alerts[-1] == "resolved token-expired"


def test_a_receiver_whose_events_leave_out_resolves_gets_none(story, receiver):
    story.rewrite(webhooks=[receiver.table | {"events": "finding.opened"}])
    sweep_and_send(story, WORKING, EXPIRED, WORKING)
    assert receiver.alerts == ["opened token-expired"]


def test_a_resolve_is_not_sent_if_the_receiver_refused_the_opening(story, receiver):
    receiver.answer(text("", status=400))
    sweep_and_send(story, WORKING, EXPIRED)
    receiver.answer(OK)
    receiver.clear()
    sweep_and_send(story, WORKING)
    assert receiver.alerts == ["a added"]
    assert "has not got the alert that opened" in deliveries(story)[-1]["error"]


def test_a_resolve_follows_an_opening_that_was_still_pending(story, receiver):
    receiver.answer(DOWN)
    sweep_and_send(story, WORKING, EXPIRED, WORKING)
    receiver.answer(OK)
    receiver.clear()
    flush(story)
    assert receiver.alerts == ["a removed", "opened token-expired", "a added", "resolved token-expired"]
    assert set(statuses(story)) == {"delivered"}


def test_an_event_with_a_delivery_has_no_unsent_reason(story, receiver):
    sweep_and_send(story, WORKING, EXPIRED)
    assert reason(story, "finding.opened") is None


def test_the_reason_is_that_there_were_no_receivers(story):
    sweep_and_send(story, WORKING, EXPIRED)
    assert reason(story, "finding.opened") == "no-receivers"


@pytest.mark.parametrize("event_type", ["tools.changed", "finding.opened", "ratio.changed"])
def test_the_reason_is_that_no_filter_matched(story, web, event_type):
    story.rewrite(webhooks=[Receiver(web, tags="others").table])
    sweep_and_send(story, WORKING, loaded("a", days=-1, llms_status=500))
    assert reason(story, event_type) == "filtered"


@pytest.mark.parametrize("event_type", ["tools.changed", "finding.opened", "ratio.changed"])
def test_the_reason_is_a_mute(story, receiver, event_type):
    story.sweep(WORKING)
    story.write(mutes.set_mute, SHOP, "", utcnow() + timedelta(days=1))
    story.sweep(loaded("a", days=-1, llms_status=500))
    assert reason(story, event_type) == "muted"


def test_the_reason_is_that_the_opening_was_not_sent(story, receiver):
    story.rewrite()
    sweep_and_send(story, WORKING, EXPIRED)
    story.rewrite(webhooks=[receiver.table])
    story.sweep(WORKING)
    assert reason(story, "finding.resolved") == "opening-not-sent"


def test_the_reason_is_that_the_record_was_thinned(story, receiver):
    sweep_and_send(story, WORKING, EXPIRED)
    thin_everything(story)
    assert reason(story, "finding.opened") == "thinned"


def test_the_reason_is_noise(story, receiver):
    sweep_and_send(story, WORKING, loaded("a", "b"))
    noise = story.events[0].model_copy(update={"id": "evt_noise", "suppressed": "noise"})
    story.write(publish, story.config, [noise])
    assert story.read(outbox.unsent_reason, "evt_noise") == "noise"


def test_every_reason_has_a_sentence():
    assert set(UNSENT_REASONS) == {reason for group in get_args(UnsentReason) for reason in get_args(group)}
