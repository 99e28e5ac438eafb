"""A client's report in a browser, opened from its file."""

from datetime import timedelta

import pytest
from playwright.sync_api import expect

from auditor.collect import scripts
from auditor.model.base import utcnow
from dashboards.report.document import report_html
from tests.support.agency import SITES


@pytest.fixture(scope="module")
def page(browser, agency, tmp_path_factory):
    urls, now, path = [site["url"] for site in SITES], utcnow(), tmp_path_factory.mktemp("report") / "report.html"
    html = agency.run(agency.story.store.read(report_html, agency.story.config, urls, now - timedelta(2), now, "acme"))
    path.write_text(html, "utf-8")
    with browser.new_page() as page:
        page.loaded = []
        page.on("request", lambda request: page.loaded.append(request.url))
        page.goto(path.as_uri())
        yield page


def test_a_report_needs_no_other_file(page):
    assert len(page.loaded) == 1


def test_a_report_is_accessible(page):
    page.evaluate(f"{scripts.axe()};0")
    assert page.evaluate("axe.run({preload: false})")["violations"] == []


@pytest.mark.parametrize(("media", "width"), [("screen", 360), ("screen", 900), ("screen", 1400), ("print", 670)])
def test_a_report_fits_and_opens_with_its_verdict(page, media, width):
    page.emulate_media(media=media)
    page.set_viewport_size({"width": width, "height": 640})
    assert page.evaluate("document.documentElement.scrollWidth") == width
    expect(page.locator("#verdict")).to_be_in_viewport(ratio=1)


def test_on_paper_no_row_is_split_and_the_appendix_starts_a_page(page):
    page.emulate_media(media="print")
    expect(page.locator("#appendix")).to_have_css("break-before", "page")
    expect(page.locator(".losses tbody tr").first).to_have_css("break-inside", "avoid")


def test_a_sites_text_stays_text(page):
    assert page.locator("img, script, i").count() == 0
    expect(page.get_by_role("heading", name="<i>Clinic</i>").first).to_be_visible()
    assert "<U+202E>" in page.locator("main").inner_text()
