"""What accepting a loss does to a removal that was sent as a change."""

import pytest

from tests.support.receivers import flush, pager, sweep_and_send
from tests.support.stories import loaded


@pytest.fixture
def paged(story, web):
    """A pager that has been sent the removal of b and c."""
    receiver = pager(web, events="tools.changed", min_class="breaking")
    story.rewrite(webhooks=[receiver.table])
    sweep_and_send(story, loaded("a", "b", "c"), loaded("a"))
    return receiver


def test_accepting_all_lost_tools_resolves_the_incident(story, paged):
    story.accept()
    flush(story)
    trigger, resolve = paged.bodies
    assert resolve["event_action"] == "resolve"
    assert resolve["dedup_key"] == trigger["dedup_key"]


def test_the_incident_stays_open_while_another_of_its_tools_is_lost(story, paged):
    story.accept("b")
    flush(story)
    assert [body["event_action"] for body in paged.bodies] == ["trigger"]


def test_the_incident_is_resolved_when_one_tool_is_accepted_and_the_other_is_back(story, paged):
    story.accept("b")
    sweep_and_send(story, loaded("a", "c"))
    assert [body["event_action"] for body in paged.bodies] == ["trigger", "resolve"]


def test_another_receiver_is_still_sent_the_return_of_an_accepted_tool(story, receiver):
    story.rewrite(webhooks=[receiver.table | {"min_class": "breaking", "events": "tools.changed"}])
    sweep_and_send(story, loaded("a", "b"), loaded("a"))
    story.accept()
    sweep_and_send(story, loaded("a", "b"))
    assert receiver.alerts == ["b removed", "b added"]
