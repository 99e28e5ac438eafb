"""Alerts that do not get through, and alerts that were not sent."""

import pytest
from playwright.sync_api import expect

from auditor.alerts.sender import Sender
from tests.support.dashboard import serving_board
from tests.support.kit import text
from tests.support.stories import SHOP, loaded


@pytest.fixture
def outage(tmp_path, shared_web):
    """Two alerts wait for a receiver that answers 503."""
    hook = shared_web.local("/hook")
    shared_web[hook] = text("", status=503)
    with serving_board(tmp_path, {"url": SHOP}, webhooks=[{"url": hook, "name": "ops"}]) as board:
        for tools in (["search"], ["search", "list_teas"], ["search", "list_teas", "list_cups"]):
            board.sweep(loaded(*tools))
        board.run(Sender(board.story.store, board.story.config).flush())
        shared_web.seen.clear()
        yield board


@pytest.fixture
def receiver_is_back(outage, shared_web):
    shared_web[shared_web.local("/hook")] = text("")


def send_row(page, alert):
    page.get_by_role("row").filter(has_text=alert).get_by_role("button").click()


def test_a_receiver_that_is_down_has_a_banner_and_is_under_failed(visit, outage):
    page = visit(outage, "/")
    expect(page.locator("#banners")).to_contain_text("Alerts are not getting through to ops")
    page.get_by_role("link", name="See the 2 undelivered alerts").click()
    expect(page.locator("#tab-failed")).to_have_attribute("aria-current", "true")
    expect(page.locator("td[data-label=Result]")).to_contain_text(["Waiting for its turn", "HTTP 503"])


def test_send_again_says_that_it_did_not_get_through(visit, outage):
    page = visit(outage, "/deliveries?status=failed")
    send_row(page, "list_teas added")
    expect(page.get_by_role("alert")).to_contain_text("It did not get through to ops (HTTP 503)")
    expect(page.locator("#tab-failed")).to_have_attribute("aria-current", "true")


@pytest.mark.usefixtures("receiver_is_back")
def test_a_delivery_that_is_not_the_oldest_is_sent_and_ends_the_banner(visit, outage, shared_web):
    page = visit(outage, "/deliveries")
    send_row(page, "list_cups added")
    expect(page.get_by_role("alert")).to_have_text("It was delivered to ops.")
    expect(page.locator("#banners")).to_be_empty()
    assert b"list_cups" in shared_web.seen[-1].body


@pytest.mark.usefixtures("receiver_is_back")
def test_a_duplicate_is_sent_only_after_asking(visit, outage, shared_web):
    page = visit(outage, "/deliveries", java_script_enabled=False)
    send_row(page, "list_teas added")
    expect(page.get_by_role("alert")).to_have_text("It was delivered to ops.")
    send_row(page, "list_teas added")
    expect(page.get_by_role("alert")).to_contain_text("makes a duplicate")
    assert len(shared_web.seen) == 1
    page.get_by_role("button", name="Send a duplicate").click()
    expect(page.get_by_role("alert")).to_have_text("It was delivered to ops.")
    first, second = shared_web.seen
    assert first.headers["webhook-id"] == second.headers["webhook-id"]


@pytest.mark.usefixtures("receiver_is_back")
def test_nothing_is_said_to_be_delivered_to_a_receiver_that_has_left(visit, outage):
    page = visit(outage, "/deliveries", java_script_enabled=False)
    send_row(page, "list_teas added")
    outage.configure(webhooks=[])
    send_row(page, "list_teas added")
    expect(page.get_by_role("alert")).to_contain_text("It did not get through to ops (not sent: it is no longer")
    expect(page.locator("#banners")).to_contain_text("auditor webhooks move ops NEW")


@pytest.mark.parametrize(
    ("filters", "mute", "reason"),
    [({}, "2099-01-01", "it was muted"), ({"min_class": "breaking"}, "", "no receiver's filters matched")],
)
def test_an_alert_that_was_not_sent_says_why(visit, board, shared_web, filters, mute, reason):
    board.configure(webhooks=[{"url": shared_web.local("/hook"), **filters}])
    board.sweep(loaded("search"))
    board.post("/api/sites/shop.test/mute", {"until": mute})
    board.sweep(loaded("search", "list_teas"))
    page = visit(board, "/changes")
    page.get_by_role("link", name="list_teas added").click()
    expect(page.locator(".empty")).to_contain_text(reason)


def test_a_muted_event_has_a_mark_that_a_client_does_not_see(visit, board, shared_web):
    board.configure({"url": SHOP, "tags": ["acme"]}, webhooks=[{"url": shared_web.local("/hook")}])
    board.sweep(loaded("search"))
    board.sweep(loaded("search", "list_cups"))
    board.post("/api/sites/shop.test/mute", {"until": "2099-01-01"})
    board.sweep(loaded("search", "list_cups", "list_teas"))
    muted = visit(board, "/changes").locator(".event", has_text="muted")
    expect(muted).to_contain_text(["list_teas added"])
    assert "muted" not in visit(board, board.share("acme") + "changes").content()


def test_send_again_shows_that_it_is_sending(visit, outage):
    page = visit(outage, "/deliveries")
    # A page that is being left cannot be read, so the form is stopped after our script has seen it.
    page.evaluate("addEventListener('submit', (event) => event.preventDefault())")
    send_row(page, "list_teas added")
    expect(page.get_by_role("button", name="Sending…")).to_be_disabled()


def test_the_error_of_send_again_goes_when_a_later_try_succeeds(visit, outage, shared_web):
    page = visit(outage, None)
    page.clock.install()
    page.goto("/deliveries")
    send_row(page, "list_teas added")
    expect(page.locator("#message")).to_contain_text("It did not get through")
    expect(page.locator("#age")).to_contain_text("Updated")
    shared_web[shared_web.local("/hook")] = text("")
    outage.run(Sender(outage.story.store, outage.story.config).flush())
    page.clock.fast_forward(10_000)
    expect(page.locator("#message")).to_have_text("It was delivered to ops.")


def test_alerts_whose_receiver_has_left_are_called_stranded(visit, outage):
    outage.configure(webhooks=[])
    outage.run(Sender(outage.story.store, outage.story.config).flush())
    page = visit(outage, "/")
    expect(page.locator("#banners code")).to_have_text(["auditor webhooks move ops NEW", "auditor webhooks drop ops"])
    page.get_by_role("link", name="See the 2 undelivered alerts").click()
    expect(page.locator("tbody .pill")).to_contain_text(["stranded", "stranded"])
    expect(page.locator("td[data-label=Result]")).to_have_text(["Its receiver has left the config"] * 2)


@pytest.mark.usefixtures("receiver_is_back")
def test_a_refused_duplicate_says_so_and_leaves_its_row_delivered(visit, outage, shared_web):
    page = visit(outage, "/deliveries", java_script_enabled=False)
    send_row(page, "list_teas added")
    shared_web[shared_web.local("/hook")] = text("", status=400)
    send_row(page, "list_teas added")
    page.get_by_role("button", name="Send a duplicate").click()
    expect(page.get_by_role("alert")).to_contain_text("It did not get through to ops (the duplicate failed: HTTP 400")
    expect(page.get_by_role("row").filter(has_text="list_teas added").locator(".pill")).to_contain_text("delivered")
