"""Watches the requests of a page and its workers during calls, and blocks the writes of read-only tools."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import CDPSession, Error

from auditor.collect.browser.connection import Session
from auditor.collect.journeys.request_log import RequestLog
from auditor.collect.journeys.requests import Request
from auditor.collect.journeys.stacks import Stacks
from auditor.collect.journeys.workers import WorkerSession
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
        self._log = RequestLog()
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
        return [request for request in self._log.by_id.values() if request.sender == index]

    def has_pending(self, index: int) -> bool:
        return any(request.sender in (index, None) and request.is_pending for request in self._log.by_id.values())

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
        def on_new(request: Request, stack: Json | None) -> None:
            self._in_background(self._find_sender(request, stack, has_whole_stacks))

        for name, handler in self._log.handlers(on_new).items():
            session.on(name, handler)
        await self._stacks.record(session)
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 2000})

    async def _guard_writes(self, session: Session) -> None:
        session.on("Fetch.requestPaused", lambda event: self._in_background(self._pass_or_block(session, event)))
        await session.send("Fetch.enable")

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
            if request_id in self._log.by_id:
                matches = [self._log.by_id[request_id]]
            else:
                # A service worker sends the page's request on under a new ID.
                unanswered = (each for each in self._log.by_id.values() if each.is_pending)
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
