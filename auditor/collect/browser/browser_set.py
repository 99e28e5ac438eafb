"""One generation of browsers: the stock one that decides, and the forced one that diagnoses."""

import asyncio
import base64
import contextlib
import logging
import os
from collections.abc import AsyncIterator
from datetime import timedelta

import psutil
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from playwright.async_api import (
    Browser,
    BrowserContext,
    Error,
    Playwright,
    StorageState,
    ViewportSize,
    async_playwright,
)

from auditor.collect import limits, scripts
from auditor.collect.browser.executable import FIRST_VERSION, FORCE_FLAG, INSTALL, BrowserError, find_browser, major
from auditor.collect.network.http import PRODUCT
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.model.evidence import BrowserInfo
from auditor.trials import keys
from auditor.trials.format import issue, public_text

log = logging.getLogger(__name__)

_CONTROL_ORIGIN = "https://control.invalid"
_ANSWER_SECONDS = 60
_VIEWPORT: ViewportSize = {"width": 412, "height": 823}
_MEDDLING_FEATURES = (
    "HttpsUpgrades,HttpsFirstBalancedModeAutoEnable,OptimizationHints,NetworkTimeServiceQuerying,MediaRouter,"
    "PreconnectToSearch,AimEnabled,LensOverlay,PaintHolding,DestroyProfileOnBrowserClose,"
    "AvoidUnnecessaryBeforeUnloadCheckSync,AvoidCorsURLLoaderRestartOnRedirect,ThirdPartyStoragePartitioning"
)


class BrowserLostError(Exception):
    """The browser died or hung. That says nothing about the page."""


def flags(config: Config, gate_url: str, *extra_keys: str) -> list[str]:
    # The flag replaces Chrome's own key, so that one is passed too.
    trial_keys = [base64.b64encode(keys.CHROME).decode(), *config.network.trial_keys, *extra_keys]
    return [
        f"--origin-trial-public-key={','.join(trial_keys)}",
        # Nothing leaves but through the gate: no direct loopback, DNS or UDP.
        f"--proxy-server={gate_url}",
        "--proxy-bypass-list=<-loopback>",
        "--host-resolver-rules=MAP * ~NOTFOUND , EXCLUDE 127.0.0.1",
        "--force-webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--webrtc-ip-handling-policy=disable_non_proxied_udp",
        "--disable-quic",
        # All frames stay in the page's process, where one CDP session sees them.
        "--disable-site-isolation-trials",
        # Without RenderDocument a navigation keeps its frame, which saves a fifteenth of a visit's cost. This list
        # replaces Playwright's, so it repeats the features that would make requests of their own or change ours.
        f"--disable-features=RenderDocument,{_MEDDLING_FEATURES}",
        # With a CA file, the gate checks certificates.
        *(["--ignore-certificate-errors"] if config.network.ca_file else []),
    ]


async def launch(driver: Playwright, path: str | None, args: list[str], *, headless: bool = True) -> Browser:
    """Starts Chromium, in its sandbox wherever that can run: not as root, and not without user namespaces."""
    sandbox = os.geteuid() != 0
    while True:
        try:
            return await driver.chromium.launch(
                executable_path=path,
                args=args,
                headless=headless,
                chromium_sandbox=sandbox,
                handle_sigint=False,
                handle_sigterm=False,
            )
        except Error as error:
            if "Executable doesn't exist" in error.message:
                visible = (
                    "Install the full Chromium, as with `sudo apt-get install chromium`, or name one with --browser."
                )
                raise BrowserError(f"No Chromium was found. {INSTALL if headless else visible}") from None
            if not (sandbox and "sandboxing failed" in error.message):
                raise BrowserError(f"{path or 'Chromium'} did not start as a browser. {INSTALL}") from error
            log.warning("Chromium's sandbox cannot start here, so pages run without it. See docs/deployment.md.")
            sandbox = False


class BrowserSet:
    def __init__(self, config: Config, gate_url: str) -> None:
        self._path = find_browser(config.browser.path)
        self._control_key = Ed25519PrivateKey.generate()
        self._flags = flags(config, gate_url, public_text(self._control_key))
        self._flags.append("--window-size={width},{height}".format_map(_VIEWPORT))
        self._driver = asyncio.create_task(async_playwright().start())
        self._browsers: dict[bool, asyncio.Task[Browser]] = {}
        self._controls: dict[bool, asyncio.Task[BrowserInfo]] = {}
        self._guards: list[asyncio.Task[None]] = []
        self.visits = self.users = 0
        self.broken = False

    def info(self, *, forced: bool) -> "asyncio.Future[BrowserInfo]":
        """What the control page says of this browser. It raises if the browser can give no verdict."""
        if forced not in self._controls:
            self._controls[forced] = asyncio.create_task(self._control(forced))
        return asyncio.shield(self._controls[forced])

    @contextlib.asynccontextmanager
    async def context(self, *, forced: bool, state: StorageState | None = None) -> AsyncIterator[BrowserContext]:
        """A fresh profile with a phone's viewport, as Lighthouse uses."""
        if forced not in self._browsers:
            self._browsers[forced] = asyncio.create_task(self._launch(forced))
        browser = await asyncio.shield(self._browsers[forced])
        self.visits += 1
        agent = f"AppleWebKit/537.36 (KHTML, like Gecko) Chrome/{major(browser.version)}.0.0.0 Safari/537.36"
        try:
            async with asyncio.timeout(_ANSWER_SECONDS):
                context = await browser.new_context(
                    viewport=_VIEWPORT,
                    is_mobile=True,
                    locale="en-US",
                    user_agent=f"Mozilla/5.0 (X11; Linux x86_64) {agent} {PRODUCT}",
                    accept_downloads=False,
                    storage_state=state,
                )
        except Exception as error:
            self.broken = True
            raise BrowserLostError from error
        try:
            yield context
        finally:
            try:
                await asyncio.wait_for(context.close(), _ANSWER_SECONDS / 4)
            except Exception:
                self.broken = True
            if not browser.is_connected():
                self.broken = True
        if self.broken:
            raise BrowserLostError

    async def close(self) -> None:
        for task in (*self._guards, *self._controls.values()):
            task.cancel()
        await asyncio.gather(*self._guards, *self._controls.values(), return_exceptions=True)
        browsers = await asyncio.gather(*self._browsers.values(), return_exceptions=True)
        closing = (asyncio.wait_for(each.close(), 10) for each in browsers if isinstance(each, Browser))
        await asyncio.gather(*closing, return_exceptions=True)
        with contextlib.suppress(Exception):
            await (await self._driver).stop()

    async def _launch(self, forced: bool) -> Browser:
        try:
            browser = await launch(await self._driver, self._path, self._flags + [FORCE_FLAG] * forced)
        except BrowserError:
            self.broken = True
            raise
        if major(browser.version) < FIRST_VERSION:
            self.broken = True
            await browser.close()
            raise BrowserError(f"Chromium {browser.version} is too old: WebMCP needs {FIRST_VERSION}. {INSTALL}")
        self._guards.append(asyncio.create_task(_guard_memory(browser)))
        return browser

    async def _control(self, forced: bool) -> BrowserInfo:
        token = issue(self._control_key, f"{_CONTROL_ORIGIN}:443", utcnow() + timedelta(days=1))
        async with self.context(forced=forced) as context:
            try:
                async with asyncio.timeout(_ANSWER_SECONDS):
                    page = await context.new_page()
                    await page.route(
                        "**/*", lambda route: route.fulfill(content_type="text/html", body="<title></title>")
                    )
                    await page.goto(_CONTROL_ORIGIN, wait_until="commit")
                    api = await page.evaluate(scripts.called("browser/control", token))
            except (Error, TimeoutError) as error:
                self.broken = True
                raise BrowserLostError from error
        version = (await self._browsers[forced]).version
        if not api["enrolled"]:
            self.broken = True
            raise BrowserError(
                f"Chromium {version} does not know the WebMCP trial, so it cannot judge any site. "
                "Upgrade it; if the trial has ended, audit with `auditor check --force`."
            )
        return BrowserInfo(version=version, needs_token=not api["bare"])


async def _guard_memory(browser: Browser) -> None:
    """Ends a renderer that grows past the limit. V8's own limit does not cover buffers or the DOM."""
    with contextlib.suppress(Exception):
        session = await browser.new_browser_cdp_session()
        while True:
            await asyncio.sleep(1)
            processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
            for pid in (each["id"] for each in processes if each["type"] == "renderer"):
                with contextlib.suppress(psutil.Error):
                    process = psutil.Process(pid)
                    if process.memory_info().rss > limits.RENDERER_BYTES and psutil.Process() in process.parents():
                        process.kill()
