"""How the running monitor is doing: its status, the alerts for its faults, and its heartbeat."""

import asyncio
import logging
from collections.abc import Callable, Sequence
from datetime import datetime, timedelta

from auditor.alerts.heartbeat import beat
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.model.status import Status
from auditor.service.reload import Reloader
from auditor.service.schedule.schedule import Schedule
from auditor.service.schedule.sweep_runner import SweepRunner
from auditor.store import Store, sites
from auditor.text.sentences import count
from auditor.web.chromium import age_warning

log = logging.getLogger(__name__)

POLL_SECONDS = 5.0
ALERT_WHEN_BEHIND_FOR = timedelta(minutes=1)
_STOPPED_AFTER = timedelta(minutes=5)
_SCHEDULE = "the schedule"


class Health:
    def __init__(self, store: Store, runner: SweepRunner, schedule: Schedule, reloader: Reloader) -> None:
        self._store, self._runner, self._schedule, self._reloader = store, runner, schedule, reloader
        self._faults = runner.faults
        self._behind_since: datetime | None = None

    async def status(self) -> Status:
        now, behind, runner = utcnow(), self._schedule.behind, self._runner
        faults = self._faults.messages()
        is_idle = now - runner.sweeper.progressed_at > _STOPPED_AFTER
        if is_idle and (stale := (await self._store.read(sites.count_by_state, now))["stale"]):
            faults.append(f"Sweeps have stopped: {count(stale, 'site')} overdue, and no sweep has ended for minutes.")
        notices = [self._reloader.error or self._reloader.notice, runner.prober.notice()]
        if runner.browser_version:
            notices.append(age_warning(runner.browser_version, now.date()))
        if behind:
            notices.append(f"{_behind_message(behind)} Sweep less often, raise [browser] concurrency, or add workers.")
        return Status(
            faults=faults,
            notices=[notice for notice in notices if notice],
            config_error=self._reloader.error,
            first_sweep=runner.first_sweep.progress(),
            sweeping=self._schedule.sweeping,
            behind=len(behind),
            probed_at=runner.prober.probed_at,
        )

    async def watch(self, config: Callable[[], Config]) -> None:
        while True:
            await asyncio.sleep(POLL_SECONDS)
            self._check_schedule()
            await self._faults.save(config())
            if not self._faults.messages():
                await beat(self._store, config())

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
