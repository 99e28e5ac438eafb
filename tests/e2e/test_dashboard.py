"""What needs a whole monitor: real sweeps, its config file, and the commands that run beside it."""

from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from auditor.collect.browser.executable import find_browser
from tests.support.kit import enrolled, iframe, offer, text
from tests.support.monitor import serve_config, serving_monitor
from tests.support.product import auditor, eventually, fetch

expect.set_options(timeout=120_000)


def shop(*tools):
    return enrolled(offer(*tools) + iframe("https://widget.test/") + iframe("javascript:'<b>x</b>'"))


@pytest.fixture(scope="module")
def monitor(shared_web, tmp_path_factory):
    web, folder = shared_web, tmp_path_factory.mktemp("dashboard")
    web["shop.test"], web["widget.test"], web[web.local("/hook")] = shop("search"), enrolled(), text("")
    settings = {
        "network": web.network,
        "sites": [{"url": "shop.test", "name": "Acme Tea", "tags": ["acme"], "cron": "0 0 29 2 *"}],
        "webhooks": [{"url": web.local("/hook")}],
    }
    with serving_monitor(folder, **settings) as served:
        served.folder, served.settings = folder, settings
        yield served.swept()


@pytest.fixture(scope="module")
def page(monitor):
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=find_browser(None)).new_page(base_url=monitor.url)
        page.set_default_timeout(120_000)
        yield page


def test_a_blocked_frame_is_marked_in_the_tree_of_frames(page):
    page.goto("/sites/shop.test")
    expect(page.locator(".tree .broken")).to_contain_text("https://widget.test/")
    assert page.locator("a[href^=javascript]").count() == 0


def test_check_now_shows_the_result_as_it_arrives(page, shared_web):
    page.goto("/sites/shop.test")
    shared_web["shop.test"] = shop("search", "brand_new")
    page.get_by_role("button", name="Check now").press("Enter")
    expect(page.get_by_role("link", name="brand_new added")).to_be_visible()
    expect(page.get_by_role("button", name="Check now")).to_be_enabled()


def test_an_alerts_link_leads_to_its_event(page, shared_web):
    alert = eventually(lambda: shared_web.requests("/hook"))[0].json()
    page.goto(urlsplit(alert["data"]["link"]).path)
    expect(page.get_by_role("heading", level=1)).to_contain_text("A frame may not offer tools")


def test_a_link_is_shared_and_revoked_while_the_monitor_runs(monitor):
    link = monitor.url + urlsplit(auditor("share", "acme", cwd=monitor.folder).stdout.strip()).path
    assert "Acme Tea" in fetch(link).text
    auditor("share", "acme", "--revoke", cwd=monitor.folder)
    assert fetch(link).status == 404


def test_a_report_is_utf8_whatever_the_terminal_is(monitor):
    result = auditor("report", "--tag", "acme", "--title", "Thé", cwd=monitor.folder, env={"PYTHONIOENCODING": "ascii"})
    assert "Thé" in result.stdout


def test_a_changed_prefix_needs_no_restart(monitor):
    dashboard = {"listen": "127.0.0.1:0", "url": "https://audit.test/webmcp"}
    serve_config(monitor.folder, dashboard=dashboard, **monitor.settings)
    assert eventually(lambda: fetch(f"{monitor.url}/webmcp/api/sites").status == 200)
