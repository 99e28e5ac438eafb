"""Every incident ends, and says truthfully how. A planned removal opens none."""

from datetime import timedelta

import pytest

from auditor.model.calls import CallResult
from auditor.model.report import Severity
from auditor.service import incidents
from auditor.store.state import planned_removals
from tests.support.stories import (
    CART,
    HOME,
    SHOP,
    by_screen,
    days_ago,
    finding,
    loaded,
    reported,
    run_without_threads,
    with_scripts,
)

ABC, AB, A = with_scripts(*"abc"), with_scripts(*"ab"), with_scripts("a")
PLAIN = loaded("a")
B_IS_MISSING = with_scripts(*"ab", missing="b")


def endings(story):
    rows = story.rows("SELECT data FROM events WHERE type = 'finding.resolved' AND suppressed IS NULL")
    return [f"{row['data']['rule']} {row['data']['resolution']}" for row in rows]


def history(story):
    return [f"{row['rule']} {row['resolution']}" for row in story.rows("SELECT rule, resolution FROM incidents")]


@pytest.mark.parametrize(
    ("before", "broken", "rule"),
    [
        (AB, B_IS_MISSING, "script-failed"),
        (with_scripts("b"), with_scripts("b", missing="b"), "script-failed"),
        (AB, with_scripts(*"ab", throwing="b"), "script-threw"),
        (with_scripts("b"), with_scripts("b", days=-1), "token-expired"),
    ],
)
def test_accepting_an_explained_loss_ends_its_error_at_once_and_for_good(story, before, broken, rule):
    story.sweeps([before, broken])
    assert story.accept("b") == ["b"]
    assert story.state.health == "healthy"
    assert story.sweeps([broken] * 3) == []
    assert endings(story) == history(story) == [f"{rule} accepted"]


def test_an_accepted_error_is_an_error_again_after_it_was_fixed(story):
    story.sweeps([AB, B_IS_MISSING])
    story.accept("b")
    assert story.sweeps([B_IS_MISSING, AB, B_IS_MISSING]) == [
        "b added info",
        "b removed breaking",
        "opened script-failed",
    ]


def test_accepting_a_tool_whose_script_hangs_ends_its_error(story):
    hangs = with_scripts(*"ab", hanging="b")
    story.sweeps([AB, hangs, hangs])
    assert story.accept("b") == ["b"]
    assert story.sweeps([hangs] * 3) == []
    assert endings(story) == ["script-failed accepted"] * 2


def test_accepting_one_incident_ends_no_other(story):
    story.sweeps([ABC, with_scripts(*"abc", missing="b", throwing="c")])
    story.accept("b")
    assert history(story) == ["script-failed accepted", "script-threw None"]


def test_an_error_stays_open_while_it_costs_another_tool(story):
    expired = with_scripts(*"ab", days=-1)
    story.sweeps([AB, expired])
    story.accept("b")
    story.sweep(expired)
    assert history(story) == ["token-expired None"]


def test_an_error_whose_tool_does_not_come_back_was_not_fixed(story):
    story.sweeps([AB, B_IS_MISSING, A])
    assert history(story) == ["script-failed replaced", "tool-lost None"]


def test_an_error_is_not_fixed_by_a_token_that_hides_it(story):
    story.sweeps([AB, B_IS_MISSING, *[with_scripts(*"ab", missing="b", days=-1)] * 2])
    assert endings(story) == []


@pytest.mark.parametrize(
    ("site", "resolution"),
    [({"pages": [HOME]}, "page-left"), ({"pages": [HOME, CART], "ignore_tools": ["b"]}, "ignored")],
)
@pytest.mark.parametrize(("broken", "rule"), [(A, "tool-lost"), (B_IS_MISSING, "script-failed")])
def test_a_change_of_the_config_ends_an_incident_and_says_which(story, site, resolution, broken, rule):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    story.sweeps([AB, {HOME: AB, CART: broken}])
    story.rewrite({"url": SHOP} | site)
    story.sweep({HOME: AB, CART: broken})
    assert endings(story) == history(story) == [f"{rule} {resolution}"]


def test_a_contract_that_is_taken_out_of_the_config_was_not_fixed(story):
    story.rewrite({"url": SHOP, "expect": [{"tool": "b"}]})
    story.sweep(A)
    story.rewrite()
    story.sweep(A)
    assert history(story) == ["contract-broken ignored"]


def test_a_call_that_is_no_longer_made_was_not_fixed(story):
    story.sweep(
        reported(loaded("a"), finding("call-failed", "a", ["a"]), calls=[CallResult(tool="a", outcome="failed")])
    )
    story.sweep(loaded("a"))
    assert history(story) == ["call-failed ignored"]


def test_removing_a_site_ends_its_incidents_once(story):
    story.sweeps([AB, A])
    story.rewrite({"url": "https://other.test"})
    story.sweeps([A, A])
    assert endings(story) == history(story) == ["tool-lost site-removed"]


def test_what_is_still_wrong_opens_again_when_a_removed_site_is_back(story):
    story.sweeps([AB, A])
    story.rewrite({"url": "https://other.test"})
    story.sweep(A)
    story.rewrite()
    assert story.sweep(A) == ["opened tool-lost"]


@pytest.mark.parametrize("without_b", [A, B_IS_MISSING, by_screen(A, AB)])
def test_a_planned_removal_is_info_and_opens_nothing(story, without_b):
    story.sweep(AB)
    story.accept("b", until=days_ago(-1))
    (line,) = story.sweeps([without_b] * 3)
    assert line in ("b removed info", "b changed info")
    assert story.state.health == "healthy"


def test_any_other_loss_still_opens_an_error(story):
    story.sweep(ABC)
    story.accept("b", until=days_ago(-1))
    assert story.sweep(A) == ["c removed breaking, b removed info", "opened tool-lost"]


def test_an_expired_token_is_not_the_planned_removal(story):
    story.sweep(with_scripts("b"))
    story.accept("b", until=days_ago(-1))
    assert story.sweep(with_scripts("b", days=-1)) == ["b removed breaking", "opened token-expired"]


def test_a_plan_ends_at_its_time(story):
    story.sweep(AB)
    story.accept("b", until=days_ago(-1))
    story.time_passed = timedelta(hours=25)
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]
    assert story.state.plans == {}


def test_a_plan_can_be_listed_and_cancelled(story):
    story.sweep(AB)
    story.accept("b", until=(until := days_ago(-1)))
    assert story.read(planned_removals, SHOP, days_ago(0)) == [{"tool": "b", "until": until}]
    assert run_without_threads(incidents.cancel_plan(story.store, story.config, SHOP, "b"))
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]


@pytest.mark.parametrize(("before", "after"), [("call-slow", "call-failed"), ("call-failed", "call-refused")])
def test_a_call_that_still_does_not_work_was_not_fixed(story, before, after):
    story.sweeps([A, *(reported(loaded("a"), finding(rule, "a", ["a"])) for rule in (before, after))])
    assert endings(story) == []


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (finding("token-wrong-origin", SHOP), finding("document-sandboxed", HOME)),
        (finding("script-failed", f"{SHOP}/b.js", ["b"]), finding("address-refused", SHOP, ["b"])),
        (finding("no-tools", SHOP), finding("tool-aborted", SHOP, ["b"], Severity.WARNING)),
    ],
)
def test_a_fault_that_gets_a_better_diagnosis_is_neither_fixed_nor_sent_again(story, old, new):
    assert story.sweeps([PLAIN, reported(PLAIN, old), *[reported(PLAIN, new)] * 2]) == [f"opened {old.rule}"]
    assert story.open_rules == [new.rule]
    story.sweep(PLAIN)
    assert endings(story) == [f"{old.rule} fixed"]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        (finding("registration-failed", "a", ["a"]), finding("registration-failed", "a", ["a"], Severity.WARNING)),
        (finding("script-blocked", SHOP), finding("no-tools", SHOP)),
    ],
)
def test_an_error_that_is_now_only_a_warning_ends_as_replaced(story, old, new):
    story.sweeps([PLAIN, reported(PLAIN, old)])
    assert story.sweeps([reported(PLAIN, new)] * 2) == [f"resolved {old.rule}"]
    assert endings(story) == [f"{old.rule} replaced"]


def test_another_fault_that_follows_a_fixed_one_is_sent(story):
    story.sweeps([PLAIN, reported(PLAIN, finding("script-failed", f"{SHOP}/b.js", ["b"]))])
    refused = reported(PLAIN, finding("address-refused", SHOP, ["c"]))
    assert story.sweep(refused) == ["opened address-refused", "resolved script-failed"]


def test_a_slow_call_is_not_fixed_by_one_that_is_no_longer_made(story):
    story.sweeps([PLAIN, reported(PLAIN, finding("call-slow", "a", ["a"]))])
    assert story.sweep(reported(PLAIN, finding("call-refused", "a", ["a"]))) == ["opened call-refused"]
