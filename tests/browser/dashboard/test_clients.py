"""What an agency's client is given: a shared link, and a report."""

import re
from datetime import timedelta

import pytest
from playwright.sync_api import expect

from auditor.collect import scripts
from auditor.model.base import utcnow
from auditor.store import shares
from dashboards.report.document import report_html
from tests.support.agency import PRIVATE, SITES
from tests.support.stories import SHOP, failing, loaded, made

HOUR = timedelta(hours=1)


@pytest.fixture
def open_report(browser, tmp_path):
    """From a file, as a client would. It may load nothing else."""

    def open_file(board, urls, now):
        html = board.run(board.story.store.read(report_html, board.story.config, urls, now - 48 * HOUR, now, "acme"))
        path = tmp_path / "report.html"
        path.write_text(html, "utf-8")
        page.goto(path.as_uri())
        return page

    requests = []
    with browser.new_page(viewport={"width": 375, "height": 800}) as page:
        page.on("request", lambda request: requests.append(request.url))
        yield open_file
    assert len(requests) == 1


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
    assert set(page.locator("button, .button").all_text_contents()) == {"Copy"}


def test_an_open_page_says_when_its_link_is_revoked(visit, board):
    page = visit(board, None)
    page.clock.install()
    page.goto(board.share("acme"))
    expect(page.locator("#age")).to_contain_text("Updated")
    board.write(shares.revoke_shares, "acme")
    page.clock.fast_forward(10_000)
    expect(page.get_by_role("alert")).to_contain_text("HTTP 404")


def test_a_report_has_availability_incidents_changes_tokens_and_the_trend(open_report, board):
    good = loaded("search")
    changed = loaded(made("search", "Finds teas."), llms_status=500)
    board.configure({"url": SHOP, "outage_after": 1})
    for hour, seen in enumerate([good, good, failing(), failing(), good, good, good, good, changed, changed]):
        board.story.time_passed = (hour - 10) * HOUR
        board.sweep(seen)
    page = open_report(board, [SHOP], utcnow())
    expect(page.locator(".stats dd").first).to_have_text(re.compile(r"(79\.9\d?|80(\.\d+)?)% of 10 hours.* watched"))
    expect(page.locator(".incidents td")).to_contain_text(["The page did not load", "2 hours"])
    expect(page.locator(".changes td")).to_contain_text(["search changed"])
    expect(page.locator(".tokens td")).to_contain_text(["shop.test", "Chrome", "89 days"])
    expect(page.get_by_role("img", name="Pass ratio: between 75% and 100%")).to_be_attached()


def test_tools_that_were_lost_together_are_one_incident_in_a_report(open_report, board):
    board.sweep(loaded("search", "list_teas", "list_cups"))
    board.sweep(loaded("search"))
    rows = open_report(board, [SHOP], utcnow()).locator(".incidents tbody tr")
    expect(rows).to_have_count(1)
    expect(rows.locator("p")).to_contain_text(["list_cups", "list_teas", "Still open"])


def test_a_report_is_accessible_fits_and_keeps_text_as_text(open_report, agency):
    page = open_report(agency, [site["url"] for site in SITES], utcnow())
    page.evaluate(f"{scripts.axe()};0")
    assert page.evaluate("axe.run({preload: false})")["violations"] == []
    assert page.evaluate("document.documentElement.scrollWidth") == 375
    assert page.locator("img, script, i").count() == 0
    expect(page.get_by_role("heading", name="<i>Clinic</i>")).to_be_visible()
    assert "<U+202E>" in page.locator("main").inner_text()
