"""Working an incident: from the overview to its evidence, and what a person can do about it."""

from unittest.mock import patch

from playwright.sync_api import expect

from auditor.model.visit import PageError
from tests.support.stories import SHOP, failing, loaded, made, reported

SITE = "/sites/shop.test"


def incident(page, title):
    return page.get_by_role("article").filter(has=page.get_by_role("heading", name=title))


def test_the_overview_says_what_broke_since_when_and_why(visit, agency):
    problem = visit(agency, "/").locator('[id="site-shop.test"] .problem')
    expect(problem.get_by_role("link").first).to_have_text("A script did not load")
    expect(problem).to_contain_text("open for")
    expect(problem).to_contain_text("cart.js")
    expect(problem).not_to_contain_text("script-failed")


def test_an_incident_comes_first_with_its_evidence(visit, agency):
    page = visit(agency, "/")
    page.locator(".problem").get_by_role("link", name="A script did not load").press("Enter")
    expect(page.locator("main h2").first).to_have_text("Open incidents")
    evidence = page.locator("article:target .evidence")
    expect(evidence.locator("dt")).to_have_text(["Lost tool", "Failed script", "Screens", "Where", "Rule"])
    expect(evidence.locator("dd")).to_contain_text(["add_to_cart", f"{SHOP}/cart.js", "Desktop and phone"])
    expect(evidence).to_contain_text("404")


def test_only_a_new_exception_is_shown_as_evidence(visit, board):
    old, new = (PageError(kind="exception", url=f"{SHOP}/app.js", message=text) for text in ("Old", "<b>New</b>"))
    board.sweep(reported(loaded("search", "list_teas"), errors=[old]))
    board.sweep(reported(loaded("search"), errors=[old, new]))
    expect(visit(board, SITE).locator(".evidence dt:text('Exception') + dd code")).to_have_text(["<b>New</b>"])


def test_an_incident_shows_its_screenshot(visit, agency):
    image = visit(agency, SITE).get_by_role("img", name=f"Screenshot of {SHOP}/")
    expect(image).not_to_have_js_property("naturalWidth", 0)


def test_an_outage_without_a_picture_does_not_show_an_earlier_incidents(visit, board):
    board.configure({"url": SHOP, "outage_after": 1})
    board.sweep(loaded("search", "list_teas"))
    board.sweep(loaded("search"))
    with patch("tests.support.stories.SCREENSHOT", None):
        board.sweep(failing())
    page = visit(board, SITE)
    expect(incident(page, "A tool is gone").get_by_role("img")).to_have_count(1)
    expect(incident(page, "The page did not load").get_by_role("img")).to_have_count(0)


def test_an_earlier_incident_does_not_show_an_outages_picture(visit, board):
    board.configure({"url": SHOP, "outage_after": 1})
    for seen in (loaded("search", "list_teas"), loaded("search"), failing()):
        board.sweep(seen)
    page = visit(board, SITE)
    expect(incident(page, "The page did not load").get_by_role("img")).to_have_count(1)
    expect(incident(page, "A tool is gone").get_by_role("img")).to_have_count(0)


def test_copy_takes_only_the_code_of_a_fix(visit, board):
    board.sweep(loaded("search", "list_teas"))
    board.sweep(loaded("search"))
    page = visit(board, SITE, permissions=["clipboard-read", "clipboard-write"])
    incident(page, "A tool is gone").get_by_role("button", name="Copy").press("Enter")
    expect(page.get_by_role("status")).to_have_text("Copied")
    assert page.evaluate("navigator.clipboard.readText()") == f"auditor accept {SHOP} list_teas"


def test_a_loss_is_accepted_without_script(visit, board):
    board.sweep(loaded("search", "list_teas", "list_cups"))
    board.sweep(loaded("search"))
    page = visit(board, SITE, java_script_enabled=False)
    incident(page, "A tool is gone").filter(has_text="list_teas").get_by_role("button", name="Accept").press("Enter")
    expect(page.get_by_role("alert")).to_contain_text("The loss is accepted")
    expect(incident(page, "A tool is gone")).to_contain_text(["list_cups"])
    expect(page.locator("#events li").first).to_contain_text("list_teas (accepted)")


def test_several_losses_are_accepted_in_one_step(visit, board):
    board.sweep(loaded("search", "list_teas", "list_cups"))
    board.sweep(loaded("search"))
    page = visit(board, SITE)
    page.get_by_role("button", name="Accept all 2 losses").click()
    expect(page.get_by_role("heading", level=1)).to_contain_text("healthy")


def test_a_loss_that_ended_meanwhile_is_not_called_accepted(visit, board):
    board.sweep(loaded("search", "list_teas"))
    board.sweep(loaded("search"))
    page = visit(board, SITE, java_script_enabled=False)
    board.sweep(loaded("search", "list_teas"))
    page.get_by_role("button", name="Accept").click()
    expect(page.get_by_role("alert")).to_contain_text("no longer lost")


def test_a_public_dashboard_has_no_buttons_that_act(visit, board):
    board.sweep(loaded("search", "list_teas"))
    board.sweep(loaded("search"))
    board.configure(dashboard={"public": True})
    page = visit(board, SITE)
    expect(incident(page, "A tool is gone")).to_be_visible()
    expect(page.locator("form[method=post]")).to_have_count(0)


def test_advice_is_folded(visit, board):
    board.sweep(loaded(made("search", "Looks through the catalog. " * 30)))
    page = visit(board, SITE)
    advice = page.locator("#advice h3", has_text="A description is too long")
    expect(advice).to_be_attached()
    expect(advice).to_be_hidden()
    page.locator("#advice > summary").press("Enter")
    expect(advice).to_be_visible()


def test_learned_noise_is_shown_and_forgotten(visit, board):
    for teas in range(100, 106):
        board.sweep(loaded(made("search", f"Looks through {teas} teas.")))
    page = visit(board, SITE)
    incident(page, "A value keeps changing").get_by_role("button", name="Forget").click()
    expect(page.get_by_role("alert")).to_contain_text("The noise is forgotten")
    expect(page.get_by_role("heading", name="Learned noise")).to_have_count(0)


def test_a_change_that_is_noise_says_why_it_was_not_sent(visit, board):
    for teas in range(100, 106):
        board.sweep(loaded(made("search", f"Looks through {teas} teas.")))
    page = visit(board, "/changes?type=tools.changed")
    page.locator(".event", has=page.locator(".tag", has_text="noise")).first.get_by_role("link").first.click()
    expect(page.locator(".empty")).to_contain_text("noise")


def test_noise_can_be_hidden_from_the_changes(visit, board):
    for teas in range(100, 106):
        board.sweep(loaded(made("search", f"Looks through {teas} teas.")))
    page = visit(board, "/changes")
    noise = page.locator(".event .tag", has_text="noise")
    expect(noise.first).to_be_visible()
    page.get_by_role("link", name="Hide noise").click()
    expect(noise).to_have_count(0)


def test_a_rule_is_muted_and_unmuted(visit, board):
    board.sweep(loaded("search", days=-1))
    page = visit(board, SITE)
    expired = incident(page, "The trial token has expired")
    expired.get_by_text("Mute").click()
    expired.get_by_label("Until").fill("2099-01-31")
    expired.get_by_role("button", name="Save").click()
    expect(expired).to_contain_text("muted until 2099-01-31 00:00:00 UTC")
    page.get_by_role("button", name="Unmute").click()
    expect(expired).not_to_contain_text("muted")
