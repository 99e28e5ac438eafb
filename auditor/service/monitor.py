"""The long-running service. It puts the schedule, the probe and the sender together, and keeps them running."""

import asyncio
from collections.abc import Awaitable, Callable, Collection, Mapping
from datetime import datetime, timedelta

from auditor.alerts.sender import Sender
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.model.status import Status, SweepRequest
from auditor.service.actions import Actions
from auditor.service.collectors import CollectorProtocol
from auditor.service.config_file import ConfigFile
from auditor.service.faults import Faults
from auditor.service.health import Health
from auditor.service.inspector import Inspector
from auditor.service.reload import Reloader
from auditor.service.schedule.schedule import Schedule
from auditor.service.schedule.sweep_runner import SweepRunner
from auditor.service.schedule.timer import Timer
from auditor.store import Store, sweep_requests

FAULT_QUIET_PERIOD = timedelta(seconds=30)
_RESTART_SECONDS = 10
# Workers notice an edit of a shared config by themselves, and must know a site before they are asked to visit it.
_WORKER_RELOAD_SECONDS = 4


class Monitor(Actions):
    def __init__(self, file: ConfigFile, store: Store, collector: CollectorProtocol) -> None:
        self._inspector = Inspector(file.config, collector)
        self._faults = Faults(store, FAULT_QUIET_PERIOD, is_service=True)
        self._runner = SweepRunner(store, self._inspector, self._faults)
        self._timer = Timer()
        schedule = Schedule(store, self._timer, self._runner, collector.capacity)
        super().__init__(file.config, store, schedule, Sender(store, file.config))
        self._inspector.allows_spare_turn = schedule.allows_spare_turn
        self._reloader = Reloader(file, self._replace_config)
        self._health = Health(store, self._runner, schedule, self._reloader)

    async def start(self) -> None:
        """Due times and requests come from the database, so what was left undone is swept at once."""
        due, now = await self._runner.sweeper.register(), utcnow()
        await self._faults.load([key for key, due_at in due.items() if due_at <= now])
        self._timer.start()
        await self._runner.note_settings(self.config)
        self._follow_sites(due, await self._store.read(sweep_requests.waiting))

    async def run(self) -> None:
        """Runs until it is cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_running("Sending alerts", self._sender.serve))
            tasks.create_task(self._keep_running("Reloading the config", self._reloader.follow))
            tasks.create_task(self._keep_running("The health check", lambda: self._health.watch(lambda: self.config)))

    async def stop(self) -> None:
        self._timer.stop()
        await self._runner.prober.stop()
        await self._schedule.stop()
        self._faults.release()

    async def status(self) -> Status:
        return await self._health.status()

    async def _keep_running(self, activity: str, work: Callable[[], Awaitable[None]]) -> None:
        """No bug in one activity, and no config that provokes one, may end the others."""
        while True:
            try:
                await work()
            except Exception as error:
                self._faults.fail_with(error, activity, activity)
            await asyncio.sleep(_RESTART_SECONDS)
            self._faults.succeed(activity)

    async def _replace_config(self, new: Config) -> None:
        """Either all of the new config is in force afterwards, or all of the old one."""
        old = self.config
        self._schedule.suspend_edited(new.sites_by_key)
        # The collector first, because storing the sites ends the incidents of removed ones, which cannot be undone.
        try:
            self._inspector.configure(new)
            due = await self._runner.sweeper.register(new)
            await self._runner.note_settings(new)
            requests = await self._store.read(sweep_requests.waiting)
        except Exception:
            self._inspector.configure(old)
            self._follow_sites({}, {})
            await self._runner.sweeper.register(old)
            raise
        self.config = self._sender.config = new
        self._follow_sites(due, requests, _WORKER_RELOAD_SECONDS if new.queue else 0)
        for key in old.sites_by_key.keys() - new.sites_by_key.keys():
            self._faults.succeed(key)
        self._faults.shorten_quiet_periods()

    def _follow_sites(
        self, due: Mapping[str, datetime], requests: Mapping[str, Collection[SweepRequest]], delay: float = 0
    ) -> None:
        self._runner.prober.follow(self.config.sites, self._timer, self._schedule.request_for_change)
        self._schedule.adopt(self.config.sites_by_key, due, requests, delay)
