"""Sweeps that the monitor owes: after a request, an edit or a failure, and across a restart."""

import asyncio
import logging
from datetime import timedelta

import pytest

from auditor.collect.browser.executable import BrowserError
from auditor.config import Site
from auditor.service.schedule.settings_digest import settings_digest
from tests.support.monitor import far_off_schedule, in_event_loop, monitoring, shorten_waits, until
from tests.support.stories import SHOP, loaded

HEALTHY = loaded("search")
OTHER = "https://other.test"
CONFIG = {"sites": [SHOP], "defaults": far_off_schedule()}
TRIGGERS = "SELECT trigger FROM sweeps ORDER BY at"


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    shorten_waits(monkeypatch)


def never(_job):
    return asyncio.Event().wait()


async def swept_at_start(folder, **table):
    async with monitoring(folder, HEALTHY, **CONFIG | table) as watched:
        await watched.idle()
        return sorted({job.site for job in watched.collector.jobs})


@in_event_loop
async def test_check_now_is_stored_before_it_is_answered_and_cleared_by_its_sweep(tmp_path):
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as watched:
        await watched.idle()
        watched.collector.evidence = never
        await watched.monitor.check_now(SHOP)
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as watched:
        assert (await watched.monitor.status()).sweeping == [SHOP]
        await watched.idle()
        assert await watched.column(TRIGGERS) == ["schedule", "manual"]
    assert await swept_at_start(tmp_path) == []


@in_event_loop
async def test_a_sweep_that_started_before_a_request_does_not_clear_it(tmp_path):
    may_end = asyncio.Event()

    async def evidence(job):
        watched.collector.evidence = never
        await may_end.wait()
        return HEALTHY(job)

    await swept_at_start(tmp_path)
    async with monitoring(tmp_path, evidence, **CONFIG) as watched:
        await watched.monitor.check_now(SHOP)
        await until(lambda: watched.collector.jobs)
        await watched.monitor.check_now(SHOP)
        may_end.set()
        await until(lambda: len(watched.collector.jobs) == 2)
    assert await swept_at_start(tmp_path) == [SHOP]


@in_event_loop
async def test_an_edit_is_swept_even_if_the_monitor_stops_before_it_can(tmp_path):
    edited = [{"url": SHOP, "pages": ["/", "/cart"]}, OTHER]
    assert await swept_at_start(tmp_path, sites=[SHOP, OTHER]) == [OTHER, SHOP]
    async with monitoring(tmp_path, never, **CONFIG | {"sites": edited}):
        pass
    assert await swept_at_start(tmp_path, sites=edited) == [SHOP]
    assert await swept_at_start(tmp_path, sites=edited) == []


@in_event_loop
async def test_a_site_that_was_removed_and_added_again_is_swept(tmp_path):
    for sites, swept in (([SHOP, OTHER], [OTHER, SHOP]), ([OTHER], []), ([SHOP, OTHER], [SHOP])):
        assert await swept_at_start(tmp_path, sites=sites) == swept


@pytest.mark.parametrize(
    "edit", [{"cookies": {"arm": "c"}}, {"cookies": {"arm": "${ARM}"}}, {"every": "2h"}, {"expect": [{"tool": "a"}]}]
)
def test_each_kind_of_setting_counts_as_an_edit(edit):
    settings = {"url": SHOP, "cookies": {"arm": "b"}, "timezone": "Europe/Berlin", "every": "1h"}
    assert settings_digest(Site(**settings)) == settings_digest(Site(**dict(reversed(settings.items()))))
    assert settings_digest(Site(**settings | edit)) != settings_digest(Site(**settings))


@in_event_loop
async def test_the_retry_of_a_sweep_repeats_no_write(tmp_path):
    failures = [BrowserError("Our browser died.")] * 2

    def evidence(job):
        if failures:
            raise failures.pop()
        return HEALTHY(job)

    async with monitoring(tmp_path, evidence, **CONFIG) as watched:
        await until(lambda: watched.column(TRIGGERS))
        await watched.idle()
        await watched.monitor.check_now(SHOP)
        await watched.idle()
        assert [job.may_write for job in watched.collector.jobs] == [True, False, False, True]


@in_event_loop
async def test_a_first_sweep_shows_its_progress_and_its_expected_end(tmp_path, monkeypatch, caplog):
    monkeypatch.setattr("auditor.service.schedule.first_sweep.LOG_EVERY", timedelta(0))
    caplog.set_level(logging.INFO, "auditor")
    may_end = asyncio.Event()

    async def evidence(job):
        if job.site == OTHER:
            await may_end.wait()
        return HEALTHY(job)

    async with monitoring(tmp_path, evidence, **CONFIG | {"sites": [SHOP, OTHER]}) as watched:
        await until(lambda: "The first sweep has done 1 of 2 sites, and should end at" in caplog.text)
        progress = (await watched.monitor.status()).first_sweep
        assert (progress.done, progress.total) == (1, 2)
        assert progress.expected_end
        may_end.set()
        await watched.idle()
        assert (await watched.monitor.status()).first_sweep is None
