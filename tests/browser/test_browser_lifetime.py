"""A browser that dies, hangs or has served long enough is replaced, and leaves nothing behind."""

import asyncio
import os
import tempfile
from pathlib import Path

import psutil
import pytest

from auditor.collect import limits
from auditor.collect.browser import browser_set
from auditor.collect.browser.temporary import TemporaryFolder
from auditor.collect.collector import Collector
from auditor.model.jobs import Job
from tests.support.kit import SHOP, enrolled
from tests.support.product import configured, names

BROWSER, DRIVER, NETWORK = "--origin-trial-public-key", "run-driver", "network.mojom.NetworkService"
SCENARIO = {"name": "open", "steps": [{"wait": "h1"}]}


def own_processes(part):
    found = (process for process in psutil.Process().children(recursive=True) if process.status() != "zombie")
    lines = {process: " ".join(process.cmdline()) for process in found}
    return [process for process, line in lines.items() if part in line and (part == NETWORK or "--type=" not in line)]


def collect(web, times=1, scenario=None, **site):
    async def run():
        config = configured(web, {"url": SHOP, "devices": "phone", "scenarios": [SCENARIO], **site})
        async with Collector(config) as collector:
            job = Job(site=SHOP, url=f"{SHOP}/", scenario=scenario, sibling_host=False)
            return [(await collector.collect(job), own_processes(BROWSER)) for _ in range(times)]

    return asyncio.run(run())


def at_first_visit(web, part, act):
    def reply(request):
        web["shop.test"] = enrolled()
        for process in own_processes(part):
            act(process)
        return enrolled()

    web["shop.test"] = reply


@pytest.fixture
def temporary(monkeypatch):
    # pytest's own folders are too deep for the browser's socket paths.
    with tempfile.TemporaryDirectory() as folder:
        monkeypatch.setenv("TMPDIR", folder)
        monkeypatch.setattr(tempfile, "tempdir", folder)
        yield Path(folder)


@pytest.mark.parametrize(("victim", "scenario"), [(BROWSER, None), (BROWSER, "open"), (DRIVER, "open")])
def test_a_killed_browser_is_replaced_and_leaves_no_folder(web, temporary, victim, scenario):
    at_first_visit(web, victim, psutil.Process.kill)
    ((evidence, _),) = collect(web, scenario=scenario)
    assert names(evidence.visit.tools) == ["search"]
    assert list(temporary.iterdir()) == []


def test_a_hung_network_process_is_not_blamed_on_the_site(web, monkeypatch):
    stopped = []
    monkeypatch.setattr(browser_set, "_ANSWER_SECONDS", 10)
    at_first_visit(web, NETWORK, lambda process: stopped.append(process) or process.suspend())
    ((evidence, _),) = collect(web, timeout="10s")
    assert names(evidence.visit.tools) == ["search"]
    assert len(stopped) == 1
    assert not stopped[0].is_running() or stopped[0].status() == "zombie"


def test_the_folder_of_a_process_that_has_died_is_removed(temporary):
    in_use, abandoned = TemporaryFolder(), temporary / "webmcp-browser-old"
    abandoned.mkdir()
    (abandoned / "in-use").touch()
    TemporaryFolder().remove()
    assert list(temporary.iterdir()) == [in_use.path]
    in_use.remove()


def test_the_browser_is_recycled(web, monkeypatch):
    monkeypatch.setattr(limits, "VISITS_PER_BROWSER", 2)
    web["shop.test"] = enrolled()
    (_, first), (evidence, second) = collect(web, 2)
    assert set(second) - set(first)
    assert names(evidence.visit.tools) == ["search"]
    assert own_processes(BROWSER) == []


def test_the_sandbox_is_on_wherever_it_can_be(web, monkeypatch, caplog):
    """As root it cannot start, and that is the way to see the fallback for a user without namespaces."""
    is_root, flags = os.geteuid() == 0, []
    monkeypatch.setattr(os, "geteuid", lambda: 1000)
    web["shop.test"] = lambda _: flags.extend(own_processes(BROWSER)[0].cmdline()) or enrolled()
    ((evidence, _),) = collect(web)
    fell_back = "sandbox cannot start" in caplog.text
    assert names(evidence.visit.tools) == ["search"]
    assert ("--no-sandbox" in " ".join(flags)) == fell_back
    assert fell_back or not is_root
