"""A tag's report and links, as the agency sees them."""

import json
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from auditor.model.base import utcnow
from tests.support.stories import loaded


def test_a_tags_sites_lead_to_its_report_which_keeps_its_styles(visit, agency):
    page = visit(agency, "/?tag=rival")
    page.get_by_role("link", name="This tag's report").click()
    expect(page.locator("body")).to_contain_text("Rival Coffee")
    expect(page.locator("body")).not_to_contain_text("Acme")
    assert page.evaluate("document.styleSheets[0].cssRules.length") > 0


def test_a_tag_offers_a_report_on_the_last_calendar_month(visit, agency):
    last_month = utcnow().replace(day=1) - timedelta(days=1)
    page = visit(agency, "/tags?tag=rival")
    page.get_by_role("link", name=f"{last_month:%B %Y}").click()
    expect(page.locator("header")).to_contain_text(f"{last_month:%b}")
    assert f"since={last_month:%Y-%m}-01&until={utcnow():%Y-%m}-01" in page.url


def test_a_tag_lists_its_links_and_says_how_to_make_one(visit, board):
    board.configure({"url": "https://shop.test", "tags": ["acme"]})
    board.sweep(loaded("search"))
    page = visit(board, "/tags")
    expect(page.locator("#tag-acme")).to_contain_text("None yet")
    expect(page.locator("#tag-acme code")).to_have_text(["auditor share acme"])
    link = board.share("acme")
    page.reload()
    expect(page.locator("#tag-acme dd p", has_text="Made")).to_have_count(1)
    expect(page.locator("#tag-acme code").last).to_have_text("auditor share acme --revoke")
    assert link.split("/")[2] not in page.content() + json.dumps(board.api("tags"))


@pytest.mark.parametrize(
    ("query", "status"), [("tag=nobody", 404), ("tag=acme&since=soon", 400), ("tag=acme&since=2099-01-01", 400)]
)
def test_a_report_that_cannot_be_made_says_why(agency, query, status):
    assert agency.get(f"/report?{query}").status == status
