"""Making calls in one open page."""

import asyncio
import contextlib
import time
from collections.abc import Collection
from dataclasses import dataclass
from typing import Literal, cast

from playwright.async_api import CDPSession, Error, StorageState

from auditor.collect.auth.credentials import redact
from auditor.collect.gatherers.calls.outputs import first_absent, returned_error, schema_fault
from auditor.collect.gatherers.calls.plan import PlannedCall
from auditor.collect.gatherers.calls.requests import failures
from auditor.collect.gatherers.calls.smoke_errors import judge_smoke_error
from auditor.collect.gatherers.calls.stacks import marker
from auditor.collect.gatherers.calls.watch import RequestWatch, WatchedCall, wait_until
from auditor.collect.tab.registry import Registration
from auditor.collect.tab.tab import Tab
from auditor.config import Site
from auditor.model.base import Json
from auditor.model.calls import CallResult
from auditor.parsing.urls import host_of, registrable_domain
from auditor.text import clip, listing

_REGISTRATION_SECONDS = 10
_PENDING_REQUEST_SECONDS = 3
_AFTER_CALL_SECONDS = 0.1
_AFTER_LAST_CALL_SECONDS = 1.5
_ERROR_CHARACTERS = 200


@dataclass
class _MadeCall:
    call: PlannedCall
    watched: WatchedCall
    result: CallResult
    """By what the tool returned. Its requests are judged at the end, since they may come later."""
    error: Literal["thrown", "returned"] | None = None


class Caller:
    def __init__(self, tab: Tab, session: CDPSession, site: Site) -> None:
        self._tab, self._session, self._site = tab, session, site
        self._watch = RequestWatch(session)
        self._responses: dict[str, Json] = {}
        self._made: list[_MadeCall] = []
        self._page_url = tab.page.url
        self._is_stuck = False
        """A call never ended, so the page may be of no use for another."""

    async def start(self) -> None:
        self._session.on("WebMCP.toolResponded", lambda event: self._responses.update({event["invocationId"]: event}))
        await self._session.send("WebMCP.enable")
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
        response: Json | None = None
        try:
            async with asyncio.timeout(call.seconds_allowed):
                arguments = (self._tab.channel, marker(index), call.tool.name)
                is_marked = await self._tab.run("gatherers/calls/begin_call", *arguments, frame_id=frame_id)
                watched.is_marked = is_marked or is_form
                response, seconds = await self._invoke(call, frame_id, registration)
        except TimeoutError:
            self._is_stuck = True
            result = call.result("failed", f"it gave no result within {call.seconds_allowed:g} s")
        except Error:
            self._is_stuck = True
            result = call.result("failed", "the page crashed or closed, or the tool went away")
        else:
            await asyncio.sleep(_AFTER_CALL_SECONDS)
            await wait_until(lambda: not self._watch.has_pending(index), _PENDING_REQUEST_SECONDS)
            result = await self._judge_response(call, response, seconds)
        self._made.append(_MadeCall(call, watched, result, _error_in(response)))

    async def finish(self) -> list[CallResult]:
        """Waits for the requests that a tool starts just after it returns, and then ends the page's scripts."""
        if self._made:
            await asyncio.sleep(_AFTER_LAST_CALL_SECONDS)
        results = [self._judge_requests(index, made) for index, made in enumerate(self._made)]
        await self._watch.stop()
        return results

    def _registered(self, call: PlannedCall) -> tuple[str, Registration] | None:
        for frame_id, tools in self._tab.registry.by_frame.items():
            if call.tool.name in tools and (frame_id == self._tab.top_id) == call.tool.in_top_frame:
                return frame_id, tools[call.tool.name]
        return None

    async def _invoke(self, call: PlannedCall, frame_id: str, registration: Registration) -> tuple[Json, float]:
        tool_id = getattr(registration, "tool_id", None)
        tool = {"toolName": call.tool.name} if tool_id is None else {"toolId": tool_id}
        started = time.monotonic()
        invocation = await self._session.send(
            "WebMCP.invokeTool", {"frameId": frame_id, "input": call.entry.input, **tool}
        )
        await wait_until(lambda: invocation["invocationId"] in self._responses or self._tab.crashed, None)
        if self._tab.crashed:
            raise Error("the page crashed")
        return self._responses.pop(invocation["invocationId"]), round(time.monotonic() - started, 2)

    async def _judge_response(self, call: PlannedCall, response: Json, seconds: float) -> CallResult:
        output, schema = response.get("output"), call.tool.output_schema
        if response["status"] != "Completed":
            detail = await self._quote("it threw", await self._thrown_text(response))
            return call.result("failed", detail, seconds=seconds)
        if (error := returned_error(output)) is not None:
            return call.result("failed", await self._quote("it returned", error), seconds=seconds)
        # For a call that leaves the page, the browser answers with an empty list in the tool's place.
        left_page = output == [] and any(each.type == "Document" for each in self._watch.requests_of(len(self._made)))
        if schema and not left_page and (fault := await asyncio.to_thread(schema_fault, output, schema)):
            return call.result("unexpected", f"its result does not fit its outputSchema: {fault}", "output", seconds)
        if (absent := first_absent(output, call.entry.contains)) is not None:
            return call.result("unexpected", f"its result lacks {absent!r}", seconds=seconds)
        allowed = call.entry.within.total_seconds()
        if seconds > allowed and not call.smoke:
            return call.result("slow", f"more than the {allowed:g} s allowed", seconds=seconds)
        return call.result("ok", seconds=seconds)

    def _judge_requests(self, index: int, made: _MadeCall) -> CallResult:
        call, result, requests = made.call, made.result, self._watch.requests_of(index)
        writes = [] if made.watched.may_write else [request for request in requests if request.is_write]
        if not writes and (result.outcome == "failed" or made.watched.started_worker):
            # The call failed when we blocked these, or it started the worker that we could not follow.
            writes = made.watched.unexplained_writes
        if writes:
            return call.result("blocked", f"it tried {listing(map(str, writes), 3)}", seconds=result.seconds)
        if failed := failures(requests, self._domains(call)):
            tool_error = f", and {result.detail}" if result.outcome == "failed" else ""
            return call.result("failed", listing(failed, 3) + tool_error, "request", result.seconds)
        if call.smoke and made.error:
            statuses = [request.status for request in requests if request.is_for(self._domains(call))]
            was_thrown = made.error == "thrown"
            return judge_smoke_error(result, statuses, was_thrown=was_thrown, is_logged_in=self._site.has_session)
        return result

    def _domains(self, call: PlannedCall) -> Collection[str]:
        """The site's, and for a tool in another party's frame, that party's too."""
        urls = (self._site.url, self._page_url, call.tool.frame)
        return {registrable_domain(host) for url in urls if (host := host_of(url))}

    async def _thrown_text(self, response: Json) -> str:
        thrown = response.get("exception", {})
        if "objectId" in thrown and thrown.get("subtype") != "error":
            # Libraries often throw a plain object, which the browser describes only as "Object".
            with contextlib.suppress(Error, TimeoutError):
                async with asyncio.timeout(_PENDING_REQUEST_SECONDS):
                    query = {"objectId": thrown["objectId"], "ownProperties": True}
                    for each in (await self._session.send("Runtime.getProperties", query))["result"]:
                        if each["name"] in ("message", "error") and each.get("value", {}).get("type") == "string":
                            return str(each["value"]["value"])
        text = thrown.get("description") or thrown.get("value") or response.get("errorText") or ""
        return str(text).partition("\n    at ")[0]

    async def _quote(self, verb: str, error: str) -> str:
        """Secrets are removed first, because one that is cut in half would no longer be recognized."""
        state = None
        with contextlib.suppress(Error):
            state = cast(StorageState, {"cookies": await self._tab.page.context.cookies()})
        text = " ".join(redact(error, self._site, state).split())
        return f'{verb} "{clip(text, _ERROR_CHARACTERS)}"' if text else f"{verb} an error with no text"


def _error_in(response: Json | None) -> Literal["thrown", "returned"] | None:
    if response is None:
        return None
    if response["status"] != "Completed":
        return "thrown"
    return None if returned_error(response.get("output")) is None else "returned"
