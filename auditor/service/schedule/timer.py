"""The one scheduler, on which sweeps, retries and probes come due."""

import contextlib
from collections.abc import Callable
from datetime import UTC, datetime

from apscheduler.jobstores.base import JobLookupError
from apscheduler.schedulers.asyncio import AsyncIOScheduler
from apscheduler.triggers.base import BaseTrigger

Action = Callable[[], None]
"""It runs in the event loop, and must return at once."""


class _Repetition(BaseTrigger):  # type: ignore[misc]
    def __init__(self, next_time: Callable[[datetime], datetime]) -> None:
        self._next_time = next_time

    def get_next_fire_time(self, previous_fire_time: datetime | None, now: datetime) -> datetime:
        return self._next_time(now)


class Timer:
    """A job replaces the one with its name."""

    def __init__(self) -> None:
        # By default, a job that is a second late is dropped.
        self._scheduler = AsyncIOScheduler(timezone=UTC, job_defaults={"misfire_grace_time": None, "coalesce": True})

    def start(self) -> None:
        self._scheduler.start()

    def stop(self) -> None:
        if self._scheduler.running:
            self._scheduler.shutdown(wait=False)

    def repeat(self, name: str, next_time: Callable[[datetime], datetime], action: Action) -> None:
        self._scheduler.add_job(_run, _Repetition(next_time), [action], id=name, replace_existing=True)

    def once(self, name: str, at: datetime, action: Action) -> None:
        self._scheduler.add_job(_run, "date", [action], id=name, replace_existing=True, run_date=at)

    def cancel(self, name: str) -> None:
        with contextlib.suppress(JobLookupError):
            self._scheduler.remove_job(name)


async def _run(action: Action) -> None:
    """APScheduler would run a plain function on a thread."""
    action()
