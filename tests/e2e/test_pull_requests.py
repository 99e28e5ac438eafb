"""`auditor check` as the gate of a pull request: previews, baselines and JUnit."""

import json
from xml.etree import ElementTree

import pytest

from tests.support.kit import enrolled, offer, page, tool
from tests.support.product import auditor, write_config

KEY = "the-key-of-the-shop"


@pytest.fixture(scope="module")
def folder(shared_web, tmp_path_factory):
    """A repository with a config, and a baseline of the live shop."""
    folder = tmp_path_factory.mktemp("repository")
    shared_web["shop.test"] = enrolled(offer("search"))
    shared_web["shop.test/cart"] = enrolled(offer("get_total"))
    shop = {
        "url": "shop.test",
        "pages": ["/", "/cart"],
        "headers": {"X-Key": KEY},
        "expect": [{"tool": "get_total", "page": "/cart"}],
        "calls": [{"tool": "search", "input": {"query": "tea"}}],
    }
    write_config(folder, network=shared_web.network, sites=[shop, "other.test"])
    saving = auditor(
        "check", "shop.test", "shop.test/cart", "--save-baseline", "baseline.json", *shared_web.flags, cwd=folder
    )
    assert saving.returncode == 0
    return folder


def check_preview(folder, host, *flags, **options):
    site = ("--config", "config.toml", "--site", "shop.test")
    return auditor("check", *site, "--base-url", host, "--force", *flags, cwd=folder, **options)


@pytest.fixture(scope="module")
def broken_preview(shared_web, folder):
    shared_web["broken.test"] = page(body=offer("search", execute="'ok'"))
    shared_web["broken.test/cart"] = page(body=offer("get_items"))
    shared_web.seen.clear()
    result = check_preview(folder, "broken.test", "--junit", "out/junit.xml", "--json", env={"GITHUB_ACTIONS": "true"})
    result.requests = list(shared_web.seen)
    return result


def test_a_missing_contract_tool_on_a_preview_exits_1(broken_preview):
    assert broken_preview.returncode == 1


def test_the_missing_tool_is_in_the_junit_file(broken_preview, folder):
    (case,) = ElementTree.parse(folder / "out/junit.xml").findall(".//testcase[failure]")
    assert (case.get("classname"), case.get("name")) == ("broken.test./cart", "contract-broken")
    assert "get_total is not registered" in case.find("failure").text


def test_the_missing_tool_is_an_annotation_on_standard_error(broken_preview):
    (line,) = [line for line in broken_preview.stderr.splitlines() if line.startswith("::error ")]
    assert "get_total is not registered" in line


def test_the_configs_calls_run_on_the_preview(broken_preview):
    (call,) = json.loads(broken_preview.stdout)["pages"][0]["calls"]
    assert call["outcome"] == "ok"


def test_no_live_site_is_visited_and_the_preview_gets_no_credentials(broken_preview):
    hosts = {seen.headers["host"] for seen in broken_preview.requests}
    assert "broken.test" in hosts
    assert hosts.isdisjoint({"shop.test", "www.shop.test", "other.test"})
    assert all("x-key" not in seen.headers for seen in broken_preview.requests)


@pytest.fixture(scope="module")
def grown_preview(shared_web, folder):
    shared_web["grown.test"] = page(body=offer("search", "more", execute="'ok'"))
    shared_web["grown.test/cart"] = page(body=offer("get_total"))
    return check_preview(folder, "grown.test", "--send-credentials", "--baseline", "baseline.json")


def test_an_added_tool_passes_the_baseline(grown_preview):
    assert grown_preview.returncode == 0
    assert "more added" in grown_preview.stdout


def test_a_flag_sends_the_credentials_to_the_preview(grown_preview, shared_web):
    assert shared_web.requests("https://grown.test/cart")[0].headers["x-key"] == KEY


@pytest.fixture(scope="module")
def one_changed_page(shared_web, folder):
    shared_web["changed.test"] = page(body=offer(tool("search", "`<b>` @all", required=("query", "page"))))
    flags = ("--force", "--baseline", "baseline.json", "--markdown", *shared_web.flags)
    return auditor("check", "changed.test", *flags, cwd=folder)


def test_a_breaking_change_fails_the_baseline(one_changed_page):
    assert one_changed_page.returncode == 1
    assert "- **breaking**: `search` changed: `` page is new and required;" in one_changed_page.stdout


def test_markdown_warns_of_forced_mode_and_of_the_page_that_was_not_compared(one_changed_page):
    forced, not_compared = [line for line in one_changed_page.stdout.splitlines() if line.startswith(">")]
    assert "**Forced mode.**" in forced
    assert "`https://shop.test/cart`" in not_compared


def test_a_baseline_with_no_url_checks_all_of_its_pages(shared_web, folder):
    shared_web["shop.test/cart"] = enrolled(offer("get_items"))
    result = auditor("check", "--baseline", "baseline.json", "--json", *shared_web.flags, cwd=folder)
    comparison = json.loads(result.stdout)["baseline"]
    assert result.returncode == 1
    assert comparison["not_checked"] == []
    assert [change["tool"] for change in comparison["changes"] if change["kind"] == "removed"] == ["get_total"]
