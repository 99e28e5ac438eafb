"""Finding a browser, and what depends on its version."""

import os
import shutil
from datetime import date, timedelta
from pathlib import Path

from auditor.model.base import AuditorError

FIRST_VERSION = 149
FORCE_FLAG = "--enable-features=WebMCP,DeclarativeWebMCP"
INSTALL = (
    "Install one with `sudo apt-get install chromium-headless-shell` or "
    "`python -m playwright install --only-shell chromium`, or name one with --browser or [browser] path."
)
_NAMES = (
    "chromium-headless-shell",
    "chrome-headless-shell",
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
)
# Since this release, Chrome has a new major version every two weeks.
_KNOWN_VERSION, _KNOWN_DATE, _CYCLE = 153, date(2026, 9, 8), timedelta(weeks=2)
_OLD = timedelta(days=120)


class BrowserError(AuditorError):
    """Our own browser cannot give a verdict."""


def find_browser(named: str | None, *, visible: bool = False) -> str | None:
    """The browser that the user names, else one on PATH, else None for Playwright's own download."""
    named = named or (None if visible else os.environ.get("AUDITOR_BROWSER"))
    if not named:
        usable = (name for name in _NAMES if not (visible and "headless" in name))
        return next(filter(None, map(shutil.which, usable)), None)
    if found := shutil.which(Path(named).expanduser()) or shutil.which(named):
        return found
    raise BrowserError(f"There is no browser at {named}. {INSTALL}")


def major(version: str) -> int:
    return int(version.partition(".")[0])


def age_warning(version: str, today: date) -> str | None:
    age = today - (_KNOWN_DATE + _CYCLE * (major(version) - _KNOWN_VERSION))
    if age <= _OLD:
        return None
    return f"Our Chromium {version} is about {age.days // 30} months old, so visitors may see otherwise. Upgrade it."
