"""What an agency's client is given: a shared link."""

from playwright.sync_api import expect

from auditor.store import shares
from tests.support.agency import PRIVATE
from tests.support.stories import SHOP, loaded


def test_every_link_of_a_shared_page_stays_within_the_share(visit, agency):
    link = agency.url + agency.share("acme")
    page = visit(agency, None)
    for path in ("", "sites/shop.test", "sites/shop.test/tool?name=search", "changes", "tokens", "rules", "no/such"):
        page.goto(link + path)
        targets = page.locator("[href], [src]").evaluate_all("nodes => nodes.map((node) => node.href ?? node.src)")
        assert [url for url in targets if url.startswith(agency.url) and not url.startswith(link)] == []
        assert [word for word in PRIVATE if word in page.content().lower()] == []
        expect(page.get_by_role("link", name="Deliveries")).to_have_count(0)


def test_a_client_follows_an_incident_but_cannot_act(visit, agency):
    page = visit(agency, agency.share("acme"))
    page.locator(".problem").get_by_role("link", name="A script did not load").click()
    expect(page.get_by_role("img", name="Screenshot of")).not_to_have_js_property("naturalWidth", 0)
    expect(page.locator("article:target")).to_contain_text("The site's developer should make that file load again.")
    expect(page.locator("button, .button")).to_have_count(0)


def test_an_open_page_drops_its_data_when_its_link_is_revoked(visit, board):
    board.configure({"url": SHOP, "name": "Acme Tea", "tags": ["acme"]})
    board.sweep(loaded("search"))
    page = visit(board, None)
    page.clock.install()
    page.goto(board.share("acme") + "sites/shop.test")
    expect(page.locator("#age")).to_contain_text("Updated")
    board.write(shares.revoke_shares, "acme")
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("revoked")
    assert "acme" not in page.content().lower()
