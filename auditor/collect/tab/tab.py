"""One open page: what its CDP session reports, and running our scripts in it."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any, TypeVar

from playwright.async_api import Error, Page

from auditor.collect import limits, scripts
from auditor.collect.browser.connection import TOO_MUCH_DATA
from auditor.collect.browser.engine import Profile, Window
from auditor.collect.network.http import Credentials
from auditor.collect.tab import pinning
from auditor.collect.tab.registry import Registry, well_formed
from auditor.collect.tab.traffic import Document, Traffic
from auditor.model.base import Json
from auditor.web.chromium import tool_rejection

T = TypeVar("T")

_DOCUMENT_SWAP_SECONDS = 3
_WATCHERS = (
    "tab/mute_console",
    "tab/still_spinners",
    "tab/watch_tools",
    "gatherers/watch_scripts",
    "gatherers/watch_exceptions",
    "tab/watch_activity",
)


class Tab:
    def __init__(self, window: Window, credentials: Credentials, *, gets_input: bool) -> None:
        self.window, self._credentials, self.gets_input = window, credentials, gets_input
        self.channel = secrets.token_hex(8)
        """Names the events between our isolated world and our scripts in the page's world."""
        self.traffic, self.registry = Traffic(), Registry()
        self.top_id = self.loader_id = self.url = ""
        self.frame_ids: list[str] = []
        """Of the frames below the top."""
        self.navigations = 0
        self.navigated_at = time.monotonic()
        self.loaded = self.crashed = self.closed = False
        self.floods = 0
        """How often it has sent us `limits.EVENT_BYTES`. After the first time, we stop listening to its requests."""
        self.form_issues: dict[tuple[str, int], None] = {}
        self._changed, self._interrupted = asyncio.Event(), asyncio.Event()
        self._worlds: dict[str, int] = {}
        self._replies: set[asyncio.Task[None]] = set()

    @classmethod
    async def open(
        cls, profile: Profile, credentials: Credentials, shims: Sequence[str] = (), *, gets_input: bool = False
    ) -> "Tab":
        """`shims` are more scripts to run in the page's world before its own.

        Unless it `gets_input`, from steps or a person, the page does not hear the mouse.
        """
        tab = cls(await profile.new_window(), credentials, gets_input=gets_input)
        tab._listen()
        settings = {
            "channel": tab.channel,
            "maxTools": limits.TOOLS,
            "maxBytes": limits.TOOL_BYTES,
            "maxResultBytes": limits.RESULT_BYTES,
            "maxUploadBytes": limits.UPLOAD_BYTES,
            "holdInput": not gets_input,
        }
        if page := tab.window.page:
            # For the whole profile, so that it is in the windows that the page opens too.
            await page.context.add_init_script(scripts.in_page_world(["journeys/bound_uploads"], settings))
        setup = [
            tab.send("Page.enable"),
            tab.send("Network.enable", maxResourceBufferSize=limits.BODY_BYTES, maxPostDataSize=2000),
            tab.send("WebMCP.enable"),
            tab.send("Audits.enable"),
            tab.send("Performance.enable"),
            tab.send(
                "Page.addScriptToEvaluateOnNewDocument", source=scripts.in_page_world([*_WATCHERS, *shims], settings)
            ),
            pinning.intercept(tab.window.session, credentials),
        ]
        await asyncio.gather(*setup)
        return tab

    @property
    def page(self) -> Page:
        assert self.window.page, "only a scripted browser has a Playwright page"
        return self.window.page

    @property
    def document(self) -> Document | None:
        """The last navigation of the top frame, whether or not it succeeded."""
        documents = self.traffic.last_document
        return documents.get(self.top_id) or next(iter(documents.values()), None)

    async def send(self, method: str, **params: Any) -> Json:
        return await self.window.session.send(method, params)

    def on(self, event: str, handler: Callable[[Json], object]) -> None:
        self.window.session.on(event, partial(self._handle, handler))

    async def changed(self, seconds: float) -> None:
        """Waits for the next event, at most this long."""
        self._changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    async def within_document(self, work: Coroutine[Any, Any, T]) -> T | None:
        """None if the top document is replaced first. A call into one that has gone or crashed may never return."""
        if not (self.crashed or self.closed):
            self._interrupted.clear()
        working, interruption = asyncio.create_task(work), asyncio.create_task(self._interrupted.wait())
        try:
            await asyncio.wait([working, interruption], return_when=asyncio.FIRST_COMPLETED)
            if working.done() and isinstance(working.exception(), Error) and not self.closed:
                # Our world ends with its document, a moment before we hear of the next one.
                await asyncio.wait([interruption], timeout=_DOCUMENT_SWAP_SECONDS)
            if self.crashed or self.closed:
                raise Error("the page has gone")
            return None if self._interrupted.is_set() else working.result()
        finally:
            working.cancel()
            interruption.cancel()

    async def world(self, frame_id: str | None = None) -> int:
        """Our isolated world in a frame, which the page's CSP and globals cannot disturb."""
        frame_id = frame_id or self.top_id
        if frame_id not in self._worlds:
            created = await self.send("Page.createIsolatedWorld", frameId=frame_id, worldName=self.channel)
            self._worlds[frame_id] = created["executionContextId"]
        return self._worlds[frame_id]

    async def run(self, script: str, *args: object, frame_id: str | None = None) -> Any:
        return await self.run_in(await self.world(frame_id), script, *args)

    async def run_in(self, world: int, script: str, *args: object) -> Any:
        return await self._call(script, args, executionContextId=world)

    async def run_on(self, node_id: int, script: str, frame_id: str | None = None) -> Any:
        node = await self.send("DOM.resolveNode", backendNodeId=node_id, executionContextId=await self.world(frame_id))
        return await self._call(script, (), objectId=node["object"].get("objectId", ""))

    async def evaluate(self, expression: str) -> Any:
        done = await self.send("Runtime.evaluate", expression=expression, contextId=await self.world())
        return done["result"].get("value")

    async def response_text(self, request_id: str) -> str | None:
        """None for a body that the browser did not keep, because it is past the limit or never ended."""
        with contextlib.suppress(Error):
            answer = await self.send("Network.getResponseBody", requestId=request_id)
            return None if answer["base64Encoded"] else str(answer["body"])
        return None

    async def _call(self, script: str, args: Sequence[object], **target: object) -> Any:
        done = await self.send(
            "Runtime.callFunctionOn",
            functionDeclaration=scripts.in_isolated_world(script),
            arguments=[{"value": arg} for arg in args],
            awaitPromise=True,
            returnByValue=True,
            **target,
        )
        if "exceptionDetails" in done:
            raise Error(f"{script}.js: {done['result'].get('description')}")
        return well_formed(done["result"].get("value"))

    def _listen(self) -> None:
        handlers: dict[str, Callable[[Json], object]] = {
            "Network.requestWillBeSent": self.traffic.on_request,
            "Network.responseReceived": self.traffic.on_response,
            "Network.loadingFinished": self.traffic.on_finished,
            "Network.loadingFailed": self.traffic.on_failed,
            "Network.webSocketCreated": self.traffic.on_socket_opened,
            "Network.webSocketClosed": self.traffic.on_socket_closed,
            "WebMCP.toolsAdded": self.registry.on_added,
            "WebMCP.toolsRemoved": self.registry.on_removed,
            "Page.frameNavigated": self._on_navigated,
            "Page.frameDetached": self._on_detached,
            "Page.frameAttached": lambda event: self.frame_ids.append(event["frameId"]),
            "Page.loadEventFired": lambda _: setattr(self, "loaded", True),
            "Page.javascriptDialogOpening": self._dismiss_dialog,
            "Audits.issueAdded": self._on_issue,
            "Fetch.requestPaused": self._on_request_paused,
            "Inspector.targetCrashed": self._on_crashed,
            "Inspector.detached": self._on_closed,
            TOO_MUCH_DATA: self._on_too_much_data,
        }
        for event, handler in handlers.items():
            self.on(event, handler)
        if page := self.window.page:
            page.on("crash", self._on_crashed)
            page.on("close", self._on_closed)

    def _handle(self, handler: Callable[[Json], object], event: Json) -> None:
        handler(event)
        self._changed.set()

    def _reply(self, method: str, **params: Any) -> None:
        self.in_background(self.send(method, **params))

    def in_background(self, commands: Coroutine[Any, Any, object]) -> None:
        """For an event's handler, which cannot wait for an answer."""

        async def run() -> None:
            with contextlib.suppress(Error):
                await commands

        reply = asyncio.create_task(run())
        self._replies.add(reply)
        reply.add_done_callback(self._replies.discard)

    def _on_crashed(self, _: object) -> None:
        self.crashed = True
        self._interrupted.set()

    def _on_closed(self, _: object) -> None:
        self.closed = True
        self._interrupted.set()

    def _on_too_much_data(self, _: Json) -> None:
        self.floods += 1
        if self.window.page:
            # Playwright would go on listening, so we go on counting.
            return
        self._reply("Network.disable")
        self._reply("Audits.disable")
        self.traffic.open.clear()

    def _on_navigated(self, event: Json) -> None:
        frame = event["frame"]
        if "parentId" in frame:
            self._forget(frame["id"], frame["loaderId"])
        elif self.navigations or frame["url"] != "about:blank":
            self.top_id, self.loader_id, self.url, self.loaded = frame["id"], frame["loaderId"], frame["url"], False
            request = self.traffic.open.get(frame["loaderId"])
            self.navigated_at = request.started_at if request else time.monotonic()
            self.navigations += 1
            self._interrupted.set()
            self.traffic.forget(None, frame["loaderId"])
            self.registry.forget(None)
            for stale in (self.frame_ids, self._worlds, self.form_issues):
                stale.clear()

    def _on_detached(self, event: Json) -> None:
        if event["frameId"] in self.frame_ids:
            self.frame_ids.remove(event["frameId"])
        self._forget(event["frameId"])

    def _forget(self, frame_id: str, keep_loader: str = "") -> None:
        self.traffic.forget(frame_id, keep_loader)
        self.registry.forget(frame_id)
        self._worlds.pop(frame_id, None)

    def _dismiss_dialog(self, event: Json) -> None:
        self._reply("Page.handleJavaScriptDialog", accept=event.get("type") == "beforeunload")

    def _on_issue(self, event: Json) -> None:
        details = event["issue"].get("details", {})
        generic = details.get("genericIssueDetails", {})
        if generic.get("errorType", "").startswith("FormModelContext"):
            self.form_issues[generic["errorType"], generic.get("violatingNodeId", 0)] = None
        elif rejection := tool_rejection(details):
            self.registry.on_rejected(rejection)

    def _on_request_paused(self, event: Json) -> None:
        self.in_background(pinning.resume(self.window.session, self._credentials, event))
