"""Editing the config of a running monitor."""

import asyncio

import pytest
from bs4 import BeautifulSoup

from auditor.config.loading import validate
from auditor.service.restart_keys import config_in_force, keys_needing_restart
from dashboards.app import serve_dashboard
from tests.support.kit import PUBLIC_KEY
from tests.support.monitor import far_off_schedule, in_event_loop, monitoring, shorten_waits, until
from tests.support.product import fetch, write_config
from tests.support.stories import SHOP, loaded

CONFIG = {"sites": [SHOP], "defaults": far_off_schedule(), "network": {"trial_keys": [PUBLIC_KEY]}}
OTHER = "https://other.test"
HEALTHY = loaded("search")


@pytest.fixture(autouse=True)
def _short_waits(monkeypatch):
    shorten_waits(monkeypatch)


def edit(folder, **keys):
    write_config(folder, **CONFIG | keys)


@pytest.mark.parametrize("name", ["~sites.txt", "nul\0.txt", ".", "x" * 5000], ids=["tilde", "NUL", "folder", "long"])
@in_event_loop
async def test_an_unusable_sites_file_is_reported_and_later_edits_are_still_read(tmp_path, name):
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as watched:
        edit(tmp_path, sites_file=name)
        await watched.status_with("notices", "The edited config is not in use")
        edit(tmp_path, sites=[OTHER])
        await until(lambda: OTHER in watched.monitor.config.sites_by_key)


@in_event_loop
async def test_a_list_that_was_missing_is_read_when_it_appears(tmp_path):
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as watched:
        edit(tmp_path, sites_file="sites.txt")
        await watched.status_with("notices", "No such file")
        (tmp_path / "sites.txt").write_text("other.test\n")
        await until(lambda: any(job.site == OTHER for job in watched.collector.jobs))
        assert "not in use" not in str((await watched.monitor.status()).notices)


@in_event_loop
async def test_an_edit_that_cannot_be_applied_leaves_the_old_config_whole(tmp_path):
    async with monitoring(tmp_path, HEALTHY, **CONFIG) as watched:
        watched.collector.configure = lambda config: config.sites_by_key[SHOP]
        edit(tmp_path, sites=[OTHER])
        await watched.status_with("notices", "The edited config is not in use")
        assert list(watched.monitor.config.sites_by_key) == [SHOP]
        assert await watched.column("SELECT url FROM sites WHERE active") == [SHOP]


@pytest.mark.parametrize("text", ["", "\ufeff\r\n", "# Sites\n"], ids=["nothing", "BOM", "comment"])
@in_event_loop
async def test_an_emptied_config_keeps_the_old_one_and_says_why(tmp_path, text):
    async with monitoring(tmp_path, HEALTHY, **CONFIG, dashboard={"password": "old"}) as watched:
        (tmp_path / "config.toml").write_text(text, "utf-8")
        notice = await watched.status_with("notices", "config.toml is empty")
        assert (await watched.monitor.status()).config_error == notice
        assert watched.monitor.config.dashboard.password.reveal() == "old"
        assert await watched.column("SELECT url FROM sites WHERE active") == [SHOP]
        edit(tmp_path, sites=[])
        await until(lambda: not watched.monitor.config.sites)


@in_event_loop
async def test_an_emptied_site_list_keeps_its_sites(tmp_path):
    (tmp_path / "sites.txt").write_text("other.test\n")
    async with monitoring(tmp_path, HEALTHY, **CONFIG, sites_file="sites.txt") as watched:
        (tmp_path / "sites.txt").write_text("")
        await watched.status_with("notices", "sites.txt: lists no site")
        assert OTHER in watched.monitor.config.sites_by_key


@in_event_loop
async def test_a_broken_file_has_a_red_banner_until_it_is_repaired(tmp_path):
    config = CONFIG | {"dashboard": {"listen": "127.0.0.1:0"}}
    async with (
        monitoring(tmp_path, HEALTHY, **config) as watched,
        serve_dashboard(watched.store, watched.monitor) as url,
    ):

        async def banners():
            page = BeautifulSoup((await asyncio.to_thread(fetch, url)).text, "html.parser")
            return [(each["class"], each.text) for each in page.select("#banners p") if "config" in each.text]

        async def has_none():
            return not await banners()

        (tmp_path / "config.toml").write_text('sites = ["shop.test"\n[dashboard]\n', "utf-8")
        ((classes, words),) = await until(banners)
        assert "bad" in classes
        assert "the old one keeps running" in words
        assert "line 2" in words
        write_config(tmp_path, **config)
        await until(has_none)


def with_scenario(name):
    return [{"url": SHOP, "scenarios": [{"name": name, "steps": [{"click": "#cart"}]}]}]


@pytest.mark.parametrize("during_a_sweep", [True, False])
@in_event_loop
async def test_renaming_a_scenario_sends_no_alert(tmp_path, during_a_sweep):
    may_visit = asyncio.Event()

    async def evidence(job):
        await may_visit.wait()
        has_steps = watched.monitor.config.sites[0].steps_of(job.scenario)
        return (loaded("search", "checkout") if has_steps else HEALTHY)(job)

    async with monitoring(tmp_path, evidence, **CONFIG | {"sites": with_scenario("cart")}) as watched:
        may_visit.set()
        await watched.idle()
        watched.collector.jobs.clear()
        if during_a_sweep:
            may_visit.clear()
            await watched.monitor.check_now(SHOP)
            await until(lambda: watched.collector.jobs)
        edit(tmp_path, sites=with_scenario("basket"))
        await until(lambda: watched.monitor.config.sites[0].steps_of("basket"))
        may_visit.set()
        await watched.idle()
        assert any(job.scenario == "basket" for job in watched.collector.jobs)
        assert await watched.column("SELECT type FROM events WHERE suppressed IS NULL") == []


@in_event_loop
async def test_a_password_that_changes_with_listen_is_applied(tmp_path):
    async with monitoring(tmp_path, HEALTHY, **CONFIG, dashboard={"listen": "0.0.0.0:1", "password": "old"}) as watched:
        edit(tmp_path, dashboard={"listen": "0.0.0.0:2", "password": "new", "url": "https://tools.test/audit"})
        assert "a change of dashboard.listen needs" in await watched.status_with("notices", "restart")
        dashboard = watched.monitor.config.dashboard
        assert dashboard.password.reveal() == "new"
        assert dashboard.base_url == "https://tools.test/audit/"
        assert dashboard.listen.port == 1


@pytest.mark.parametrize(
    ("edited", "waiting"),
    [
        ({}, ["listen", "password"]),
        ({"behind_auth_proxy": True}, ["listen", "password", "behind_auth_proxy"]),
        ({"password": "new", "public": True}, ["listen", "public"]),
    ],
)
def test_access_meant_for_loopback_does_not_open_the_address_still_in_use(edited, waiting):
    running = validate({"dashboard": {"listen": "0.0.0.0:1", "password": "old"}})
    new = validate({"dashboard": {"listen": "127.0.0.1:1", **edited}})
    in_force = config_in_force(running, new)
    assert in_force.dashboard.credentials
    assert not in_force.dashboard.public
    assert keys_needing_restart(in_force, new) == [f"dashboard.{key}" for key in waiting]


def test_keys_that_need_a_restart_keep_their_running_values():
    running = validate({"browser": {"concurrency": 2}})
    new = validate({"database": "other.db", "queue": {"url": "redis://127.0.0.1"}, "browser": {"concurrency": 3}})
    in_force = config_in_force(running, new)
    assert in_force == running
    assert keys_needing_restart(in_force, new) == ["database", "queue", "browser.concurrency"]
