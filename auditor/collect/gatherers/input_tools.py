"""The tools that register only after input. We give a page input that cannot act: never a click."""

import asyncio
import contextlib

from playwright.async_api import Error

from auditor.collect.gatherers.frames import read_frames
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.schemas import read_missing_schemas
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter
from auditor.collect.visit.deadline import READING_SECONDS, Deadline
from auditor.model.tools import Tool

_TRIES = 3
_SHIFT = {"key": "Shift", "code": "ShiftLeft", "windowsVirtualKeyCode": 16}
_POINT = {"x": 200, "y": 300}
_INPUT = (
    ("Input.dispatchKeyEvent", {"type": "rawKeyDown", **_SHIFT}),
    ("Input.dispatchKeyEvent", {"type": "keyUp", **_SHIFT}),
    ("Input.dispatchMouseEvent", {"type": "mouseMoved", "x": 190, "y": 290}),
    ("Input.dispatchMouseEvent", {"type": "mouseMoved", **_POINT}),
    ("Input.dispatchMouseEvent", {"type": "mouseWheel", "deltaX": 0, "deltaY": 1, **_POINT}),
    ("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [_POINT]}),
    ("Input.dispatchTouchEvent", {"type": "touchCancel", "touchPoints": []}),
)


async def tools_after_input(tab: Tab, waiter: Waiter, clock: PageClock, deadline: Deadline) -> list[Tool]:
    if "hears-input" not in waiter.meter.latest.signs:
        return []
    before = tab.registry.names
    # The page's tools are read already, so nothing here may cost the verdict.
    with contextlib.suppress(Error, TimeoutError, CutShortError):
        async with deadline.part(READING_SECONDS):
            await clock.running(_give_input(tab))
            await waiter.for_reaction_to_input()
    # What has registered counts, even if the page was still at work when its time ran out.
    with contextlib.suppress(Error, TimeoutError):
        if tab.registry.names - before:
            async with deadline.part(READING_SECONDS):
                await read_missing_schemas(tab, clock)
                frames = await read_frames(tab, 0)
            return [tool for each in frames for tool in each.frame.tools if tool.name not in before]
    return []


async def _give_input(tab: Tab) -> None:
    """The browser confirms a wheel or a touch before the page has it, and even if it drops it. So we ask the page."""
    await tab.run("tab/allow_input", tab.channel)
    for _ in range(_TRIES):
        # Together, because a page hears a touch only with its next frame, and a long touch would open a menu.
        await asyncio.gather(*(tab.send(method, **event) for method, event in _INPUT), return_exceptions=True)
        if not await tab.run("tab/unheard_input", tab.channel):
            return
