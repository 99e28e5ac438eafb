"""Finding sites and changes."""

import pytest
from playwright.sync_api import expect


def names(page):
    return page.locator("#sites .name strong")


def search(page, typed):
    page.get_by_role("searchbox").fill(typed)
    with page.expect_navigation():
        page.keyboard.press("Enter")


@pytest.mark.parametrize(
    ("typed", "found"), [("https://shop.test/", "Acme Tea"), ("Bücher", "bücher.test"), ("coffee", "Rival Coffee")]
)
def test_a_site_is_found_without_script(visit, agency, typed, found):
    page = visit(agency, "/", java_script_enabled=False)
    search(page, typed)
    expect(names(page)).to_have_text([found])


def test_a_rule_leads_to_its_sites(visit, agency):
    page = visit(agency, "/rules")
    page.locator("#token-expiring").get_by_role("link", name="1 site").click()
    expect(names(page)).to_have_text(["bücher.test"])
    expect(page.locator("#rule-filter")).to_contain_text("The trial token expires soon")


def test_the_tabs_count_only_what_matches_the_search_and_the_tag(visit, agency):
    page = visit(agency, "/?q=er&tag=acme")
    expect(page.locator(".tabs a")).to_contain_text(["All 2", "1 warning", "1 healthy"])
    page.get_by_role("link", name="1 healthy").click()
    expect(names(page)).to_have_text(["Acme Bakery"])


def test_after_back_the_fields_match_the_list(visit, agency):
    page = visit(agency, "/?q=acme")
    page.get_by_label("Tag").select_option("rival")
    search(page, "coffee")
    page.go_back()
    expect(names(page)).to_have_text(["Acme Tea", "Acme Bakery"])
    expect(page.get_by_role("searchbox")).to_have_value("acme")
    expect(page.get_by_label("Tag")).to_have_value("")


def test_a_page_from_the_back_forward_cache_resets_its_fields(visit, agency):
    """Playwright turns that cache off, so the test sends the event that the browser would."""
    page = visit(agency, "/?q=acme")
    page.get_by_role("searchbox").fill("coffee")
    page.evaluate("dispatchEvent(new PageTransitionEvent('pageshow', {persisted: true}))")
    expect(page.get_by_role("searchbox")).to_have_value("acme")


def test_all_filters_are_cleared_in_one_step(visit, agency):
    page = visit(agency, "/?q=clinic&tag=acme&state=error&rule=token-expired")
    page.get_by_role("link", name="Clear filters").click()
    expect(names(page)).to_have_count(8)
    expect(page.get_by_role("link", name="Clear filters")).to_have_count(0)


def test_changes_are_filtered_by_site(visit, agency):
    page = visit(agency, "/changes")
    search(page, "Acme Tea")
    assert set(page.locator(".event .subtle").all_inner_texts()) == {"Acme Tea"}


def test_changes_are_filtered_by_tag_and_keep_their_type(visit, agency):
    page = visit(agency, "/changes?type=tools.changed")
    page.get_by_label("Tag").select_option("rival")
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".event .subtle")).to_have_text(["Rival Coffee"])


@pytest.mark.parametrize(
    ("query", "heading"),
    [("q=clinic&state=healthy", "No site matches"), ("state=healthy", "1 of 8 sites is healthy")],
)
def test_the_heading_follows_the_state_tab(visit, agency, query, heading):
    expect(visit(agency, f"/?{query}").get_by_role("heading", level=1)).to_have_text(heading)


def test_a_page_past_the_end_of_a_list_says_so(visit, agency):
    page, tool = visit(agency, None), "/sites/bakery.test/tool?name=menu&"
    for path in ("/?", "/changes?", "/tokens?", "/deliveries?", "/tags?", "/sites/shop.test?", tool, f"{tool}calls_"):
        page.goto(f"{path}page=9")
        expect(page.get_by_text("This list ends before page 9")).to_be_visible()
    page.get_by_role("link", name="Go to its first page").click()
    expect(page.locator("#call-table")).to_be_visible()
