"""What must hold on every page."""

from unittest.mock import AsyncMock

from playwright.sync_api import expect

from auditor.collect import scripts
from tests.support.agency import HOSTILE
from tests.support.kit import text
from tests.support.stories import loaded

SLUGS = ("shop", "xn--bcher-kva", "clinic", "down", "stale", "new", "removed")


def every_path(agency):
    paths = [
        "/",
        "/?q=nothing",
        "/changes",
        "/tokens",
        "/deliveries",
        "/tags",
        "/rules",
        "/no/such/page",
        agency.share("acme"),
    ]
    paths += [f"/sites/{slug}.test" for slug in SLUGS]
    paths += [
        "/sites/clinic.test/tool?name=search",
        "/sites/clinic.test/tool?name=..",
        "/sites/bakery.test/tool?name=menu",
    ]
    by_type = {event["type"]: event["id"] for event in agency.api("changes?site=clinic.test")["events"]}
    return paths + [f"/changes/{event}" for event in by_type.values()]


def violations(page):
    found = page.evaluate("axe.run({preload: false, resultTypes: ['violations']})")["violations"]
    return [(each["id"], each["nodes"][0]["html"]) for each in found]


def test_every_page_is_accessible_fits_a_phone_and_keeps_text_as_text(visit, agency):
    page = visit(agency, None, viewport={"width": 375, "height": 800})
    page.add_init_script(scripts.axe())
    for path in every_path(agency):
        page.goto(path)
        assert violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") == 375, path
        assert page.locator("img[src=x], main i, a[href^=javascript]").count() == 0, path


def test_journeys_mixes_and_groups_are_accessible_and_fit_a_phone(visit, platform):
    page = visit(platform, None, viewport={"width": 360, "height": 800})
    page.add_init_script(scripts.axe())
    group = platform.api("changes")["events"][0]["id"]
    for path in ("/sites/shop.test", "/sites/canary.test/tool?name=pay", "/changes", f"/changes/{group}"):
        page.goto(path)
        assert violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") == 360, path


def test_the_dark_theme_is_accessible_and_fits_a_desktop(visit, agency):
    """Between them, these pages have every colour."""
    page = visit(agency, None, color_scheme="dark", viewport={"width": 1200, "height": 800})
    page.add_init_script(scripts.axe())
    for path in ("/", "/sites/clinic.test", "/sites/down.test", "/sites/clinic.test/tool?name=search"):
        page.goto(path)
        assert violations(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") == 1200, path


def test_a_hostile_description_is_shown_as_it_is(visit, agency):
    page = visit(agency, "/sites/clinic.test/tool?name=search")
    expect(page.locator("#description")).to_have_text(HOSTILE.replace("\u202e", "<U+202E>"))


def test_without_script_a_page_says_when_it_was_made(visit, agency):
    expect(visit(agency, "/", java_script_enabled=False).locator("#age")).to_contain_text("As of 20")


def test_a_notice_about_an_old_browser_is_shown(visit, board, monkeypatch):
    status = board.run(board.monitor.status()).model_copy(update={"notices": ["Chromium 150 is 6 versions behind."]})
    monkeypatch.setattr(board.monitor, "status", AsyncMock(return_value=status))
    expect(visit(board, "/").locator("#banners")).to_contain_text("Chromium 150 is 6 versions behind.")


def test_a_page_on_another_site_cannot_act(browser, board, web):
    board.sweep(loaded("search"))
    action = f"{board.url}/sites/shop.test/mute"
    form = f'<form method="post" action="{action}"><input name="until" value="2099-01-31"><button>Win</button></form>'
    web[web.local("/lure")] = text(form, type="text/html")
    with browser.new_page() as page:
        page.goto(web.local("/lure"))
        with page.expect_response(action) as answer:
            page.get_by_role("button").click()
        assert answer.value.status == 403
    assert board.api("sites/shop.test")["site"]["mutes"] == []
