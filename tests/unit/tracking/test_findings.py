"""Each finding is sent once when it opens, and once when it ends."""

from datetime import timedelta

import pytest

from auditor.model.report import Host
from tests.support.stories import CART, HOME, SHOP, failing, finding, loaded, made, reported

A = loaded("a")
TWO_PAGES = {"url": SHOP, "pages": [HOME, CART]}
WWW = "https://www.shop.test"
HOSTS = [Host(origin=SHOP, state="covered"), Host(origin=WWW, state="uncovered")]


def frames(*urls):
    return reported(A, *(finding("frame-not-delegated", f"{url} attribute") for url in urls))


def with_uncovered_sibling(job):
    """A page that reports on the sibling host if its job asks for that."""
    visit = reported(A, finding("host-uncovered", WWW), hosts=HOSTS)
    with_uncovered_sibling.edits[job.key] = visit.edit if job.sibling_host else lambda report: report
    return visit(job)


with_uncovered_sibling.edits = {}
with_uncovered_sibling.edit = lambda report: with_uncovered_sibling.edits[report.key](report)


def test_an_outage_of_one_sweep_is_not_sent_and_keeps_the_tools(story):
    assert story.sweeps([A, failing(), A, failing()]) == []
    assert story.state.health == "down"
    assert story.state.tool_names == {"a"}


def test_an_outage_of_two_sweeps_is_sent_and_so_is_its_end(story):
    story.sweeps([A, failing()])
    assert story.sweep(failing()) == ["opened page-unreachable"]
    assert story.sweeps([failing(), A]) == ["resolved page-unreachable"]


def test_an_outage_that_spreads_is_sent_again(story):
    story.rewrite(TWO_PAGES | {"outage_after": 1})
    assert story.sweeps([A, {HOME: A, CART: failing(404)}, failing(), failing()]) == ["opened page-unreachable"] * 2


def test_an_outage_is_resolved_even_if_another_page_has_just_failed(story):
    story.rewrite(TWO_PAGES)
    story.sweeps([A, *[{HOME: A, CART: failing()}] * 2])
    assert story.sweep({HOME: failing(), CART: A}) == ["resolved page-unreachable"]


def test_an_error_that_another_replaced_is_resolved_together_with_it(story):
    story.sweeps([A, failing(), failing()])
    assert story.sweeps([failing(403, "wall")] * 2) == ["opened page-blocked"]
    assert sorted(story.sweep(A)) == ["resolved page-blocked", "resolved page-unreachable"]


def test_an_error_that_returns_after_it_was_replaced_is_sent_again(story):
    story.sweeps([A, failing(), failing(), failing(403, "wall")])
    assert story.sweep(failing()) == ["opened page-unreachable"]


def test_a_warning_that_becomes_an_error_is_not_resolved(story):
    story.sweeps([A, reported(A, finding("legacy-api", severity="warning"))])
    assert story.sweep(reported(A, finding("legacy-api"))) == ["opened legacy-api"]


@pytest.mark.parametrize(("sites", "expected"), [(3, "monitor-fault"), (2, "page-unreachable")])
def test_when_three_or_more_sites_all_give_no_answer_no_site_is_blamed(story, sites, expected):
    story.rewrite(*({"url": f"shop{n}.test"} for n in range(sites)))
    for visit in (A, *[failing(None)] * 3, A):
        for site in story.config.sites:
            story.sweep(visit, site=site.key)
    assert {row["data"]["rule"] for row in story.rows("SELECT data FROM events")} == {expected}


def test_the_end_of_a_warning_that_was_never_sent_is_only_history(story):
    assert story.sweeps([loaded(made("a", "Long. " * 100)), A]) == ["a changed review"]
    assert story.rows("SELECT suppressed FROM events WHERE type = 'finding.resolved'") == [{"suppressed": "baseline"}]


def test_ignoring_a_warning_that_was_sent_ends_it(story):
    story.sweeps([A, loaded("a", days=3)])
    story.rewrite({"url": SHOP, "ignore_rules": ["token-expiring"]})
    assert story.sweep(loaded("a", days=3)) == ["resolved token-expiring"]
    assert story.events[0].data.resolution == "ignored"


def test_an_expired_token_resolves_none_of_the_findings_that_it_hides(story):
    fails = finding("call-failed", "a", ["a"])
    story.sweep(reported(loaded("a", days=0.5), fails))
    assert story.sweep(loaded("a", days=-1)) == ["a removed breaking", "opened token-expired"]
    assert story.sweep(reported(A, fails)) == ["a added info", "resolved token-expiring", "resolved token-expired"]


def test_a_new_page_sets_its_baseline(story):
    story.sweep(A)
    story.rewrite(TWO_PAGES)
    assert story.sweep({HOME: A, CART: loaded("b" * 31)}) == []


def test_a_page_that_leaves_the_config_resolves_what_was_sent_for_it(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: A, CART: reported(loaded("b" * 31), finding("call-failed", "b"))})
    story.rewrite()
    assert story.sweep(A) == ["resolved call-failed"]
    assert story.events[0].data.resolution == "page-left"


def test_renaming_a_scenario_sends_nothing(story):
    for name, expected in (("old", ["opened call-failed"]), ("new", [])):
        story.rewrite({"url": SHOP, "scenarios": [{"name": name, "page": "/cart", "steps": [{"click": "a"}]}]})
        assert story.sweep({HOME: A, CART: reported(loaded("b"), finding("call-failed", "b"))}) == expected


def test_reminders_come_14_7_and_1_days_before_a_token_ends(story):
    visit, reminders = loaded("a", days=13.9), []
    for days in (0, 4, 7, 10, 13, 13.5):
        story.time_passed = timedelta(days=days)
        story.sweep(visit)
        reminders.append([event.data.reminder_days for event in story.events])
    assert reminders == [[14], [], [7], [], [1], []]


def test_a_renewed_token_resolves_the_reminder(story):
    assert story.sweeps([loaded("a", days=3), A]) == ["opened token-expiring", "resolved token-expiring"]


def test_pages_whose_tokens_have_different_dates_each_get_their_reminders(story):
    story.rewrite(TWO_PAGES)
    visits, reminders = {HOME: loaded("a", days=13), CART: loaded("a", days=8)}, []
    for days in (0, 2, 6.5, 7.5):
        story.time_passed = timedelta(days=days)
        story.sweep(visits)
        reminders += [(str(*event.data.pages), event.data.reminder_days) for event in story.events]
    assert reminders == [(CART, 14), (HOME, 14), (CART, 7), (HOME, 7), (CART, 1)]


def test_the_open_reminder_has_the_earliest_date(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: loaded("a", days=13), CART: loaded("a", days=3)})
    assert story.state.findings[0].reminder_days == 7


def test_a_known_token_on_another_page_is_no_new_reminder(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: loaded("a", days=3), CART: A})
    assert story.sweep(loaded("a", days=3)) == []


def test_once_the_api_has_shipped_no_token_is_a_fault(story):
    assert story.sweeps([A, loaded("a", days=3, needs_token=False), loaded("a", days=-3, needs_token=False)]) == []


def test_a_new_version_in_a_frames_url_does_not_reopen_its_finding(story):
    story.sweep(frames("https://w.test/4.0.0/pay.html"))
    assert story.sweeps(frames(f"https://w.test/4.{n}.0/pay.html") for n in (1, 2)) == []
    assert story.sweep(A) == ["resolved frame-not-delegated"]
    assert story.events[0].data.subject == "https://w.test/4.0.0/pay.html attribute"


def test_a_version_that_reaches_one_page_after_another_does_not_reopen_the_finding(story):
    story.rewrite(TWO_PAGES)
    old, new = frames("https://w.test/1/pay.html"), frames("https://w.test/2/pay.html")
    assert story.sweeps([old, {HOME: new, CART: old}, new]) == ["opened frame-not-delegated"]


def test_a_second_blocked_frame_of_one_origin_has_its_own_finding(story):
    story.sweep(frames("https://w.test/1.0/a.html"))
    assert story.sweep(frames("https://w.test/1.0/a.html", "https://w.test/2.0/a.html")) == [
        "opened frame-not-delegated"
    ]


def test_another_blocked_frame_in_place_of_a_fixed_one_is_sent(story):
    story.sweep(frames("https://w.test/pay.html"))
    assert story.sweep(frames("https://w.test/map.html")) == [
        "opened frame-not-delegated",
        "resolved frame-not-delegated",
    ]


def test_the_first_page_that_loads_checks_the_sibling_host(story):
    story.rewrite(TWO_PAGES)
    assert story.sweep({HOME: failing(), CART: with_uncovered_sibling}) == ["opened host-uncovered"]


def test_the_sibling_hosts_error_stays_open_as_the_duty_moves(story):
    story.rewrite(TWO_PAGES | {"outage_after": 9})
    first_fails = {HOME: failing(), CART: with_uncovered_sibling}
    story.sweep(with_uncovered_sibling)
    for visits in (first_fails, first_fails, with_uncovered_sibling, with_uncovered_sibling):
        assert story.sweep(visits) == []
        assert story.open_rules.count("host-uncovered") == 1
    assert [job.url for job in story.jobs if job.sibling_host] == [HOME]


def test_the_sibling_hosts_error_is_resolved_while_the_first_page_is_down(story):
    story.rewrite(TWO_PAGES | {"outage_after": 9})
    story.sweep(with_uncovered_sibling)
    assert story.sweep({HOME: failing(), CART: A}) == ["resolved host-uncovered"]


def test_a_first_page_that_stays_down_costs_no_extra_visit(story):
    story.rewrite(TWO_PAGES)
    story.sweeps([A, *[{HOME: failing(), CART: A}] * 2])
    assert sorted((job.url, job.sibling_host) for job in story.jobs) == [(HOME, False), (CART, True)]


def test_a_site_that_is_down_still_reports_on_its_sibling_host(story):
    down = reported(failing(), finding("host-uncovered", WWW), hosts=HOSTS)
    assert story.sweeps([A, down, down]) == ["opened host-uncovered", "opened page-unreachable"]


def test_a_failed_visit_does_not_judge_the_sibling_host_while_another_page_loads(story):
    story.rewrite(TWO_PAGES | {"outage_after": 1})
    down = reported(failing(), finding("host-uncovered", WWW), hosts=HOSTS)
    assert story.sweeps([A, {HOME: down, CART: A}]) == ["opened page-unreachable"]


def test_a_page_that_lacks_only_the_token_is_pointed_to_one_that_has_it(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: A, CART: reported(A, finding("token-missing", SHOP), tokens=[])})
    assert story.events[0].data.fix.startswith(f"{HOME} has a working token.")


def test_an_outage_that_was_sent_stays_open_when_we_start_to_suspect_our_network(story):
    story.rewrite(*({"url": f"shop{n}.test"} for n in range(3)))
    first, *others = story.config.sites_by_key
    for site in story.config.sites_by_key:
        story.sweep(A, site=site)
    story.sweeps([failing(None)] * 2)
    for site in others:
        story.sweep(failing(None), site=site)
    assert story.sweep(failing(None), site=first) == []


def test_an_error_about_a_tool_that_has_gone_is_resolved(story):
    story.sweep(reported(loaded("a", "b"), finding("call-failed", "b", ["b"])))
    assert "resolved call-failed" in story.sweep(A)
    assert story.events[-1].data.resolution == "replaced"


def test_a_warning_about_a_tool_that_never_registered_is_resolved(story):
    story.sweeps([A, reported(A, finding("tools-need-interaction", "", ["b"]))])
    assert story.sweep(A) == ["resolved tools-need-interaction"]


def test_a_break_in_the_next_browser_is_sent_in_a_first_sweep_and_so_is_its_end(story):
    breaks = reported(A, finding("breaks-in-next-browser", "legacy-api", ["a"]))
    assert story.sweeps([breaks, A]) == ["opened breaks-in-next-browser", "resolved breaks-in-next-browser"]


def test_a_second_failing_call_of_a_tool_has_its_own_finding(story):
    first, second = finding("call-failed", "a"), finding("call-failed", "a call 2")
    story.sweep(reported(A, first))
    assert story.sweep(reported(A, first, second)) == ["opened call-failed"]


def test_a_page_that_simply_has_no_tools_resolves_what_it_no_longer_has(story):
    story.sweeps([A, reported(A, finding("frame-wildcard", "https://w.test"))])
    assert "resolved frame-wildcard" in story.sweep(loaded())


def test_a_long_warning_period_still_gets_the_14_day_reminder(story):
    story.rewrite({"url": SHOP, "expiry_warning_days": 30})
    story.sweep(loaded("a", days=20))
    story.time_passed = timedelta(days=7)
    assert story.sweep(loaded("a", days=20)) == ["opened token-expiring"]


def test_an_outage_that_begins_as_another_pages_ends_has_its_own_start(story):
    story.rewrite(TWO_PAGES)
    story.sweeps([A, *[{HOME: A, CART: failing()}] * 2, {HOME: failing(), CART: A}])
    assert story.state.findings[0].since == story.state.swept_at


def test_a_known_token_that_moves_to_another_page_is_no_new_reminder(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: loaded("a", days=3), CART: A})
    assert story.sweep({HOME: A, CART: loaded("a", days=3)}) == []
