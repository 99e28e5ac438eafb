"""A tool's page, and the changes that lead to it."""

from playwright.sync_api import expect

from tests.support.agency import BOTH_SCREENS, called
from tests.support.stories import CART, HOME, SHOP, edited, loaded, made, reported

TOOL = "/sites/shop.test/tool?name=search"


def search_with(*parameters):
    return loaded(made("search", **{name: {"type": "string", "description": "A filter."} for name in parameters}))


def sweep_pages(board, home, cart):
    board.configure({"url": SHOP, "pages": ["/", "/cart"]})
    board.sweep({HOME: home, CART: cart})


def latest_change(board):
    return f"/changes/{board.api('changes?type=tools.changed')['events'][0]['id']}"


def differences(page):
    return page.locator("#comparison li")


def test_each_page_of_a_change_leads_to_its_own_diff(visit, board):
    sweep_pages(board, search_with(), search_with())
    sweep_pages(board, search_with("colour"), search_with("size"))
    page = visit(board, latest_change(board))
    expect(page.get_by_role("listitem").filter(has_text="size is new")).to_contain_text("On /cart")
    for place, parameter in (("the home page", "colour"), ("/cart", "size")):
        page.get_by_role("listitem").filter(has_text=f"See the diff on {place}").get_by_role("link").click()
        expect(differences(page)).to_contain_text([f"{parameter} is new"])
        expect(page.locator("pre .added").first).to_contain_text(parameter)
        page.go_back()


def test_a_page_that_the_tool_has_left_is_not_listed(visit, board):
    sweep_pages(board, search_with(), search_with())
    sweep_pages(board, search_with(), loaded("list_teas"))
    page = visit(board, TOOL)
    expect(page.locator("#registrations tbody tr")).to_have_count(1)
    expect(page.locator("#version-table td.wide")).to_have_text("On the home page")


def test_the_default_diff_is_before_and_after_on_one_page(visit, board):
    sweep_pages(board, search_with(), search_with("size"))
    sweep_pages(board, search_with("colour"), search_with("size"))
    page = visit(board, TOOL)
    expect(differences(page)).to_have_count(1)
    expect(differences(page)).to_contain_text("colour is new")


def test_two_pages_versions_are_not_shown_as_a_change(visit, board):
    sweep_pages(board, search_with(), search_with("size"))
    expect(visit(board, TOOL).locator("#comparison")).to_contain_text("did not replace another")


def test_a_rollback_is_shown_as_one(visit, board):
    for version in (search_with(), search_with("size"), search_with()):
        board.sweep(version)
    page = visit(board, latest_change(board))
    expect(page.get_by_role("article")).to_contain_text("rolled back to an earlier version")
    page.goto(TOOL)
    expect(page.locator("#comparison")).to_contain_text("This change was a rollback")
    expect(page.locator("pre .removed").first).to_contain_text("size")
    expect(page.locator("#version-table tbody tr").first).to_contain_text("Rolled back to")


def test_past_50_versions_the_first_is_compared_with_the_last(visit, board):
    for number in range(52):
        board.sweep(search_with(f"filter_{number}"))
    page = visit(board, TOOL)
    page.get_by_label("From").select_option(board.api("sites/shop.test/tool?name=search")["versions"][-1]["version"])
    page.get_by_role("button", name="Compare").click()
    expect(page.locator("pre .removed").first).to_contain_text('"filter_0"')
    expect(page.locator("pre .added").first).to_contain_text('"filter_51"')


def test_a_tool_that_was_never_called_is_only_registered(visit, agency):
    page = visit(agency, "/sites/bakery.test")
    expect(page.locator("td[data-label=Status]")).to_contain_text(["works", "registered"])
    page.get_by_role("link", name="order").first.click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("registered")


def test_calls_are_listed_with_their_outcomes_and_times(visit, board):
    board.sweep(called(loaded("search"), ("search", "ok", 0.12)))
    board.sweep(called(loaded("search"), ("search", "failed", 1.5)))
    page = visit(board, TOOL)
    expect(page.get_by_role("heading", level=1)).to_contain_text("call failed")
    expect(page.locator("#call-table tbody tr")).to_contain_text(["failed", "ok"])
    expect(page.locator("#call-table tbody tr")).to_contain_text(["1,500 ms", "120 ms"])


def test_a_tools_screens_script_and_debugging_annotation_are_shown(visit, board):
    tool = made("search", hints=("readOnly", "debugging"))
    tool = edited(tool, devices=["desktop"], script=f"{SHOP}/tools.js", registered_after=0.42)
    board.sweep(reported(loaded(tool), devices=BOTH_SCREENS))
    page = visit(board, "/sites/shop.test")
    page.get_by_role("row").filter(has_text="desktop only").get_by_role("link", name="search").click()
    expect(page.locator("#registrations td")).to_contain_text(["Desktop", f"{SHOP}/tools.js", "0.4 s"])
    expect(page.get_by_role("heading", level=1)).to_contain_text("debugging")


def test_a_tool_that_is_gone_says_so(visit, agency):
    expect(visit(agency, "/sites/clinic.test/tool?name=search").get_by_role("heading", level=1)).to_contain_text("gone")


def test_the_first_is_compared_with_the_latest_within_a_page_that_is_named(visit, board):
    sweep_pages(board, search_with("home"), search_with())
    sweep_pages(board, search_with("home"), search_with("size"))
    sweep_pages(board, search_with("home"), search_with("size", "colour"))
    page = visit(board, TOOL)
    page.get_by_role("link", name="Compare the first with the latest").click()
    expect(differences(page)).to_contain_text(["colour is new", "size is new"])
    expect(differences(page)).to_have_count(2)
    expect(page.locator("#compared")).to_have_text("Both versions were on /cart.")


def test_versions_of_two_pages_are_never_called_a_breaking_change(visit, board):
    sweep_pages(board, search_with("home"), search_with("cart"))
    first, second = (each["version"] for each in board.api(TOOL[1:])["versions"])
    page = visit(board, f"{TOOL}&from={first}&to={second}")
    expect(page.locator("#compared")).to_contain_text("not a change that happened")
    expect(differences(page).locator(".mark")).to_contain_text(["differs", "differs"])


def test_a_tool_that_is_lost_on_some_pages_says_so_until_that_is_accepted(visit, board):
    board.configure({"url": SHOP, "pages": ["/", "/cart", "/help"]})
    board.sweep(loaded("search", "list_teas"))
    board.sweep({HOME: loaded("search", "list_teas"), CART: loaded("list_teas"), f"{SHOP}/help": loaded("list_teas")})
    page = visit(board, TOOL)
    expect(page.locator("h1 .pill.bad")).to_contain_text("lost on 2 of 3 pages")
    expect(page.locator("#losses")).to_contain_text("/cart and /help")
    board.post("/api/sites/shop.test/accept", {})
    page.reload()
    expect(page.locator("h1 .pill")).to_contain_text("registered")


def test_a_tool_whose_loss_was_accepted_is_not_red(visit, board):
    board.sweep(loaded("search", "list_teas"))
    board.sweep(loaded("list_teas"))
    board.post("/api/sites/shop.test/accept", {})
    expect(visit(board, TOOL).locator("h1 .pill.none")).to_contain_text("removal accepted")


def test_a_tool_whose_page_was_unlisted_is_not_called_gone(visit, board):
    sweep_pages(board, loaded("list_teas"), loaded("search"))
    board.configure({"url": SHOP})
    board.sweep(loaded("list_teas"))
    expect(visit(board, TOOL).locator("h1 .pill.none")).to_contain_text("not watched")
