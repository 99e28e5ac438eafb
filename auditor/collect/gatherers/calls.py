"""Calling the tools that the config names, in a visit of their own where time runs as usual."""

import asyncio
import contextlib
import json
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager

from playwright.async_api import Error

from auditor.collect.tab.tab import Tab
from auditor.collect.visit import NoVerdictError
from auditor.config import Site
from auditor.config.site import Call
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.evidence import Visit
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.tools import Definition, Device
from auditor.text import clip

_APPEAR_SECONDS = 12
_GRACE_SECONDS = 5


OpenPage = Callable[[Device, Sequence[ExpectedTool]], AbstractAsyncContextManager[Tab]]
"""Opens the job's page on a screen, runs its scenario, and waits for these tools as a visit does, in real time.

It raises `NoVerdictError` if the page does not get that far within the site's timeout.
"""


async def call_tools(
    job: Job, site: Site, seen: Visit, open_page: OpenPage
) -> tuple[list[CallResult], list[SkippedCall]]:
    wanted, tools = site.calls_on(job.key), {tool.name: tool for tool in seen.tools}
    missing = [
        CallResult(tool=call.tool, outcome="missing", detail="it is not registered")
        for call in wanted
        if call.tool not in tools
    ]
    calls = [call for call in wanted if call.tool in tools]
    results: list[CallResult] = []
    if calls:
        with contextlib.suppress(Error, TimeoutError, NoVerdictError):
            async with open_page("phone", [ExpectedTool.of(tools[call.tool]) for call in calls]) as tab:
                for call in calls:
                    async with asyncio.timeout(_APPEAR_SECONDS + call.within.total_seconds() + 2 * _GRACE_SECONDS):
                        results.append(await _call(tab, call))
    unmade = [
        CallResult(tool=call.tool, outcome="failed", detail="the page broke or hung") for call in calls[len(results) :]
    ]
    return missing + results + unmade, []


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
