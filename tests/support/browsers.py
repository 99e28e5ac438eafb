"""Browsers other than the default one."""

import subprocess
import sys
from pathlib import Path

from auditor.collect.browser.executable import find_browser

_OLDER = Path(sys.prefix) / "older-chromium/usr/lib/chromium/chromium-headless-shell"
_NAVIGATOR_API_REMOVED_IN = 152


def default_browser():
    return find_browser(None) or find_browser(None, visible=True)


def browser_with(folder, flag):
    """The default browser, with one more flag."""
    wrapper = folder / "chromium"
    wrapper.write_text(f'#!/bin/sh\nexec "{default_browser()}" "$@" {flag}\n')
    wrapper.chmod(0o755)
    return str(wrapper)


def browser_with_navigator_api():
    """An older Chromium that still has navigator.modelContext, if `make test` could get one."""
    if not _OLDER.exists():
        return None
    version = subprocess.check_output([_OLDER, "--version"], text=True).split()[1]
    return str(_OLDER) if int(version.partition(".")[0]) < _NAVIGATOR_API_REMOVED_IN else None
