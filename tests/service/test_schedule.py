"""The schedule, with sweeps that end when the test says so."""

import asyncio
import contextlib
from dataclasses import dataclass
from datetime import datetime, timedelta

import pytest

from auditor.config import Site
from auditor.model.base import AuditorError, utcnow
from auditor.service.schedule import retries
from auditor.service.schedule import schedule as schedule_module
from auditor.service.schedule.schedule import Aftermath, Schedule
from auditor.service.schedule.timer import Timer
from auditor.service.schedule.timing import next_due
from auditor.tracking.probe.detector import Reason
from tests.support.monitor import far_off_schedule, in_event_loop, until

A, B, C = (f"https://{name}.test" for name in "abc")
SHOPS = [f"https://shop{number}.test" for number in range(40)]
DAILY = far_off_schedule()


@dataclass
class Sweep:
    site: Site
    trigger: str
    unless_since: datetime | None
    in_doubt: bool
    result: asyncio.Future


class NoStore:
    """tests/service/test_promised_sweeps.py tests what is stored."""

    async def write(self, *_):
        pass


class Runner:
    def __init__(self, max_sweeps):
        self.timer, self.sweeps = Timer(), []
        self.schedule = Schedule(NoStore(), self.timer, self, max_sweeps)

    async def sweep_for_schedule(self, site, trigger, unless_since, *, in_doubt):
        self.sweeps.append(Sweep(site, trigger, unless_since, in_doubt, asyncio.Future()))
        return await self.sweeps[-1].result

    @property
    def started(self):
        return [f"{sweep.site.key} {sweep.trigger}" for sweep in self.sweeps]

    @property
    def running(self):
        return [sweep.site.key for sweep in self.sweeps if not sweep.result.done()]

    async def adopt(self, *sites, overdue=True, delay=0):
        sites = [Site(url=site, **DAILY) if isinstance(site, str) else site for site in sites]
        due = {site.key: utcnow() if overdue else next_due(site, utcnow()) for site in sites}
        self.schedule.adopt({site.key: site for site in sites}, due, {}, delay)
        await settle()

    async def request(self, key, trigger, *changes):
        if trigger == "schedule":
            self.schedule._on_due(key)
        elif trigger == "manual":
            await self.schedule.check_now(key)
        else:
            await self.schedule.request_for_change(key, Reason("it changed", trigger, frozenset(changes or [key])))
        await settle()

    async def finish(self, error=None, site=None, **aftermath):
        """Ends the sweep that started last, of this site or of any."""
        result = next(each for each in reversed(self.sweeps) if site in (None, each.site.key)).result
        result.set_exception(error) if error else result.set_result(Aftermath(**aftermath))
        await settle()


async def settle():
    for _ in range(10):
        await asyncio.sleep(0)


@contextlib.asynccontextmanager
async def scheduled(*sites, max_sweeps=1, **options):
    runner = Runner(max_sweeps)
    runner.timer.start()
    await runner.adopt(*sites, **options)
    try:
        yield runner
    finally:
        runner.timer.stop()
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
    monkeypatch.setattr(retries, "FIRST_RETRY", timedelta(seconds=0.01))
    async with scheduled(A, overdue=False) as runner:
        await runner.request(A, "deploy")
        await runner.finish(error)
        await until(lambda: runner.started == [f"{A} deploy"] * 2)


@in_event_loop
async def test_only_a_person_can_hurry_a_retry(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_RETRY", timedelta(seconds=60))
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


@in_event_loop
async def test_a_tick_does_not_replace_the_retry_of_check_now_and_the_site_stays_sweeping(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_RETRY", timedelta(seconds=0.2))
    async with scheduled(A, overdue=False) as runner:
        await runner.request(A, "manual")
        await runner.finish(AuditorError("no browser"))
        await runner.request(A, "schedule")
        assert runner.schedule.sweeping == [A]
        await until(lambda: runner.running)
        assert runner.started == [f"{A} manual"] * 2
        assert runner.sweeps[1].unless_since is None
        await runner.finish()
        assert runner.schedule.sweeping == []


@in_event_loop
async def test_a_deploy_on_a_site_that_asked_us_to_wait_is_swept_after_the_wait():
    async with scheduled(A, overdue=False) as runner:
        await runner.request(A, "deploy")
        await runner.finish(paused_until=utcnow() + timedelta(seconds=0.05))
        await until(lambda: runner.started == [f"{A} deploy"] * 2)


@contextlib.asynccontextmanager
async def platform_deployed():
    async with scheduled(*SHOPS, max_sweeps=12, overdue=False) as runner:
        for shop in SHOPS:
            await runner.request(shop, "deploy", "platform")
        yield runner


@in_event_loop
async def test_the_first_site_with_a_change_has_the_processors_and_few_repeats_run_at_once():
    async with platform_deployed() as runner:
        assert runner.running == SHOPS[:2]
        await runner.finish(site=SHOPS[0])
        assert runner.running == SHOPS[1:3]
        while runner.running:
            assert len(runner.running) <= 2
            await runner.finish(site=runner.running[0])
        assert runner.started == [f"{shop} deploy" for shop in SHOPS]


@pytest.mark.parametrize("trigger", ["deploy", "manual", "schedule"])
@in_event_loop
async def test_a_shops_own_change_a_person_and_the_schedule_go_ahead_of_the_repeats(trigger):
    async with platform_deployed() as runner:
        await runner.request(SHOPS[30], "deploy", "platform")
        assert SHOPS[30] not in runner.running
        await runner.request(SHOPS[30], trigger, "platform", "own")
        assert runner.running[-1] == SHOPS[30]
        assert runner.sweeps[-1].trigger != "schedule"


@in_event_loop
async def test_a_change_is_news_again_once_no_sweep_for_it_is_left():
    async with platform_deployed() as runner:
        for shop in (SHOPS[20], SHOPS[30]):
            await runner.request(shop, "deploy", "platform", "an emptied script")
            assert shop in runner.running
            await runner.finish(site=shop)


@in_event_loop
async def test_the_sites_that_share_a_changed_script_are_swept_unless_a_later_sweep_is_running():
    async with scheduled(A, B, C, *SHOPS[:2], max_sweeps=12, overdue=False) as runner:
        for site in (B, A, C):
            await runner.request(site, "manual")
        await runner.finish(site=A, sharing_sites=[B, C, SHOPS[0]])
        await runner.finish(site=B)
        await runner.finish(site=C)
        assert runner.started[3:] == [f"{SHOPS[0]} deploy", f"{B} deploy"]


@in_event_loop
async def test_sites_in_doubt_do_not_stop_the_schedule_and_are_each_swept_again():
    async with scheduled(*SHOPS, max_sweeps=4) as runner:
        while refused := [shop for shop in runner.running if not runner.schedule.allows_spare_turn(shop)]:
            await runner.finish(site=refused[0])
        await settle()
        assert {sweep.site.key for sweep in runner.sweeps} == set(SHOPS)
        assert len(runner.running) <= 5
        sampled = set()
        while runner.running:
            shop = runner.running[0]
            sampled |= {shop} if runner.schedule.allows_spare_turn(shop) else set()
            await runner.finish(site=shop)
        assert sampled == set(SHOPS)


@in_event_loop
async def test_check_now_does_not_wait_for_the_loads_of_a_page_in_doubt():
    async with scheduled(A) as runner:
        assert runner.schedule.allows_spare_turn(A)
        await runner.request(A, "manual")
        assert not runner.schedule.allows_spare_turn(A)
        await runner.finish()
        assert runner.sweeps[-1].trigger == "manual"
        assert runner.sweeps[-1].in_doubt
