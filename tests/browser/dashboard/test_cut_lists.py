"""Whatever is cut says how much is missing, and leads to it. None of it needs script."""

import pytest
from playwright.sync_api import expect

from tests.support.dashboard import serving_board
from tests.support.stories import SHOP, loaded, made

LONG = "Looks through the catalog. " * 200 + "The end."


@pytest.fixture(scope="module")
def crowded(tmp_path_factory):
    """Twelve pages, whose tools all change. One tool has a long description, many values and many parameters."""
    filters = {f"filter_{number:04}": {"type": "string", "description": "A filter."} for number in range(1001)}
    site = {"url": SHOP, "pages": [f"/p{number}" for number in range(12)]}
    with serving_board(tmp_path_factory.mktemp("crowded"), site) as board:
        first = loaded("search", made("wide", **filters), *(made(f"tool_{number}", "") for number in range(3)))
        board.sweep({f"{SHOP}/p{number}": loaded("search") if number else first for number in range(12)})
        colours = {"enum": [f"colour-{number}" for number in range(30)], "description": "A colour."}
        search = made("search", LONG, colour=colours)
        many = [made(f"list_every_tea_in_the_catalog_{number}", LONG[:600]) for number in range(55)]
        board.sweep({f"{SHOP}/p{number}": loaded(search) if number else loaded(search, *many) for number in range(12)})
        yield board


@pytest.fixture
def open_page(visit, crowded):
    return lambda path: visit(crowded, path, java_script_enabled=False)


def test_a_long_description_leads_to_its_end(open_page):
    page = open_page("/sites/shop.test?page=2")
    page.get_by_role("link", name="5,209 more characters").first.click()
    page.get_by_text("408 more characters").click()
    assert page.locator("#description").inner_text().endswith("The end.")


def test_a_long_list_of_values_opens_in_place(open_page):
    page = open_page("/sites/shop.test/tool?name=search")
    assert "colour-29" not in page.locator("#parameters").inner_text()
    page.locator("#parameters").locator("summary", has_text="and 10 more").press("Enter")
    assert "colour-29" in page.locator("#parameters").inner_text()


def test_the_pages_of_a_tool_lead_to_the_rest(open_page):
    page = open_page("/sites/shop.test/tool?name=search")
    page.get_by_role("link", name="Show 2 more pages").click()
    expect(page.locator("#registrations tbody tr")).to_have_count(12)


def test_a_sites_pages_are_counted(open_page):
    expect(open_page("/sites/shop.test").locator(".pager")).to_contain_text("12 watched pages in all")


def test_many_findings_lead_to_the_rest(open_page, crowded):
    page = open_page("/sites/shop.test")
    page.locator("#advice > summary").click()
    advice = [each for each in crowded.api("sites/shop.test")["site"]["findings"] if each["advice"]]
    page.locator("#advice").get_by_role("link", name=f"Show {len(advice) - 50} more finding").click()
    expect(page.locator("#advice article:visible")).to_have_count(len(advice))


def test_a_change_in_a_list_says_how_many_tools_it_leaves_out(open_page):
    page = open_page("/changes?type=tools.changed")
    page.get_by_role("link", name="and 58 more").click()
    expect(page.get_by_role("article")).to_have_count(60)


def test_a_table_of_parameters_that_is_cut_leads_to_the_whole_json(open_page):
    page = open_page("/sites/shop.test/tool?name=wide")
    assert "filter_1000" not in page.content()
    page.locator("a", has_text="The JSON").click()
    expect(page.locator("#json pre")).to_contain_text("filter_1000")


def test_a_change_with_many_differences_leads_to_all_of_them(visit, board):
    board.sweep(loaded("search"))
    board.sweep(loaded(made("search", **{f"filter_{number}": {"description": "A filter."} for number in range(110)})))
    page = visit(board, f"/changes/{board.api('changes?type=tools.changed')['events'][0]['id']}")
    expect(page.get_by_role("article")).to_contain_text("only the worst 50 differences")
    page.get_by_role("link", name="See the diff").click()
    page.get_by_role("link", name="Show 10 more differences").click()
    expect(page.locator("#comparison li")).to_have_count(110)
