"""One real visit, replayed for any site, to measure all that comes after the browser."""

from dataclasses import dataclass

from auditor.collect.collector import Collector
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.model.evidence import Evidence
from auditor.model.jobs import Discovered, DiscoveryJob, Job
from auditor.model.probe import ProbeJob, Reading
from auditor.service.inspector import Inspector, all_of
from auditor.service.sweep.sweeper import Sweeper
from auditor.store import Store
from auditor.web.urls import host_of


@dataclass
class Replay:
    recorded: Evidence
    description: str = "Looks through"
    capacity: int = 50

    @classmethod
    async def of(cls, config: Config) -> "Replay":
        site = config.sites[0]
        async with Collector(config) as collector:
            return cls(await collector.collect(Job(site=site.key, url=site.url)))

    def configure(self, config: Config) -> None:
        """It needs none."""

    async def collect(self, job: Job) -> Evidence:
        text = self.recorded.model_dump_json().replace(host_of(self.recorded.job.url), host_of(job.url))
        evidence = Evidence.model_validate_json(text.replace("Looks through", self.description))
        return evidence.model_copy(update={"job": job, "at": utcnow()})

    async def probe(self, job: ProbeJob) -> Reading:
        return Reading()

    async def discover(self, job: DiscoveryJob) -> Discovered:
        return Discovered(urls=[])

    async def sweep_all(self, config: Config, times: int = 1) -> None:
        with Store(config.database) as store:
            sweeper = Sweeper(store, Inspector(config, self))
            await sweeper.register()
            for _ in range(times):
                await all_of(map(sweeper.sweep, config.sites))
