"""The pagerduty format: what pages, and what ends an incident."""

import asyncio

import pytest

from auditor.alerts.sender import Sender
from auditor.rules import RULES
from auditor.service.incidents import accept
from auditor.store.rows import execute
from tests.support.kit import text
from tests.support.receivers import (
    ROUTING_KEY,
    actions,
    deliveries,
    flush,
    open_incidents,
    pager,
    send_again,
    statuses,
    sweep_and_send,
)
from tests.support.stories import SHOP, failing, loaded, made

A, AB, EXPIRED = loaded("a"), loaded("a", "b"), loaded("a", days=-1)


@pytest.fixture
def page_with(story, web):
    def configure(**filters):
        receiver = pager(web, **filters)
        story.rewrite({"url": SHOP, "name": "Acme Tea", "outage_after": 1}, webhooks=[receiver.table])
        return receiver

    return configure


def test_a_lost_tool_and_its_return_are_one_trigger_and_its_resolve(story, page_with):
    receiver = page_with()
    sweep_and_send(story, AB, A, A, AB, AB)
    trigger, resolve = receiver.bodies
    assert trigger["event_action"] == "trigger"
    assert resolve == {"routing_key": ROUTING_KEY, "event_action": "resolve", "dedup_key": trigger["dedup_key"]}


def test_accepting_a_loss_resolves_it(story, page_with):
    receiver = page_with()
    sweep_and_send(story, AB, A)
    asyncio.run(accept(story.store, story.config, SHOP, []))
    flush(story)
    assert actions(receiver) == ["trigger", "resolve"]
    assert open_incidents(receiver) == []


def test_accepting_a_loss_that_another_error_explains_resolves_its_paged_change(story, page_with):
    receiver = page_with(min_class="breaking")
    sweep_and_send(story, A, EXPIRED)
    asyncio.run(accept(story.store, story.config, SHOP, ["a"]))
    flush(story)
    assert open_incidents(receiver) == []


def test_a_trigger_has_what_the_events_api_requires(story, page_with):
    receiver = page_with()
    sweep_and_send(story, A, EXPIRED)
    (trigger,) = receiver.bodies
    assert trigger["routing_key"] == ROUTING_KEY
    assert len(trigger["dedup_key"]) <= 255
    assert trigger["payload"]["summary"] == f"🔴 Error · Acme Tea: {RULES['token-expired'].title}"
    assert trigger["payload"]["source"] == "shop.test"
    assert trigger["payload"]["severity"] == "error"


def test_the_same_error_on_two_sites_is_two_incidents(story, web):
    receiver = pager(web)
    story.rewrite({"url": SHOP}, {"url": "other.test"}, webhooks=[receiver.table])
    for site in story.config.sites:
        sweep_and_send(story, AB, A, site=site.key)
    assert open_incidents(receiver) == ["tool-lost", "tool-lost"]


def test_warnings_changes_and_ratios_do_not_page(story, page_with):
    receiver = page_with()
    sweep_and_send(story, A, loaded("a", "b", days=5, llms_status=500))
    assert len(story.events) == 3
    assert receiver.bodies == []


@pytest.mark.parametrize(
    ("filters", "incidents"),
    [
        ({"min_severity": "warning"}, ["token-expiring"]),
        ({"min_class": "info"}, ["tools.changed"]),
        ({"min_class": "breaking"}, []),
        ({"events": "ratio.changed"}, ["ratio.changed"]),
        ({"events": "finding.opened"}, []),
    ],
)
def test_filters_can_ask_for_more(story, page_with, filters, incidents):
    receiver = page_with(**filters)
    sweep_and_send(story, A, loaded("a", "b", days=5, llms_status=500))
    assert open_incidents(receiver) == incidents


def test_an_incident_is_resolved_even_if_events_leaves_resolves_out(story, page_with):
    receiver = page_with(events="finding.opened")
    sweep_and_send(story, A, EXPIRED, A)
    assert actions(receiver) == ["trigger", "resolve"]


def test_a_loss_that_paged_as_a_change_is_resolved_when_all_its_tools_are_back(story, page_with):
    receiver = page_with(events="tools.changed")
    sweep_and_send(story, loaded("a", "b", "c"), A, AB)
    assert actions(receiver) == ["trigger"]
    sweep_and_send(story, loaded("a", "b", "c"))
    assert open_incidents(receiver) == []


def test_an_error_that_another_replaces_leaves_no_incident_behind(story, page_with):
    receiver = page_with()
    sweep_and_send(story, A, failing(), failing(403, "wall"))
    assert open_incidents(receiver) == ["page-blocked"]


def test_a_finding_that_goes_without_a_resolve_leaves_no_incident_behind(story, page_with):
    receiver = page_with()
    sweep_and_send(story, A, EXPIRED)
    story.write(execute, "DELETE FROM findings")
    flush(story)
    flush(story)
    assert actions(receiver) == ["trigger", "resolve"]
    assert open_incidents(receiver) == []


def test_the_routing_key_is_not_stored_if_a_refusal_echoes_it(story, page_with):
    page_with().answer(text(f'{{"message": "Invalid routing key {ROUTING_KEY}"}}', status=400))
    sweep_and_send(story, A, EXPIRED)
    assert deliveries(story)[0]["error"] == "HTTP 400 (Invalid routing key …): the receiver refuses this message"


def test_a_reason_in_plain_text_is_kept(story, page_with):
    page_with().answer(text("Invalid routing key", status=400))
    sweep_and_send(story, A, EXPIRED)
    assert deliveries(story)[0]["error"] == "HTTP 400 (Invalid routing key): the receiver refuses this message"


def test_each_reminder_of_a_token_pages_and_all_end_with_its_renewal(story, page_with):
    receiver = page_with(min_severity="warning")
    sweep_and_send(story, A)
    for days in (13, 6, 0.5):
        sweep_and_send(story, loaded("a", days=days))
    assert open_incidents(receiver) == ["token-expiring"] * 3
    sweep_and_send(story, A)
    assert open_incidents(receiver) == []


def test_the_pager_names_a_probable_rename(story, page_with):
    receiver = page_with()
    sweep_and_send(story, loaded(made("search")), loaded(made("search_products")))
    assert receiver.bodies[0]["payload"]["summary"].endswith("search, probably renamed to search_products")


@pytest.fixture
def rotated(story, page_with):
    """A pager with an open incident, whose routing key has changed since."""
    receiver = page_with()
    sweep_and_send(story, A, EXPIRED)
    page_with(routing_key="the-new-key")
    story.sweep(A)
    return receiver


def test_a_resolve_is_not_sent_under_another_routing_key(story, rotated):
    flush(story)
    assert actions(rotated) == ["trigger"]
    assert statuses(story) == ["delivered", "failed"]
    assert "opened under another routing_key" in deliveries(story)[1]["error"]


def test_it_can_be_sent_again_once_the_key_is_back(story, page_with, rotated):
    flush(story)
    page_with()
    assert send_again(story, 2).status == "delivered"
    assert open_incidents(rotated) == []


def test_a_resolve_uses_the_old_key_if_another_receiver_still_has_it(story, web, rotated):
    story.rewrite(webhooks=[rotated.table | {"routing_key": "the-new-key"}, rotated.table | {"name": "old"}])
    flush(story)
    assert open_incidents(rotated) == []


def test_a_running_monitor_remembers_the_key_of_an_open_incident(story, page_with):
    receiver = page_with()
    sender = Sender(story.store, story.config)
    for page, key in ((A, ROUTING_KEY), (EXPIRED, ROUTING_KEY), (A, "the-new-key"), (EXPIRED, "the-new-key")):
        page_with(routing_key=key)
        sender.config = story.config
        story.sweep(page)
        asyncio.run(sender.flush())
    assert [body["routing_key"] for body in receiver.bodies] == [ROUTING_KEY, ROUTING_KEY, "the-new-key"]


def test_a_trigger_that_waited_is_resolved_under_the_key_that_it_went_with(story, page_with):
    receiver = page_with(routing_key="a-typo")
    story.sweep(A)
    story.sweep(EXPIRED)
    page_with()
    flush(story)
    sweep_and_send(story, A)
    assert [body["routing_key"] for body in receiver.bodies] == [ROUTING_KEY, ROUTING_KEY]
