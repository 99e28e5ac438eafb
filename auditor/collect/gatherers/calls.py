"""Calling the tools that the config names, in a visit of their own where time runs as usual."""

import asyncio
import contextlib
import json
import time

from playwright.async_api import BrowserContext, Error

from auditor.collect.auth.steps import StepError, perform
from auditor.collect.network.gate import Gate
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Settler
from auditor.collect.visit import NoVerdictError, Plan, load
from auditor.config.site import Call
from auditor.model.evidence import CallResult
from auditor.model.tools import Definition
from auditor.text import clip

_APPEAR_SECONDS = 12
_GRACE_SECONDS = 5


async def make_calls(context: BrowserContext, gate: Gate, plan: Plan, calls: list[Call]) -> list[CallResult]:
    results: list[CallResult] = []
    seconds = plan.site.timeout.total_seconds()
    with contextlib.suppress(Error, TimeoutError, NoVerdictError, StepError):
        async with asyncio.timeout(seconds + sum(call.within.total_seconds() + _GRACE_SECONDS for call in calls)):
            tab = await Tab.open(context, plan.credentials)
            await load(tab, gate, plan.url)
            with contextlib.suppress(CutShortError):
                await Settler(tab, plan.pace, seconds / 3).until_idle()
            await perform(tab.page, plan.steps, plan.site)
            for call in calls:
                results.append(await _call(tab, call))
    unmade = calls[len(results) :]
    return results + [CallResult(tool=call.tool, outcome="failed", detail="the page broke or hung") for call in unmade]


async def _call(tab: Tab, call: Call) -> CallResult:
    found = await _find(tab, call.tool)
    if found is None:
        return CallResult(tool=call.tool, outcome="missing", detail="it is not registered")
    frame_id, tool = found
    if not (tool.has_hint("readOnly") or call.allow_writes):
        return CallResult(tool=call.tool, outcome="refused", detail="it is not marked read-only")
    started, allowed = time.monotonic(), call.within.total_seconds()
    invocation = await tab.send("WebMCP.invokeTool", frameId=frame_id, toolName=call.tool, input=call.input)
    while (response := tab.responses.get(invocation["invocationId"])) is None:
        if time.monotonic() - started > allowed + _GRACE_SECONDS:
            detail = f"it gave no result within {allowed + _GRACE_SECONDS:.0f} s"
            return CallResult(tool=call.tool, outcome="failed", detail=detail)
        await tab.changed(0.1)
    seconds, output = round(time.monotonic() - started, 2), response.get("output")
    if response["status"] != "Completed" or (isinstance(output, dict) and output.get("isError")):
        thrown = response.get("exception", {}).get("description", "").partition("\n")[0]
        detail = clip(thrown or response.get("errorText") or "it returned an error", 200)
        return CallResult(tool=call.tool, outcome="failed", detail=detail, seconds=seconds)
    # The result itself may be private, so it goes no further than this.
    text = output if isinstance(output, str) else json.dumps(output, ensure_ascii=False)
    if missing := [wanted for wanted in call.contains if wanted not in text]:
        return CallResult(
            tool=call.tool, outcome="unexpected", detail=f"its result lacks {missing[0]!r}", seconds=seconds
        )
    if seconds > allowed:
        return CallResult(
            tool=call.tool, outcome="slow", detail=f"more than the {allowed:g} s allowed", seconds=seconds
        )
    return CallResult(tool=call.tool, outcome="ok", seconds=seconds)


async def _find(tab: Tab, name: str) -> tuple[str, Definition] | None:
    """The top document's tool of that name, else a frame's."""
    deadline = time.monotonic() + _APPEAR_SECONDS
    while time.monotonic() < deadline:
        for frame_id in (tab.top_id, *tab.registry.by_frame):
            if registration := tab.registry.by_frame[frame_id].get(name):
                return frame_id, registration.definition
        await tab.changed(0.25)
    return None
