"""Databases of the older formats, in which a token's end was announced and tools were lost."""

import contextlib
import sqlite3
from datetime import timedelta

import pytest

from auditor.alerts.publish import publish
from auditor.model.base import digest, utcnow
from auditor.model.events import Event, FindingEvent, Impact, ToolChange, ToolsChanged
from auditor.store import Store, mutes, outbox, receivers
from tests.support.product import ROOT
from tests.support.receivers import Receiver, deliveries, flush, pager, statuses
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

        def open_upgraded(sql, *hooks, dump="0001"):
            with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as connection:
                connection.executescript((ROOT / f"tests/formats/{dump}.sql").read_text() + sql)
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


def test_a_thinned_opening_is_resolved_for_the_one_receiver_without_filters(upgrade, on_call, web):
    errors_only = Receiver(web, "errors", min_severity="error")
    send(upgrade(THINNED, on_call, errors_only), resolve())
    assert on_call.alerts == ["resolved token-expiring"]
    assert errors_only.alerts == []


def test_a_thinned_opening_is_not_resolved_for_a_receiver_that_failed_to_get_it(upgrade, on_call):
    failed = "INSERT INTO deliveries (event_number, receiver, status) VALUES (6, 'on call', 'failed');"
    send(upgrade(THINNED + failed, on_call), resolve())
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


def test_a_thinned_opening_is_resolved_for_the_receiver_of_the_sites_other_alerts(upgrade, on_call, web):
    other = Receiver(web, "other")
    later = "INSERT INTO deliveries (event_number, receiver, status) VALUES (7, 'on call', 'delivered');"
    send(upgrade(THINNED + later, on_call, other), resolve())
    assert on_call.alerts == ["resolved token-expiring"]
    assert other.alerts == []


def test_the_end_of_a_thinned_opening_waits_if_it_could_be_for_either_of_two(upgrade, on_call, web):
    story = upgrade(THINNED, on_call, Receiver(web, "other"))
    send(story, resolve())
    assert [(each["receiver"], each["status"]) for each in deliveries(story)] == [("unknown receiver", "pending")]


@pytest.mark.parametrize(("dump", "name"), [("0001", "on call"), ("0002", "team")])
def test_waiting_deliveries_are_sent_once(upgrade, on_call, dump, name):
    on_call.table["name"] = name
    story = upgrade("DELETE FROM mutes;", on_call, dump=dump)
    flush(story)
    flush(story)
    assert len(on_call.requests) == 7
    assert statuses(story) == ["delivered"] * 7


@pytest.mark.parametrize(("dump", "name"), [("0001", "on call"), ("0002", "team")])
def test_a_mute_still_holds_its_deliveries(upgrade, on_call, dump, name):
    on_call.table["name"] = name
    story = upgrade("DELETE FROM mutes; INSERT INTO mutes VALUES (1, '', 0);" + STILL_MUTED, on_call, dump=dump)
    flush(story)
    assert on_call.requests == []
    assert [each["held"] for each in deliveries(story)] == [True] * 7


def test_alerts_that_failed_for_want_of_an_unnamed_receiver_reach_its_replacement(upgrade, on_call):
    stranded = (
        "DELETE FROM mutes; UPDATE openings SET receiver = 'json-0123abcd'; "
        "UPDATE deliveries SET receiver = 'json-0123abcd', status = 'failed',"
        " error = 'not sent: the receiver is no longer in the config';"
    )
    del on_call.table["name"]
    flush(upgrade(stranded, on_call, dump="0002"))
    assert len(on_call.requests) == 7


def test_an_old_incident_is_resolved_under_the_key_of_its_trigger(upgrade, web):
    receiver = pager(web, "team")
    data = FindingEvent(site=SHOP, rule="tool-lost", severity="error", subject="track", message="Gone.", fix="")
    send(upgrade(DELIVERED, receiver, dump="0002"), Event.of("finding.resolved", utcnow(), data))
    (body,) = receiver.bodies
    assert body["dedup_key"] == f"tool-lost-{digest(f'{SHOP} tool-lost error track', 32)}"


def test_a_delivery_whose_duplicate_was_refused_is_delivered_again(upgrade):
    story = upgrade("UPDATE deliveries SET status = 'failed', was_delivered = 1 WHERE id = 1;", dump="0002")
    assert statuses(story)[0] == "delivered"


def test_the_cause_of_an_old_event_is_that_of_each_tool_that_went_with_it(upgrade):
    changes = deliveries(upgrade(""))[1]["data"]["changes"]
    assert [(change["tool"], change["cause"]) for change in changes] == [
        ("search", "token-expired"),
        ("track", "token-expired"),
    ]
