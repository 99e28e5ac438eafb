"""Telling that nothing more can happen on a page, so that it need not be waited for."""

import asyncio

import psutil

from auditor.collect.tab.tab import Tab

LOOK_SECONDS = 0.25
_FIRST_PAINT_SECONDS = 0.1
_IDLE_CPU_SECONDS = 0.04


async def is_idle(tab: Tab) -> bool:
    """Nothing is computing, on its way or scheduled. On a busy machine we cannot tell, and say no."""
    requests = tab.traffic.requests
    await asyncio.sleep(_FIRST_PAINT_SECONDS)
    before = _cpu_seconds()
    await asyncio.sleep(LOOK_SECONDS - _FIRST_PAINT_SECONDS)
    if _cpu_seconds() - before > _IDLE_CPU_SECONDS:
        return False
    if tab.frames or tab.has_socket or tab.traffic.in_flight or tab.traffic.requests != requests:
        return False
    targets = (await tab.send("Target.getTargets"))["targetInfos"]
    return not any("worker" in target["type"] for target in targets) and await tab.run("tab/is_idle")


def _cpu_seconds() -> float:
    times = psutil.cpu_times()
    return sum(times) - times.idle
