"""The long-running service: schedule, probe, sender, heartbeat and config reloads, with the actions of users."""

import asyncio
import logging
from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta

from auditor.alerts.heartbeat import beat
from auditor.alerts.sender import Sender
from auditor.config import Config, ConfigError
from auditor.model.base import utcnow
from auditor.model.deliveries import SendOutcome
from auditor.model.status import Status
from auditor.service import incidents
from auditor.service.collectors import CollectorProtocol
from auditor.service.faults import Faults, describe
from auditor.service.inspector import Inspector
from auditor.service.reload import EDIT_NOT_IN_USE, ConfigFile
from auditor.service.restart_keys import config_in_force, keys_needing_restart
from auditor.service.schedule.schedule import Schedule
from auditor.service.schedule.sweep_runner import SweepRunner
from auditor.store import Store, mutes, sites
from auditor.text.sentences import count, listing
from auditor.web.chromium import age_warning

log = logging.getLogger(__name__)

FAULT_QUIET_PERIOD = timedelta(seconds=30)
ALERT_WHEN_BEHIND_FOR = timedelta(minutes=1)
HEALTH_POLL_SECONDS = 5.0
_STOPPED_AFTER = timedelta(minutes=5)
_RESTART_SECONDS = 10
# Workers notice an edit of a shared config by themselves, and must know a site before they are asked to visit it.
_WORKER_RELOAD_SECONDS = 4
_SCHEDULE = "the schedule"


class Monitor:
    def __init__(self, file: ConfigFile, store: Store, collector: CollectorProtocol) -> None:
        self.config = file.config
        """The config in force. It differs from the file after a broken edit, and in keys that need a restart."""
        self._file = file
        self._store = store
        self._inspector = Inspector(self.config, collector)
        self._faults = Faults(store, FAULT_QUIET_PERIOD)
        self._runner = SweepRunner(store, self._inspector, collector.capacity, self._faults)
        self._schedule = Schedule(self._runner)
        self._sender = Sender(store, self.config)
        self._config_notice: str | None = None
        self._behind_since: datetime | None = None

    async def start(self) -> None:
        """Due times come from the database, so what was missed while the monitor was down is swept at once."""
        due = await self._runner.sweeper.register()
        now = utcnow()
        await self._faults.load([key for key, due_at in due.items() if due_at <= now])
        self._schedule.adopt(self.config.sites_by_key, due)
        self._configure_probes()

    async def run(self) -> None:
        """Runs until it is cancelled."""
        async with asyncio.TaskGroup() as tasks:
            tasks.create_task(self._keep_running("Sending alerts", self._send_alerts))
            tasks.create_task(self._keep_running("Reloading the config", self._follow_config))
            tasks.create_task(self._keep_running("The health check", self._watch_health))

    async def stop(self) -> None:
        await self._runner.prober.stop()
        await self._schedule.stop()

    async def check_now(self, site: str) -> None:
        self._schedule.request(site, "manual")

    async def accept(self, site: str, tools: Sequence[str], until: datetime | None = None) -> list[str]:
        return await incidents.accept(self._store, self.config, site, tools, until)

    async def cancel_plan(self, site: str, tool: str) -> bool:
        return await incidents.cancel_plan(self._store, self.config, site, tool)

    async def forget_noise(self, site: str, subject: str) -> bool:
        return await incidents.forget_noise(self._store, self.config, site, subject)

    async def mute(self, site: str, rule: str, until: datetime | None) -> None:
        await self._store.write(mutes.set_mute, site, rule, until)

    async def send_again(self, delivery: int, *, even_if_delivered: bool = True) -> SendOutcome | None:
        return await self._sender.send_again(delivery, even_if_delivered=even_if_delivered)

    async def status(self) -> Status:
        now, behind, prober = utcnow(), self._schedule.behind, self._runner.prober
        faults = self._faults.messages()
        is_idle = now - self._runner.sweeper.progressed_at > _STOPPED_AFTER
        if is_idle and (stale := (await self._store.read(sites.count_by_state, now))["stale"]):
            faults.append(f"Sweeps have stopped: {count(stale, 'site')} overdue, and no sweep has ended for minutes.")
        notices = [self._config_notice, prober.notice()]
        if self._runner.browser_version:
            notices.append(age_warning(self._runner.browser_version, now.date()))
        if behind:
            notices.append(f"{_behind_message(behind)} Sweep less often, raise [browser] concurrency, or add workers.")
        return Status(
            faults=faults,
            notices=[notice for notice in notices if notice],
            sweeping=self._schedule.sweeping,
            behind=len(behind),
            probed_at=prober.probed_at,
        )

    async def _keep_running(self, activity: str, work: Callable[[], Awaitable[None]]) -> None:
        """No bug in one activity, and no config that provokes one, may end the others."""
        while True:
            try:
                await work()
            except Exception as error:
                self._faults.fail_with(error, activity, activity)
            await asyncio.sleep(_RESTART_SECONDS)
            self._faults.succeed(activity)

    async def _send_alerts(self) -> None:
        await self._sender.serve(more_to_come=lambda: bool(self._schedule.sweeping))

    async def _follow_config(self) -> None:
        async for edit in self._file.edits():
            try:
                if isinstance(edit, ConfigError):
                    raise edit
                await self._adopt(edit)
            except Exception as error:
                kind, reason = describe(error, "Applying it")
                self._config_notice = f"{EDIT_NOT_IN_USE} {reason}"
                log.error("%s", self._config_notice, exc_info=kind == "crash")

    async def _adopt(self, edited: Config) -> None:
        """Either all of the new config is in force afterwards, or all of the old one."""
        old, new = self.config, config_in_force(self.config, edited)
        due = await self._runner.sweeper.register(new)
        try:
            self._inspector.configure(new)
        except Exception:
            await self._runner.sweeper.register(old)
            self._inspector.configure(old)
            raise
        self.config = self._sender.config = new
        self._schedule.adopt(new.sites_by_key, due, _WORKER_RELOAD_SECONDS if new.queue else 0)
        self._configure_probes()
        for key in old.sites_by_key.keys() - new.sites_by_key.keys():
            self._faults.succeed(key)
        self._faults.shorten_quiet_periods()
        self._config_notice = None
        if keys := keys_needing_restart(new, edited):
            self._config_notice = f"The config was reloaded, but a change of {listing(keys, 10)} needs a restart."
        log.info("%s", self._config_notice or f"The config was reloaded: {count(len(new.sites), 'site')}.")

    def _configure_probes(self) -> None:
        self._runner.prober.follow(self.config.sites, on_deploy=lambda key: self._schedule.request(key, "deploy"))

    async def _watch_health(self) -> None:
        while True:
            await asyncio.sleep(HEALTH_POLL_SECONDS)
            self._check_schedule()
            await self._faults.save(self.config)
            if not self._faults.messages():
                await beat(self._store, self.config)

    def _check_schedule(self) -> None:
        behind, now = self._schedule.behind, utcnow()
        if not behind:
            self._behind_since = None
            self._faults.succeed(_SCHEDULE)
        elif self._behind_since is None:
            self._behind_since = now
            log.warning("%s", _behind_message(behind))
        elif now - self._behind_since >= ALERT_WHEN_BEHIND_FOR:
            self._faults.fail("schedule", _SCHEDULE, _behind_message(behind))


def _behind_message(behind: Sequence[str]) -> str:
    return f"The schedule cannot keep up with {count(len(behind), 'site')}."
