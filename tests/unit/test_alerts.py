"""Every real change gives exactly one alert, and nothing else gives any."""

import pytest

from auditor.model.evidence import Refusal
from auditor.store import history, writes
from auditor.store.rows import Paging
from tests.support.stories import SHOP, days_ago, failing, loaded, made

A, AB = loaded("a"), loaded("a", "b")
PAGES = [f"{SHOP}/", f"{SHOP}/cart"]


def test_the_first_sweep_tells_only_errors(story):
    assert story.sweep(loaded("a" * 31)) == []
    assert [finding.rule for finding in story.state.findings] == ["name-too-long"]
    story.rewrite({"url": "other.test"})
    assert story.sweep(loaded("a", days=-1)) == ["opened token-expired"]


def test_a_change_is_confirmed_and_told_once_for_all_pages(story):
    story.rewrite({"url": SHOP, "pages": PAGES})
    story.sweep(AB)
    assert story.sweep(A) == ["b removed breaking"]
    assert list(map(str, story.events[0].data.changes[0].pages)) == PAGES
    assert len(story.jobs) == 4
    assert (story.sweep(A), len(story.jobs)) == ([], 2)
    assert story.sweep(AB) == ["b added info"]


@pytest.mark.parametrize(
    "blip", [A, loaded("a", "b", "c"), loaded("a", "b", days=-1), loaded("a", "b", llms_status=500), failing()]
)
def test_a_change_that_the_second_visit_does_not_show_is_dropped(story, blip):
    story.sweep(AB)
    assert (story.sweep(blip, AB), story.state.health) == ([], "healthy")
    assert story.sweep(AB) == []


def test_each_part_of_a_change_needs_both_visits(story):
    story.sweep(loaded("a", "b", "c"))
    assert story.sweep(AB, A) == ["c removed breaking"]
    assert story.sweep(A, failing()) == []
    assert story.sweep(failing(), A, AB) == []


def test_a_new_or_removed_page_is_no_change(story):
    story.sweep(A)
    story.rewrite({"url": SHOP, "pages": PAGES})
    assert story.sweep({PAGES[0]: A, PAGES[1]: loaded("b" * 31)}) == []
    story.rewrite()
    assert story.sweep(A) == []


def test_an_outage_is_told_after_two_sweeps_and_keeps_the_tools(story):
    story.sweep(A)
    assert [story.sweep(look) for look in (failing(), A, failing())] == [[], [], []]
    assert (story.state.health, story.state.tool_names) == ("down", {"a"})
    assert [story.sweep(look) for look in (failing(), failing(), A)] == [
        ["opened page-unreachable"],
        [],
        ["resolved page-unreachable"],
    ]


def test_an_outage_that_spreads_is_told_again(story):
    story.rewrite({"url": SHOP, "pages": PAGES, "outage_after": 1})
    story.sweep(A)
    assert story.sweep({PAGES[0]: A, PAGES[1]: failing(404)}) == story.sweep(failing()) == ["opened page-unreachable"]
    assert story.sweep(failing()) == []


def test_what_was_cut_short_is_no_change(story):
    story.sweep(AB)
    assert story.sweep(loaded("a", cut_short=["too slow"])) == ["opened evidence-cut-short"]
    assert story.sweep(AB) == ["resolved evidence-cut-short"]


def test_an_expired_token_is_one_cause_and_mends_nothing(story):
    tools = (made("pay", "Opens the till.", ()), "a" * 31)
    assert story.sweep(loaded(*tools, days=0.5)) == ["opened token-expiring"]
    assert story.sweep(loaded(*tools, days=-1))[1:] == ["opened token-expired"]
    assert story.events[0].data.cause == "token-expired"
    assert story.sweep(loaded(*tools)) == [f"{'a' * 31} added info, pay added info", "resolved token-expired"]


def test_the_cause_is_a_rule_about_that_tool(story):
    story.sweep(loaded("a", "b", "c"))
    refused = [Refusal(tool="b", error="InvalidStateError", message="Invalid tool name")]
    story.sweep(loaded("a", "c", refusals=refused))
    assert story.events[0].data.cause == "registration-failed"
    story.sweep(loaded("a", refusals=refused))
    assert story.events[0].data.cause is None


def test_reminders_come_14_7_and_1_days_before_the_end(story):
    days = [30, 13.9, 10, 6.9, 3, 0.9, 0.5]
    told = [
        [event.data.reminder_days for event in story.events]
        for left in days
        if story.sweep(loaded("a", days=left)) is not None
    ]
    assert told == [[], [14], [], [7], [], [1], []]
    assert story.sweep(A) == ["resolved token-expiring"]


def test_once_the_api_has_shipped_no_token_is_a_fault(story):
    story.sweep(A)
    assert [story.sweep(loaded("a", days=left, needs_token=False)) for left in (3, -3)] == [[], []]


def test_a_flapping_tool_opens_one_finding(story):
    story.sweep(AB)
    flips = [story.sweep(look) for look in (A, AB, A, AB, A, AB)]
    assert flips == [["b removed breaking"], ["b added info"], ["b removed breaking"], ["opened tool-flapping"], [], []]
    assert [story.sweep(AB) for _ in range(10)] == [[]] * 9 + [["b added info", "resolved tool-flapping"]]


def test_flips_that_are_explained_or_far_apart_are_no_flapping(story):
    story.sweep(AB)
    assert all(len(story.sweep(look)) == 2 for look in (loaded("a", "b", days=-1), AB) * 3)
    told = [line for look in (A, AB, A, AB) for _ in range(4) for line in story.sweep(look)]
    assert told == ["b removed breaking", "b added info"] * 2


def test_an_enum_of_live_data_is_pointed_out_once_and_can_be_ignored(story):
    def stock(n):
        return loaded(made("a", size={"enum": [f"v{n}"]}))

    told = [line for n in range(6) for line in story.sweep(stock(n))]
    assert told.count("opened enum-churn") == 1
    assert story.state.findings[0].fix.endswith('ignore_paths = ["a:size#enum"]')
    story.rewrite({"url": SHOP, "ignore_paths": ["a:size#enum"]})
    assert (story.sweep(stock(7)), len(story.jobs), story.state.findings) == ([], 1, [])
    assert story.sweep(A) == ["a changed breaking"]


def test_an_ignored_tool_or_rule_is_not_told(story):
    story.sweep(loaded("a" * 31))
    story.rewrite({"url": SHOP, "ignore_tools": ["beta_*"], "ignore_rules": ["name-too-long"]})
    assert story.sweep(loaded("a" * 31, made("beta_1", "x" * 600))) == []


def test_the_ratio(story):
    story.sweep(A)
    assert story.sweep(loaded("a", llms_status=500)) == ["changed ratio"]
    data = story.events[0].data.model_dump(mode="json")
    assert (data["before"], data["after"], data["severity"]) == (
        {"passed": 3, "total": 3},
        {"passed": 3, "total": 4},
        "warning",
    )


def test_a_change_that_comes_with_a_new_browser_says_so(story):
    story.sweep(loaded("a", "b", "c"))
    story.sweep(loaded("a", "b", browser="157.0.1"))
    assert story.events[0].data.browser_changed.model_dump() == {"before": "156.0.1", "after": "157.0.1"}
    story.sweep(loaded("a", browser="157.0.1"))
    assert story.events[0].data.browser_changed is None


@pytest.mark.parametrize(("sites", "expected"), [(3, ["monitor-fault"] * 2), (2, ["page-unreachable"] * 4)])
def test_when_all_sites_fail_we_suspect_ourselves_once(story, sites, expected):
    story.rewrite(*({"url": f"shop{n}.test"} for n in range(sites)))
    for look in (A, failing(), failing(), failing(), A):
        for site in story.config.sites:
            story.sweep(look, site=site.key)
    events = story.read(history.list_events, Paging()).items
    assert [event["data"]["rule"] for event in events] == expected
    assert (events[0]["type"], events[-1]["type"]) == ("finding.resolved", "finding.opened")


def test_a_429_stops_the_sweep_and_retry_after_holds_the_next(story):
    story.rewrite({"url": SHOP, "pages": [f"/{n}" for n in range(9)]})
    story.sweep(A)
    story.sweep(failing(429, "rate-limit", retry_after=600))
    assert len(story.jobs) <= story.config.network.per_host
    assert (story.sweep(A), story.jobs, len(story.state.pages)) == ([], [], 9)


def test_a_discovered_page_may_have_no_tools_and_may_go_away(story):
    story.rewrite({"url": SHOP, "discover": 2})
    story.discovered = [f"{SHOP}/a", f"{SHOP}/b"]
    assert story.sweep({PAGES[0]: A, f"{SHOP}/a": loaded(), f"{SHOP}/b": AB}) == []
    assert story.state.findings == []
    looks = {PAGES[0]: A, f"{SHOP}/a": failing(), f"{SHOP}/b": failing(404)}
    assert [story.sweep(looks) for _ in range(3)] == [[], [], []]
    assert (list(map(str, story.state.pages)), story.state.health) == ([PAGES[0], f"{SHOP}/a"], "healthy")


@pytest.mark.parametrize(
    ("only", "expected"),
    [
        ({}, ["tools.changed", "tools.changed", "finding.opened", "ratio.changed"]),
        ({"events": ["ratio.changed"]}, ["ratio.changed"]),
        ({"min_class": "breaking", "min_severity": "error"}, ["tools.changed", "finding.opened"]),
        ({"tags": ["eu"], "events": "finding.opened"}, ["finding.opened"]),
        ({"tags": ["us"]}, []),
        ({"sites": ["OTHER.test"]}, []),
    ],
)
def test_a_webhook_filters(story, only, expected):
    story.rewrite(
        {"url": SHOP, "tags": ["EU"]}, {"url": "other.test"}, webhooks=[{"url": "https://hooks.test", **only}]
    )
    for look in (A, AB, loaded("a", "b", days=-1, llms_status=500)):
        story.sweep(look)
    assert [each["type"] for each in story.read(history.list_deliveries, Paging()).items][::-1] == expected


@pytest.mark.parametrize(("rule", "until", "sent"), [("", -1, 0), ("token-expired", -1, 1), ("", 1, 2)])
def test_a_mute_keeps_the_history_and_sends_nothing_until_its_date(story, rule, until, sent):
    story.rewrite(webhooks=[{"url": "https://hooks.test"}])
    story.sweep(A)
    story.write(writes.mute, SHOP, rule, days_ago(until))
    assert len(story.sweep(loaded("a", days=-1))) == 2
    assert len(story.read(history.list_deliveries, Paging()).items) == sent
