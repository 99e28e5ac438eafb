"""A page keeps itself up to date, and never takes away what a person is doing."""

import pytest
from playwright.sync_api import expect

from tests.support.stories import SHOP, loaded, made

OTHER = "https://other.test"


@pytest.fixture
def open_with_clock(visit, board):
    def open_page(path):
        page = visit(board, None)
        page.clock.install()
        page.goto(path)
        expect(page.locator("#age")).to_contain_text("Updated")
        return page

    board.configure({"url": SHOP, "tags": ["acme", "tea"]}, {"url": OTHER})
    board.sweep(loaded("search"), site=OTHER)
    board.sweep(loaded("search"))
    return open_page


def test_typed_text_and_focus_survive_a_refresh(open_with_clock, board):
    page = open_with_clock("/")
    page.get_by_label("Tag").select_option("tea")
    page.get_by_role("searchbox").press_sequentially("sho")
    board.sweep(loaded("search", days=-1))
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("heading", level=1)).to_have_text("1 of 2 sites needs a fix")
    page.keyboard.type("p")
    expect(page.get_by_role("searchbox")).to_have_value("shop")
    expect(page.get_by_label("Tag")).to_have_value("tea")


def test_focus_follows_a_site_that_moves_up_the_list(open_with_clock, board):
    page = open_with_clock("/")
    link = page.get_by_role("link", name="shop.test", exact=True)
    link.focus()
    board.sweep(loaded("search", days=-1))
    page.clock.fast_forward(10_000)
    expect(page.locator("#sites .name strong")).to_have_text(["shop.test", "other.test"])
    expect(link).to_be_focused()


def test_an_open_form_stays_with_its_finding_when_another_appears(open_with_clock, board):
    board.sweep(loaded("search", days=5))
    page = open_with_clock("/sites/shop.test")
    warning = page.get_by_role("article").filter(has_text="expires soon")
    warning.get_by_text("Mute").click()
    warning.get_by_label("Until").fill("2099-01-31")
    board.sweep(loaded("find_teas", days=5))
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("heading", name="A tool is gone")).to_be_visible()
    warning.get_by_role("button", name="Save").click()
    expect(warning).to_contain_text("token-expiring muted until 2099-01-31")


def test_a_chosen_version_survives_a_new_one(open_with_clock, board):
    for description in ("Finds teas.", "Lists the teas in stock."):
        board.sweep(loaded(made("search", description)))
    page = open_with_clock("/sites/shop.test/tool?name=search")
    (first,) = page.get_by_label("From").select_option(index=2)
    board.sweep(loaded(made("search", "Shows what we sell.")))
    page.clock.fast_forward(10_000)
    expect(page.locator("#description")).to_have_text("Shows what we sell.")
    expect(page.get_by_label("From")).to_have_value(first)


def test_a_monitor_that_does_not_answer_is_reported_with_the_age_of_the_data(open_with_clock):
    page = open_with_clock("/")
    page.route("**/*", lambda route: route.abort())
    page.clock.fast_forward("10:00")
    expect(page.get_by_role("alert")).to_contain_text("The monitor does not answer")
    expect(page.locator("#age")).to_contain_text("minutes ago")


def test_the_warning_goes_when_the_monitor_answers_again(open_with_clock):
    page = open_with_clock("/")
    page.route("**/*", lambda route: route.abort(), times=1)
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_be_visible()
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_have_count(0)
