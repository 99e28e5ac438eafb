"""Choosing a browser. The browsers here are shell scripts that only give a version, or fail to."""

import asyncio
from datetime import date

import pytest

from auditor.collect.browser import executable
from auditor.collect.browser.executable import BrowserError, choose_browser, find_browser, start_browser
from auditor.web.chromium import age_warning

WORKS = "echo Chromium 156.0.8078.159"
SNAP_STUB = "echo 'This command requires the chromium snap to be installed.' >&2; exit 1"


@pytest.fixture
def install(tmp_path, monkeypatch):
    """Puts a script into the folder `first` or `second`, which are all of PATH."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'first'}:{tmp_path / 'second'}")
    monkeypatch.setenv("PLAYWRIGHT_BROWSERS_PATH", str(tmp_path / "downloads"))
    monkeypatch.delenv("AUDITOR_BROWSER", raising=False)
    monkeypatch.setattr(executable, "_replaced", set())
    monkeypatch.setattr(executable, "_NAMES", [name for name in executable._NAMES if "/" not in name])

    def install(name, code, interpreter="/bin/sh"):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(f"#!{interpreter}\n{code}\n")
        path.chmod(0o755)
        return str(path)

    return install


def start_unless(*broken, named=None):
    async def start(path):
        if path in broken:
            raise BrowserError(f"{path} did not start.")
        return path

    return asyncio.run(start_browser(named, start))


@pytest.mark.parametrize(
    ("code", "fault"),
    [(SNAP_STUB, "requires the chromium snap"), ("exit 0", "gave no version"), ("echo Chromium 120.0.1.2", "too old")],
)
def test_a_broken_browser_is_skipped_with_its_fault(install, code, fault):
    broken = install("first/chromium-browser", code)
    working = install("second/google-chrome", WORKS)
    choice = choose_browser(None)
    assert choice.path == working
    assert fault in choice.skipped[broken]


def test_a_browser_that_cannot_be_run_is_skipped(install):
    broken = install("first/chromium", WORKS, interpreter="/no/such/shell")
    assert "cannot be run" in choose_browser(None).skipped[broken]


def test_a_browser_that_hangs_is_skipped(install, monkeypatch):
    monkeypatch.setattr(executable, "_VERSION_TIMEOUT_SECONDS", 0.1)
    hanging = install("first/chromium", "exec /bin/sleep 60")
    assert "did not give its version" in choose_browser(None).skipped[hanging]


def test_a_broken_browser_does_not_hide_one_of_the_same_name(install):
    install("first/chromium", SNAP_STUB)
    working = install("second/chromium", WORKS)
    assert find_browser(None) == working


def test_playwright_is_asked_when_no_browser_works(install):
    install("first/chromium", SNAP_STUB)
    assert find_browser(None) is None


@pytest.mark.parametrize(
    "place", ["second/google-chrome", "downloads/chromium_headless_shell-1250/linux64/chrome-headless-shell"]
)
def test_the_newest_browser_is_chosen(install, place):
    install("first/chromium-headless-shell", WORKS)
    newest = install(place, "echo Chrome 161.0.1.2")
    assert find_browser(None) == newest


def test_the_headless_shell_is_preferred_unless_a_window_is_needed(install):
    full = install("first/chromium", WORKS)
    shell = install("second/chromium-headless-shell", WORKS)
    assert find_browser(None) == shell
    assert find_browser(None, visible=True) == full


def test_each_browser_is_asked_only_once(install, tmp_path):
    for name in ("chromium", "google-chrome"):
        install(f"first/{name}", f"echo {name} >> {tmp_path / 'asked'}; {WORKS}")
    find_browser(None)
    find_browser(None)
    assert sorted((tmp_path / "asked").read_text().split()) == ["chromium", "google-chrome"]


def test_a_named_browser_is_never_replaced(install):
    install("first/chromium", WORKS)
    named = install("second/mine", SNAP_STUB)
    with pytest.raises(BrowserError, match="mine did not start"):
        start_unless(named, named=named)


def test_the_browser_in_the_environment_is_never_replaced(install, monkeypatch):
    install("first/chromium", WORKS)
    named = install("second/mine", SNAP_STUB)
    monkeypatch.setenv("AUDITOR_BROWSER", named)
    with pytest.raises(BrowserError, match="mine did not start"):
        start_unless(named)


def test_a_browser_that_gives_a_version_but_does_not_start_is_replaced(install):
    broken = install("first/chromium", WORKS)
    working = install("first/google-chrome", WORKS)
    assert start_unless(broken) == working
    assert choose_browser(None).skipped == {broken: "it did not start as a browser"}


def test_when_no_browser_starts_the_error_names_those_skipped(install):
    install("first/chromium", SNAP_STUB)
    with pytest.raises(BrowserError, match=r"Skipped .*first/chromium: .*requires the chromium snap"):
        start_unless(None)


def test_the_only_browser_is_tried_again_after_it_failed_to_start(install):
    only = install("first/chromium", WORKS)
    with pytest.raises(BrowserError):
        start_unless(only, None)
    assert start_unless(None) == only


@pytest.mark.parametrize("version", ["158.0.1.2", "160.0.1.2", "163.0.1.2"])
def test_a_browser_at_most_two_versions_behind_gets_no_warning(version):
    assert age_warning(version, date(2026, 12, 28)) is None


def test_a_browser_three_versions_behind_gets_a_warning():
    assert "about 3 versions behind stable Chrome (estimated at 161)" in age_warning("158.0.1.2", date(2026, 12, 29))
