"""The schedule, with sweeps that end when the test says so."""

import asyncio
import contextlib
from collections import defaultdict
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta

import pytest

from auditor.config import Site
from auditor.model.base import AuditorError, utcnow
from auditor.service.schedule import schedule as schedule_module
from auditor.service.schedule.schedule import Schedule
from auditor.service.schedule.timing import next_due
from tests.support.monitor import far_off_schedule, in_event_loop, until

A, B, C = (f"https://{name}.test" for name in "abc")
DAILY = far_off_schedule()


@dataclass
class Sweep:
    site: Site
    trigger: str
    unless_since: datetime | None
    result: asyncio.Future


class Runner:
    def __init__(self):
        self.schedule, self.sweeps = Schedule(self), []
        self._slots = defaultdict(asyncio.Lock)

    def turn(self, trigger):
        return self._slots[trigger]

    async def sweep(self, site, unless_since, trigger):
        self.sweeps.append(Sweep(site, trigger, unless_since, asyncio.Future()))
        await self.sweeps[-1].result

    @property
    def started(self):
        return [f"{sweep.site.key} {sweep.trigger}" for sweep in self.sweeps]

    async def adopt(self, *sites, overdue=True, delay=0):
        sites = [Site(url=site, **DAILY) if isinstance(site, str) else site for site in sites]
        due = {site.key: utcnow() if overdue else next_due(site, utcnow()) for site in sites}
        self.schedule.adopt({site.key: site for site in sites}, due, delay)
        await settle()

    async def request(self, key, trigger):
        self.schedule.request(key, trigger)
        await settle()

    async def finish(self, error=None):
        """Ends the sweep that started last."""
        result = self.sweeps[-1].result
        result.set_exception(error) if error else result.set_result(None)
        await settle()


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


@contextlib.asynccontextmanager
async def scheduled(*sites, **options):
    runner = Runner()
    await runner.adopt(*sites, **options)
    try:
        yield runner
    finally:
        await runner.schedule.stop()


@pytest.fixture
def wait(monkeypatch):
    """Moves the schedule's clock forward."""
    waited = []
    monkeypatch.setattr(schedule_module, "utcnow", lambda: utcnow() + sum(waited, timedelta()))
    return lambda **length: waited.append(timedelta(**length))


@in_event_loop
async def test_overdue_sites_are_swept_in_turn():
    async with scheduled(A, B) as runner:
        assert runner.started == [f"{A} schedule"]
        assert runner.schedule.sweeping == [A, B]
        await runner.finish()
        assert runner.started == [f"{A} schedule", f"{B} schedule"]


@in_event_loop
async def test_a_site_that_is_not_due_is_not_swept():
    async with scheduled(A, overdue=False) as runner:
        assert runner.started == []


@in_event_loop
async def test_a_site_is_swept_again_at_its_interval():
    async with scheduled(Site(url=A, every="1s")) as runner:
        await runner.finish()
        await until(lambda: len(runner.sweeps) == 2)


@in_event_loop
async def test_coming_due_during_a_sweep_starts_no_other():
    async with scheduled(A) as runner:
        await runner.request(A, "schedule")
        await runner.finish()
        assert runner.started == [f"{A} schedule"]


@pytest.mark.parametrize("trigger", ["manual", "deploy"])
@in_event_loop
async def test_a_request_goes_ahead_of_the_backlog_and_replaces_its_entry(trigger):
    async with scheduled(A, B, C) as runner:
        await runner.request(C, trigger)
        assert runner.started == [f"{A} schedule", f"{C} {trigger}"]
        await runner.finish()
        assert runner.schedule.sweeping == [A, B]


@in_event_loop
async def test_requests_during_a_sweep_start_one_more_after_it():
    async with scheduled(A) as runner:
        for trigger in ("manual", "manual", "deploy"):
            await runner.request(A, trigger)
        assert len(runner.sweeps) == 1
        await runner.finish()
        await runner.finish()
        assert runner.started == [f"{A} schedule", f"{A} manual"]


@in_event_loop
async def test_only_a_scheduled_sweep_can_be_replaced_by_that_of_another_process():
    async with scheduled(A) as runner:
        await runner.request(A, "manual")
        await runner.finish()
        assert runner.sweeps[0].unless_since is not None
        assert runner.sweeps[1].unless_since is None


@in_event_loop
async def test_a_request_for_an_unknown_site_is_ignored():
    async with scheduled(A, overdue=False) as runner:
        await runner.request(B, "manual")
        assert runner.schedule.sweeping == []


@in_event_loop
async def test_an_edit_during_a_sweep_starts_it_again_with_the_new_settings():
    async with scheduled(A, overdue=False) as runner:
        await runner.request(A, "manual")
        await runner.adopt(Site(url=A, tags="edited", **DAILY), overdue=False)
        assert runner.sweeps[0].result.cancelled()
        assert runner.sweeps[1].site.tags == ["edited"]
        assert runner.sweeps[1].trigger == "manual"


@in_event_loop
async def test_an_edit_of_another_site_leaves_a_sweep_alone():
    async with scheduled(A) as runner:
        await runner.adopt(A, B)
        assert not runner.sweeps[0].result.done()


@in_event_loop
async def test_a_removed_site_is_no_longer_swept():
    async with scheduled(A, B) as runner:
        await runner.adopt(C, overdue=False)
        assert runner.sweeps[0].result.cancelled()
        assert runner.started == [f"{A} schedule"]
        assert runner.schedule.sweeping == []


@pytest.mark.parametrize("error", [AuditorError("no browser"), TypeError()])
@in_event_loop
async def test_a_failed_sweep_is_retried_soon_with_its_trigger(monkeypatch, error):
    monkeypatch.setattr(schedule_module, "FIRST_RETRY_SECONDS", 0.01)
    async with scheduled(A, overdue=False) as runner:
        await runner.request(A, "deploy")
        await runner.finish(error)
        await until(lambda: runner.started == [f"{A} deploy"] * 2)


@in_event_loop
async def test_only_a_person_can_hurry_a_retry(monkeypatch):
    monkeypatch.setattr(schedule_module, "FIRST_RETRY_SECONDS", 60)
    async with scheduled(A) as runner:
        await runner.finish(AuditorError("no browser"))
        await runner.request(A, "deploy")
        await runner.request(A, "manual")
        assert runner.started == [f"{A} schedule", f"{A} manual"]


@in_event_loop
async def test_one_slow_sweep_is_not_behind(wait):
    async with scheduled(A) as runner:
        wait(days=2)
        assert runner.schedule.behind == []
        await runner.finish()
        await runner.request(A, "schedule")
        assert runner.schedule.behind == []


@in_event_loop
async def test_two_slow_sweeps_in_a_row_are_behind_until_one_is_on_time(wait):
    async with scheduled(A) as runner:
        wait(days=2)
        await runner.finish()
        await runner.request(A, "schedule")
        wait(days=2)
        assert runner.schedule.behind == [A]
        await runner.finish()
        await runner.request(A, "schedule")
        assert runner.schedule.behind == [A]
        await runner.finish()
        assert runner.schedule.behind == []


@in_event_loop
async def test_a_backlog_that_does_not_move_is_behind(wait):
    async with scheduled(A, B) as runner:
        wait(days=4)
        assert runner.schedule.behind == [A, B]


def test_sites_with_one_interval_are_spread_over_it():
    start = datetime(2026, 1, 1, tzinfo=UTC)
    due = [next_due(Site(url=f"shop{number}.test", every="1h"), start) for number in range(100)]
    assert {(each - start) // timedelta(minutes=15) for each in due} == {0, 1, 2, 3}
