"""Watches the requests of a page and its workers while steps run.

It blocks the writes of read-only tools, and on a preview whatever would change or open the live site.
"""

import asyncio
import contextlib
import json
from collections.abc import Collection

from playwright.async_api import Error

from auditor.collect import limits, scripts
from auditor.collect.browser.connection import Session
from auditor.collect.journeys.new_targets import NewTargets
from auditor.collect.journeys.request_log import RequestLog
from auditor.collect.journeys.requests import Request
from auditor.collect.journeys.stacks import Sender, Stacks
from auditor.collect.journeys.watched import Background, WatchedStep, paused_request, resume, wait_until
from auditor.collect.journeys.workers import WorkerSession
from auditor.collect.tab.tab import Tab
from auditor.model.base import Json
from auditor.web.urls import origin_of

_SENDER_SECONDS = 3
_WORKER_TYPES = [{"type": "worker"}, {"type": "service_worker"}]


class RequestWatch:
    def __init__(self, tab: Tab, page: Session, top_frame_id: str, live_origins: Collection[str]) -> None:
        self._steps: list[WatchedStep] = []
        """The last one is running."""
        self._tab, self._page, self._live_origins = tab, page, live_origins
        self._stacks, self._log, self._background = Stacks(), RequestLog(top_frame_id), Background()
        self._top_frame_id = top_frame_id
        self._is_closing = False

    async def start(self) -> None:
        await self._watch_requests(self._page, has_whole_stacks=True)
        await self._guard(self._page)
        await NewTargets(self._tab.page, self._steps, self._live_origins).start(self._page)
        self._page.on("Page.frameNavigated", self._on_navigated)
        self._page.on("Page.frameAttached", self._stacks.on_frame_attached)
        self._page.on("Target.attachedToTarget", lambda event: self._background.start(self._watch_worker(event)))
        settings = {"autoAttach": True, "waitForDebuggerOnStart": True, "flatten": False, "filter": _WORKER_TYPES}
        await self._page.send("Target.setAutoAttach", settings)
        if self._background.tasks:
            await asyncio.wait(self._background.tasks, timeout=_SENDER_SECONDS)

    async def stop(self) -> None:
        """Ends the page's scripts while we still guard it. The browser lets paused requests go when a page closes."""
        self._is_closing = True
        with contextlib.suppress(Error, TimeoutError):
            async with asyncio.timeout(_SENDER_SECONDS):
                await asyncio.gather(*(each.close() for each in self._tab.page.context.pages if each != self._tab.page))
                await self._page.send("Emulation.setScriptExecutionDisabled", {"value": True})
                await self._page.send("Page.navigate", {"url": "about:blank"})
                await wait_until(lambda: not self._background.tasks, _SENDER_SECONDS)
        for task in self._background.tasks:
            task.cancel()

    async def begin(self, step: WatchedStep) -> int:
        """Returns the index by which the step's requests are known."""
        self._log.forget_the_pages_own()
        await self._hear_refused_uploads(self._page)
        self._steps.append(step)
        return len(self._steps) - 1

    def requests_of(self, index: int) -> list[Request]:
        return [request for request in self._log.by_id.values() if request.sender == index]

    def has_pending(self, index: int) -> bool:
        return any(request.sender in (index, None) and request.is_pending for request in self._log.by_id.values())

    def may_have_navigated(self, index: int) -> bool:
        """False if the last document was asked for by an earlier step."""
        documents = [request for request in self._log.by_id.values() if request.type == "Document"]
        return bool(documents) and documents[-1].sender in (index, "page", "unknown")

    def last_navigator(self) -> Sender | None:
        return next((each.sender for each in reversed(self._log.by_id.values()) if each.is_navigation), None)

    def _on_navigated(self, event: Json) -> None:
        if self._steps and "parentId" not in event["frame"]:
            self._steps[-1].has_left_page = True

    async def _watch_worker(self, event: Json) -> None:
        worker = WorkerSession(self._page, event["sessionId"])
        is_new = bool(self._steps) and not self._steps[-1].has_left_page
        try:
            if event["targetInfo"]["type"] == "service_worker":
                # What it sends on for the page does not pass the page's guard.
                await self._guard(worker)
            else:
                if is_new:
                    self._steps[-1].started_worker = True
                settings = {"channel": self._tab.channel, "maxUploadBytes": limits.UPLOAD_BYTES}
                bound = f"({scripts.source('journeys/bound_uploads')})({json.dumps(settings)})"
                # All at once, because Playwright lets the worker start without waiting for us.
                await asyncio.gather(
                    worker.send("Runtime.evaluate", {"expression": bound}),
                    self._hear_refused_uploads(worker),
                    self._watch_requests(worker, has_whole_stacks=not is_new),
                )
        finally:
            await worker.send("Runtime.runIfWaitingForDebugger")

    async def _watch_requests(self, session: Session, *, has_whole_stacks: bool) -> None:
        def on_new(request: Request, stack: Json | None) -> None:
            if request.type == "Document" and not request.is_navigation:
                self._stacks.on_frame_loading(request.frame_id, stack)
            self._background.start(self._find_sender(request, stack, has_whole_stacks))

        for name, handler in self._log.handlers(on_new).items():
            session.on(name, handler)
        session.on("Runtime.bindingCalled", self._on_refused_upload)
        await self._stacks.record(session)
        await session.send("Network.enable", {"maxTotalBufferSize": 0, "maxPostDataSize": 2000})

    async def _hear_refused_uploads(self, session: Session) -> None:
        """bound_uploads.js calls this function. It reaches only the documents that exist now, so each step adds it."""
        binding = {"name": f"refused{self._tab.channel}"}
        await session.send("Runtime.removeBinding", binding)
        await session.send("Runtime.addBinding", binding)

    def _on_refused_upload(self, _: Json) -> None:
        if self._steps:
            self._steps[-1].has_too_large_upload = True

    async def _guard(self, session: Session) -> None:
        session.on("Fetch.requestPaused", lambda event: self._background.start(self._pass_or_block(session, event)))
        await session.send("Fetch.enable")

    async def _find_sender(self, request: Request, stack: Json | None, is_whole: bool) -> None:
        running = self._steps[-1] if self._steps else None
        if running and stack is None and (request.is_navigation or (running.is_form and request.type == "Document")):
            # The browser itself submits a form, so there is no stack.
            request.sender = len(self._steps) - 1
            return
        sender = await self._stacks.sender_of(stack)
        if sender == "page" and request.is_write and running and not running.may_write:
            sender = await self._stacks.opener_of(request.frame_id)
        would_show_marker = is_whole and (running is None or running.is_marked or running.has_left_page)
        request.sender = "unknown" if sender == "page" and not would_show_marker else sender

    async def _pass_or_block(self, session: Session, event: Json) -> None:
        paused, request_id = paused_request(event), event.get("networkId", "")
        paused.is_navigation = paused.type == "Document" and event["frameId"] == self._top_frame_id
        if block := paused.reaches(self._live_origins):
            await self._note_reach_for_live_site(paused, request_id)
        elif paused.is_write:
            block = await self._is_forbidden_write(paused, request_id)
        await resume(session, event, block=block)

    async def _note_reach_for_live_site(self, paused: Request, request_id: str) -> None:
        """The page's own requests, such as a beacon, fail no step."""
        senders = [len(self._steps) - 1] if paused.is_navigation else await self._senders_of(paused, request_id)
        for index, step in enumerate(self._steps):
            if index in senders:
                step.live_origin = origin_of(paused.url)

    async def _is_forbidden_write(self, paused: Request, request_id: str) -> bool:
        if all(step.may_write for step in self._steps):
            return False
        running = self._steps[-1]
        senders = await self._senders_of(paused, request_id)
        if self._is_closing or any(index in senders and not step.may_write for index, step in enumerate(self._steps)):
            return True
        if "unknown" in senders and not running.may_write:
            running.unexplained_writes.append(paused)
            return True
        return False

    async def _senders_of(self, paused: Request, request_id: str) -> list[Sender | None]:
        def known() -> list[Sender | None]:
            if request_id in self._log.by_id:
                matches = [self._log.by_id[request_id]]
            else:
                # A service worker sends the page's request on under a new ID.
                unanswered = (each for each in self._log.by_id.values() if each.is_pending)
                matches = [each for each in unanswered if each.method == paused.method and each.url == paused.url]
            senders = [each.sender for each in matches]
            return [] if None in senders else senders

        # The browser may pause a request before the page has reported it.
        await wait_until(lambda: self._is_closing or known(), _SENDER_SECONDS)
        return known() or ["unknown"]
