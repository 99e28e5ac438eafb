"""The browsers of one executable that are replaced together. Each is started when a visit first needs it."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Callable, Coroutine, Sequence
from typing import Any, NamedTuple, TypeVar

import psutil
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.browser import control
from auditor.collect.browser.connection import Session
from auditor.collect.browser.direct import DirectBrowser
from auditor.collect.browser.engine import BrowserLostError, Engine, Profile, process_ids
from auditor.collect.browser.executable import INSTALL, BrowserError, start_browser
from auditor.collect.browser.flags import flags
from auditor.collect.browser.screens import VIEWPORTS
from auditor.collect.browser.scripted import ScriptedBrowser
from auditor.collect.network.http import ANONYMOUS, Credentials
from auditor.config import Config
from auditor.model.evidence import BrowserInfo
from auditor.model.tools import Screen
from auditor.trials.format import public_text
from auditor.web.chromium import FIRST_VERSION, FORCE_FLAG, major

T = TypeVar("T")

_ANSWER_SECONDS = 30
_CHECK_VALID_SECONDS = 2


class BrowserKind(NamedTuple):
    forced: bool = False
    """WebMCP is on without a token."""
    scripted: bool = False
    """Playwright drives it."""


class BrowserSet:
    def __init__(self, config: Config, path: str | None, gate_url: str) -> None:
        self._named_path = path
        self._control_key = Ed25519PrivateKey.generate()
        self._flags = flags(config, gate_url, public_text(self._control_key))
        self._engines: dict[BrowserKind, asyncio.Task[Engine]] = {}
        self._controls: dict[BrowserKind, asyncio.Task[BrowserInfo]] = {}
        self._network_checks: dict[BrowserKind, tuple[float, asyncio.Task[None]]] = {}
        self._tasks: set[asyncio.Task[Any]] = set()
        self.visits = self.users = 0
        self.broken = False

    def info(self, kind: BrowserKind) -> "asyncio.Future[BrowserInfo]":
        """What the control page says of this browser. It raises if the browser can give no verdict."""
        if kind not in self._controls:
            self._controls[kind] = self._start(self._ask(kind))
        return asyncio.shield(self._controls[kind])

    async def check_network(self, kind: BrowserKind) -> None:
        """Raises BrowserLostError if the browser can make no request. Visits that fail together share one check."""
        started, check = self._network_checks.get(kind, (0, None))
        if check is None or (check.done() and time.monotonic() - started > _CHECK_VALID_SECONDS):
            check = self._start(self._on_control_page(kind, control.check_network))
            self._network_checks[kind] = (time.monotonic(), check)
        await asyncio.shield(check)

    @contextlib.asynccontextmanager
    async def profile(
        self, kind: BrowserKind, screen: Screen, credentials: Credentials = ANONYMOUS
    ) -> AsyncIterator[Profile]:
        engine = await self._engine(kind)
        self.visits += 1
        try:
            profile = await asyncio.wait_for(engine.new_profile(VIEWPORTS[screen], credentials), _ANSWER_SECONDS)
        # Playwright raises a bare Exception when its driver has died.
        except Exception as error:
            self.broken = True
            raise BrowserLostError from error
        try:
            yield profile
        finally:
            try:
                await asyncio.wait_for(profile.close(), _ANSWER_SECONDS / 2)
            except Exception:
                self.broken = True
            if not engine.is_connected:
                self.broken = True
        if self.broken:
            raise BrowserLostError

    async def close(self) -> None:
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        engines = await asyncio.gather(*self._engines.values(), return_exceptions=True)
        await asyncio.gather(*(engine.close() for engine in engines if not isinstance(engine, BaseException)))

    def _start(self, work: Coroutine[Any, Any, T]) -> asyncio.Task[T]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    async def _engine(self, kind: BrowserKind) -> Engine:
        if kind not in self._engines:
            self._engines[kind] = asyncio.create_task(self._launch(kind))
        return await asyncio.shield(self._engines[kind])

    async def _launch(self, kind: BrowserKind) -> Engine:
        args = [*self._flags, FORCE_FLAG] if kind.forced else self._flags

        async def launch(path: str | None) -> Engine:
            if kind.scripted:
                return await ScriptedBrowser.launch(path, args)
            return await DirectBrowser.launch(path or await _find_download(args), args)

        try:
            engine = await start_browser(self._named_path, launch)
        except BrowserError:
            self.broken = True
            raise
        if major(engine.version) < FIRST_VERSION:
            self.broken = True
            await engine.close()
            raise BrowserError(f"Chromium {engine.version} is too old: WebMCP needs {FIRST_VERSION}. {INSTALL}")
        self._start(_limit_memory(engine.session))
        return engine

    async def _ask(self, kind: BrowserKind) -> BrowserInfo:
        version = (await self._engine(kind)).version
        return await self._on_control_page(kind, lambda page: control.ask_browser(page, version, self._control_key))

    async def _on_control_page(self, kind: BrowserKind, work: Callable[[Session], Coroutine[Any, Any, T]]) -> T:
        async with self.profile(kind, "phone") as profile:
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    return await work((await profile.new_window()).session)
            except BrowserError:
                self.broken = True
                raise
            except (Error, TimeoutError) as error:
                self.broken = True
                raise BrowserLostError from error


async def _find_download(args: Sequence[str]) -> str:
    """Playwright does not say where its headless shell is, so we start it once and look."""
    browser = await ScriptedBrowser.launch(None, args)
    await browser.close()
    return browser.executable


async def _limit_memory(session: Session) -> None:
    """Ends a renderer that grows past the limit. V8's own limit does not cover buffers or the DOM."""
    with contextlib.suppress(Exception):
        while True:
            await asyncio.sleep(1)
            for pid in await process_ids(session, "renderer"):
                with contextlib.suppress(psutil.Error):
                    process = psutil.Process(pid)
                    if process.memory_info().rss > limits.RENDERER_BYTES and psutil.Process() in process.parents():
                        process.kill()
