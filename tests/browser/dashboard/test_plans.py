"""Making and cancelling a planned removal."""

import pytest
from playwright.sync_api import expect

from tests.support.stories import loaded

SITE = "/sites/shop.test"


@pytest.fixture
def planned(visit, board):
    board.sweep(loaded("search", "list_teas"))
    page = visit(board, SITE, java_script_enabled=False)
    form = page.locator("#new-plan")
    form.get_by_label("Tool").select_option("list_teas")
    form.get_by_label("Until").fill("2099-01-31")
    form.get_by_role("button").click()
    expect(page.get_by_role("alert")).to_have_text("The removal is planned.")
    return page


def test_a_plan_is_shown_and_its_loss_opens_nothing(planned, board):
    for path in (SITE, f"{SITE}/tool?name=list_teas"):
        planned.goto(path)
        expect(planned.locator(".plan")).to_contain_text("list_teas may go until 2099-01-31 00:00:00 UTC")
    board.sweep(loaded("search"))
    assert board.api(SITE[1:])["site"]["state"] == "healthy"


def test_after_a_plan_is_cancelled_the_loss_is_an_incident(planned, board):
    planned.get_by_role("button", name="Cancel the plan").click()
    expect(planned.locator(".plan")).to_have_count(0)
    board.sweep(loaded("search"))
    assert board.api(SITE[1:])["site"]["state"] == "error"
