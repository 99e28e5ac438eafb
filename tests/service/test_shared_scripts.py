"""When one site shows a change in a script that others share, those others are swept at once."""

import contextlib
import sqlite3
from collections import Counter

import pytest

from auditor.store import Store
from auditor.store.sources import sites_with_source
from tests.support.kit import enrolled
from tests.support.monitor import far_off_schedule, in_event_loop, monitoring, shorten_waits, until
from tests.support.product import ROOT
from tests.support.stories import SHOP, edited, loaded

PLATFORM = "https://cdn.test/tools.js"
SHOPS = [f"https://shop{number}.test" for number in range(5)]
BYSTANDER = "https://bystander.test"
CONFIG = {"sites": [*SHOPS, BYSTANDER], "defaults": far_off_schedule()}


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    shorten_waits(monkeypatch)


def shops(platform=("search", "get_cart"), own=("track",), on=SHOPS, days=90):
    """The shops in `on` differ from the usual. The bystander has the same tools from a script of its own."""

    def evidence(job):
        shared, others, lifetime = (platform, own, days) if job.site in on else (("search", "get_cart"), ("track",), 90)
        script = f"{job.site}/tools.js" if job.site == BYSTANDER else f"{PLATFORM}?shop={job.site[8:]}"
        tools = [edited(name, script=script) for name in shared]
        return loaded(*tools, *(edited(name, script=f"{job.site}/own.js") for name in others), days=lifetime)(job)

    return evidence


async def swept_after(watched, evidence, site=SHOPS[0]):
    """How often each site was swept after "Check now" on one."""
    sweeps = "SELECT url FROM sweeps JOIN sites ON id = site_id"
    await watched.idle()
    before, watched.collector.evidence = Counter(await watched.column(sweeps)), evidence
    await watched.monitor.check_now(site)
    await watched.idle()

    async def none_is_requested():
        return not await watched.column("SELECT 1 FROM sweep_requests")

    await until(none_is_requested)
    await watched.idle()
    return Counter(await watched.column(sweeps)) - before


@in_event_loop
async def test_each_site_with_the_script_is_swept_once_for_its_change_and_once_for_its_fix(tmp_path):
    async with monitoring(tmp_path, shops(), **CONFIG) as watched:
        for evidence, errors in ((shops(["search"]), SHOPS), (shops(), [])):
            assert await swept_after(watched, evidence) == Counter(SHOPS)
            assert await watched.column("SELECT url FROM sites WHERE health = 'error' ORDER BY url") == errors


@pytest.mark.parametrize("change", [{"own": []}, {"days": -1}], ids=["own script", "own token"])
@in_event_loop
async def test_a_fault_of_the_site_itself_sweeps_no_other(tmp_path, change):
    async with monitoring(tmp_path, shops(), **CONFIG) as watched:
        assert await swept_after(watched, shops(on=SHOPS[:1], **change)) == Counter(SHOPS[:1])


@in_event_loop
async def test_a_script_that_serves_each_site_its_own_data_does_not_keep_all_of_them_swept(tmp_path):
    async with monitoring(tmp_path, shops(), **CONFIG) as watched:
        await swept_after(watched, shops(["search"], on=SHOPS[:1]))
        assert await swept_after(watched, shops(on=SHOPS[:1])) == Counter(SHOPS[:1])


def old_database(path, *statements):
    with contextlib.closing(sqlite3.connect(path)) as connection, connection:
        connection.executescript((ROOT / "tests/formats/0002.sql").read_text())
        for sql in statements:
            connection.execute(sql)


@in_event_loop
async def test_after_an_upgrade_a_shared_script_is_known_before_the_next_sweep(tmp_path):
    path = tmp_path / "auditor.db"
    old_database(path, f"UPDATE pages SET state = json_set(state, '$.report.tools[0].script', '{PLATFORM}?v=2')")
    with Store(path) as store:
        assert await store.read(sites_with_source, PLATFORM) == [SHOP]


@in_event_loop
async def test_an_upgrade_sweeps_a_probed_site_once_since_its_old_readings_are_of_no_use(tmp_path, web, monkeypatch):
    monkeypatch.setattr("auditor.service.probe.prober.next_repetition", lambda site, every, now: now + every / 100)
    old_probe = f'{{"baseline": {{"{SHOP}/": {{"status": "old", "code": "old"}}}}, "changes": {{}}}}'
    old_database(
        tmp_path / "auditor.db",
        f"INSERT OR REPLACE INTO probe_states SELECT id, '{old_probe}' FROM sites",
        "UPDATE sites SET swept_at = strftime('%s') * 1000",
    )
    web["shop.test"] = enrolled()
    config = CONFIG | {"sites": [{"url": SHOP, "probe": "5s"}], "network": web.network}
    async with monitoring(tmp_path, shops(), **config) as watched:
        await until(lambda: watched.collector.jobs)
        await watched.idle()
        watched.collector.jobs.clear()
        probed = len(web.requests(f"{SHOP}/"))
        await until(lambda: len(web.requests(f"{SHOP}/")) >= probed + 6)
        assert watched.collector.jobs == []
        web["shop.test"] = enrolled("")
        await until(lambda: watched.collector.jobs)
