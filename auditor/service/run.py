"""One sweep of all sites, then one attempt at each pending delivery."""

import asyncio

from auditor.alerts.heartbeat import beat
from auditor.alerts.sender import Sender
from auditor.config import Config, Site
from auditor.service.collectors import open_collector
from auditor.service.faults import NO_SITE_ANSWERS, suspects_own_network
from auditor.service.inspector import Inspector, all_of
from auditor.service.schedule.sweep_runner import SweepRunner, failure_message
from auditor.service.sweep.sweeper import SweepResult
from auditor.store import Store
from auditor.store.durations import slowest_visits


async def run_once(config: Config) -> tuple[list[SweepResult], list[str]]:
    """The sweeps that gave a verdict, and the monitor faults that prevented others."""
    with Store(config.database) as store:
        async with open_collector(config) as collector:
            runner = SweepRunner(store, Inspector(config, collector))
            await runner.sweeper.register()
            await runner.note_settings(config)
            await runner.faults.load(config.sites_by_key)
            # Slow sites mostly wait, so they start first, and the quick ones use the processors meanwhile.
            slowest = await store.read(slowest_visits)
            in_turn = sorted(config.sites, key=lambda site: -slowest.get(site.key, 0))
            turns = asyncio.Semaphore(collector.capacity)
            try:
                outcomes = await all_of(_sweep(runner, site, turns) for site in in_turn)
            finally:
                runner.faults.release()
        failures = list(dict.fromkeys(each for each in outcomes if isinstance(each, str)))
        by_site = {each.site.key: each for each in outcomes if not isinstance(each, str)}
        sweeps = [by_site[key] for key in config.sites_by_key if key in by_site]
        is_network_down = bool(sweeps) and await store.read(suspects_own_network, sweeps[0].site.key, sweeps[0].state)
        if is_network_down:
            sweeps, failures = [], [*failures, NO_SITE_ANSWERS]
        await Sender(store, config).flush()
        if not failures:
            await beat(store, config)
    return sweeps, failures


async def _sweep(runner: SweepRunner, site: Site, turns: asyncio.Semaphore) -> SweepResult | str:
    """Its result, or the message of the fault that prevented it."""
    try:
        async with turns:
            return await runner.sweep(site)
    except Exception as error:
        return failure_message(site, error)
