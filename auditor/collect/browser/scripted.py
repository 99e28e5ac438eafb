"""A browser that Playwright drives, for visits with steps, a saved session or calls."""

import asyncio
import contextlib
import os
import re
import shutil
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Self

import psutil
from playwright.async_api import Browser, BrowserContext, Error, Page, Playwright, async_playwright

from auditor.collect.browser.connection import Session
from auditor.collect.browser.counted_session import CountedSession
from auditor.collect.browser.engine import SandboxError, Window, in_sandbox_if_possible, kill_process_group, process_ids
from auditor.collect.browser.executable import INSTALL, BrowserError
from auditor.collect.browser.screens import Viewport
from auditor.collect.browser.temporary import TemporaryFolder
from auditor.collect.network.http import Credentials

_CLOSE_SECONDS = 10
_MAX_WINDOWS = 4
_INSTALL_VISIBLE = "Install the full Chromium, as with `sudo apt-get install chromium`, or name one with --browser."


class ScriptedBrowser:
    def __init__(self, browser: Browser, session: Session, resources: contextlib.AsyncExitStack) -> None:
        self.browser, self.session, self._resources = browser, session, resources
        self.version = browser.version
        self.executable = ""

    @classmethod
    async def launch(cls, path: str | None, args: Sequence[str], *, headless: bool = True) -> Self:
        """Without a path, it starts Playwright's own download."""
        async with contextlib.AsyncExitStack() as resources:
            folder = TemporaryFolder()
            resources.callback(folder.remove)
            driver = await async_playwright().start()
            resources.push_async_callback(_ignoring_failure, driver.stop)
            browser = await in_sandbox_if_possible(partial(_start, driver, path, args, headless, folder))
            session = await browser.new_browser_cdp_session()
            process = psutil.Process((await process_ids(session, "browser"))[0])
            # Playwright removes the profile that it made, but not if its driver is killed.
            resources.callback(shutil.rmtree, _profile_of(process), ignore_errors=True)
            resources.callback(kill_process_group, os.getpgid(process.pid))
            resources.push_async_callback(_ignoring_failure, browser.close)
            started = cls(browser, session, resources.pop_all())
            started.executable = process.exe()
            return started

    @property
    def is_connected(self) -> bool:
        return self.browser.is_connected()

    async def new_profile(self, screen: Viewport, credentials: Credentials) -> "ScriptedProfile":
        context = await self.browser.new_context(
            viewport={"width": screen.width, "height": screen.height},
            is_mobile=screen.is_mobile,
            has_touch=screen.is_mobile,
            locale=credentials.locale,
            user_agent=screen.user_agent(self.version),
            accept_downloads=False,
            storage_state=credentials.session,
        )
        return ScriptedProfile(context)

    async def close(self) -> None:
        await self._resources.aclose()


@dataclass(frozen=True)
class ScriptedProfile:
    context: BrowserContext
    allows_popups: bool = False

    async def new_window(self) -> Window:
        page = await self.context.new_page()
        if not self.allows_popups:
            page.on("popup", _close_popup)
        return Window(CountedSession(await self.context.new_cdp_session(page)), page.close, page)

    async def close(self) -> None:
        await self.context.close()


async def _start(
    driver: Playwright, path: str | None, args: Sequence[str], headless: bool, folder: TemporaryFolder, sandbox: bool
) -> Browser:
    try:
        return await driver.chromium.launch(
            executable_path=path,
            args=args,
            headless=headless,
            chromium_sandbox=sandbox,
            env={**os.environ, "TMPDIR": str(folder.path)},
            artifacts_dir=folder.path,
            handle_sigint=False,
            handle_sigterm=False,
        )
    except Error as error:
        if "Executable doesn't exist" in error.message:
            raise BrowserError(f"No Chromium was found. {INSTALL if headless else _INSTALL_VISIBLE}") from None
        if sandbox and "sandboxing failed" in error.message:
            raise SandboxError from None
        raise BrowserError(f"{path or 'Chromium'} did not start as a browser. {INSTALL}") from error


def _profile_of(process: psutil.Process) -> str:
    found = re.search(r"--user-data-dir=(.*?playwright_chromium\S+)", " ".join(process.cmdline()))
    return found[1] if found else ""


async def _ignoring_failure(close: Callable[[], Awaitable[None]]) -> None:
    """A driver or a browser that has died cannot be closed."""
    with contextlib.suppress(Exception):
        await asyncio.wait_for(close(), _CLOSE_SECONDS)


async def _close_popup(popup: Page) -> None:
    """A few stay open, so that a call which writes through one is seen to do so."""
    if len(popup.context.pages) > _MAX_WINDOWS:
        with contextlib.suppress(Error):
            await popup.close()
