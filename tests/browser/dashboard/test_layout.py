"""Pages fit the window, and hold still."""

import pytest
from playwright.sync_api import expect

from tests.support.dashboard import serving_board
from tests.support.stories import loaded, made

HOST = "https://international-tea-and-coffee-merchants.test"


@pytest.fixture(scope="module")
def long_names(tmp_path_factory):
    """A site with wide text in every column, and more findings than one screen holds."""
    site = {"url": HOST, "name": "International Tea and Coffee Merchants", "tags": ["international-merchants"]}
    with serving_board(tmp_path_factory.mktemp("long"), site | {"outage_after": 1}) as board:
        tools = [made(f"list_every_tea_in_the_catalog_{number}") for number in range(6)]
        board.sweep(loaded("search", *tools, days=5))
        board.sweep(loaded("search", days=5))
        board.make_stale(HOST)
        yield board


@pytest.mark.parametrize("width", [360, 900, 1400])
def test_every_list_fits_the_window(visit, agency, long_names, width):
    for board in (agency, long_names):
        page = visit(board, None, viewport={"width": width, "height": 800})
        for path in ("/", "/changes", "/tokens", "/deliveries", "/tags", "/rules"):
            page.goto(path)
            assert page.evaluate("document.querySelector('main').scrollWidth") <= width, path


@pytest.mark.parametrize("width", [360, 375])
def test_the_page_does_not_jump_as_its_age_grows(visit, agency, width):
    page = visit(agency, None, viewport={"width": width, "height": 800})
    page.clock.install()
    for path in ("/", agency.share("acme")):
        page.goto(path)
        expect(page.locator("#age")).to_contain_text("Updated")
        top = page.locator("main").bounding_box()["y"]
        for text in ("Updated just now", "Updated 9 seconds ago", "Updated 119 seconds ago"):
            script = "(age, text) => (age.textContent = text) && document.querySelector('main').offsetTop"
            assert page.locator("#age").evaluate(script, text) == round(top)


@pytest.mark.parametrize("width", [360, 1400])
def test_a_link_to_a_cause_keeps_the_sites_name_in_view(visit, long_names, width):
    page = visit(long_names, "/?rule=token-expiring", viewport={"width": width, "height": 600})
    page.locator(".problem .cause").click()
    name, cause = page.get_by_role("heading", level=1), page.locator("article:target")
    expect(cause).to_be_in_viewport()
    expect(name).to_be_in_viewport(ratio=1)
    assert page.evaluate("scrollY") > 600
    assert name.bounding_box()["y"] + name.bounding_box()["height"] <= cause.bounding_box()["y"]
