"""The dashboard of a real monitor, in a real browser."""

import itertools
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from auditor.collect import scripts
from auditor.collect.browser.executable import find_browser
from tests.support.kit import enrolled, iframe, offer, text, tool
from tests.support.monitor import serving_monitor
from tests.support.product import eventually, fetch

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\">{{7*7}}\u202e" + "W" * 200
PARAMETERS = {HOSTILE: {"type": "string", "description": HOSTILE, "enum": [HOSTILE]}, "query": {"type": "string"}}

expect.set_options(timeout=120_000)


def shop(*required):
    frames = iframe("https://widget.test/") + iframe("javascript:'<b>x</b>'")
    return enrolled(offer(tool("search", HOSTILE, PARAMETERS, required), "..", "x" * 128) + frames + offer(HOSTILE))


@pytest.fixture(scope="module")
def monitor(shared_web, tmp_path_factory):
    """With a healthy site, one that is down, and a faulty one whose tool has changed."""
    web = shared_web
    web["shop.test"], web["widget.test"], web["fine.test"] = shop(), enrolled(), enrolled()
    web[web.local("/hook")], web[web.local("/gone")] = text(""), text("", status=410)
    config = {
        "network": web.network,
        "defaults": {"cron": "0 0 29 2 *"},
        "sites": [{"url": "fine.test", "tags": ["<i>client</i>"]}, "shop.test", "down.test"],
        "webhooks": [{"url": web.local(f"/{name}"), "name": name} for name in ("hook", "gone")],
    }
    with serving_monitor(tmp_path_factory.mktemp("dashboard"), **config) as served:
        served.swept()
        web["shop.test"] = shop("query")
        eventually(lambda: not served.api("sites/shop.test")["site"]["sweeping"])
        fetch(f"{served.url}/api/sites/shop.test/check", b"")
        (alert,) = eventually(lambda: [seen for seen in web.requests("/hook") if b"tools.changed" in seen.body])
        served.alert_path = urlsplit(alert.json()["data"]["link"]).path
        yield served


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as driver:
        yield driver.chromium.launch(executable_path=find_browser(None))


@pytest.fixture
def page(browser, monitor):
    context = browser.new_context(base_url=monitor.url, permissions=["clipboard-read", "clipboard-write"])
    context.set_default_timeout(120_000)
    opened, errors = context.new_page(), []
    opened.on("console", lambda message: message.type == "error" and errors.append(message.text))
    opened.on("pageerror", errors.append)
    opened.on("request", lambda request: request.url.startswith(monitor.url) or errors.append(request.url))
    yield opened
    context.close()
    assert errors == []


def test_from_the_overview_to_a_fix_by_keyboard(page):
    page.goto("/")
    expect(page.locator("tbody strong")).to_have_text(["down.test", "shop.test", "fine.test"])
    page.get_by_role("searchbox").fill("SHOP")
    page.keyboard.press("Enter")
    expect(page.locator("tbody strong")).to_have_text(["shop.test"])
    page.get_by_role("link", name="shop.test").press("Enter")
    finding = page.get_by_role("article").filter(has_text="frame-not-delegated")
    finding.get_by_role("button", name="Copy").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Copied")
    copied = page.evaluate("navigator.clipboard.readText()")
    assert copied == 'Write allow="tools" on the iframe with src https://widget.test/.'
    expect(page.locator(".tree .broken")).to_contain_text("https://widget.test/")


def test_from_an_alerts_link_to_its_diff(page, monitor):
    page.goto(monitor.alert_path)
    page.get_by_role("link", name="See the diff").click()
    expect(page.get_by_text("query is now required")).to_be_visible()
    expect(page.locator("pre .added").filter(has_text='"query"')).to_be_visible()


@pytest.mark.parametrize(("theme", "width"), list(itertools.product(["light", "dark"], [375, 1200])))
def test_every_page_is_accessible_fits_and_keeps_text_as_text(page, monitor, theme, width):
    page.emulate_media(color_scheme=theme)
    page.set_viewport_size({"width": width, "height": 800})
    paths = ["/", "/?q=nothing", "/changes", "/tokens", "/deliveries", "/rules", "/sites/shop.test/tool?name=search"]
    paths += [f"/sites/{name}.test" for name in ("shop", "down", "fine")] + ["/sites/shop.test/tool?name=.."]
    paths += [f"/changes/{event['id']}" for event in monitor.api("changes")["events"]]
    for path in paths:
        assert page.goto(path).ok
        page.evaluate(f"{scripts.axe()};0")
        violations = page.evaluate("axe.run({preload: false})")["violations"]
        assert [(each["id"], each["nodes"][0]["html"]) for each in violations] == [], path
        assert page.evaluate("document.documentElement.scrollWidth") == width, path
        assert page.locator("img[src=x], main i, a[href^=javascript]").count() == 0, path
    page.goto("/sites/shop.test/tool?name=search")
    expect(page.locator("h1 + p")).to_have_text(HOSTILE.replace("\u202e", "<U+202E>"))


def test_check_now_shows_the_result_as_it_arrives(page, shared_web):
    page.goto("/sites/fine.test")
    shared_web["fine.test"] = enrolled(offer("search", "brand_new"))
    page.get_by_role("button", name="Check now").press("Enter")
    expect(page.get_by_role("link", name="brand_new added")).to_be_visible()
    expect(page.get_by_role("button", name="Check now")).to_be_enabled()


def test_mute_and_unmute(page, monitor):
    page.goto("/sites/shop.test")
    finding = page.get_by_role("article").filter(has_text="frame-not-delegated")
    finding.get_by_text("Mute").click()
    finding.get_by_label("Until").fill("2099-01-31")
    finding.get_by_role("button", name="Save").click()
    expect(finding).to_contain_text("muted until 2099-01-31")
    assert monitor.api("sites/shop.test")["site"]["mutes"][0]["rule"] == "frame-not-delegated"
    page.get_by_role("button", name="Unmute").click()
    expect(finding).not_to_contain_text("muted")


def test_a_failed_delivery_gives_its_reason_and_is_sent_again(page, shared_web):
    page.goto("/deliveries?status=failed")
    shared_web[shared_web.local("/gone")] = text("")
    page.get_by_role("row").filter(has_text="HTTP 410").get_by_role("button", name="Send again").click()
    first, again = eventually(lambda: len(shared_web.requests("/gone")) > 1 and shared_web.requests("/gone")[:2])
    assert first.headers["webhook-id"] == again.headers["webhook-id"]


def test_a_page_on_another_site_cannot_act(browser, monitor, shared_web):
    action = f"{monitor.url}/sites/shop.test/mute"
    form = f'<form method="post" action="{action}"><input name="until" value="2099-01-31"><button>Win</button></form>'
    shared_web[shared_web.local("/lure")] = text(form, type="text/html")
    with browser.new_page() as page:
        page.goto(shared_web.local("/lure"))
        with page.expect_response(action) as answer:
            page.get_by_role("button").click()
        assert answer.value.status == 403
    assert monitor.api("sites/shop.test")["site"]["mutes"] == []
