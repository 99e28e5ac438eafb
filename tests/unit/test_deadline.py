"""A page that still answers keeps time to be read, but not for ever."""

import asyncio

import pytest

from auditor.collect.visit.deadline import Deadline


def seconds_left_after_answer(site_timeout, seconds):
    async def run():
        async with Deadline(5, site_timeout) as deadline:
            deadline.allow(seconds)
            return deadline.seconds_left

    return asyncio.run(run())


@pytest.mark.parametrize(("load", "seconds"), [(0, 10), (1000, 30)])
def test_an_overloaded_machine_gives_a_page_longer_to_answer(monkeypatch, load, seconds):
    monkeypatch.setattr("os.getloadavg", lambda: (load, 0, 0))
    assert seconds_left_after_answer(site_timeout=45, seconds=10) == pytest.approx(seconds, abs=4)


def test_the_deadline_moves_by_one_timeout_and_the_time_for_reading_at_most():
    assert seconds_left_after_answer(site_timeout=45, seconds=1000) == pytest.approx(5 + 45 + 20, abs=4)


def test_an_event_after_the_visit_moves_nothing():
    async def run():
        async with Deadline(5, 45) as deadline:
            pass
        deadline.allow()
        return deadline.seconds_left

    assert asyncio.run(run()) <= 5
