"""How many visits run at once."""

import asyncio
import contextlib
import os
import time
from collections.abc import AsyncIterator

import psutil

from auditor.collect.priority import Turns

_CPU_SAMPLE_SECONDS = 0.04
_LOADING_SECONDS = 10


class Slots:
    """Past a few visits for each core, another starts only while the processors have time to spare.

    More would finish no sooner, and would each come closer to its deadline. A visit that has had its time to load
    counts half, so that a few pages which never stop computing cannot keep all others waiting.
    """

    def __init__(self, limit: int) -> None:
        self._limit, self._always_allowed = asyncio.Semaphore(limit), 3 * (os.cpu_count() or 1)
        self._entrance = Turns(1)
        self._started: list[float] = []

    @contextlib.asynccontextmanager
    async def take(self, *, first_in_line: bool = False) -> AsyncIterator[None]:
        async with self._entrance.take(first_in_line=first_in_line):
            while self._load() >= self._always_allowed and not await _has_spare_cpu():
                pass
            await self._limit.acquire()
            self._started.append(started := time.monotonic())
        try:
            yield
        finally:
            self._started.remove(started)
            self._limit.release()

    def _load(self) -> float:
        return sum(1 if time.monotonic() - started < _LOADING_SECONDS else 0.5 for started in self._started)


async def _has_spare_cpu() -> bool:
    psutil.cpu_percent()
    await asyncio.sleep(_CPU_SAMPLE_SECONDS)
    return psutil.cpu_percent() < 100
