"""One page under observation, through Playwright and a CDP session."""

import asyncio
import contextlib
import secrets
from collections.abc import Callable, Coroutine, Sequence
from functools import partial
from typing import Any, TypeVar

from playwright.async_api import BrowserContext, CDPSession, Error, Page

from auditor.collect import limits, scripts
from auditor.collect.network.http import Credentials
from auditor.collect.tab.registry import Registry, well_formed
from auditor.collect.tab.traffic import Document, Traffic
from auditor.model.base import Json
from auditor.parsing.urls import without_query

T = TypeVar("T")
_SWAP_SECONDS = 3


class Tab:
    def __init__(self, page: Page, session: CDPSession, credentials: Credentials) -> None:
        self.page, self._session, self._credentials = page, session, credentials
        self.channel = secrets.token_hex(8)
        """Names the events by which our isolated world asks `watch.js`, and which the page cannot guess."""
        self.traffic, self.registry = Traffic(), Registry()
        self.top_id = ""
        self.navigations = self.frames = 0
        self.loaded = self.crashed = self.timers_drained = self.has_socket = False
        self.form_issues: dict[tuple[str, int], None] = {}
        self.blocked_scripts: dict[str, None] = {}
        self.responses: dict[str, Json] = {}
        self._changed, self._interrupted = asyncio.Event(), asyncio.Event()
        self._worlds: dict[str, int] = {}

    @classmethod
    async def open(
        cls, context: BrowserContext, credentials: Credentials, shims: Sequence[str] = (), *, popups: bool = False
    ) -> "Tab":
        page = await context.new_page()
        tab = cls(page, await context.new_cdp_session(page), credentials)
        tab._listen()
        if not popups:
            page.on("popup", _close)
        settings = {"channel": tab.channel, "maxTools": limits.TOOLS, "maxBytes": limits.TOOL_BYTES}
        init = ";".join(scripts.called(name, settings) for name in ("tab/watch", *shims))
        setup = [
            tab.send("Page.enable"),
            tab.send("Network.enable", maxResourceBufferSize=limits.BODY_BYTES, maxPostDataSize=2000),
            tab.send("WebMCP.enable"),
            tab.send("Audits.enable"),
            tab.send("Page.addScriptToEvaluateOnNewDocument", source=init),
        ]
        if credentials.headers:
            # Unlike Playwright's routes, CDP asks again at each redirect, so no header follows one.
            setup.append(tab.send("Fetch.enable", patterns=[{"urlPattern": f"{credentials.origin}/*"}]))
            setup.append(tab.send("Network.setBypassServiceWorker", bypass=True))
        await asyncio.gather(*setup)
        return tab

    @property
    def document(self) -> Document | None:
        """The last navigation of the top frame, whether or not it succeeded."""
        documents = self.traffic.last_document
        return documents.get(self.top_id) or next(iter(documents.values()), None)

    async def send(self, method: str, **params: Any) -> Json:
        return await self._session.send(method, params)

    async def changed(self, seconds: float) -> None:
        """Waits for the next event, at most this long."""
        self._changed.clear()
        with contextlib.suppress(TimeoutError):
            async with asyncio.timeout(seconds):
                await self._changed.wait()

    async def within_document(self, work: Coroutine[Any, Any, T]) -> T | None:
        """None if the top document is replaced first. A call into one that has gone or crashed may never return."""
        self._interrupted.clear()
        working, interruption = asyncio.create_task(work), asyncio.create_task(self._interrupted.wait())
        try:
            await asyncio.wait([working, interruption], return_when=asyncio.FIRST_COMPLETED)
            if working.done() and isinstance(working.exception(), Error):
                # Our world ends with its document, a moment before we hear of the next one.
                await asyncio.wait([interruption], timeout=_SWAP_SECONDS)
            if self.crashed or self.page.is_closed():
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
        return await self._call(script, args, executionContextId=await self.world(frame_id))

    async def run_on(self, node_id: int, script: str, frame_id: str | None = None) -> Any:
        node = await self.send("DOM.resolveNode", backendNodeId=node_id, executionContextId=await self.world(frame_id))
        return await self._call(script, (), objectId=node["object"].get("objectId", ""))

    async def evaluate(self, expression: str) -> Any:
        done = await self.send("Runtime.evaluate", expression=expression, contextId=await self.world())
        return done["result"].get("value")

    async def _call(self, script: str, args: Sequence[object], **target: object) -> Any:
        done = await self.send(
            "Runtime.callFunctionOn",
            functionDeclaration=scripts.with_helpers(script),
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
            "Network.webSocketCreated": lambda _: setattr(self, "has_socket", True),
            "WebMCP.toolsAdded": self.registry.on_added,
            "WebMCP.toolsRemoved": self.registry.on_removed,
            "WebMCP.toolResponded": lambda event: self.responses.update({event["invocationId"]: event}),
            "Page.frameNavigated": self._on_navigated,
            "Page.frameDetached": self._on_detached,
            "Page.frameAttached": lambda _: setattr(self, "frames", self.frames + 1),
            "Page.loadEventFired": lambda _: setattr(self, "loaded", True),
            "Emulation.virtualTimeBudgetExpired": lambda _: setattr(self, "timers_drained", True),
            "Audits.issueAdded": self._on_issue,
        }

        for method, handler in handlers.items():
            self._session.on(method, partial(self._handle, handler))
        self._session.on("Fetch.requestPaused", self._add_credentials)
        self.page.on("crash", self._on_crash)
        self.page.on("close", lambda _: self._interrupted.set())

    def _handle(self, handler: Callable[[Json], object], event: Json) -> None:
        handler(event)
        self._changed.set()

    def _on_crash(self, _: Page) -> None:
        self.crashed = True
        self._interrupted.set()

    def _on_navigated(self, event: Json) -> None:
        frame = event["frame"]
        if "parentId" in frame:
            self._forget(frame["id"], frame["loaderId"])
            return
        self.top_id, self.loaded, self.frames = frame["id"], False, 0
        self.navigations += 1
        self._interrupted.set()
        self.traffic.forget(None, frame["loaderId"])
        for stale in (self.registry.by_frame, self._worlds, self.form_issues, self.blocked_scripts):
            stale.clear()

    def _on_detached(self, event: Json) -> None:
        self.frames -= 1
        self._forget(event["frameId"])

    def _forget(self, frame_id: str, keep_loader: str = "") -> None:
        self.traffic.forget(frame_id, keep_loader)
        self.registry.by_frame.pop(frame_id, None)
        self._worlds.pop(frame_id, None)

    def _on_issue(self, event: Json) -> None:
        details = event["issue"]["details"]
        generic, csp = details.get("genericIssueDetails"), details.get("contentSecurityPolicyIssueDetails")
        if generic and generic["errorType"].startswith("FormModelContext"):
            self.form_issues[generic["errorType"], generic.get("violatingNodeId", 0)] = None
        elif csp and not csp["isReportOnly"] and csp["violatedDirective"] == "script-src-elem":
            line = csp.get("sourceCodeLocation", {}).get("lineNumber", 0) + 1
            self.blocked_scripts[without_query(csp.get("blockedURL", "")) or f"the inline script on line {line}"] = None

    async def _add_credentials(self, event: Json) -> None:
        request = event["request"]
        added = self._credentials.for_url(request["url"])
        # A header that the page sets itself, such as its own Authorization, wins.
        headers = {name.lower(): value for name, value in (*added.items(), *request["headers"].items())}
        entries = [{"name": name, "value": value} for name, value in headers.items()]
        with contextlib.suppress(Error):
            await self.send("Fetch.continueRequest", requestId=event["requestId"], headers=entries)


async def _close(popup: Page) -> None:
    with contextlib.suppress(Error):
        await popup.close()
