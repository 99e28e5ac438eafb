"""`auditor check`, as a user runs it."""

import json
import shutil

import pytest

from auditor.cli.baseline_file import read_baseline
from auditor.collect import scripts
from auditor.collect.browser.executable import BrowserError, find_browser
from auditor.config import ConfigError
from tests.support.kit import enrolled, offer, page, tool
from tests.support.product import audit, auditor, names, rules, write_config


def test_the_terminal_report(web):
    web["shop.test"] = enrolled(offer("search", "compare"), days=-3)
    web["fine.test"] = enrolled(offer("search") + '<button id="\x1b[2J[red]"></button>')
    result = auditor("check", "SHOP.test", "fine.test", *web.flags)
    lines = [line.strip() for line in result.stdout.splitlines() if line.strip()]
    assert (result.returncode, lines[0], lines[1]) == (1, "✗ 2 tools lost  https://shop.test/", "✗ error token-expired")
    assert lines[2].endswith("2 tools would register with a valid token: compare and search.")
    assert lines[3].startswith("Fix: Renew")
    assert ("✓ 1 tool works" in result.stdout, "2/3" in result.stdout, "\x1b" in result.stdout) == (True, True, False)


def test_json_has_the_promised_fields_and_fail_on_sets_the_exit(web):
    web["shop.test"] = enrolled(days=5)
    result = auditor("check", "shop.test", "--json", "--fail-on", "WARNING", *web.flags)
    report = json.loads(result.stdout)
    (found,) = report["pages"]
    assert (result.returncode, report["schema"], found["url"]) == (1, 1, "https://shop.test/")
    assert found.keys() >= {"final_url", "status", "api", "dormant_tools", "frames", "agentic", "browser"}
    assert found["tokens"][0].keys() >= {"status", "vendor", "source", "feature", "origin", "expires"}
    assert found["tools"][0].keys() >= {"name", "frame", "kind", "description", "input_schema", "annotations"}
    assert found["findings"][0].keys() >= {"rule", "severity", "message", "fix"}


def test_a_baseline_gates_a_preview_host(web, tmp_path):
    baseline = tmp_path / "baseline.json"
    web["shop.test"], web["grown.test"] = enrolled(offer("search")), page(body=offer("search", "more"))
    web["broken.test"] = page(body=offer(tool("search", "`<b>` @all", required=("query", "page"))))
    assert auditor("check", "shop.test", "--save-baseline", baseline, *web.flags).returncode == 0
    saved = baseline.read_text()
    assert auditor("check", "down.test", "--save-baseline", baseline, *web.flags).returncode == 2
    assert baseline.read_text() == saved

    grown = auditor("check", "grown.test", "--force", "--baseline", baseline, *web.flags)
    assert (grown.returncode, "forced on" in grown.stdout, "more added" in grown.stdout) == (0, True, True)
    broken = auditor("check", "broken.test", "--force", "--baseline", baseline, "--markdown", *web.flags)
    assert (broken.returncode, "**Forced mode.**" in broken.stdout) == (1, True)
    assert "- **breaking**: `search` changed: `` page is new and required;" in broken.stdout

    original = read_baseline(baseline)
    for encoding in ("utf-8-sig", "utf-16"):
        baseline.write_text(saved, encoding, newline="\r\n")
        assert read_baseline(baseline) == original
    baseline.write_text(saved[:-9])
    with pytest.raises(ConfigError, match="not JSON"):
        read_baseline(baseline)


def test_a_config_brings_its_contract(web, tmp_path):
    web["shop.test/cart"] = enrolled()
    site = {"url": "shop.test", "pages": ["/", "/cart"], "expect": [{"tool": "home"}, {"tool": "pay", "page": "/cart"}]}
    result = auditor("check", "shop.test/cart", "--config", write_config(tmp_path, network=web.network, sites=[site]))
    assert (result.returncode, "pay is not registered" in result.stdout, "home" in result.stdout) == (1, True, False)


@pytest.mark.parametrize(
    ("args", "says"),
    [
        ([], "Name a page"),
        (["ftp://shop.test"], "not a web address"),
        (["localhost:9", "--connect-to", "nonsense"], "HOST:PORT:HOST2:PORT2"),
        (["localhost:9", "--trial-key", "abc"], "32 bytes"),
        (["localhost:9", "--baseline", "none.json"], "No such file"),
        (["localhost:9", "--browser", "/no/such/chrome"], "apt-get install"),
        (["localhost:9", "--browser", shutil.which("false")], "did not start as a browser"),
    ],
)
def test_misuse_and_a_missing_browser_are_clear(args, says):
    result = auditor("check", *args)
    assert (result.returncode, result.stdout) == (2, "")
    assert says in result.stderr


def browser_with(tmp_path, flag):
    wrapper = tmp_path / "chromium"
    wrapper.write_text(f'#!/bin/sh\nexec "{find_browser(None) or find_browser(None, visible=True)}" "$@" {flag}\n')
    wrapper.chmod(0o755)
    return {"path": str(wrapper)}


def test_a_browser_that_needs_no_token_blames_none(web, tmp_path):
    web["bare.test"], web["lapsed.test"] = page(), enrolled(days=-1)
    reports = audit(web, "bare.test", "lapsed.test", browser=browser_with(tmp_path, "--enable-features=WebMCP"))
    assert [(names(report.tools), report.findings) for report in reports.values()] == [(["search"], [])] * 2


def test_a_browser_that_does_not_know_the_trial_blames_no_site(web, tmp_path):
    web["shop.test"] = enrolled()
    browser = browser_with(tmp_path, "--origin-trial-disabled-features=WebMCP")
    with pytest.raises(BrowserError, match="does not know the WebMCP trial"):
        audit(web, "shop.test", browser=browser)
    assert rules(audit(web, {"url": "shop.test", "force": True}, browser=browser)["shop.test"]) == []


def test_a_browser_that_is_too_old_says_so(web, monkeypatch):
    monkeypatch.setattr("auditor.collect.browser.browser_set.FIRST_VERSION", 9999)
    with pytest.raises(BrowserError, match="is too old"):
        audit(web, "shop.test")


def test_skipping_axe_never_changes_the_audit(web, monkeypatch):
    bodies = [
        '<a href="/">Home</a><button>Buy</button><img src="x"><svg></svg>',
        '<a href="/"> </a>',
        '<a href="/"><b hidden>x</b></a>',
        '<p tabindex="3">x</p>',
        '<p aria-foo="1">x</p>',
        "<dl><p>x</p></dl>",
        "<script>document.title=''</script>",
    ]
    for number, body in enumerate(bodies):
        web[f"page{number}.test"] = enrolled(body)

    def outcomes():
        reports = audit(web, *(f"page{number}.test" for number in range(len(bodies))))
        return [report.agentic.audits["agent-accessibility-tree"] for report in reports.values()]

    with_shortcut, real = outcomes(), scripts.with_helpers
    monkeypatch.setattr(scripts, "with_helpers", lambda name: "() => true" if name == "needs_axe" else real(name))
    assert with_shortcut == outcomes() == ["pass"] + ["fail"] * 6
