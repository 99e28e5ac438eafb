"""The service workers of one profile."""

import asyncio
import contextlib
import time
from collections.abc import Awaitable, Collection
from dataclasses import dataclass, replace

from playwright.async_api import Error

from auditor.collect import scripts
from auditor.collect.journeys.workers import WorkerSession
from auditor.collect.network.http import Credentials
from auditor.collect.tab import pinning
from auditor.collect.tab.tab import Tab
from auditor.collect.visit.passing_workers import RequestLedger
from auditor.model.base import Json, canonical, digest
from auditor.model.tools import Screen

_APPEAR_SECONDS = 5
_POLL_SECONDS = 0.1
_SCREEN_TEST = "user-?agent|sec-ch-"


@dataclass(frozen=True)
class ServiceWorker:
    target_id: str
    url: str
    session: WorkerSession


class ServiceWorkers:
    """A worker's own requests get the page's screen, locale and pins, so that it keeps the page's version."""

    def __init__(self, credentials: Credentials) -> None:
        self._credentials = credentials
        self._found: list[ServiceWorker] = []
        self._tab: Tab | None = None
        self.ledger = RequestLedger()

    async def watch(self, tab: Tab) -> None:
        """For a tab whose page may install one."""
        self._tab = tab
        self.ledger.watch(tab)
        tab.on("Target.attachedToTarget", lambda event: tab.in_background(self._on_attached(tab, event)))
        # No filter, because the browser also pauses the workers that a filter leaves out, and never resumes them.
        await tab.send("Target.setAutoAttach", autoAttach=True, waitForDebuggerOnStart=True)

    async def rejoin(self, tab: Tab) -> None:
        """For a tab that comes back. It closes the tab before it."""
        if self._tab:
            await self._tab.window.close()
        # The browser itself would attach a running worker only after that has got the navigation.
        for target_id in {worker.target_id for worker in self._found}:
            with contextlib.suppress(Error):
                attached = await tab.send("Target.attachToTarget", targetId=target_id)
                await asyncio.gather(*self._pin(tab, WorkerSession(tab.window.session, attached["sessionId"])))
        await self.watch(tab)
        # Without this, Chromium 156 installs the worker anew before the load, which a visitor's browser does not.
        await tab.send("ServiceWorker.enable")
        await tab.send("ServiceWorker.setForceUpdateOnPageLoad", forceUpdateOnPageLoad=False)

    async def serving(self, urls: Collection[str]) -> ServiceWorker | None:
        """A worker with a fetch handler for one of these documents. It waits until that is active."""
        started = time.monotonic()
        while not self._found and time.monotonic() - started < _APPEAR_SECONDS:
            await asyncio.sleep(_POLL_SECONDS)
        for worker in self._found:
            # One that fails to install goes away.
            with contextlib.suppress(Error, KeyError):
                if await _comes_to_serve(worker, urls):
                    return worker
        return None

    async def code_hash(self, worker: ServiceWorker, screen: Screen) -> str | None:
        """With the scripts that it imports. It is equal on both screens, unless the code may tell them apart.

        None if there are other workers too, or if this one has gone.
        """
        if any(each.url != worker.url for each in self._found):
            return None
        parsed: list[Json] = []
        worker.session.on("Debugger.scriptParsed", parsed.append)
        try:
            await worker.session.send("Debugger.enable")
            own = [script for script in parsed if script["url"]]
            searches = ({"scriptId": each["scriptId"], "query": _SCREEN_TEST, "isRegex": True} for each in own)
            found = [(await worker.session.send("Debugger.searchInContent", each))["result"] for each in searches]
            await worker.session.send("Debugger.disable")
        except Error:
            return None
        self.ledger.worker_scripts = {script["url"] for script in own}
        return digest(canonical([sorted(script["hash"] for script in own), any(found) and screen])) if own else None

    async def _on_attached(self, tab: Tab, event: Json) -> None:
        session, target = WorkerSession(tab.window.session, event["sessionId"]), event["targetInfo"]
        if target["type"] != "service_worker":
            await session.send("Runtime.runIfWaitingForDebugger")
            return
        try:
            # A worker that waits for us may answer nothing until it runs.
            await asyncio.gather(*self._pin(tab, session), session.send("Runtime.runIfWaitingForDebugger"))
        finally:
            self._found.append(ServiceWorker(target["targetId"], target["url"], session))

    def _pin(self, tab: Tab, session: WorkerSession) -> list[Awaitable[Json]]:
        """Returns the commands to send."""
        headers = {origin: {**tab.window.worker_headers, **own} for origin, own in self._credentials.headers.items()}
        credentials = replace(self._credentials, headers=headers)

        def on_request(paused: Json) -> None:
            self.ledger.on_worker_request(paused["request"])
            tab.in_background(pinning.resume(session, credentials, paused))

        session.on("Fetch.requestPaused", on_request)
        commands = {"Fetch.enable": {"patterns": [{"urlPattern": "*"}]}, **tab.window.worker_emulation}
        return [session.send(*command) for command in commands.items()]


async def _comes_to_serve(worker: ServiceWorker, urls: Collection[str]) -> bool:
    question = {
        "expression": f"({scripts.source('visit/worker_state')})()",
        "includeCommandLineAPI": True,
        "returnByValue": True,
    }
    while True:
        found = (await worker.session.send("Runtime.evaluate", question))["result"]["value"]
        if found["state"] == "redundant" or not any(url.startswith(found["scope"]) for url in urls):
            return False
        # Until it is active, it may still import the script that adds its listeners.
        if found["state"] == "activated":
            return bool(found["hearsFetch"])
        await asyncio.sleep(_POLL_SECONDS)
