"""The monitor's own faults: one alert when each opens, one when it ends, and no site blamed."""

import asyncio
from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from auditor.cli import main
from auditor.collect.browser.executable import BrowserError
from auditor.config import load_config
from auditor.service.fault_findings import MAX_QUIET_PERIOD, Fault
from auditor.service.faults import NO_SITE_ANSWERS
from auditor.service.run import run_once
from tests.support.cluster import Cluster
from tests.support.kit import PUBLIC_KEY
from tests.support.monitor import (
    WrittenCollector,
    far_off_schedule,
    in_event_loop,
    monitoring,
    serving_monitor,
    shorten_waits,
    until,
)
from tests.support.product import fetch, write_config
from tests.support.stories import failing, loaded

GOOD, BAD = "https://good.test", "https://bad.test"
CONFIG = {"sites": [BAD, GOOD], "defaults": far_off_schedule()}
HEALTHY = loaded("search")
START = datetime(2026, 12, 1, tzinfo=UTC)
OPENED, RESOLVED = "finding.opened collector", "finding.resolved collector"


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    shorten_waits(monkeypatch)


@pytest.fixture
def no_quiet_period(monkeypatch):
    monkeypatch.setattr("auditor.service.monitor.FAULT_QUIET_PERIOD", timedelta(0))


def raising(error):
    def evidence(job):
        if job.site == BAD:
            raise error
        return HEALTHY(job)

    return evidence


NO_BROWSER = raising(BrowserError("Our browser does not answer."))
SHOPS = [f"https://shop{number}.test" for number in range(3)]


async def attempted(watched, site):
    watched.collector.jobs.clear()
    await watched.monitor.check_now(site)
    await until(lambda: any(job.site == site for job in watched.collector.jobs))


@pytest.fixture
def run(tmp_path, monkeypatch):
    """`auditor run` on these sites, in this process."""

    def start(evidence, sites=(GOOD, BAD)):
        (tmp_path / "run").mkdir(exist_ok=True)
        table = {"sites": list(sites), "network": {"trial_keys": [PUBLIC_KEY]}, "database": "../auditor.db"}
        monkeypatch.setattr("auditor.service.run.open_collector", lambda config: WrittenCollector(config, evidence))
        return run_once(load_config(write_config(tmp_path / "run", **table)))

    return start


@in_event_loop
async def test_a_crashed_sweep_is_a_fault_that_quotes_no_secret(tmp_path):
    async with monitoring(tmp_path, raising(TypeError("hunter2")), **CONFIG) as watched:
        assert await until(watched.fault_events) == ["finding.opened crash"]
        assert f"The sweep of {BAD} crashed with TypeError" in await watched.status_with("faults", "crashed")
        assert "hunter2" not in str(await watched.column("SELECT data FROM events"))


@in_event_loop
async def test_a_browser_fault_blames_no_site(tmp_path):
    async with monitoring(tmp_path, NO_BROWSER, **CONFIG) as watched:
        await until(lambda: sum(job.site == BAD for job in watched.collector.jobs) >= 3)
        assert await watched.column(f"SELECT health FROM sites WHERE url = '{BAD}'") == ["pending"]
        assert await watched.column("SELECT type FROM events WHERE site_id NOT NULL") == []


@pytest.mark.usefixtures("no_quiet_period")
@in_event_loop
async def test_a_fault_stays_open_while_other_sites_pass(tmp_path):
    async with monitoring(tmp_path, NO_BROWSER, **CONFIG) as watched:
        for _ in range(3):
            for site in (BAD, GOOD):
                await attempted(watched, site)
        assert await watched.fault_events() == [OPENED]


@in_event_loop
async def test_a_site_that_fails_and_passes_in_turn_sends_one_alert(tmp_path):
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as watched:
        for evidence in (NO_BROWSER, HEALTHY) * 3:
            watched.collector.evidence = evidence
            await attempted(watched, BAD)
        await watched.idle()
        assert await watched.fault_events() == [OPENED]
        assert "It works again now" in await watched.status_with("faults", "does not answer")


@pytest.mark.usefixtures("no_quiet_period")
@in_event_loop
async def test_a_fault_is_resolved_by_a_retry(tmp_path):
    async with monitoring(tmp_path, NO_BROWSER, **CONFIG) as watched:
        await until(watched.fault_events)
        watched.collector.evidence = HEALTHY
        await until(lambda: watched.column("SELECT 1 FROM events WHERE type = 'finding.resolved'"))
        assert await watched.fault_events() == [OPENED, RESOLVED]
        assert (await watched.monitor.status()).faults == []


@pytest.mark.usefixtures("no_quiet_period")
@in_event_loop
async def test_a_fault_is_resolved_when_its_site_is_removed(tmp_path):
    async with monitoring(tmp_path, NO_BROWSER, **CONFIG) as watched:
        await until(watched.fault_events)
        write_config(tmp_path, **CONFIG | {"sites": []})
        await until(lambda: watched.column("SELECT 1 FROM events WHERE type = 'finding.resolved'"))
        assert await watched.fault_events() == [OPENED, RESOLVED]


@pytest.mark.usefixtures("no_quiet_period")
@in_event_loop
async def test_a_restart_does_not_send_an_open_fault_again(tmp_path):
    for _ in range(2):
        async with monitoring(tmp_path, NO_BROWSER, **CONFIG) as watched:
            await until(lambda jobs=watched.collector.jobs: sum(job.site == BAD for job in jobs) >= 3)
            assert await watched.fault_events() == [OPENED]


@in_event_loop
async def test_a_network_that_comes_and_goes_sends_one_alert(tmp_path):
    async with monitoring(tmp_path, HEALTHY, **CONFIG | {"sites": SHOPS}) as watched:
        for evidence in (HEALTHY, failing(None)) * 3:
            watched.collector.evidence = evidence
            for site in SHOPS:
                await watched.monitor.check_now(site)
                await watched.idle()
        assert await watched.fault_events() == ["finding.opened network"]


def test_runs_in_which_some_sweeps_fail_send_one_alert_and_a_clean_run_resolves_it(run, story):
    def events_after(evidence):
        asyncio.run(run(evidence))
        return story.read(lambda db: [row[0] for row in db.execute("SELECT type FROM events ORDER BY number")])

    assert events_after(NO_BROWSER) == ["finding.opened"]
    assert events_after(NO_BROWSER) == ["finding.opened"]
    assert events_after(HEALTHY) == ["finding.opened", "finding.resolved"]


def test_a_run_in_which_no_site_answers_exits_1_and_blames_no_site(tmp_path, monkeypatch):
    config = write_config(tmp_path, sites=SHOPS, network={"trial_keys": [PUBLIC_KEY]})
    monkeypatch.setattr("auditor.service.run.open_collector", lambda config: WrittenCollector(config, failing(None)))
    result = CliRunner().invoke(main, ["run", "--config", config], catch_exceptions=False)
    assert result.exit_code == 1
    assert NO_SITE_ANSWERS in result.stderr
    assert result.stdout.count("not checked") == len(SHOPS)
    assert "down" not in result.stdout


@pytest.mark.parametrize("statuses", [(503, 503, 503), (None, None, 503), (403, None, None)], ids=str)
def test_an_http_answer_of_any_status_shows_that_our_network_works(run, story, statuses):
    for _ in range(2):
        sweeps, faults = asyncio.run(run(lambda job: failing(statuses[SHOPS.index(job.site)])(job), SHOPS))
    assert faults == []
    assert [swept.state.health for swept in sweeps] == ["down"] * 3
    assert [row["site_id"] is None for row in story.rows("SELECT site_id FROM events")] == [False] * 3


@pytest.mark.usefixtures("no_quiet_period")
@in_event_loop
async def test_a_second_monitor_does_not_resolve_the_fault_of_the_first_until_that_has_gone(tmp_path):
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as healthy:
        await healthy.idle()
        async with monitoring(tmp_path, NO_BROWSER, **CONFIG) as broken:
            for _ in range(3):
                await attempted(broken, BAD)
                await until(broken.fault_events)
                await attempted(healthy, GOOD)
                await healthy.idle()
            assert await healthy.fault_events() == [OPENED]
        await until(lambda: healthy.column("SELECT 1 FROM events WHERE type = 'finding.resolved'"))
        assert await healthy.fault_events() == [OPENED, RESOLVED]


@pytest.mark.usefixtures("no_quiet_period")
@in_event_loop
async def test_the_fault_of_another_process_is_resolved_only_once_that_is_killed(tmp_path, web):
    cluster = Cluster(web, tmp_path)
    (folder := tmp_path / "other").mkdir()
    without_workers = CONFIG | {"database": "../auditor.db", "queue": cluster.queue | {"wait": "1s"}}
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as healthy:
        await healthy.idle()
        with cluster.processes:
            cluster.redis()
            broken = cluster.processes.enter_context(serving_monitor(folder, **without_workers))
            assert fetch(f"{broken.url}/api/sites/bad.test/check", b"").status == 202
            await until(healthy.fault_events)
            for _ in range(3):
                await attempted(healthy, GOOD)
                await healthy.idle()
            assert await healthy.fault_events() == [OPENED]
            broken.process.kill()
            await until(lambda: healthy.column("SELECT 1 FROM events WHERE type = 'finding.resolved'"))
        assert await healthy.fault_events() == [OPENED, RESOLVED]


@pytest.mark.parametrize(
    ("served", "ran", "events"), [(NO_BROWSER, HEALTHY, [OPENED]), (HEALTHY, NO_BROWSER, [])], ids=["served", "ran"]
)
@pytest.mark.usefixtures("no_quiet_period")
@in_event_loop
async def test_a_run_leaves_the_faults_to_a_running_monitor(tmp_path, run, served, ran, events):
    async with monitoring(tmp_path, served, **CONFIG) as watched:
        await (until(watched.fault_events) if events else watched.idle())
        for _ in range(2):
            _, faults = await run(ran)
            assert bool(faults) == (ran is NO_BROWSER)
        assert await watched.fault_events() == events


@in_event_loop
async def test_a_schedule_that_stays_behind_sends_one_alert_and_stays_healthy(tmp_path, monkeypatch):
    monkeypatch.setattr("auditor.service.health.ALERT_WHEN_BEHIND_FOR", timedelta(0))
    monkeypatch.setattr("auditor.service.schedule.schedule.interval", lambda site, now: timedelta(0))
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as watched:
        await watched.idle()
        await watched.monitor.check_now(BAD)
        assert await until(watched.fault_events) == ["finding.opened schedule"]
        assert "1 site" in await watched.status_with("notices", "cannot keep up")
        assert (await watched.monitor.status()).faults == []


@in_event_loop
async def test_a_crash_of_the_sender_does_not_end_the_monitor(tmp_path, monkeypatch):
    monkeypatch.setattr("auditor.alerts.sender.Sender.serve", lambda *_, **__: 1 / 0)
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as watched:
        assert "ZeroDivisionError" in await watched.status_with("faults", "Sending alerts crashed")


def fault_that_returns_after(gap):
    """It has recovered for the second time at START."""
    fault = Fault(timedelta(seconds=30))
    for moment in (START - gap, START):
        fault.fail(BAD, "No browser.", moment)
        fault.succeed(BAD, moment)
    return fault


@pytest.mark.parametrize(
    ("gap", "quiet_period"),
    [
        (timedelta(seconds=1), timedelta(seconds=30)),
        (timedelta(minutes=2), timedelta(minutes=10)),
        (timedelta(hours=1), MAX_QUIET_PERIOD),
    ],
)
def test_a_fault_that_returns_must_stay_away_for_longer(gap, quiet_period):
    fault = fault_that_returns_after(gap)
    assert fault.is_open(START + quiet_period - timedelta(seconds=1))
    assert not fault.is_open(START + quiet_period)
