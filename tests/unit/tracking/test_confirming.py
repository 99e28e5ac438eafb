"""A change is sent once two visits show it, and is never lost on the way."""

import pytest

from auditor.model.calls import CallResult
from tests.support.stories import CART, HOME, SHOP, failing, finding, loaded, made, reported

A, AB, ABC = loaded("a"), loaded("a", "b"), loaded("a", "b", "c")
B_LOST = ["b removed breaking", "opened tool-lost"]
CALL_FAILS = reported(A, finding("call-failed", "a", ["a"]), calls=[CallResult(tool="a", outcome="failed")])


def test_a_first_sweep_sends_no_warning(story):
    assert story.sweep(loaded("a" * 31)) == []
    assert story.open_rules == ["name-too-long"]


def test_a_first_sweep_sends_an_error(story):
    assert story.sweep(loaded("a", days=-1)) == ["opened token-expired"]


def test_a_page_that_did_not_change_is_visited_once(story):
    story.sweep(AB)
    assert len(story.jobs) == 1
    assert story.sweep(AB) == []
    assert len(story.jobs) == 1


def test_a_first_visit_without_tools_is_made_again(story):
    story.sweep(loaded(), A)
    assert story.state.tool_names == {"a"}


def test_a_change_on_two_pages_is_one_event(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    story.sweep(A)
    assert story.sweep(AB) == ["b added info"]
    assert list(map(str, story.changes["b"].pages)) == [HOME, CART]


@pytest.mark.parametrize(
    "glitch", [A, ABC, loaded("a", "b", days=-1), loaded("a", "b", llms_status=500), failing(), CALL_FAILS]
)
def test_a_change_that_the_second_visit_does_not_show_is_dropped(story, glitch):
    story.sweep(AB)
    assert story.sweep(glitch, AB) == []
    assert story.state.health == "healthy"
    assert story.sweep(AB) == []


@pytest.mark.parametrize(
    "glitch", [loaded("b", "c"), loaded("a", "b", "c", llms_status=500), loaded("a", "b", "c", "d" * 31)]
)
def test_a_change_that_only_the_second_visit_shows_is_dropped(story, glitch):
    story.sweep(AB)
    assert story.sweep(ABC, glitch) == ["c added info"]


def test_a_finding_that_only_the_second_visit_lacks_stays_open(story):
    story.sweep(CALL_FAILS)
    assert story.sweep(reported(AB, finding("call-failed", "a", ["a"])), AB) == ["b added info"]


def test_only_the_fields_that_changed_in_both_visits_count(story):
    story.sweep(A)
    story.sweep(loaded(made("a", "New words.")), loaded(made("a", "New words.", hints=())))
    assert [each.keyword for each in story.changes["a"].differences] == ["description"]


def test_two_visits_that_show_different_changes_of_a_tool_confirm_neither(story):
    story.sweep(AB)
    assert story.sweep(loaded("a", made("b", "New words.")), A) == []


def test_a_failing_call_is_sent_once_it_is_confirmed(story):
    story.sweep(A)
    assert story.sweep(CALL_FAILS) == ["opened call-failed"]
    assert len(story.jobs) == 2


def test_a_change_after_a_failed_visit_is_confirmed_by_a_third(story):
    story.sweep(AB)
    assert story.sweep(failing(), A, AB) == []
    assert story.sweep(failing(), A, A) == B_LOST


@pytest.mark.parametrize("failure", [failing(), failing(429, "rate-limit")])
def test_a_change_whose_confirming_visit_fails_is_sent_when_the_next_visit_agrees(story, failure):
    story.sweep(AB)
    assert story.sweep(A, failure) == []
    assert story.sweep(A, failure) == B_LOST
    assert not story.state.pages[story.jobs[0].key].pending


def test_a_pending_change_outlasts_an_outage(story):
    story.sweep(AB)
    story.sweep(A, failing())
    story.sweep(failing())
    assert story.sweep(A, failing()) == B_LOST


def test_a_pending_change_is_dropped_when_the_next_visit_disagrees(story):
    story.sweep(AB)
    story.sweep(A, failing())
    story.sweep(AB)
    assert story.sweep(A, failing()) == []


def test_what_a_pending_visit_does_not_confirm_is_pending_in_turn(story):
    story.sweep(ABC)
    story.sweep(AB, failing())
    assert story.sweep(A, failing()) == ["c removed breaking", "opened tool-lost"]
    assert story.sweep(A, failing()) == B_LOST


def test_an_error_in_a_first_sweep_is_pending_too(story):
    assert story.sweep(loaded("a", days=-1), failing()) == []
    assert story.state.health == "pending"
    assert story.sweep(loaded("a", days=-1), failing()) == ["opened token-expired"]


def test_a_first_visit_without_an_error_is_the_baseline_even_if_the_second_fails(story):
    story.sweep(loaded(), failing())
    assert story.open_rules == ["no-tools"]


def test_a_visit_that_was_cut_short_loses_no_tool(story):
    story.sweep(AB)
    assert story.sweep(loaded("a", cut_short=["too slow"])) == ["opened evidence-cut-short"]
    assert story.sweep(AB) == ["resolved evidence-cut-short"]


def test_a_visit_that_was_cut_short_resolves_nothing(story):
    story.sweep(CALL_FAILS)
    assert story.sweep(loaded("a", cut_short=["too slow"], llms_status=500)) == ["opened evidence-cut-short"]


def test_a_tool_whose_script_is_still_loading_is_kept_and_any_other_is_lost(story):
    story.sweep(ABC)
    assert story.sweep(reported(A, unknown_tools=["c"])) == B_LOST
    assert story.state.tool_names == {"a", "c"}


def test_the_findings_of_an_unknown_tool_are_kept(story):
    story.sweep(CALL_FAILS)
    assert story.sweep(reported(loaded("b"), unknown_tools=["a"])) == ["b added info"]


def test_a_tool_past_our_limits_keeps_its_known_definition(story):
    story.sweep(A)
    story.sweep(loaded(made("a", "").model_copy(update={"truncated": True})))
    assert story.sweep(loaded(made("a", hints=()))) == ["a changed breaking"]


def test_a_change_that_comes_with_a_new_browser_says_so(story):
    story.sweep(A)
    story.sweep(loaded("a", "b", browser="157.0.1"))
    assert story.events[0].data.browser_changed.model_dump() == {"before": "156.0.1", "after": "157.0.1"}
    story.sweep(loaded("a", "b", "c", browser="157.0.1"))
    assert story.events[0].data.browser_changed is None


def test_what_only_a_new_browser_reports_is_no_change(story):
    story.sweep(A)
    more = made("a", hints=("readOnly", "novel")).model_copy(update={"output_schema": {"type": "object"}})
    assert story.sweep(loaded(more, browser="159.0.1")) == []
    assert story.sweep(loaded(more, browser="159.0.1")) == []


def test_an_ignored_tool_sends_nothing(story):
    story.rewrite({"url": SHOP, "ignore_tools": ["beta_*"]})
    assert story.sweeps([A, loaded("a", made("beta_1", "x" * 600)), A]) == []


def test_a_first_visit_that_was_cut_short_is_made_again(story):
    story.sweep(loaded("a", cut_short=["too slow"]), AB)
    assert story.state.tool_names == {"a", "b"}


@pytest.mark.parametrize("partial", [loaded("a", cut_short=["too slow"]), reported(A, unknown_tools=["b"])])
def test_a_loss_that_the_second_visit_could_not_see_is_pending(story, partial):
    story.sweep(AB)
    assert story.sweep(A, partial) == []
    assert story.sweep(A, partial) == B_LOST
    assert story.sweep(A) == []


def test_a_glitch_before_a_visit_that_was_cut_short_is_dropped(story):
    story.sweep(AB)
    story.sweep(A, loaded("a", cut_short=["too slow"]))
    assert story.sweep(AB) == []


def test_a_change_that_a_whole_second_visit_denies_is_never_sent(story):
    story.sweep(AB)
    story.sweep(A, AB)
    assert story.sweep(A, AB) == []


def test_a_loss_is_seen_in_six_loads(story):
    story.sweeps([AB, A])
    assert [bool(job.sample) for job in story.jobs] == [False, True, True, True, True, False]


def test_a_loss_on_five_pages_needs_no_samples(story):
    story.rewrite({"url": SHOP, "pages": [f"/{number}" for number in range(5)]})
    assert story.sweeps([AB, A]) == B_LOST
    assert len(story.jobs) == 10


def test_only_the_first_visit_of_a_sweep_may_write(story):
    story.sweeps([AB, A])
    assert [job for job in story.jobs if job.may_write] == story.jobs[:1]


def test_a_schema_that_could_not_be_read_hides_no_change(story):
    story.sweeps([A, loaded(made("a").model_copy(update={"input_schema": None, "schema_unknown": True}))])
    assert (
        story.sweep(loaded(made("a", query={"type": "integer", "description": "Its ID."})))[0] == "a changed breaking"
    )


def test_a_return_to_an_earlier_wording_counts_only_if_six_loads_agree(story):
    reworded = loaded(made("a", "Finds products by name."))
    story.sweeps([A, reworded])
    assert story.sweep(A, A, A, reworded) == []
    assert len(story.jobs) == 4
