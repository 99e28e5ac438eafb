"""What our own browser can and cannot do is never a site's fault."""

import asyncio

import pytest

from auditor.collect import scripts
from auditor.collect.browser.executable import BrowserError
from auditor.collect.collector import Collector
from auditor.web.chromium import POLICY_NAMES
from tests.support.browsers import browser_with
from tests.support.kit import enrolled, iframe, page, register, script, socket_after, token
from tests.support.product import audit, configured, names, rules


def test_a_browser_that_needs_no_token_blames_none(web, tmp_path):
    web["bare.test"], web["lapsed.test"] = page(), enrolled(days=-1)
    reports = audit(
        web, "bare.test", "lapsed.test", browser={"path": browser_with(tmp_path, "--enable-features=WebMCP")}
    )
    for host in ("bare.test", "lapsed.test"):
        assert names(reports[host].tools) == ["search"]
        assert reports[host].findings == []


def test_a_browser_that_does_not_know_the_trial_blames_no_site(web, tmp_path):
    web["shop.test"] = enrolled()
    browser = {"path": browser_with(tmp_path, "--origin-trial-disabled-features=WebMCP")}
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


def test_the_control_page_finds_the_policy_name_that_the_browser_obeys(web):
    async def ask():
        async with Collector(configured(web)) as collector:
            return await collector.browser()

    for name in POLICY_NAMES:
        web[f"{name}.test"] = enrolled(iframe("https://widget.test/", allow=name))
    web["widget.test"] = enrolled()
    reports = audit(web, *(f"{name}.test" for name in POLICY_NAMES))
    working = [name for name in POLICY_NAMES if reports[f"{name}.test"].tools]
    assert working
    assert asyncio.run(ask()).policy_names == working
    assert web.requests("control.invalid") == []


def test_a_promise_of_tools_is_waited_for(web, monkeypatch):
    """No browser here has waitForToolsUntil, so a script adds it as the draft describes it."""
    added = "if (window.ModelContext) ModelContext.prototype.waitForToolsUntil ??= () => {};"
    real = scripts.in_page_world
    monkeypatch.setattr(scripts, "in_page_world", lambda *args: added + real(*args))
    ready = f"new Promise(done=>new WebSocket('/live').onmessage=done).then(()=>{register('late')})"
    body = script(f"document.modelContext.waitForToolsUntil({ready})")
    web["shop.test"] = lambda request: page(body=body, headers={"Origin-Trial": token(request.host)})
    web["shop.test/live"] = socket_after(9)
    assert names(audit(web, {"url": "shop.test", "devices": "phone"})["shop.test"].tools) == ["late"]
