"""A database of the first release, in which a token's end was announced and a tool was lost."""

import contextlib
import sqlite3
from datetime import timedelta

import pytest

from auditor.alerts.publish import publish
from auditor.model.base import utcnow
from auditor.model.events import Event, FindingEvent, Impact, ToolChange, ToolsChanged
from auditor.store import Store, mutes, outbox, receivers
from tests.support.product import ROOT
from tests.support.receivers import Receiver, flush, pager
from tests.support.stories import SHOP, Story

OPENING = "evt_a656b8d6cdd04a1ebd842e36a5fbec21"
DELIVERED = "UPDATE deliveries SET status = 'delivered';"
NEVER_QUEUED = "DELETE FROM deliveries;"
THINNED = "DELETE FROM deliveries; UPDATE sites SET thinned_at = (SELECT max(at) + 1 FROM events);"
STILL_LOST = "DELETE FROM deliveries WHERE event_number = 4; DELETE FROM events WHERE number = 4;"
STILL_MUTED = "UPDATE mutes SET until = (strftime('%s') + 86400) * 1000;"


@pytest.fixture
def on_call(web):
    """The receiver that the old database knows."""
    receiver = Receiver(web)
    receiver.table["name"] = "on call"
    return receiver


@pytest.fixture
def upgrade(tmp_path):
    """Changes the old database with some SQL, and opens it with these receivers."""
    with contextlib.ExitStack() as stores:

        def open_upgraded(sql, *hooks):
            with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as connection:
                connection.executescript((ROOT / "tests/formats/0001.sql").read_text() + sql)
            store = stores.enter_context(Store(tmp_path / "old.db"))
            return Story(store, webhooks=[hook.table for hook in hooks])

        yield open_upgraded


def send(story, *events):
    story.write(publish, story.config, events)
    flush(story)


def resolve(rule="token-expiring", severity="warning"):
    subject = f"{SHOP} chrome"
    data = FindingEvent(site=SHOP, rule=rule, severity=severity, subject=subject, message="It ends.", fix="Renew.")
    return Event.of("finding.resolved", utcnow(), data)


def return_of_track():
    change = ToolChange(tool="track", kind="added", impact=Impact.INFO, summary="Back as it was.")
    return Event.of("tools.changed", utcnow(), ToolsChanged(site=SHOP, cause=None, changes=[change]))


@pytest.mark.parametrize("sql", [DELIVERED, NEVER_QUEUED, THINNED, NEVER_QUEUED + "UPDATE mutes SET until = 1;"])
def test_the_upgrade_alone_sends_nothing(upgrade, on_call, sql):
    send(upgrade(sql, on_call))
    assert on_call.alerts == []


def test_an_old_opening_is_resolved_only_for_the_receiver_that_got_it(upgrade, on_call, web):
    other = Receiver(web, "other")
    send(upgrade(DELIVERED, on_call, other), resolve())
    assert on_call.alerts == ["resolved token-expiring"]
    assert other.alerts == []


def test_an_old_opening_that_was_never_sent_is_not_resolved(upgrade, on_call):
    send(upgrade(NEVER_QUEUED, on_call), resolve())
    assert on_call.alerts == []


def test_an_old_opening_that_was_resolved_is_not_resolved_again(upgrade, on_call):
    send(upgrade(DELIVERED, on_call), resolve("token-expired", "error"))
    assert on_call.alerts == []


def test_a_thinned_opening_is_resolved_for_the_receivers_whose_filters_match(upgrade, on_call, web):
    errors_only = Receiver(web, "errors", min_severity="error")
    send(upgrade(THINNED, on_call, errors_only), resolve())
    assert on_call.alerts == ["resolved token-expiring"]
    assert errors_only.alerts == []


def test_a_thinned_opening_is_not_resolved_for_a_receiver_that_failed_to_get_it(upgrade, on_call):
    failed = "INSERT INTO deliveries (event_number, receiver, status) VALUES (6, 'on call', 'failed');"
    send(upgrade(THINNED + failed, on_call), resolve())
    assert on_call.alerts == []


def test_a_thinned_opening_is_not_resolved_for_a_receiver_added_after_the_upgrade(upgrade, on_call):
    story = upgrade(THINNED)
    send(story)
    story.rewrite(webhooks=[on_call.table])
    send(story, resolve())
    assert on_call.alerts == []


def test_a_thinned_opening_is_not_resolved_in_a_format_that_did_not_exist(upgrade, web):
    receiver = pager(web, min_severity="warning")
    send(upgrade(THINNED, receiver), resolve())
    assert receiver.bodies == []


@pytest.mark.parametrize("sql", [DELIVERED, THINNED])
def test_the_recovery_of_an_old_loss_is_sent_whatever_min_class(upgrade, on_call, sql):
    on_call.table["min_class"] = "breaking"
    send(upgrade(STILL_LOST + sql, on_call), return_of_track())
    assert on_call.alerts == ["track added"]


def test_an_old_opening_under_a_mute_is_sent_when_that_mute_ends(upgrade, on_call):
    story = upgrade(NEVER_QUEUED + STILL_MUTED, on_call)
    story.write(mutes.set_mute, SHOP, "token-expiring", utcnow() - timedelta(seconds=1))
    flush(story)
    assert on_call.alerts == ["opened token-expiring"]


@pytest.mark.parametrize(("sql", "reason"), [(DELIVERED, None), (THINNED, "thinned"), (NEVER_QUEUED, "not-recorded")])
def test_an_old_event_says_what_is_known_of_its_deliveries(upgrade, sql, reason):
    assert upgrade(sql).read(outbox.unsent_reason, OPENING) == reason


def test_a_receiver_that_was_down_is_listed_as_failing(upgrade):
    story = upgrade("UPDATE deliveries SET error = 'HTTP 503', first_tried_at = 1000 WHERE id = 1;")
    (failing,) = story.read(receivers.failing, ["on call"])
    assert failing.error == "HTTP 503"


def test_a_receiver_that_had_gone_stays_stopped(upgrade, on_call):
    flush(upgrade("INSERT INTO stopped_receivers VALUES ('on call');", on_call))
    assert on_call.requests == []
