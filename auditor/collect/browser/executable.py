"""Choosing the browser to run."""

import asyncio
import os
import re
import shutil
import subprocess
from collections.abc import Awaitable, Callable, Collection, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeVar

from cachetools.func import ttl_cache

from auditor.model.base import AuditorError
from auditor.text.sentences import clip
from auditor.web.chromium import FIRST_VERSION, major

T = TypeVar("T")

INSTALL = (
    "Install one with `sudo apt-get install chromium-headless-shell` or "
    "`python -m playwright install --only-shell chromium`, or name one with --browser or [browser] path."
)
# In order of preference. A headless shell needs a third of the full browser's CPU.
_NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "google-chrome-stable",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
_VERSION_TIMEOUT_SECONDS = 10
# A monitor runs for months, and a browser may be repaired or upgraded in that time.
_VERSION_CACHE_SECONDS = 600

# Browsers that gave their version but did not start, and that this process has replaced with another.
_replaced: set[str] = set()


class BrowserError(AuditorError):
    """Our own browser cannot give a verdict."""


@dataclass(frozen=True)
class Choice:
    path: str | None
    """None means Playwright's own download."""
    reason: str
    is_named: bool = False
    skipped: dict[str, str] = field(default_factory=dict)
    """Each browser that would have come first, and why it cannot be used."""


def choose_browser(named: str | None, *, visible: bool = False, avoid: Collection[str] | None = None) -> Choice:
    """The browser that the user names, else the first on PATH that works, else Playwright's own download."""
    if named:
        return Choice(_locate(named), "the config names it", is_named=True)
    if not visible and (variable := os.environ.get("AUDITOR_BROWSER")):
        return Choice(_locate(variable), "AUDITOR_BROWSER names it", is_named=True)
    avoid = _replaced if avoid is None else avoid
    skipped: dict[str, str] = {}
    for path in _installed(visible=visible):
        fault = "it did not start as a browser" if path in avoid else _fault_of(path)
        if fault is None:
            return Choice(path, "it is the preferred browser on PATH that works", skipped=skipped)
        skipped[path] = fault
    return Choice(None, "no browser on PATH works" if skipped else "there is no browser on PATH", skipped=skipped)


def find_browser(named: str | None, *, visible: bool = False) -> str | None:
    """The path of the chosen browser, or None for Playwright's own download."""
    return choose_browser(named, visible=visible).path


async def start_browser(named: str | None, start: Callable[[str | None], Awaitable[T]], *, visible: bool = False) -> T:
    """Calls `start` with each choice, until one raises no BrowserError. A named browser is never replaced."""
    failed = set(_replaced)
    while True:
        choice = await asyncio.to_thread(choose_browser, named, visible=visible, avoid=failed)
        try:
            browser = await start(choice.path)
        except BrowserError as error:
            if choice.is_named:
                raise
            if choice.path is None:
                # The failures may have had a passing cause, such as a lack of memory, so the next start tries all.
                _replaced.clear()
                skipped = [f"Skipped {path}: {fault}." for path, fault in choice.skipped.items()]
                raise BrowserError("\n".join([*skipped, str(error)])) from error
            failed.add(choice.path)
        else:
            _replaced.update(failed)
            return browser


def _locate(named: str) -> str:
    # Path would turn ./chrome into a name to look up on PATH.
    if found := shutil.which(os.path.expanduser(named)):  # noqa: PTH111
        return found
    raise BrowserError(f"There is no browser at {named}. {INSTALL}")


def _installed(*, visible: bool) -> Iterator[str]:
    """Each browser once, also one that an earlier folder of PATH hides."""
    seen = set()
    for name in _NAMES:
        if visible and "headless" in name:
            continue
        for folder in os.get_exec_path():
            path = shutil.which(name, path=folder)
            if path and (target := Path(path).resolve()) not in seen:
                seen.add(target)
                yield path


def _fault_of(path: str) -> str | None:
    """Why this browser cannot be used."""
    version, fault = version_of(path)
    if version and major(version) < FIRST_VERSION:
        return f"version {version} is too old, as WebMCP needs {FIRST_VERSION}"
    return fault


@ttl_cache(ttl=_VERSION_CACHE_SECONDS)
def version_of(path: str) -> tuple[str, None] | tuple[None, str]:
    """A browser's version, or why it gave none. Asking for it is much quicker than starting the browser."""
    try:
        result = subprocess.run(
            [path, "--version"],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            errors="replace",
            timeout=_VERSION_TIMEOUT_SECONDS,
        )
    except subprocess.TimeoutExpired:
        return None, f"it did not give its version within {_VERSION_TIMEOUT_SECONDS} seconds"
    except OSError as error:
        return None, f"it cannot be run ({error.strerror})"
    version = re.search(r"\d+(\.\d+){3}", result.stdout)
    if result.returncode or not version:
        output = clip(" ".join((result.stderr or result.stdout).split()), 200)
        return None, f'it gave no version, and said "{output}"' if output else "it gave no version"
    return version[0], None
