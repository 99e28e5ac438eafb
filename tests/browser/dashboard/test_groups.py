"""One cause on several sites is one row, and one Accept."""

import json

import pytest
from playwright.sync_api import expect

from tests.support.platform import SCRIPT, SHOPS, SITES, drop_a_tool_from_the_platform, from_platform
from tests.support.stories import loaded


@pytest.fixture
def shops(board):
    board.configure(*SITES[:3])
    drop_a_tool_from_the_platform(board)
    return board


def states(board):
    return {site["url"]: site["state"] for site in board.api("sites")["sites"]}


def removal(board):
    return board.api("changes?type=tools.changed&q=get_reviews")["events"][-1]["id"]


@pytest.mark.parametrize("typed", ["GET_REV", SCRIPT, "cdn.platform.test", "cdn.platform.test/webmcp.js?v=7"])
def test_a_group_is_one_row_that_its_tool_or_script_finds(visit, platform, typed):
    page = visit(platform, "/changes")
    page.get_by_role("searchbox").fill(typed)
    page.get_by_role("button", name="Filter").click()
    expect(page.locator(".event")).to_contain_text(["get_reviews removed on 3 sites"])
    expect(page.locator(".event")).to_contain_text("cdn.platform.test/webmcp.js")


def test_a_row_leads_to_its_sites_and_their_own_changes(visit, platform):
    page = visit(platform, "/changes")
    page.get_by_role("link", name="3 sites", exact=True).click()
    expect(page.locator("#group li a")).to_have_text(["tea.test", "cups.test", "pots.test"])
    page.get_by_role("link", name="See the changes of all 3 sites").click()
    expect(page.locator(".event")).to_have_count(6)


def test_the_api_still_lists_each_sites_event(platform):
    events = platform.api("changes?type=tools.changed&q=get_reviews")["events"]
    assert sorted(event["data"]["site"] for event in events) == sorted(SHOPS)


def test_a_client_sees_only_their_own_sites_of_a_group(visit, platform):
    page = visit(platform, platform.share("acme") + "changes")
    page.get_by_role("link", name="2 sites").click()
    expect(page.locator("#group li")).to_have_count(2)
    assert "pots" not in page.content()
    expect(page.get_by_role("button")).to_have_count(0)


def test_one_accept_ends_the_loss_everywhere(visit, shops):
    page = visit(shops, "/changes")
    page.get_by_role("button", name="Accept the loss on all 3 sites").click()
    expect(page.get_by_role("alert")).to_contain_text("accepted on every site")
    assert set(states(shops).values()) == {"healthy"}
    page.goto("/changes")
    expect(page.locator(".event")).to_contain_text(["(accepted) on 3 sites", "get_reviews removed on 3 sites"])
    expect(page.get_by_role("button", name="Accept")).to_have_count(0)


def test_that_accept_leaves_the_losses_that_have_another_cause(shops):
    tea, cups, pots = SHOPS
    shops.sweep(loaded("list_teas"), site=tea)
    for seen in (loaded("search", "get_reviews"), loaded("search")):
        shops.sweep(seen, site=cups)
    shops.sweep(from_platform("search"), site=pots)
    answer = shops.post(f"/api/changes/{removal(shops)}/accept", {})
    assert json.loads(answer.text)["accepted"] == {tea: ["get_reviews"], pots: ["get_reviews"]}
    assert states(shops) == {tea: "error", cups: "error", pots: "healthy"}
    assert shops.post(f"/api/changes/{removal(shops)}/accept", {}).status == 404
