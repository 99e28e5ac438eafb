"""`[browser] next` warns of tools that a newer browser will not register."""

import json
from dataclasses import dataclass

import pytest

from tests.support.browsers import browser_with, browser_with_navigator_api, default_browser
from tests.support.kit import enrolled, offer, register, script, text
from tests.support.product import auditor, write_config

RULE = "breaks-in-next-browser"


@dataclass
class Pair:
    """Two browsers, and a page that works only in the first."""

    today: str
    body: str
    cause: str
    fix: str


@pytest.fixture(scope="module")
def pair(tmp_path_factory):
    if older := browser_with_navigator_api():
        return Pair(older, offer("search", on="navigator.modelContext"), "legacy-api", "Use document.modelContext.")
    today = browser_with(tmp_path_factory.mktemp("browser"), "--js-flags=--expose-gc")
    return Pair(today, script(f"gc();{register('search')}"), "script-threw", "Fix that exception")


@pytest.fixture(scope="module")
def runs(shared_web, pair, tmp_path_factory):
    """A first run, an unchanged one, and one after the site is fixed. For each: its pages, alerts and page loads."""
    web = shared_web
    web["old.test"], web["modern.test"], web[web.local("/hook")] = enrolled(pair.body), enrolled(), text("ok")
    config = write_config(
        tmp_path_factory.mktemp("next"),
        network=web.network,
        browser={"path": pair.today, "next": default_browser()},
        sites=["old.test", "modern.test"],
        webhooks=[{"url": web.local("/hook")}],
    )

    def run():
        web.seen.clear()
        pages = json.loads(auditor("run", "--json", "--config", config).stdout)["pages"]
        loads = [
            seen for seen in web.requests("https://modern.test") if seen.headers.get("sec-fetch-dest") == "document"
        ]
        return {"pages": pages, "alerts": [seen.json() for seen in web.requests("/hook")], "loads": len(loads)}

    first, second = run(), run()
    web["old.test"] = enrolled()
    return first, second, run()


def rules_of(page):
    return [finding["rule"] for finding in page["findings"] if finding["severity"] != "info"]


def test_the_first_run_warns_only_the_site_that_will_break(runs, pair):
    (alert,) = runs[0]["alerts"]
    assert alert["data"]["site"] == "https://old.test"
    assert alert["data"]["rule"] == RULE
    assert alert["data"]["tools"] == ["search"]
    assert pair.cause in alert["data"]["message"]
    assert alert["data"]["fix"].startswith(pair.fix)


def test_the_next_browsers_results_stay_out_of_the_inventory(runs):
    old, modern = runs[0]["pages"]
    assert [tool["name"] for tool in old["tools"]] == ["search"]
    assert rules_of(old) == [RULE]
    assert rules_of(modern) == []


def test_an_unchanged_site_keeps_its_warning_without_another_visit(runs):
    assert rules_of(runs[1]["pages"][0]) == [RULE]
    assert runs[1]["alerts"] == []
    assert runs[1]["loads"] == 1


def test_a_fix_resolves_the_warning(runs):
    assert [alert["type"] for alert in runs[2]["alerts"]] == ["finding.resolved"]


def test_check_asks_the_next_browser_once(web, pair):
    web["old.test"] = enrolled(pair.body)
    result = auditor("check", "old.test", "--browser", pair.today, "--next-browser", default_browser(), *web.flags)
    assert RULE in result.stdout
    assert result.returncode == 0


def test_a_broken_next_browser_is_no_fault_of_a_site(web, tmp_path):
    web["shop.test"] = enrolled()
    config = write_config(tmp_path, network=web.network, browser={"next": "/bin/false"}, sites=["shop.test"])
    result = auditor("run", "--json", "--config", config)
    assert rules_of(json.loads(result.stdout)["pages"][0]) == []
    assert "next browser" in result.stderr
