"""A journey that writes runs once in a sweep, and the tools beyond a step that failed are not lost."""

import pytest

from auditor.model.journeys import JourneyRun, StepResult
from tests.support.stories import CART, HOME, SHOP, failing, finding, loaded, reported

A, AB = loaded("a"), loaded("a", "b")
FAILED = StepResult(number=1, action="call", target="a", outcome="failed")
STOPS = reported(
    A, finding("journey-failed", "buy"), unknown_tools=["b"], journey=JourneyRun(screen="desktop", steps=[FAILED])
)


def with_journey(story, *, writes):
    steps = [{"call": "a", "allow_writes": writes}, {"call": "b"}]
    story.rewrite({"url": SHOP, "scenarios": [{"name": "buy", "page": "/cart", "steps": steps}]})
    story.sweep({HOME: A, CART: AB})


def runs(story):
    return sum(job.url == CART for job in story.jobs)


@pytest.mark.parametrize("visit", [STOPS, A, failing()])
def test_a_journey_that_writes_runs_once_and_last(story, visit):
    with_journey(story, writes=True)
    story.sweep({HOME: AB, CART: visit}, trigger="deploy", suspected_mix=True)
    assert (runs(story), story.jobs[-1].url) == (1, CART)
    assert not any(page.pending for page in story.state.pages.values())


def test_its_failure_and_its_recovery_count_from_that_one_run(story):
    with_journey(story, writes=True)
    assert story.sweep({HOME: A, CART: STOPS}) == ["opened journey-failed"]
    assert story.sweep({HOME: A, CART: AB}) == ["resolved journey-failed"]


def test_a_tool_that_it_no_longer_meets_is_lost_after_two_sweeps(story):
    with_journey(story, writes=True)
    assert [story.sweep(A) for _ in range(2)] == [[], ["b removed breaking", "opened tool-lost"]]


def test_a_journey_that_only_reads_is_confirmed(story):
    with_journey(story, writes=False)
    assert story.sweep({HOME: A, CART: (STOPS, AB)}) == []
    assert runs(story) == 2


@pytest.mark.parametrize("writes", [False, True])
def test_the_tools_beyond_a_failed_step_open_nothing_more(story, writes):
    with_journey(story, writes=writes)
    assert story.sweeps([{HOME: A, CART: STOPS}] * 4) == ["opened journey-failed"]
    assert story.state.tool_names == {"a", "b"}


def test_a_run_that_gave_no_verdict_counts_only_when_the_next_gives_none_either(story):
    with_journey(story, writes=True)
    story.sweep({HOME: A, CART: failing(kind="interrupted")})
    assert (story.state.health, story.rows("SELECT available FROM sweeps")[-1]) == ("healthy", {"available": 1})
    assert story.sweep({HOME: A, CART: failing(kind="interrupted")}) == ["opened evidence-cut-short"]
    assert "The fault is the monitor's" in story.state.findings[0].fix
    assert story.rows("SELECT available FROM sweeps")[-1] == {"available": None}


def test_an_outage_is_not_fixed_by_a_run_that_lost_its_worker(story):
    with_journey(story, writes=True)
    story.sweeps([{HOME: A, CART: failing()}] * 2)
    story.sweep({HOME: A, CART: failing(kind="interrupted")})
    assert story.rows("SELECT resolution FROM incidents")[0] == {"resolution": "replaced"}


@pytest.mark.parametrize("writes", [False, True])
def test_a_slow_step_that_then_fails_is_fixed_only_by_a_fast_run(story, writes):
    with_journey(story, writes=writes)
    story.sweep({HOME: A, CART: reported(AB, finding("call-slow", "buy step 1", ["a"]))})
    assert story.sweeps([{HOME: A, CART: STOPS}] * 2) == ["opened journey-failed"]
    assert sorted(story.sweep({HOME: A, CART: AB})) == ["resolved call-slow", "resolved journey-failed"]


def test_a_failure_does_not_fix_what_the_journey_no_longer_gets_to_see(story):
    with_journey(story, writes=True)
    slow = finding("call-slow", "buy step 1")
    assert story.sweep({HOME: A, CART: reported(AB, slow)}) == ["opened call-slow"]
    assert story.sweep({HOME: A, CART: STOPS}) == ["opened journey-failed"]


def test_a_journey_that_ends_on_a_page_without_the_api_recovers(story):
    with_journey(story, writes=True)
    story.sweep({HOME: A, CART: STOPS})
    passes = reported(AB, api=False, journey=JourneyRun(screen="desktop", steps=[]))
    assert story.sweep({HOME: A, CART: passes}) == ["resolved journey-failed"]
