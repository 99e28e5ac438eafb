"""Choosing the browser to run."""

import asyncio
import os
import re
import shutil
import subprocess
import sys
from collections.abc import Awaitable, Callable, Collection, Iterator
from concurrent.futures import ThreadPoolExecutor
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
# In order of preference, among those of one version. A headless shell needs a third of the full browser's CPU.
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
    """None leaves it to Playwright to find its download."""
    reason: str
    is_named: bool = False
    skipped: dict[str, str] = field(default_factory=dict)
    """Each browser that cannot be used, and why."""


def choose_browser(named: str | None, *, visible: bool = False, avoid: Collection[str] | None = None) -> Choice:
    """The browser that the user names, else the newest that works, because visitors have the newest."""
    if named:
        return Choice(_locate(named), "the config names it", is_named=True)
    if not visible and (variable := os.environ.get("AUDITOR_BROWSER")):
        return Choice(_locate(variable), "AUDITOR_BROWSER names it", is_named=True)
    avoid = _replaced if avoid is None else avoid
    paths = list(_installed(visible=visible))
    with ThreadPoolExecutor() as threads:
        faults = dict(zip(paths, threads.map(_fault_of, paths), strict=True))
    faults |= {path: "it did not start as a browser" for path in paths if path in avoid}
    skipped = {path: fault for path, fault in faults.items() if fault}
    working = [path for path in paths if path not in skipped]
    if not working:
        return Choice(None, "no browser on PATH works" if skipped else "there is no browser on PATH", skipped=skipped)
    newest = max(working, key=lambda path: major(version_of(path)[0] or "0"))
    return Choice(newest, "no newer one that works is installed", skipped=skipped)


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
    """Each browser once, also one that an earlier folder of PATH hides. The preferred come first."""
    on_path = [shutil.which(name, path=folder) for name in _NAMES for folder in os.get_exec_path()]
    seen = set()
    for path in filter(None, [*on_path, *_downloads()]):
        target = Path(path).resolve()
        if target not in seen and not (visible and "headless" in Path(path).name):
            seen.add(target)
            yield path


def _downloads() -> Iterator[str]:
    """What `playwright install` has put in its usual folder."""
    cache = "~/Library/Caches" if sys.platform == "darwin" else os.environ.get("XDG_CACHE_HOME", "~/.cache")
    folder = Path(os.path.expanduser(os.environ.get("PLAYWRIGHT_BROWSERS_PATH") or f"{cache}/ms-playwright"))  # noqa: PTH111
    for pattern in ("chromium_headless_shell-*/*/*headless?shell", "chromium-*/*/chrome"):
        yield from map(str, sorted(folder.glob(pattern)))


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
