"""Measuring what a page is doing, in all its frames."""

import asyncio
import time
from dataclasses import dataclass

from playwright.async_api import Error

from auditor.collect.tab.tab import Tab
from auditor.model.base import Json

_MAX_FRAMES_ASKED = 20
_BUSY_SHARE = 0.5


@dataclass(frozen=True)
class Activity:
    signs: frozenset[str] = frozenset()
    """What activity.js and watch_activity.js have noted, such as `worker` or `hears-messages`."""
    timeout_in: float | None = None
    """Seconds until the next of the page's timeouts is due."""
    callbacks: int = 0
    """How many animation frames and idle callbacks it has asked for."""
    has_new_callbacks: bool = False
    is_busy: bool = False
    cpu_seconds: float = 0
    refused_tools: frozenset[str] = frozenset()

    @property
    def has_timers(self) -> bool:
        return self.timeout_in is not None or "interval" in self.signs


class ActivityMeter:
    def __init__(self, tab: Tab) -> None:
        self._tab = tab
        self.latest = Activity()
        self._measured_at, self._task_seconds = time.monotonic(), 0.0

    async def measure(self, virtual_seconds: float = 0) -> Activity:
        """`virtual_seconds` is how far we have run the page's clock since the last measurement."""
        tab = self._tab
        top, answer, *below = await asyncio.gather(
            tab.run("tab/activity", tab.channel),
            tab.send("Performance.getMetrics"),
            *map(self._ask_frame, self._frames_to_ask()),
        )
        # A frame without the API matters only by a message to the page, or by a timeout that adds its token or a frame.
        timeouts = [frame["timeoutIn"] for frame in (top, *below) if frame and frame["timeoutIn"] is not None]
        frames = [top, *(frame for frame in below if frame and "api" in frame["signs"])]
        metrics = {metric["name"]: metric["value"] for metric in answer["metrics"]}
        now, callbacks = time.monotonic(), sum(frame["callbacks"] for frame in frames)
        elapsed = max(now - self._measured_at, virtual_seconds)
        self.latest = Activity(
            signs=frozenset(sign for frame in frames for sign in frame["signs"]),
            timeout_in=min(timeouts, default=None),
            callbacks=callbacks,
            has_new_callbacks=callbacks != self.latest.callbacks,
            is_busy=metrics["TaskDuration"] - self._task_seconds > _BUSY_SHARE * elapsed,
            cpu_seconds=metrics["ThreadTime"],
            refused_tools=frozenset(name for frame in frames for name in frame["refused"]),
        )
        self._measured_at, self._task_seconds = now, metrics["TaskDuration"]
        return self.latest

    def _frames_to_ask(self) -> list[str]:
        """Those with tools first."""
        tab = self._tab
        return sorted(tab.frame_ids, key=lambda frame_id: not tab.registry.by_frame.get(frame_id))[:_MAX_FRAMES_ASKED]

    async def _ask_frame(self, frame_id: str) -> Json | None:
        try:
            answer: Json = await self._tab.run("tab/activity", self._tab.channel, frame_id=frame_id)
        except Error:
            return None  # It has gone, or has no document yet.
        return answer
