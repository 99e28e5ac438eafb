"""One sweep of all sites, then one attempt at each pending delivery."""

from auditor.alerts.heartbeat import beat
from auditor.alerts.sender import Sender
from auditor.config import Config, Site
from auditor.service.collectors import open_collector
from auditor.service.inspector import Inspector, all_of
from auditor.service.schedule.sweep_runner import SweepRunner, failure_message
from auditor.service.sweep.sweeper import SweepResult
from auditor.store import Store
from auditor.store.durations import slowest_visits


async def run_once(config: Config) -> tuple[list[SweepResult], list[str]]:
    """The sweeps that were made, and the monitor faults that prevented others."""
    failures: list[str] = []

    async def sweep(site: Site) -> SweepResult | None:
        try:
            async with runner.turn("schedule"):
                return await runner.sweep(site)
        except Exception as error:
            failures.append(failure_message(site, error))
            return None

    with Store(config.database) as store:
        async with open_collector(config) as collector:
            runner = SweepRunner(store, Inspector(config, collector), collector.capacity)
            await runner.sweeper.register()
            await runner.faults.load(config.sites_by_key)
            # Slow sites mostly wait, so they start first, and the quick ones use the processors meanwhile.
            slowest = await store.read(slowest_visits)
            in_turn = sorted(config.sites, key=lambda site: -slowest.get(site.key, 0))
            sweeps = {swept.site.key: swept for swept in await all_of(map(sweep, in_turn)) if swept}
        await Sender(store, config).flush()
        if not failures:
            await beat(store, config)
    return [sweeps[key] for key in config.sites_by_key if key in sweeps], list(dict.fromkeys(failures))
