"""A journey's steps, and a tool that only some loads have."""

import re

import pytest
from playwright.sync_api import expect
from prometheus_client.parser import text_string_to_metric_families

from tests.support.platform import CANARY
from tests.support.stories import SHOP


def samples(board, name):
    families = text_string_to_metric_families(board.get("/metrics").text)
    return [(each.labels, each.value) for family in families if family.name == name for each in family.samples]


def test_a_journey_is_shown_as_its_steps_and_where_it_stopped(visit, platform):
    journey = visit(platform, "/sites/shop.test").locator(".journey")
    expect(journey.get_by_role("heading")).to_contain_text("stopped at step 2 of 3")
    expect(journey.locator("td.wide")).to_contain_text(["search", "cart is undefined", "get_cart"])
    expect(journey.locator("td[data-label=Outcome]")).to_contain_text(["ok", "failed", "skipped"])
    expect(journey.locator("td[data-label=Time]")).to_have_text(["100 ms", "200 ms", "\N{EN DASH}"])


def test_each_step_has_its_history(visit, platform):
    strip = visit(platform, "/sites/shop.test").locator(".journey .strip").nth(1)
    expect(strip).to_have_accessible_name("It worked in 2 of the last 3 runs")
    expect(strip.locator("title")).to_contain_text(["ok, 200 ms", "slow, 200 ms", "failed, 200 ms"])


def test_a_journey_is_in_the_api(platform):
    (journey,) = platform.api("sites/shop.test")["journeys"]
    assert (journey["name"], journey["stopped_at"]) == ("buy", 2)
    assert [run["steps"][1]["outcome"] for run in journey["history"]] == ["failed", "slow", "ok"]


def test_a_journey_is_in_the_metrics(platform):
    assert samples(platform, "auditor_site_journey_finished") == [({"site": SHOP, "journey": "buy"}, 0)]
    outcomes = [labels["outcome"] for labels, _ in samples(platform, "auditor_site_journey_step")]
    assert outcomes == ["ok", "failed", "skipped"]
    times = samples(platform, "auditor_site_journey_step_duration_seconds")
    assert [(labels["target"], value) for labels, value in times] == [("search", 0.1), ("add_to_cart", 0.2)]


@pytest.mark.parametrize("path", ["/sites/canary.test", "/sites/canary.test/tool?name=pay"])
def test_a_mix_is_shown_with_its_share_and_a_bad_load(visit, platform, path):
    page = visit(platform, path)
    expect(page.locator(".evidence")).to_contain_text(re.compile(r"\d+ of \d+ loads fail"))
    expect(page.locator(".evidence")).to_contain_text("/pay.js")
    expect(page.locator("h1 .pill, td[data-label=Status]").filter(has_text="intermittent")).to_have_count(1)


def test_the_api_and_the_metrics_give_the_same_share(platform):
    (incident,) = platform.api("sites/canary.test")["incidents"]
    mix = platform.api("sites/canary.test/tool?name=pay")["mix"]
    assert mix == incident["mix"] | {"pages": [f"{CANARY}/"]}
    assert 0 < mix["bad_loads"] < mix["loads"]
    labels = {"site": CANARY, "tool": "pay", "cause": "script-failed"}
    assert samples(platform, "auditor_site_tool_bad_loads_ratio") == [(labels, mix["bad_loads"] / mix["loads"])]
