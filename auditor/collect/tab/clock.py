"""The page's clock. It runs in real time until we run it ahead; that cannot be undone, so from then on we drive it."""

import asyncio
import time
from collections.abc import Coroutine
from typing import Any, TypeVar

from auditor.collect.tab.tab import Tab

T = TypeVar("T")

_STEP_SECONDS = 0.05


class PageClock:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self._virtual_age: float | None = None
        self._stopped = asyncio.Event()
        tab.on("Emulation.virtualTimeBudgetExpired", lambda _: self._stopped.set())

    @property
    def is_virtual(self) -> bool:
        return self._virtual_age is not None

    @property
    def age(self) -> float:
        """Seconds since the navigation."""
        return time.monotonic() - self._tab.navigated_at if self._virtual_age is None else self._virtual_age

    async def run_ahead(self, seconds: float) -> None:
        """Runs the timers that are due in this time, as fast as the page can."""
        self._virtual_age = self.age + seconds
        self._stopped.clear()
        await self._tab.send(
            "Emulation.setVirtualTimePolicy",
            policy="advance",
            budget=max(seconds * 1000, 1),
            maxVirtualTimeTaskStarvationCount=100,
        )
        await self._stopped.wait()

    async def let_pass(self, seconds: float, *, until_event: bool = False) -> None:
        """Lets this time pass, for us and for the page."""
        started = time.monotonic()
        await (self._tab.changed(seconds) if until_event else asyncio.sleep(seconds))
        if self.is_virtual:
            await self.run_ahead(min(time.monotonic() - started, seconds))

    async def running(self, work: Coroutine[Any, Any, T]) -> T:
        """A page whose clock stands still may draw no frame and hear no input, so the clock runs during `work`."""
        task = asyncio.create_task(work)
        try:
            while self.is_virtual and not task.done():
                await self.run_ahead(_STEP_SECONDS)
                await asyncio.wait([task], timeout=_STEP_SECONDS)
            return await task
        finally:
            task.cancel()
