"""One sweep of all sites, then one try at each pending delivery."""

import logging

from auditor.alerts.heartbeat import beat
from auditor.alerts.sender import Sender
from auditor.config import Config, Site
from auditor.model.base import AuditorError
from auditor.service.collectors import open_collector
from auditor.service.inspector import Inspector, all_of
from auditor.service.sweep import Swept
from auditor.service.sweep_runner import SweepRunner
from auditor.store import Store

log = logging.getLogger(__name__)


async def run_once(config: Config) -> tuple[list[Swept], list[str]]:
    """The sweeps, and the faults of our own that kept others from being made."""
    faults: dict[str, None] = {}

    async def sweep(site: Site) -> Swept | None:
        try:
            return await runner.sweep(site)
        except (AuditorError, OSError) as error:
            faults[str(error)] = None
        except Exception:
            log.exception("The sweep of %s broke", site.key)
            faults[f"The sweep of {site.key} broke; the log says how."] = None
        return None

    with Store(config.database) as store:
        async with open_collector(config) as collector:
            runner = SweepRunner(store, Inspector(config, collector), collector.capacity)
            await runner.sweeper.register()
            swept = await all_of(map(sweep, config.sites))
        await Sender(store, config).flush()
        if not faults:
            await beat(store, config)
    return [each for each in swept if each], list(faults)
