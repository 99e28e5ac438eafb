"""One sweep of all sites, then one attempt at each pending delivery."""

from auditor.alerts.heartbeat import beat
from auditor.alerts.sender import Sender
from auditor.config import Config, Site
from auditor.service.collectors import open_collector
from auditor.service.inspector import Inspector, all_of
from auditor.service.sweep import SweepResult
from auditor.service.sweep_runner import SweepRunner, failure_message
from auditor.store import Store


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
            sweeps = await all_of(map(sweep, config.sites))
        await Sender(store, config).flush()
        if not failures:
            await beat(store, config)
    return [swept for swept in sweeps if swept], list(dict.fromkeys(failures))
