"""Where collection jobs run: in this process, or on the workers behind a queue."""

from contextlib import AbstractAsyncContextManager
from importlib.util import find_spec
from typing import Protocol

from auditor.collect.collector import Collector
from auditor.config import Config
from auditor.model.base import AuditorError
from auditor.model.evidence import Evidence
from auditor.model.jobs import Discovered, DiscoveryJob, Job
from auditor.model.probe import ProbeJob, Reading


class CollectorProtocol(Protocol):
    capacity: int

    def configure(self, config: Config) -> None: ...

    async def collect(self, job: Job) -> Evidence: ...

    async def discover(self, job: DiscoveryJob) -> Discovered: ...

    async def probe(self, job: ProbeJob) -> Reading: ...


def open_collector(config: Config) -> AbstractAsyncContextManager[CollectorProtocol]:
    if config.queue is None:
        return Collector(config)
    require_queue_extra()
    from auditor.service.queue.coordinator import QueuedCollector

    return QueuedCollector(config.queue)


def require_queue_extra() -> None:
    if not (find_spec("saq") and find_spec("redis")):
        raise AuditorError("[queue] needs the queue extra: in the project's folder, run pip install '.[queue]'")
