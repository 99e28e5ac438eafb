"""The pagerduty format: what pages, and what ends an incident."""

import asyncio

import pytest

from auditor.rules import RULES
from auditor.service.incidents import accept
from auditor.store.rows import execute
from tests.support.kit import text
from tests.support.receivers import ROUTING_KEY, deliveries, flush, pager, sweep_and_send
from tests.support.stories import SHOP, failing, loaded

A, AB, EXPIRED = loaded("a"), loaded("a", "b"), loaded("a", days=-1)


@pytest.fixture
def page_with(story, web):
    def configure(**filters):
        receiver = pager(web, **filters)
        story.rewrite({"url": SHOP, "name": "Acme Tea", "outage_after": 1}, webhooks=[receiver.table])
        return receiver

    return configure


def actions(receiver):
    return [body["event_action"] for body in receiver.bodies]


def open_incidents(receiver):
    """As PagerDuty would keep them: the class of each, by dedup_key."""
    incidents = {}
    for body in receiver.bodies:
        if body["event_action"] == "trigger":
            incidents[body["dedup_key"]] = body["payload"]["class"]
        else:
            del incidents[body["dedup_key"]]
    return list(incidents.values())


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
