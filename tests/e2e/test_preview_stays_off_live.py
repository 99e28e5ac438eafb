"""Previews that lead to the live site, whose server must see no call."""

import json

import pytest

from tests.support.kit import enrolled, offer, page, redirect, tool
from tests.support.product import auditor, write_config

ORDER = tool("order", "Orders a tea.", properties={}, required=(), consequentialHint=True)
LEAVE = tool("leave", "Opens the checkout.", properties={}, required=())
WRITE = {"call": "order", "allow_writes": True}


def order_at(url):
    return offer(ORDER, execute=f"fetch('{url}',{{method:'POST',mode:'no-cors'}}).then(()=>'ok')")


@pytest.fixture(scope="module")
def result(shared_web, tmp_path_factory):
    shared_web["shop.test/*"] = enrolled(order_at("/ordered") + '<a id="buy" href="/ordered">Buy</a>')
    shared_web["pr.test/redirects"] = redirect("https://shop.test/")
    shared_web["pr.test/posts"] = page(body=order_at("https://shop.test/ordered"))
    shared_web["pr.test/leaves"] = page(body=offer(LEAVE, execute="{location.href='https://shop.test/';return 'ok'}"))
    site = {
        "url": "shop.test",
        "devices": "desktop",
        "pages": ["/redirects", "/posts"],
        "calls": [{"tool": "order", "allow_writes": True, "page": path} for path in ("/redirects", "/posts")],
        "scenarios": [
            {"name": "redirected", "page": "/redirects", "steps": [WRITE, WRITE | {"always": True}]},
            {"name": "clicks", "page": "/redirects", "steps": [{"click": "#buy"}]},
            {"name": "leaves", "page": "/leaves", "steps": [{"call": "leave"}, WRITE]},
        ],
    }
    config = write_config(tmp_path_factory.mktemp("preview"), network=shared_web.network, sites=[site])
    return auditor("check", "--config", config, "--base-url", "pr.test", "--force", "--json")


def test_no_call_or_step_reaches_the_live_site(result, shared_web):
    assert shared_web.requests("https://shop.test/")
    assert shared_web.requests("/ordered") == []


def test_the_check_fails_and_says_why(result):
    assert result.returncode == 1
    assert "redirected to the live site" in result.stderr


def test_no_call_or_journey_is_said_to_work(result):
    pages = json.loads(result.stdout)["pages"]
    assert "ok" not in [call["outcome"] for each in pages for call in each["calls"] if call["tool"] == "order"]
    assert [each["scenario"] for each in pages if "journey-failed" in str(each["findings"])] == ["redirected", "leaves"]
