"""What `auditor doctor` says of the browsers."""

import asyncio
import os
from datetime import UTC, datetime

import pytest

from auditor.config import Config
from auditor.model.evidence import BrowserInfo
from auditor.service import doctor
from tests.support.browsers import default_browser
from tests.support.product import auditor, write_config


@pytest.fixture(scope="module")
def examined(tmp_path_factory):
    """A broken browser comes first on PATH, and the next browser is today's."""
    folder = tmp_path_factory.mktemp("doctor")
    stub = folder / "chromium-headless-shell"
    stub.write_text("#!/bin/sh\necho 'Install the snap.' >&2; exit 1\n")
    stub.chmod(0o755)
    same_browser = default_browser()
    config = write_config(folder, sites=["localhost:9"], browser={"next": same_browser})
    environment = {"PATH": f"{folder}:{os.environ['PATH']}", "AUDITOR_BROWSER": "", "COLUMNS": "400"}
    return auditor("doctor", "--config", config, env=environment)


def test_a_broken_browser_on_path_fails_nothing(examined):
    assert examined.returncode == 0


def test_doctor_says_which_browser_it_chose_and_which_it_skipped(examined):
    chosen, skipped = [line for line in examined.stdout.splitlines() if line[2:].startswith("browser ")]
    assert "because no newer one that works is installed" in chosen
    assert 'chromium-headless-shell: it gave no version, and said "Install the snap."' in skipped


def test_a_next_browser_that_is_not_newer_is_a_warning(examined):
    (line,) = [line for line in examined.stdout.splitlines() if line.startswith("! next browser")]
    assert "is not newer" in line


def results_with(tmp_path, monkeypatch, current_version, next_version):
    """The levels by part. Two real versions cannot be counted on, so here the browsers only report a version."""

    async def started(config: Config):
        return BrowserInfo(version=next_version if config.browser.path == "beta" else current_version)

    monkeypatch.setattr(doctor, "_start_browser", started)
    results = asyncio.run(doctor.examine(write_config(tmp_path, browser={"next": "beta"})))
    return {result.part: result.level for result in results}


def test_a_newer_next_browser_is_fine(tmp_path, monkeypatch):
    assert results_with(tmp_path, monkeypatch, "156.0.1.2", "157.0.0.1")["next browser"] == "ok"


def test_an_old_browser_is_a_warning_and_no_error(tmp_path, monkeypatch):
    levels = results_with(tmp_path, monkeypatch, "149.0.1.2", "157.0.0.1")
    assert levels["version"] == "warning"
    assert "error" not in levels.values()


@pytest.mark.parametrize(
    ("needs_token", "level", "says"),
    [(True, "warning", "may no longer need a token"), (False, "ok", "none is checked")],
)
def test_doctor_says_when_the_trial_is_over(tmp_path, monkeypatch, needs_token, level, says):
    async def started(_):
        return BrowserInfo(version="156.0.1.2")

    monkeypatch.setattr(doctor, "_start_browser", started)
    monkeypatch.setattr(doctor, "utcnow", lambda: datetime(2027, 6, 1, tzinfo=UTC))
    results = asyncio.run(doctor.examine(write_config(tmp_path, browser={"needs_token": needs_token})))
    (trial,) = [result for result in results if result.part == "trial"]
    assert trial.level == level
    assert says in trial.text


def test_a_next_browser_that_does_not_start_is_an_error(tmp_path):
    results = asyncio.run(doctor.examine(write_config(tmp_path, browser={"next": "false"})))
    (error,) = [result for result in results if result.level == "error"]
    assert error.part == "next browser"
    assert "did not start as a browser" in error.text
    assert error.text.endswith("Check [browser] next in the config.")
