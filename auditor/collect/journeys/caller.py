"""Making calls in one open page."""

import asyncio
import contextlib
import time
from dataclasses import dataclass
from typing import cast

from playwright.async_api import CDPSession, Error, StorageState

from auditor.collect import limits
from auditor.collect.auth.credentials import redact
from auditor.collect.journeys.outcomes import Response, ToolError, judge_requests, judge_response
from auditor.collect.journeys.outputs import returned_error
from auditor.collect.journeys.plan import PlannedCall
from auditor.collect.journeys.smoke_errors import judge_smoke_error
from auditor.collect.journeys.stacks import marker
from auditor.collect.journeys.watch import RequestWatch, WatchedCall, wait_until
from auditor.collect.tab.registry import Registration
from auditor.collect.tab.tab import Tab
from auditor.config import Site
from auditor.model.base import Json
from auditor.model.calls import CallResult
from auditor.web.urls import host_of, registrable_domain

_REGISTRATION_SECONDS = 10
_PENDING_REQUEST_SECONDS = 3
_NEXT_PAGE_SECONDS = 2
_AFTER_CALL_SECONDS = 0.1
_AFTER_LAST_CALL_SECONDS = 1.5


@dataclass
class _MadeCall:
    call: PlannedCall
    result: CallResult
    error: ToolError | None = None


class Caller:
    def __init__(self, tab: Tab, session: CDPSession, site: Site) -> None:
        self._tab, self._session, self._site = tab, session, site
        self._watch = RequestWatch(session)
        self._responses: dict[str, Json] = {}
        self._made: list[_MadeCall] = []
        self._page_url = tab.page.url
        self._tool_frame_id = ""
        self._tool_frame_navigated = False
        self._is_stuck = False
        """A call never ended, so the page may be of no use for another."""

    async def start(self) -> None:
        self._session.on("WebMCP.toolResponded", lambda event: self._responses.update({event["invocationId"]: event}))
        self._session.on("Page.frameNavigated", self._on_navigated)
        await asyncio.gather(self._session.send("WebMCP.enable"), self._session.send("Page.enable"))
        await self._watch.start()

    def suits(self, call: PlannedCall) -> bool:
        """A smoke call needs the page as it loaded. A configured one goes on where the calls before it have led."""
        if self._is_stuck:
            return False
        if not self._made or not (call.smoke or self._made[-1].call.smoke):
            return True
        return self._tab.page.url == self._page_url and self._registered(call) is not None

    async def find(self, call: PlannedCall) -> tuple[str, Registration] | None:
        """The tool and its frame's ID. An earlier call may have led to a page that is still loading."""
        await wait_until(lambda: self._registered(call), _REGISTRATION_SECONDS)
        return self._registered(call)

    async def make(self, call: PlannedCall, frame_id: str, registration: Registration) -> None:
        is_form = call.tool.kind == "declarative"
        watched = WatchedCall(may_write=call.entry.allow_writes, is_form=is_form, is_marked=True)
        index = len(self._made)
        self._watch.calls.append(watched)
        self._tool_frame_id, self._tool_frame_navigated = frame_id, False
        try:
            async with asyncio.timeout(call.seconds_allowed):
                arguments = (self._tab.channel, marker(index), call.tool.name)
                is_marked = await self._tab.run("journeys/begin_call", *arguments, frame_id=frame_id)
                watched.is_marked = is_marked or is_form
                answer, seconds = await self._invoke(call, frame_id, registration)
        except (TimeoutError, Error) as error:
            self._is_stuck = True
            too_late = f"it gave no result within {call.seconds_allowed:g} s"
            detail = too_late if isinstance(error, TimeoutError) else "the page broke during the call"
            self._made.append(_MadeCall(call, call.result("failed", detail)))
            return
        await asyncio.sleep(_AFTER_CALL_SECONDS)
        await wait_until(lambda: not self._watch.has_pending(index), _PENDING_REQUEST_SECONDS)
        if answer.get("exception", {}).get("value") == f"{self._tab.channel}:too-large":
            detail = f"its result is larger than {limits.RESULT_BYTES // 2**20} MB"
            self._made.append(_MadeCall(call, call.result("failed", detail, seconds=seconds)))
            return
        output = answer.get("output")
        # For a call that leaves the page, the browser answers with an empty list in the tool's place.
        response = Response(seconds, output, await self._error_in(answer), output == [] and self._has_left_page())
        result = await asyncio.to_thread(judge_response, call, response)
        self._made.append(_MadeCall(call, result, response.error))

    async def finish(self) -> list[CallResult]:
        """Waits for the requests that a tool starts just after it returns, and then ends the page's scripts."""
        if self._made:
            await asyncio.sleep(_AFTER_LAST_CALL_SECONDS)
        results = [self._final_result(index, made) for index, made in enumerate(self._made)]
        await self._watch.stop()
        return results

    def _on_navigated(self, event: Json) -> None:
        if event["frame"]["id"] == self._tool_frame_id:
            self._tool_frame_navigated = True

    def _registered(self, call: PlannedCall) -> tuple[str, Registration] | None:
        for frame_id, tools in self._tab.registry.by_frame.items():
            if call.tool.name in tools and (frame_id == self._tab.top_id) == call.tool.in_top_frame:
                return frame_id, tools[call.tool.name]
        return None

    async def _invoke(self, call: PlannedCall, frame_id: str, registration: Registration) -> tuple[Json, float]:
        tool_id = registration.tool_id
        tool = {"toolName": call.tool.name} if tool_id is None else {"toolId": tool_id}
        started = time.monotonic()
        invocation = await self._session.send(
            "WebMCP.invokeTool", {"frameId": frame_id, "input": call.entry.input, **tool}
        )
        invocation_id = invocation["invocationId"]
        await wait_until(lambda: invocation_id in self._responses or self._has_left_page() or self._is_broken(), None)
        seconds = round(time.monotonic() - started, 2)
        # After a navigation the next page answers, but only if it has the API.
        await wait_until(lambda: invocation_id in self._responses or self._is_broken(), _NEXT_PAGE_SECONDS)
        if invocation_id not in self._responses and self._is_broken():
            raise Error("the page broke")
        return self._responses.pop(invocation_id, {"status": "Completed", "output": []}), seconds

    def _has_left_page(self) -> bool:
        """Whether the running call has loaded another document into its tool's frame."""
        requests = self._watch.requests_of(len(self._made))
        return self._tool_frame_navigated and any(each.type == "Document" and each.finished for each in requests)

    def _is_broken(self) -> bool:
        return self._tab.crashed or self._tab.page.is_closed() or self._tab.page.url.startswith("chrome-error:")

    def _final_result(self, index: int, made: _MadeCall) -> CallResult:
        watched, requests = self._watch.calls[index], self._watch.requests_of(index)
        has_write = any(request.is_write for request in requests)
        if not has_write and (made.result.outcome == "failed" or watched.started_worker):
            # The call failed when we blocked these, or it started the worker that we could not follow.
            requests += watched.unexplained_writes
        # For a tool in another party's frame, that party's domain counts too.
        urls = (self._site.url, self._page_url, made.call.tool.frame)
        domains = {registrable_domain(host) for url in urls if (host := host_of(url))}
        if by_requests := judge_requests(made.call, made.result, requests, domains):
            return by_requests
        if made.call.smoke and made.error:
            statuses = [request.status for request in requests if request.is_for(domains)]
            was_thrown, is_logged_in = made.error.was_thrown, self._site.has_session
            return judge_smoke_error(made.result, statuses, was_thrown=was_thrown, is_logged_in=is_logged_in)
        return made.result

    async def _error_in(self, answer: Json) -> ToolError | None:
        was_thrown = answer["status"] != "Completed"
        text = await self._thrown_text(answer) if was_thrown else returned_error(answer.get("output"))
        if text is None:
            return None
        state = None
        with contextlib.suppress(Error):
            state = cast(StorageState, {"cookies": await self._tab.page.context.cookies()})
        return ToolError(redact(text, self._site, state), was_thrown)

    async def _thrown_text(self, answer: Json) -> str:
        thrown = answer.get("exception", {})
        if "objectId" in thrown and thrown.get("subtype") != "error":
            # Libraries often throw a plain object, which the browser describes only as "Object".
            with contextlib.suppress(Error, TimeoutError):
                async with asyncio.timeout(_PENDING_REQUEST_SECONDS):
                    query = {"objectId": thrown["objectId"], "ownProperties": True}
                    for each in (await self._session.send("Runtime.getProperties", query))["result"]:
                        if each["name"] in ("message", "error") and each.get("value", {}).get("type") == "string":
                            return str(each["value"]["value"])
        text = thrown.get("description") or thrown.get("value") or answer.get("errorText") or ""
        return str(text).partition("\n    at ")[0]
