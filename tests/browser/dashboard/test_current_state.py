"""A page never shows what is not so."""

import re
from datetime import timedelta
from unittest.mock import AsyncMock

import pytest
from playwright.sync_api import expect

from auditor.model.base import utcnow
from auditor.model.status import Progress, Status
from auditor.model.tokens import Sighting
from auditor.model.visit import Frame, PolicyBlock, Refusal
from tests.support.kit import token
from tests.support.stories import CART, HOME, SHOP, by_screen, failing, loaded, made, with_scripts

SITE = "/sites/shop.test"


def cell(page, slug, label):
    return page.locator(f'[id="site-{slug}"] td[data-label="{label}"]')


def seen_hours_ago(hours, visit):
    return lambda job: visit(job).model_copy(update={"at": utcnow() - timedelta(hours=hours)})


def with_widget(visit, days, **frame_fields):
    """The page has a frame from another origin, with a tool and a token of its own."""

    def evidence(job):
        url, seen = "https://widget.test/", visit(job)
        tool = made("chat").model_copy(update={"frame": url, "in_top_frame": False})
        tokens = [Sighting(text=token("widget.test", days), source="meta")]
        frame = Frame(id="widget", parent_id="top", url=url, api=True, tools_allowed=True, tokens=tokens, tools=[tool])
        frame = frame.model_copy(update=frame_fields)
        return seen.model_copy(update={"visit": seen.visit.model_copy(update={"frames": [*seen.visit.frames, frame]})})

    return evidence


def test_a_site_without_a_fault_has_nothing_to_fix(visit, agency):
    expect(visit(agency, "/sites/bakery.test").locator("#summary")).to_have_text("Nothing to fix.")


def test_a_failing_audit_is_something_to_fix(visit, board):
    board.sweep(loaded("search", llms_status=500))
    page = visit(board, SITE)
    expect(page.locator("#failing-audits")).to_contain_text("llms-txt")
    expect(page.get_by_text("Nothing to fix")).to_have_count(0)


def test_an_expired_token_is_called_expired(visit, agency):
    expect(cell(visit(agency, "/"), "clinic.test", "Token")).to_contain_text("expired")


def test_an_expired_token_shows_beside_another_pages_valid_one(visit, board):
    board.configure({"url": SHOP, "pages": ["/", "/cart"]})
    board.sweep({f"{SHOP}/": loaded("search"), f"{SHOP}/cart": loaded("search", days=-1)})
    expect(cell(visit(board, "/"), "shop.test", "Token")).to_contain_text("expired")


@pytest.mark.parametrize(("warning_days", "marks"), [(60, 1), (7, 0)])
def test_the_token_warning_follows_the_sites_setting(visit, board, warning_days, marks):
    board.configure({"url": SHOP, "expiry_warning_days": warning_days})
    board.sweep(loaded("search", days=40 if marks else 10))
    page = visit(board, None)
    for path, place in (("/", "td[data-label=Token]"), (SITE, "#stats"), ("/tokens", "td[data-label=Left]")):
        page.goto(path)
        expect(page.locator(f"{place} .warn")).to_have_count(marks)


def test_a_frames_token_is_first_when_it_ends_first(visit, board):
    board.sweep(with_widget(loaded("search"), days=20))
    expect(visit(board, "/tokens").locator("tbody tr").first).to_contain_text("In a frame from widget.test")


@pytest.mark.parametrize("slug", ["down.test", "stale.test"])
def test_the_overview_marks_what_is_only_last_known(visit, agency, slug):
    page = visit(agency, "/")
    expect(cell(page, slug, "Tools")).to_contain_text("last known")
    expect(cell(page, slug, "Pass ratio")).to_contain_text("last known")
    expect(cell(page, "bakery.test", "Tools")).to_have_text("2")


@pytest.mark.parametrize("slug", ["down.test", "stale.test", "removed.test"])
def test_a_sites_pages_mark_what_is_only_last_known(visit, agency, slug):
    page = visit(agency, f"/sites/{slug}")
    expect(page.locator("#stats .last-known")).to_have_count(2)
    expect(page.locator(".page h3")).to_contain_text("last known")
    expect(page.get_by_text("Nothing to fix")).to_have_count(0)
    page.get_by_role("link", name="search").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("last known")


def test_a_removed_site_is_not_watched(visit, agency):
    page = visit(agency, "/sites/removed.test")
    expect(page.get_by_role("heading", level=1)).to_contain_text("not watched")
    expect(page.get_by_role("button", name="Check now")).to_have_count(0)


def test_the_last_probe_is_shown(visit, board, monkeypatch):
    board.sweep(loaded("search"))
    status = Status(probed_at={SHOP: utcnow() - timedelta(hours=2)})
    monkeypatch.setattr(board.monitor, "status", AsyncMock(return_value=status))
    expect(visit(board, SITE).locator("#stats div", has_text="Last probe")).to_contain_text("2 hours ago")


def test_a_sweep_that_a_deploy_started_says_so(visit, board):
    board.sweep(loaded("search"))
    board.sweep(loaded("search", "list_teas"), trigger="deploy")
    page = visit(board, SITE)
    expect(page.locator("#stats")).to_contain_text("Started by a deploy")
    page.get_by_role("link", name="list_teas added").click()
    expect(page.locator("h1 + p")).to_contain_text("A deploy started this sweep")


def test_the_strip_draws_the_recent_sweeps_in_order(visit, agency):
    strip = cell(visit(agency, "/"), "down.test", "Recent sweeps").get_by_role("img")
    expect(strip).to_have_accessible_name("1 of the last 2 sweeps healthy")
    expect(strip.locator("path")).to_have_class(["vacant", "healthy", "down"])


def test_a_token_that_is_not_the_pages_own_says_whose_it_is(visit, board):
    board.sweep(with_widget(loaded("search", days=95), days=20))
    expect(cell(visit(board, "/"), "shop.test", "Token")).to_have_text("19 days in a frame from widget.test")
    page = visit(board, SITE)
    expect(page.locator("#stats")).to_contain_text("in a frame from widget.test")
    expect(page.locator("#host-table tbody tr")).to_contain_text(["shop.test", "In a frame"])


def test_a_blocked_frames_token_is_listed(visit, board):
    refusal = Refusal(tool="chat", error="NotAllowedError", message="")
    blocked = {"tools": [], "tools_allowed": False, "blocked": PolicyBlock(frame_id="widget", by="attribute")}
    board.sweep(with_widget(loaded("search"), days=20, refusals=[refusal], **blocked))
    expect(visit(board, "/tokens").locator("tbody tr").first).to_contain_text("In a frame from widget.test")


def test_the_count_of_tools_is_last_known_while_one_page_is_down(visit, board):
    board.configure({"url": SHOP, "pages": ["/", "/cart"]})
    board.sweep({HOME: loaded("search"), CART: loaded("pay")})
    board.sweep({HOME: loaded("search"), CART: failing()})
    expect(cell(visit(board, "/"), "shop.test", "Tools")).to_have_text("2 last known")
    expect(visit(board, SITE).locator("#stats .last-known").first).to_have_text("2 last known")
    board.sweep({HOME: loaded("search"), CART: loaded("pay")})
    expect(cell(visit(board, "/"), "shop.test", "Tools")).to_have_text("2")


def test_a_failing_audit_leads_to_the_pages_on_which_it_fails(visit, board):
    paths = [f"/p{number}" for number in range(12)]
    board.configure({"url": SHOP, "pages": paths})
    board.sweep({SHOP + path: loaded("search", llms_status=500 if path == "/p11" else 404) for path in paths})
    page = visit(board, SITE)
    page.locator("#failing-audits").get_by_role("link", name="llms-txt").click()
    expect(page.locator(".page h3")).to_have_text([f"{SHOP}/p11"])


def test_a_harmless_finding_is_not_counted_as_an_error(visit, board):
    def with_spare_token(job):
        seen = loaded("search")(job)
        seen.visit.frames[0].tokens.append(Sighting(text=token("shop.test", -5), source="meta"))
        return seen

    board.configure({"url": SHOP}, {"url": "https://other.test"})
    board.sweep(with_spare_token)
    board.sweep(loaded("search", days=-1), site="https://other.test")
    page = visit(board, "/rules")
    expect(page.locator("#token-expired a")).to_have_text(["1 site", "1 site as info"])
    page.locator("#token-expired a").first.click()
    expect(page.locator("#sites .name strong")).to_have_text(["other.test"])


def test_a_broken_config_does_not_look_like_a_notice(visit, board, monkeypatch):
    status = Status(config_error="Line 3 is not TOML.", notices=["Line 3 is not TOML.", "Chromium is old."])
    monkeypatch.setattr(board.monitor, "status", AsyncMock(return_value=status))
    banners = visit(board, "/").locator("#banners p")
    expect(banners).to_contain_text(["The config is broken. Line 3", "Notice. Chromium is old."])
    assert len(set(banners.evaluate_all("all => all.map((each) => getComputedStyle(each).borderLeftColor)"))) == 2


def test_a_long_first_sweep_shows_its_progress_and_its_end(visit, board, monkeypatch):
    progress = Progress(done=250, total=1000, expected_end=utcnow() + timedelta(minutes=30, seconds=59))
    monkeypatch.setattr(board.monitor, "status", AsyncMock(return_value=Status(first_sweep=progress)))
    banner = visit(board, "/").locator("#first-sweep")
    expect(banner).to_contain_text("250 of 1,000 sites are done. It should end in 30 minutes")
    expect(banner.get_by_role("progressbar")).to_have_js_property("position", 0.25)


def test_a_page_says_when_each_screen_was_last_seen(visit, board):
    desktop = loaded("search", "compare")
    board.story.time_passed = timedelta(hours=-3)
    board.sweep(by_screen(phone=seen_hours_ago(3, loaded("search")), desktop=seen_hours_ago(3, desktop)))
    board.story.time_passed = timedelta()
    board.sweep(by_screen(phone=loaded("search")))
    page = visit(board, SITE).locator(".page")
    expect(page).to_contain_text(re.compile(r"on desktop 3 hours ago, on phone (just now|\d+ \w+ ago)"))
    expect(page.get_by_role("row").filter(has_text="compare")).to_contain_text("desktop only")


def test_a_tool_that_gave_no_verdict_is_not_called_registered(visit, board):
    board.configure({"url": SHOP, "outage_after": 1})
    board.sweep(with_scripts("search", "pay"))
    board.sweep(with_scripts("search", "pay", hanging=["pay"]))
    page = visit(board, SITE)
    expect(page.locator("#stats .last-known").first).to_have_text("2 last known")
    row = page.locator(".page").get_by_role("row").filter(has_text="pay")
    expect(row.locator("td[data-label=Status]")).to_contain_text("unknown")
    row.get_by_role("link").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("last known")
