"""What a visit needs of a running browser, however that browser is driven."""

import contextlib
import logging
import os
import signal
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from typing import Protocol, TypeVar

from playwright.async_api import Page

from auditor.collect.browser.connection import Session
from auditor.collect.browser.screens import Viewport
from auditor.collect.network.http import Credentials
from auditor.model.base import Json

log = logging.getLogger(__name__)

T = TypeVar("T")


class BrowserLostError(Exception):
    """The browser died or hung. That says nothing about the page."""


class SandboxError(Exception):
    """The browser did not start, because its sandbox cannot."""


@dataclass(frozen=True)
class Window:
    """An empty page."""

    session: Session
    close: Callable[[], Awaitable[object]]
    page: Page | None = None
    """Only where Playwright drives the browser."""
    worker_headers: Mapping[str, str] = field(default_factory=dict)
    """What a service worker's requests lack of this window's screen and locale. Playwright adds that itself."""
    worker_emulation: Mapping[str, Json] = field(default_factory=dict)
    """The CDP commands that give the same to its code, but for `navigator.userAgent`."""


class Profile(Protocol):
    """Cookies, storage and a cache that no other visit shares."""

    async def new_window(self) -> Window: ...

    async def close(self) -> None: ...


class Engine(Protocol):
    version: str
    session: Session
    """The session of the browser itself."""

    @property
    def is_connected(self) -> bool: ...

    async def new_profile(self, screen: Viewport, credentials: Credentials) -> Profile: ...

    async def close(self) -> None: ...


async def in_sandbox_if_possible(start: Callable[[bool], Awaitable[T]]) -> T:
    """Chromium's sandbox cannot run as root, nor without user namespaces."""
    if os.geteuid() != 0:
        try:
            return await start(True)
        except SandboxError:
            log.warning("Chromium's sandbox cannot start here, so pages run without it. See docs/deployment.md.")
    return await start(False)


def kill_process_group(group: int) -> None:
    """Also ends a child that is stopped, and so would never notice that the browser has gone."""
    with contextlib.suppress(ProcessLookupError, PermissionError):
        if group != os.getpgrp():
            os.killpg(group, signal.SIGKILL)


async def process_ids(session: Session, kind: str) -> list[int]:
    processes = (await session.send("SystemInfo.getProcessInfo"))["processInfo"]
    return [process["id"] for process in processes if process["type"] == kind]
