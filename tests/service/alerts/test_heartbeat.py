"""The heartbeat."""

import asyncio

import pytest

from auditor.alerts.heartbeat import beat
from auditor.store.rows import execute
from tests.support.receivers import Receiver
from tests.support.stories import loaded


@pytest.fixture
def heartbeat(story, web):
    heartbeat = Receiver(web, "beat")
    story.rewrite(heartbeat_url=heartbeat.table["url"])
    story.sweep(loaded("a"))
    return heartbeat


def try_to_beat(story):
    asyncio.run(beat(story.store, story.config))


def test_it_is_called_only_once_within_a_minute(story, heartbeat):
    try_to_beat(story)
    try_to_beat(story)
    assert len(heartbeat.requests) == 1


def test_it_is_called_again_after_a_minute(story, heartbeat):
    try_to_beat(story)
    story.write(execute, "UPDATE heartbeat SET at = at - 61000")
    try_to_beat(story)
    assert len(heartbeat.requests) == 2


def test_it_is_not_called_while_a_site_is_stale(story, heartbeat):
    story.write(execute, "UPDATE sites SET stale_at = 1")
    try_to_beat(story)
    assert heartbeat.requests == []
