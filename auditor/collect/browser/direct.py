"""A browser that we drive over its own pipe, for visits that only load a page.

Playwright listens to every request and console message of every page. That costs a third of a visit's CPU, and lets one
page hold up all others. Here we choose what each page may send, and count it.
"""

import asyncio
import os
import socket
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

from playwright.async_api import Error

from auditor.collect.browser.connection import Connection, Session
from auditor.collect.browser.engine import SandboxError, Window, in_sandbox_if_possible, kill_process_group
from auditor.collect.browser.executable import INSTALL, BrowserError, version_of
from auditor.collect.browser.flags import HEADLESS_FLAGS
from auditor.collect.browser.screens import VIEWPORTS, Viewport
from auditor.collect.browser.temporary import TemporaryFolder
from auditor.collect.network.http import Credentials

_START_SECONDS = 60
_LOG_BYTES = 2**16
_USER_AGENT = "Emulation.setUserAgentOverride"
# Chromium reads commands from descriptor 3 and answers on 4. Python cannot choose a child's descriptors.
_WITH_PIPE = ("/bin/sh", "-c", 'exec "$@" 3<&0 4>&0 0</dev/null', "sh")


class DirectBrowser:
    def __init__(self, process: asyncio.subprocess.Process, connection: Connection, folder: TemporaryFolder) -> None:
        self._process, self._connection, self._folder = process, connection, folder
        self._log = asyncio.create_task(_start_of_log(process))
        self.session: Session = connection.browser
        self.version = ""

    @classmethod
    async def launch(cls, path: str, args: Sequence[str]) -> Self:
        version, fault = await asyncio.to_thread(version_of, path)
        if version is None:
            raise BrowserError(f"{path} did not start as a browser: {fault}. {INSTALL}")
        # A page gets its own user agent. This one is for service workers.
        args = [*HEADLESS_FLAGS, f"--user-agent={VIEWPORTS['desktop'].user_agent(version)}", *args]
        return await in_sandbox_if_possible(partial(cls._start, path, args))

    @classmethod
    async def _start(cls, path: str, args: Sequence[str], sandbox: bool) -> Self:
        folder, (our_end, its_end) = TemporaryFolder(), socket.socketpair()
        with its_end:
            process = await asyncio.create_subprocess_exec(
                *(*_WITH_PIPE, path, "--remote-debugging-pipe", f"--user-data-dir={folder.path / 'profile'}", *args),
                *([] if sandbox else ["--no-sandbox"]),
                stdin=its_end.fileno(),
                stdout=asyncio.subprocess.DEVNULL,
                stderr=asyncio.subprocess.PIPE,
                env=os.environ | {"TMPDIR": str(folder.path)},
                start_new_session=True,
            )
        _, connection = await asyncio.get_running_loop().create_unix_connection(Connection, sock=our_end)
        browser = cls(process, connection, folder)
        try:
            answer = await asyncio.wait_for(browser.session.send("Browser.getVersion"), _START_SECONDS)
        except BaseException as error:
            await browser.close()
            if not isinstance(error, Error | TimeoutError):
                raise
            if sandbox and b"sandbox" in (await browser._log).lower():
                raise SandboxError from None
            raise BrowserError(f"{path} did not start as a browser. {INSTALL}") from None
        browser.version = answer["product"].partition("/")[2]
        return browser

    @property
    def is_connected(self) -> bool:
        return self._connection.browser.is_open

    async def new_profile(self, screen: Viewport, credentials: Credentials) -> "_Profile":
        assert credentials.session is None, "only Playwright can restore a saved session"
        created = await self.session.send("Target.createBrowserContext")
        await self.session.send("Browser.setDownloadBehavior", {"behavior": "deny", **created})
        return _Profile(self._connection, created["browserContextId"], screen, self.version, credentials.locale)

    async def close(self) -> None:
        """The profile is thrown away, so nothing needs a clean exit."""
        kill_process_group(self._process.pid)
        self._connection.close()
        try:
            await self._process.wait()
        finally:
            self._folder.remove()


@dataclass(frozen=True)
class _Profile:
    connection: Connection
    context_id: str
    screen: Viewport
    version: str
    locale: str

    async def new_window(self) -> Window:
        size = {"width": self.screen.width, "height": self.screen.height, "newWindow": True}
        target = await self.connection.browser.send(
            "Target.createTarget", {"url": "about:blank", "browserContextId": self.context_id, **size}
        )
        session = await self.connection.attach(target["targetId"])
        emulation = self.screen.emulation(self.version, self.locale)
        await asyncio.gather(*(session.send(*command) for command in emulation.items()))
        headers = {"user-agent": self.screen.user_agent(self.version), "accept-language": self.locale}
        close = partial(self.connection.browser.send, "Target.closeTarget", target)
        return Window(session, close, None, headers, {_USER_AGENT: emulation[_USER_AGENT]})

    async def close(self) -> None:
        await self.connection.browser.send("Target.disposeBrowserContext", {"browserContextId": self.context_id})


async def _start_of_log(process: asyncio.subprocess.Process) -> bytes:
    """Reads the browser's log to its end, so that the browser never blocks on it."""
    assert process.stderr
    start = b""
    while chunk := await process.stderr.read(_LOG_BYTES):
        start += chunk[: _LOG_BYTES - len(start)]
    return start
