"""The long-running service: schedule, sender, heartbeat and config reloads, with the actions that a user can take."""

import asyncio
import contextlib
import logging
from collections.abc import Sequence
from datetime import datetime, timedelta

from auditor.alerts.heartbeat import beat
from auditor.alerts.sender import Sender
from auditor.collect.browser.executable import age_warning
from auditor.config import Config, ConfigError
from auditor.model.base import utcnow
from auditor.model.deliveries import SendOutcome
from auditor.model.status import Status
from auditor.service import incidents
from auditor.service.collectors import Collects
from auditor.service.inspector import Inspector
from auditor.service.reload import ConfigFile
from auditor.service.schedule import Schedule
from auditor.service.sweep_runner import SweepRunner
from auditor.store import Store, StoreError, mutes, sites, state
from auditor.text import count

log = logging.getLogger(__name__)

_STOPPED_AFTER = timedelta(minutes=5)
_HEARTBEAT_POLL_SECONDS = 5


class Monitor:
    def __init__(self, file: ConfigFile, store: Store, collector: Collects) -> None:
        self._file, self._store, self.config = file, store, file.config
        self._inspector = Inspector(self.config, collector)
        self._runner = SweepRunner(store, self._inspector, collector.capacity)
        self._schedule = Schedule(self._runner)
        self._sender = Sender(store, self.config)
        self._config_notice: str | None = None

    async def start(self) -> None:
        await self._schedule.adopt(self.config)

    async def run(self) -> None:
        """Until it is cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._sender.serve(more_to_come=lambda: bool(self._schedule.running)))
            tasks.create_task(self._follow_config())
            tasks.create_task(self._keep_beating())

    async def stop(self) -> None:
        await self._schedule.stop()

    def check_now(self, site: str) -> None:
        self._schedule.start_now(site)

    async def accept(self, site: str, tools: Sequence[str]) -> list[str]:
        return await incidents.accept(self._store, self.config, site, tools)

    async def forget_noise(self, site: str, subject: str) -> bool:
        return await incidents.forget_noise(self._store, self.config, site, subject)

    async def mute(self, site: str, rule: str, until: datetime | None) -> None:
        await self._store.write(mutes.set_mute, site, rule, until)

    async def send_again(self, delivery: int, *, even_if_delivered: bool = True) -> SendOutcome | None:
        return await self._sender.send_again(delivery, even_if_delivered=even_if_delivered)

    async def status(self) -> Status:
        schedule, now = self._schedule, utcnow()
        faults = [schedule.fault, *(finding.message for finding in await self._store.read(state.findings_of, None))]
        idle = now - self._runner.sweeper.progressed_at > _STOPPED_AFTER
        if idle and (stale := (await self._store.read(sites.count_by_state, now))["stale"]):
            faults.append(f"Sweeps have stopped: {count(stale, 'site')} overdue, and no sweep has ended for minutes.")
        notices = [self._config_notice, schedule.browser and age_warning(schedule.browser, now.date())]
        if schedule.behind:
            notices.append(
                f"The schedule cannot keep up with {count(len(schedule.behind), 'site')}. "
                "Sweep less often, raise [browser] concurrency, or add workers."
            )
        return Status(
            faults=list(dict.fromkeys(filter(None, faults))),
            notices=list(filter(None, notices)),
            sweeping=list(schedule.running),
            behind=len(schedule.behind),
        )

    async def _follow_config(self) -> None:
        async for edit in self._file.edits():
            try:
                if isinstance(edit, ConfigError):
                    raise edit
                await self._adopt(edit)
            except (ConfigError, StoreError) as error:
                self._config_notice = f"The edited config is not in use, and the old one keeps running. {error}"
                log.error("%s", self._config_notice)

    async def _adopt(self, new: Config) -> None:
        old = self.config
        if new.dashboard.listen != old.dashboard.listen:
            # The guard that suits the new address may not suit the one that we still listen on.
            new = new.model_copy(update={"dashboard": old.dashboard})
        fixed = {
            "database": self._file.config.database != self._store.path,
            "dashboard.listen": self._file.config.dashboard != new.dashboard,
            "queue": new.queue != old.queue,
            "browser.concurrency": new.browser.concurrency != old.browser.concurrency,
        }
        self.config = self._sender.config = new
        self._inspector.configure(new)
        await self._schedule.adopt(new)
        stuck = ", ".join(key for key, changed in fixed.items() if changed)
        self._config_notice = f"The config was reloaded, but a change of {stuck} needs a restart." if stuck else None
        log.info("%s", self._config_notice or f"The config was reloaded: {count(len(new.sites), 'site')}.")

    async def _keep_beating(self) -> None:
        while True:
            await asyncio.sleep(_HEARTBEAT_POLL_SECONDS)
            with contextlib.suppress(StoreError):
                if not self._schedule.fault:
                    await beat(self._store, self.config)
