"""What our own browser can and cannot do is never a site's fault."""

import pytest

from auditor.collect import scripts
from auditor.collect.browser.executable import BrowserError, find_browser
from tests.support.kit import enrolled, page
from tests.support.product import audit, names, rules


def browser_with(tmp_path, flag):
    wrapper = tmp_path / "chromium"
    wrapper.write_text(f'#!/bin/sh\nexec "{find_browser(None) or find_browser(None, visible=True)}" "$@" {flag}\n')
    wrapper.chmod(0o755)
    return {"path": str(wrapper)}


def test_a_browser_that_needs_no_token_blames_none(web, tmp_path):
    web["bare.test"], web["lapsed.test"] = page(), enrolled(days=-1)
    reports = audit(web, "bare.test", "lapsed.test", browser=browser_with(tmp_path, "--enable-features=WebMCP"))
    for host in ("bare.test", "lapsed.test"):
        assert names(reports[host].tools) == ["search"]
        assert reports[host].findings == []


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

    with_shortcut, real = outcomes(), scripts.in_isolated_world
    monkeypatch.setattr(
        scripts, "in_isolated_world", lambda name: "() => true" if name == "gatherers/needs_axe" else real(name)
    )
    assert with_shortcut == outcomes() == ["pass"] + ["fail"] * 6
