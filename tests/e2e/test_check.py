"""`auditor check`, as a user runs it."""

import json
import shutil

import pytest

from tests.support.kit import enrolled, offer
from tests.support.product import auditor, write_config


@pytest.fixture(scope="module")
def terminal(shared_web):
    shared_web["shop.test"] = enrolled(offer("search", "compare"), days=-3)
    shared_web["fine.test"] = enrolled(offer("search") + '<button id="\x1b[2J[red]"></button>')
    return auditor("check", "SHOP.test", "fine.test", *shared_web.flags, env={"GITHUB_ACTIONS": ""})


@pytest.fixture(scope="module")
def as_json(shared_web):
    shared_web["expiring.test"] = enrolled(days=5)
    return auditor("check", "expiring.test", "--json", "--fail-on", "WARNING", *shared_web.flags)


def test_an_error_exits_1(terminal):
    assert terminal.returncode == 1


def test_the_report_starts_with_the_verdict_the_cause_and_the_fix(terminal):
    verdict, heading, message, fix, *_ = [line.strip() for line in terminal.stdout.splitlines() if line.strip()]
    assert verdict == "✗ 2 tools lost  https://shop.test/"
    assert heading == "✗ error token-expired  The trial token has expired"
    assert message.endswith("2 tools would register with a valid token: compare and search.")
    assert fix.startswith("Fix: Renew")


def test_a_tool_that_was_not_called_is_only_registered(terminal):
    assert "✓ 1 tool registered  https://fine.test/" in terminal.stdout


def test_a_failing_audit_is_shown_without_the_sites_escape_codes(terminal):
    assert "2/3" in terminal.stdout
    assert "\x1b" not in terminal.stdout


def test_there_are_no_annotations_outside_github(terminal):
    assert "::error" not in terminal.stderr


def test_fail_on_lowers_the_threshold(as_json):
    assert as_json.returncode == 1


def test_json_has_the_promised_fields(as_json):
    report = json.loads(as_json.stdout)
    (found,) = report["pages"]
    assert report["schema"] == 1
    assert found["url"] == "https://expiring.test/"
    assert found.keys() >= {"final_url", "status", "api", "dormant_tools", "frames", "agentic", "browser"}
    assert found["tokens"][0].keys() >= {"status", "vendor", "source", "feature", "origin", "expires"}
    assert found["tools"][0].keys() >= {"name", "frame", "kind", "description", "input_schema", "annotations"}
    assert found["findings"][0].keys() >= {"rule", "severity", "message", "fix"}


def test_a_config_brings_its_contract(web, tmp_path):
    web["shop.test/cart"] = enrolled()
    site = {"url": "shop.test", "pages": ["/", "/cart"], "expect": [{"tool": "home"}, {"tool": "pay", "page": "/cart"}]}
    result = auditor("check", "shop.test/cart", "--config", write_config(tmp_path, network=web.network, sites=[site]))
    assert result.returncode == 1
    assert "pay is not registered" in result.stdout
    assert "home" not in result.stdout


def test_only_a_flag_shows_results_and_only_in_the_terminal(web, tmp_path):
    web["shop.test"] = enrolled(offer("search", execute="({id:'tea-'+6*7})"))
    steps = [{"call": "search", "input": {"query": "tea"}}]
    site = {"url": "shop.test", "devices": "desktop", "scenarios": [{"name": "find", "steps": steps}]}
    config, junit = write_config(tmp_path, network=web.network, sites=[site]), tmp_path / "junit.xml"
    results, _, report = auditor("check", "--config", config, "--show-results", "--junit", junit).stdout.partition("✓")
    assert "tea-42" in results
    assert "1. call search" in report
    assert "tea-42" not in report + junit.read_text()


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ([], "Name a page"),
        (["--base-url", "localhost:9"], "add --config or --baseline"),
        (["localhost:9", "--wait", "5"], "write it with a unit"),
        (["ftp://shop.test"], "not a web address"),
        (["localhost:9", "--show-results", "--json"], "Choose one"),
        (["list.txt"], "use --sites list.txt"),
        (["localhost:9", "--connect-to", "nonsense"], "HOST:PORT:HOST2:PORT2"),
        (["localhost:9", "--trial-key", "abc"], "32 bytes"),
        (["localhost:9", "--baseline", "none.json"], "No such file"),
        (["localhost:9", "--browser", "/no/such/chrome"], "apt-get install"),
        (["localhost:9", "--browser", shutil.which("false")], "did not start as a browser"),
    ],
)
def test_misuse_and_a_missing_browser_are_clear(args, says):
    result = auditor("check", *args)
    assert result.returncode == 2
    assert result.stdout == ""
    assert says in result.stderr
