"""Watches the requests of a page and its workers during calls, and blocks the writes of read-only tools."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from playwright.async_api import CDPSession, Error

from auditor.collect import limits
from auditor.collect.browser.connection import Session
from auditor.collect.gatherers.calls.requests import Request
from auditor.collect.gatherers.calls.stacks import Stacks
from auditor.collect.gatherers.calls.workers import WorkerSession
from auditor.model.base import Json

_SENDER_SECONDS = 3
_POLL_SECONDS = 0.02
_WORKER_TYPES = [{"type": "worker"}, {"type": "service_worker"}]


@dataclass
class WatchedCall:
    may_write: bool
    is_form: bool
    is_marked: bool
    """Its requests can be recognized by their stacks. If not, any request may be the call's."""
    started_worker: bool = False
    """A new worker may send requests before we have attached to it."""
    unexplained_writes: list[Request] = field(default_factory=list)
    """Writes that we blocked during the call because we could not tell who sent them."""


async def wait_until(condition: Callable[[], object], seconds: float | None) -> None:
    """Returns after that time even if the condition is still false."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(_POLL_SECONDS)


class RequestWatch:
    def __init__(self, page: CDPSession) -> None:
        self.calls: list[WatchedCall] = []
        """The last one is running."""
        self._page, self._stacks = page, Stacks()
        self._requests: dict[str, Request] = {}
        self._tasks: set[asyncio.Task[None]] = set()
        self._is_closing = False

    async def start(self) -> None:
        await self._watch_requests(self._page, has_whole_stacks=True)
        await self._guard_writes(self._page)
        self._page.on("Target.attachedToTarget", lambda event: self._in_background(self._watch_worker(event)))
        settings = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": False, "filter": _WORKER_TYPES}
        await self._page.send("Target.setAutoAttach", settings)
        if self._tasks:
            await asyncio.wait(self._tasks, timeout=_SENDER_SECONDS)

    async def stop(self) -> None:
        """Ends the page's scripts while we still guard it. The browser lets paused requests go when a page closes."""
        self._is_closing = True
        with contextlib.suppress(Error, TimeoutError):
            async with asyncio.timeout(_SENDER_SECONDS):
                await self._page.send("Emulation.setScriptExecutionDisabled", {"value": True})
                await self._page.send("Page.navigate", {"url": "about:blank"})
                await wait_until(lambda: not self._tasks, _SENDER_SECONDS)
        for task in self._tasks:
            task.cancel()

    def requests_of(self, index: int) -> list[Request]:
        return [request for request in self._requests.values() if request.sender == index]

    def has_pending(self, index: int) -> bool:
        return any(request.sender in (index, None) and request.is_pending for request in self._requests.values())

    def _in_background(self, work: Coroutine[Any, Any, None]) -> None:
        async def run() -> None:
            # The request, the worker or the page may have gone.
            with contextlib.suppress(Error):
                await work

        task = asyncio.create_task(run())
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        task.add_done_callback(lambda _: work.close())

    async def _watch_worker(self, event: Json) -> None:
        worker = WorkerSession(self._page, event["sessionId"])
        is_new = bool(self.calls)
        try:
            if event["targetInfo"]["type"] == "service_worker":
                # What it sends on for the page does not pass the page's guard.
                await self._guard_writes(worker)
            else:
                if is_new:
                    self.calls[-1].started_worker = True
                await self._watch_requests(worker, has_whole_stacks=not is_new)
        finally:
            await worker.send("Runtime.runIfWaitingForDebugger")

    async def _watch_requests(self, session: Session, *, has_whole_stacks: bool) -> None:
        handlers: dict[str, Callable[[Json], None]] = {
            "Network.requestWillBeSent": partial(self._on_request, has_whole_stacks),
            "Network.webSocketCreated": partial(self._on_socket, has_whole_stacks),
        }
        updates: dict[str, Callable[[Request, Json], None]] = {
            "Network.responseReceived": _on_response,
            "Network.responseReceivedExtraInfo": _on_raw_response,
            "Network.loadingFinished": _on_finished,
            "Network.loadingFailed": _on_failed,
            "Network.webSocketHandshakeResponseReceived": _on_response,
            "Network.webSocketFrameError": _on_socket_error,
            "Network.webSocketClosed": _on_finished,
        }
        handlers |= {name: partial(self._update, update) for name, update in updates.items()}
        for name, handler in handlers.items():
            session.on(name, handler)
        await self._stacks.record(session)
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 2000})

    async def _guard_writes(self, session: Session) -> None:
        session.on("Fetch.requestPaused", lambda event: self._in_background(self._pass_or_block(session, event)))
        await session.send("Fetch.enable")

    def _on_request(self, has_whole_stacks: bool, event: Json) -> None:
        sent = event["request"]
        if redirected := self._requests.get(event["requestId"]):
            redirected.method, redirected.url, redirected.status = sent["method"], sent["url"], None
        else:
            request = Request(sent["method"], sent["url"], event.get("type", ""), hash(sent.get("postData")))
            self._add(request, event, has_whole_stacks)

    def _on_socket(self, has_whole_stacks: bool, event: Json) -> None:
        self._add(Request("GET", event["url"], "WebSocket"), event, has_whole_stacks)

    def _add(self, request: Request, event: Json, has_whole_stacks: bool) -> None:
        if len(self._requests) < limits.REQUESTS:
            self._requests[event["requestId"]] = request
            self._in_background(self._find_sender(request, event.get("initiator", {}).get("stack"), has_whole_stacks))

    def _update(self, update: Callable[[Request, Json], None], event: Json) -> None:
        if request := self._requests.get(event["requestId"]):
            update(request, event)

    async def _find_sender(self, request: Request, stack: Json | None, is_whole: bool) -> None:
        running = self.calls[-1] if self.calls else None
        if running and running.is_form and request.type == "Document" and stack is None:
            # The browser itself submits the form, so there is no stack.
            request.sender = len(self.calls) - 1
            return
        sender = await self._stacks.sender_of(stack)
        would_show_marker = is_whole and (running is None or running.is_marked)
        request.sender = "unknown" if sender == "page" and not would_show_marker else sender

    async def _pass_or_block(self, session: Session, event: Json) -> None:
        paused = Request(event["request"]["method"], event["request"]["url"], event["resourceType"])
        if paused.is_write and await self._must_block(paused, event.get("networkId", "")):
            await session.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": "BlockedByClient"})
        else:
            await session.send("Fetch.continueRequest", {"requestId": event["requestId"]})

    async def _must_block(self, paused: Request, request_id: str) -> bool:
        if all(call.may_write for call in self.calls):
            return False
        running = self.calls[-1]

        def known_senders() -> list[object]:
            if request_id in self._requests:
                matches = [self._requests[request_id]]
            else:
                # A service worker sends the page's request on under a new ID.
                unanswered = (each for each in self._requests.values() if each.is_pending)
                matches = [each for each in unanswered if each.method == paused.method and each.url == paused.url]
            senders: list[object] = [each.sender for each in matches]
            return [] if None in senders else senders

        # The browser may pause a request before the page has reported it.
        await wait_until(lambda: self._is_closing or known_senders(), _SENDER_SECONDS)
        senders = known_senders() or ["unknown"]
        if self._is_closing or any(index in senders and not call.may_write for index, call in enumerate(self.calls)):
            return True
        if "unknown" in senders and not running.may_write:
            running.unexplained_writes.append(paused)
            return True
        return False


def _on_response(request: Request, event: Json) -> None:
    request.status = event["response"]["status"]


def _on_raw_response(request: Request, event: Json) -> None:
    """An error page seldom has CORS headers, and then only this event has its status."""
    if event["statusCode"] >= 500:
        request.status = event["statusCode"]


def _on_finished(request: Request, _: Json) -> None:
    request.finished = True


def _on_failed(request: Request, event: Json) -> None:
    request.finished = True
    # A request that the page cancels is no failure, and neither is the unread body of an answered one.
    if event.get("canceled") or request.status is not None:
        return
    if "corsErrorStatus" in event:
        request.error = "was refused by CORS"
    elif event.get("blockedReason") in ("csp", "mixed-content"):
        request.error = f"was blocked by the browser ({event['blockedReason']})"
    elif "blockedReason" not in event and "ERR_BLOCKED_BY_CLIENT" not in event["errorText"]:
        request.set_unreachable()


def _on_socket_error(request: Request, _: Json) -> None:
    if request.status is None:
        request.set_unreachable()
