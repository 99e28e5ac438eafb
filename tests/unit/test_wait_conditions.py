"""Each reason to keep watching a page, and where it ends."""

from dataclasses import replace

import pytest

from auditor.collect.tab import conditions
from auditor.collect.tab.activity import Activity
from auditor.collect.tab.conditions import OpenRequest, Situation
from auditor.model.jobs import ExpectedTool

IDLE = Situation(Activity())
EXPECTED = ExpectedTool(name="search")


def showing(*signs, **more):
    return Situation(Activity(signs=frozenset(signs)), **more)


CHANNELS = {
    "socket": replace(IDLE, has_socket=True),
    "worker": showing("worker"),
    "frame": showing("hears-messages", has_frames=True),
    "animation": showing("animation"),
    "frame loop": Situation(Activity(callbacks=1000, has_new_callbacks=True)),
    "long poll": replace(IDLE, requests=[OpenRequest("Fetch", 60)]),
    "polling": showing("interval", has_polled=True),
    "awaited image": showing("hears-loads", requests=[OpenRequest("Image", 60)]),
    "background work": showing("background"),
}
NO_CHANNELS = {
    "idle": IDLE,
    "pixel": replace(IDLE, requests=[OpenRequest("Image", 60)]),
    "unheard frame": replace(IDLE, has_frames=True, requests=[OpenRequest("Document", 60)]),
    "clock": showing("interval"),
}


@pytest.mark.parametrize("name", CHANNELS)
def test_a_channel_is_watched_for_six_seconds_after_the_last_progress(name):
    assert conditions.channel_may_deliver(replace(CHANNELS[name], watched=5.9, watched_since_progress=5.9))
    assert not conditions.channel_may_deliver(replace(CHANNELS[name], watched=6.1, watched_since_progress=6.1))


@pytest.mark.parametrize("name", CHANNELS)
def test_progress_does_not_extend_the_watch_for_ever(name):
    assert not conditions.channel_may_deliver(replace(CHANNELS[name], watched=conditions.MAX_WATCH_SECONDS))


@pytest.mark.parametrize("name", CHANNELS)
def test_an_expected_tool_is_waited_for_while_there_is_a_channel(name):
    assert conditions.expected_tool_may_come(replace(CHANNELS[name], age=40, missing=[EXPECTED]))


@pytest.mark.parametrize("name", NO_CHANNELS)
def test_what_cannot_register_a_tool_is_not_waited_for(name):
    page = replace(NO_CHANNELS[name], missing=[EXPECTED])
    assert not conditions.channel_may_deliver(page)
    assert not conditions.expected_tool_may_come(page)
    assert not conditions.request_is_pending(page)


def test_a_lost_tool_gets_about_as_long_as_it_used_to_take():
    page = replace(CHANNELS["socket"], missing=[ExpectedTool(name="search", lost=True, registered_after=8)])
    assert conditions.expected_tool_may_come(replace(page, age=9))
    assert not conditions.expected_tool_may_come(replace(page, age=12))


def test_a_page_without_tools_waits_for_its_own_script():
    page = replace(IDLE, requests=[OpenRequest("Script", 25)])
    assert conditions.request_is_pending(replace(page, has_tools=False))
    assert not conditions.request_is_pending(page)


def test_a_busy_page_is_waited_for_until_it_has_had_its_share_of_the_processor():
    assert conditions.main_thread_is_busy(Situation(Activity(is_busy=True, cpu_seconds=1), watched=25))
    assert not conditions.main_thread_is_busy(Situation(Activity(is_busy=True, cpu_seconds=20), watched=25))
