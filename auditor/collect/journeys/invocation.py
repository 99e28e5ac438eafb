"""Having the browser run one tool, and reading its answer."""

import asyncio
import contextlib
import json
import time
from collections.abc import Callable
from dataclasses import dataclass

from playwright.async_api import Error

from auditor.collect import scripts
from auditor.collect.browser.connection import Session
from auditor.collect.journeys.outputs import is_mcp_error, returned_failure
from auditor.collect.journeys.watched import wait_until
from auditor.collect.tab.registry import Registration, well_formed
from auditor.collect.tab.tab import Tab
from auditor.model.base import Json

_NEXT_PAGE_SECONDS = 2
_READING_SECONDS = 3


@dataclass(frozen=True)
class ToolError:
    text: str
    was_thrown: bool
    is_mcp_error: bool = False
    """It was returned with `isError`, which stands for a throw."""


@dataclass(frozen=True)
class Response:
    seconds: float
    output: object = None
    error: ToolError | None = None
    is_too_large: bool = False
    left_page: bool = False
    """The call loaded another document. The output is then that page's JSON-LD, which the browser answers with."""


@dataclass(frozen=True)
class FoundTool:
    frame_id: str
    registration: Registration


class Invoker:
    def __init__(self, tab: Tab, session: Session) -> None:
        self._tab, self._session = tab, session
        self._answers: dict[str, tuple[Json, bool]] = {}
        """By invocation ID, each with whether the tool's frame had navigated by then."""
        self._invoked: list[Json] = []
        self._frame_id, self._has_navigated = "", False

    async def start(self) -> None:
        self._session.on("WebMCP.toolInvoked", lambda event: self._invoked.append(event))
        self._session.on("WebMCP.toolResponded", self._on_responded)
        self._session.on("Page.frameNavigated", self._on_navigated)
        await asyncio.gather(self._session.send("WebMCP.enable"), self._session.send("Page.enable"))

    async def invoke(self, tool: FoundTool, arguments: Json, is_own_navigation: Callable[[], bool]) -> Response:
        """It has no deadline. It raises Playwright's `Error` if the page breaks."""
        self._frame_id, self._has_navigated = tool.frame_id, False
        self._answers.clear()
        self._invoked.clear()
        started = time.monotonic()
        invocation = await self._begin(tool, arguments)

        def has_ended() -> bool:
            return invocation in self._answers or self._tab.crashed or self._tab.closed

        await wait_until(lambda: has_ended() or (self._has_navigated and is_own_navigation()), None)
        seconds = round(time.monotonic() - started, 2)
        # After a navigation the next page answers, but only if it has the API.
        await wait_until(has_ended, _NEXT_PAGE_SECONDS)
        if invocation not in self._answers and has_ended():
            raise Error("the page broke")
        answer, left_page = self._answers.get(invocation, ({"status": "Completed", "output": []}, True))
        if answer.get("exception", {}).get("value") == f"{self._tab.channel}:too-large":
            return Response(seconds, is_too_large=True)
        if answer["status"] != "Completed":
            return Response(seconds, error=ToolError(well_formed(await self._thrown_text(answer)), was_thrown=True))
        failure = returned_failure(output := answer.get("output"))
        error = None if failure is None else ToolError(well_formed(failure), False, is_mcp_error(output))
        return Response(seconds, output, error, left_page=left_page)

    async def _begin(self, tool: FoundTool, arguments: Json) -> str:
        """Returns the invocation's ID."""
        name, tool_id = tool.registration.definition.name, tool.registration.tool_id
        if _has_ascii_keys(arguments):
            which = {"toolName": name} if tool_id is None else {"toolId": tool_id}
            begun = await self._session.send(
                "WebMCP.invokeTool", {"frameId": tool.frame_id, "input": arguments, **which}
            )
            return str(begun["invocationId"])
        # CDP refuses any other key. The world is new, because an older one lacks the API if the token came late.
        world = await self._session.send("Page.createIsolatedWorld", {"frameId": tool.frame_id})
        call = f"({scripts.source('journeys/execute_tool')})({json.dumps(name)}, {json.dumps(json.dumps(arguments))})"
        await self._session.send("Runtime.evaluate", {"expression": call, "contextId": world["executionContextId"]})
        await wait_until(lambda: any(each["toolName"] == name for each in self._invoked), None)
        return next(str(each["invocationId"]) for each in self._invoked if each["toolName"] == name)

    def _on_responded(self, event: Json) -> None:
        self._answers[event["invocationId"]] = (event, self._has_navigated)

    def _on_navigated(self, event: Json) -> None:
        self._has_navigated |= event["frame"]["id"] in (self._frame_id, self._tab.top_id)

    async def _thrown_text(self, answer: Json) -> str:
        thrown = answer.get("exception", {})
        if "objectId" in thrown and thrown.get("subtype") != "error":
            # Libraries often throw a plain object, which the browser describes only as "Object".
            with contextlib.suppress(Error, TimeoutError):
                async with asyncio.timeout(_READING_SECONDS):
                    query = {"objectId": thrown["objectId"], "ownProperties": True}
                    for each in (await self._session.send("Runtime.getProperties", query))["result"]:
                        if each["name"] in ("message", "error") and each.get("value", {}).get("type") == "string":
                            return str(each["value"]["value"])
        text = thrown.get("description") or thrown.get("value") or answer.get("errorText") or ""
        return str(text).partition("\n    at ")[0]


def _has_ascii_keys(value: object) -> bool:
    if isinstance(value, dict):
        return all(key.isascii() and _has_ascii_keys(child) for key, child in value.items())
    return not isinstance(value, list) or all(map(_has_ascii_keys, value))
