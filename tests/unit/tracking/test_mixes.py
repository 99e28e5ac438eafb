"""A page that serves several versions at once."""

import itertools
import random
import secrets
from datetime import timedelta

import pytest

from auditor.model.page_key import PageKey
from auditor.store.incident_evidence import with_evidence
from auditor.store.rows import to_milliseconds
from tests.support.stories import CART, HOME, SHOP, by_screen, edited, failing, in_turn, loaded, made, with_scripts

A, AB = loaded("a"), loaded("a", "b")
OPENED = ["opened tool-intermittent"]
NARROWED = loaded(edited("a", input_schema=made("a").input_schema | {"required": ["query"]}))
WIDENED = loaded(made("a", colour={"type": "string", "description": "Its colour."}))


def one_in(size, odd=A, usual=AB):
    return in_turn(odd, *[usual] * (size - 1))


def on_both_screens(visit):
    return by_screen(visit, visit)


@pytest.mark.parametrize("size", [2, 5, 10])
@pytest.mark.parametrize("served", [lambda visit: visit, on_both_screens], ids=["one load", "two loads"])
def test_a_mix_opens_one_error_and_stays_quiet(story, size, served):
    story.sweep(AB)
    assert story.sweeps([served(one_in(size))] * 4) == OPENED
    assert story.open_rules == ["tool-intermittent"]
    assert story.state.tool_names == {"a", "b"}


def test_the_error_gives_the_share_and_the_cause_in_a_bad_load(story):
    good = with_scripts(*"ab")
    story.sweeps([good, one_in(3, with_scripts(*"ab", missing="b"), good)])
    found = story.events[0].data
    loads = len(story.jobs)
    assert (found.mix.bad_loads, found.mix.loads, found.mix.cause) == ((loads + 2) // 3, loads, "script-failed")
    share = f"b is missing in {found.mix.bad_loads} of {loads} loads of {HOME}."
    assert found.message.startswith(f"{share} In a bad load: {SHOP}/b.js did not load: HTTP 404.")
    (shown,) = story.read(with_evidence, SHOP, [story.state.findings[0].model_dump(mode="json")])
    assert [error.message for error in shown["errors"]] == ["HTTP 404"]


def test_tools_that_fail_in_the_same_loads_are_one_error(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    story.sweep(AB)
    mixed = {url: one_in(3, loaded("a", "b", days=-1)) for url in (HOME, CART)}
    assert story.sweeps([mixed] * 3) == OPENED
    (found,) = story.state.findings
    assert (found.tools, len(found.pages), found.mix.cause) == (["a", "b"], 2, "token-expired")


def test_a_definition_that_breaks_its_callers_in_some_loads_is_a_mix(story):
    assert story.sweeps([A, *[one_in(3, NARROWED, A)] * 3]) == OPENED
    assert "a breaks its callers in" in story.state.findings[0].message
    assert "query" in story.state.findings[0].mix.evidence


def test_a_mix_that_is_rolled_back_is_fixed(story):
    story.sweeps([AB, one_in(3)])
    assert story.sweeps([AB] * 2) == ["resolved tool-intermittent"]
    assert story.rows("SELECT resolution FROM incidents") == [{"resolution": "fixed"}]
    story.sweep(AB)
    assert len(story.jobs) == 1


@pytest.mark.parametrize("served", [lambda visit: visit, on_both_screens], ids=["one load", "two loads"])
def test_a_mix_that_the_bad_version_wins_is_a_loss(story, served):
    story.sweeps([AB, served(one_in(3))])
    assert story.sweeps([served(A)] * 4) == ["b removed breaking", "opened tool-lost", "resolved tool-intermittent"]
    assert story.rows("SELECT resolution FROM incidents") == [{"resolution": "replaced"}, {"resolution": None}]


def test_a_mix_that_a_breaking_definition_wins_is_a_change(story):
    story.sweeps([A, one_in(3, NARROWED, A)])
    assert story.sweeps([NARROWED] * 4) == ["a changed breaking", "resolved tool-intermittent"]
    assert story.rows("SELECT resolution FROM incidents") == [{"resolution": "replaced"}]


def test_a_lost_tool_that_is_back_in_some_loads_is_not_fixed(story):
    story.sweeps([AB, A])
    assert story.sweeps([one_in(2, AB, A)] * 3) == ["b added info", *OPENED, "resolved tool-lost"]
    assert story.rows("SELECT resolution FROM incidents")[0] == {"resolution": "replaced"}


def test_a_loss_during_a_mix_is_sent_with_its_own_cause(story):
    story.sweeps([with_scripts(*"abc"), one_in(2, with_scripts(*"ac"), with_scripts(*"abc"))])
    mixed = one_in(2, with_scripts(*"ac", missing="c"), with_scripts(*"abc", missing="c"))
    assert story.sweeps([mixed] * 2) == ["c removed breaking", "opened script-failed"]


def test_two_single_bad_loads_some_sweeps_apart_are_no_alert(story):
    story.sweep(AB)
    for _ in range(2):
        assert story.sweep(A, AB) + story.sweeps([AB] * 2) == []
    assert len(story.jobs) == 1


def test_a_rare_version_is_found_across_sweeps(story):
    story.sweep(AB)
    assert [story.sweep(A, AB) for _ in range(3)] == [[], [], OPENED]


def test_a_real_loss_after_two_glitches_is_a_loss(story):
    story.sweep(AB)
    story.sweep(A, AB)
    story.sweep(A, AB)
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]


@pytest.mark.parametrize(("new", "sent"), [(AB, "b added info"), (WIDENED, "a changed info")])
@pytest.mark.parametrize(("turns", "served"), [("noo", on_both_screens), ("nnnno", lambda visit: visit)])
def test_an_addition_that_is_rolling_out_is_sent_once_and_opens_nothing(story, new, sent, turns, served):
    rolling = served(in_turn(*({"n": new, "o": A}[turn] for turn in turns)))
    lines = story.sweeps([A, *[rolling] * 4, *[new] * 3])
    assert lines == [sent]


def test_a_new_parameter_that_reaches_the_screens_in_turn_is_sent_once(story):
    ahead = by_screen(A, WIDENED)
    assert story.sweeps([A, ahead, WIDENED]) == ["a changed info"]


def test_the_screen_that_a_rollout_reached_first_may_still_get_the_earlier_version(story):
    story.sweeps([A, *[by_screen(A, WIDENED)] * 6, WIDENED])
    assert story.sweep(by_screen(WIDENED, one_in(2, A, WIDENED))) == []


def test_a_new_parameter_of_a_small_canary_is_not_taken_back_by_the_usual_loads(story):
    story.sweeps([A, WIDENED])
    assert story.sweeps([in_turn(*[A] * 9, WIDENED)] * 2) == []


def test_a_new_parameter_that_is_taken_back_is_sent_by_the_same_sweep(story):
    story.sweeps([A, WIDENED])
    assert story.sweep(on_both_screens(A)) == ["a changed breaking"]


@pytest.mark.parametrize("served", [lambda visit: visit, on_both_screens], ids=["one load", "two loads"])
def test_a_new_tool_whose_canary_is_rolled_back_is_no_loss(story, served):
    assert story.sweeps([A, served(one_in(3, AB, A)), *[served(A)] * 3]) == ["b added info", "b removed info"]
    assert story.state.health == "healthy"


def test_a_rollout_that_never_ends_is_a_mix(story):
    mixed = one_in(2)
    assert story.sweeps([A, mixed, mixed]) == ["b added info"]
    story.time_passed = timedelta(days=8)
    assert story.sweeps([mixed] * 4) == OPENED


def test_a_new_tool_is_watched_like_any_other_once_it_has_been_in_every_load(story):
    story.sweeps([A, AB, AB, AB])
    assert story.sweep(one_in(2)) == OPENED


def test_values_that_differ_on_every_load_are_noise(story):
    def seats(job):
        seat = {"type": "string", "description": "A seat.", "enum": [f"seat-{secrets.randbelow(10**9)}"]}
        return loaded(made("a", seat=seat))(job)

    assert story.sweeps([seats] * 5) == ["a changed breaking"]
    assert len(story.jobs) == 1


def test_a_mix_on_one_screen_names_that_screen(story):
    assert story.sweeps([AB, *[by_screen(one_in(2), AB)] * 3]) == OPENED
    assert story.state.findings[0].mix.devices == ["phone"]


def test_a_mix_in_the_first_sweep_is_no_difference_between_screens(story):
    assert story.sweep(on_both_screens(one_in(2))) == OPENED
    assert [tool.devices for tool in story.state.reports[0].tools] == [["desktop", "phone"]] * 2


def test_a_page_in_doubt_gets_at_most_30_loads(story):
    story.sweeps([AB, on_both_screens(one_in(3, loaded("a", "b", days=-1)))])
    loads = []
    story.sweep(on_both_screens(lambda job: loads.append(job) or loaded("a", "b", days=-1)(job)))
    # Each load without a token is followed by one with WebMCP forced on.
    assert 20 <= 2 * len(loads) <= 30


def test_a_page_that_gets_no_spare_turn_stays_in_doubt_until_a_later_sweep(story):
    story.sweep(AB)
    story.has_spare_turns = False
    assert story.sweep(one_in(2)) == []
    assert len(story.jobs) == 2
    assert story.state.pages[story.jobs[0].key].pending
    story.has_spare_turns = True
    assert story.sweep(one_in(2)) == OPENED


def test_a_suspected_mix_is_sampled_although_the_first_load_is_as_before(story):
    story.sweep(AB)
    assert story.sweep(in_turn(AB, AB, A), trigger="deploy", suspected_mix=True) == OPENED


def test_an_accepted_mix_is_quiet_and_so_is_the_loss_that_it_ends_in(story):
    mixed = one_in(3)
    story.sweeps([AB, mixed])
    assert story.accept("b") == ["b"]
    assert story.sweeps([mixed, mixed, A, A, A]) == ["b removed info"]
    assert story.rows("SELECT resolution FROM incidents") == [{"resolution": "accepted"}]


def test_a_bound_that_differs_on_every_load_is_no_mix(story):
    limits = itertools.cycle([50, 20, 80, 30, 70, 10, 90, 40, 60, 15, 85])

    def seats(job):
        return loaded(made("a", seats={"type": "integer", "description": "How many.", "maximum": next(limits)}))(job)

    assert not any("opened" in line for line in story.sweeps([seats] * 8))


def test_a_mix_that_shows_on_another_page_later_is_the_same_error(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    home, cart = one_in(3, loaded("a", "b", days=-1)), one_in(3, loaded("b", "c", days=-1), loaded("b", "c"))
    story.sweep({HOME: AB, CART: loaded("b", "c")})
    assert story.sweeps([{HOME: home, CART: loaded("b", "c")}, {HOME: home, CART: cart}]) == OPENED
    assert [each.tools for each in story.state.findings] == [["a", "b", "c"]]


def test_the_screenshot_of_a_mix_is_from_a_bad_load(story):
    bad_loads = []
    story.sweeps([AB, one_in(3, lambda job: bad_loads.append(A(job)) or bad_loads[-1])])
    (screenshot,) = story.rows("SELECT at FROM screenshots")
    assert to_milliseconds(screenshot["at"]) == to_milliseconds(bad_loads[-1].at)


def at_random(share, odd, usual, seed):
    chance = random.Random(seed)
    return lambda job: (odd if chance.random() < share else usual)(job)


@pytest.mark.parametrize("status", [404, 502, 503])
@pytest.mark.parametrize("served", [lambda visit: visit, on_both_screens], ids=["one load", "two loads"])
def test_a_server_that_answers_errors_in_some_loads_is_a_mix(story, status, served):
    story.sweep(AB)
    assert story.sweeps([served(one_in(3, failing(status)))] * 4) == OPENED
    (found,) = story.state.findings
    assert (found.tools, found.mix.cause) == (["a", "b"], "page-unreachable")
    assert found.message.endswith(f"In a bad load: The page answered HTTP {status}.")
    assert story.sweeps([served(AB)] * 4) == ["resolved tool-intermittent"]


@pytest.mark.parametrize("seed", range(4))
def test_errors_at_random_are_one_alarm_and_no_difference_between_screens(story, seed):
    story.sweep(AB)
    served, lines = on_both_screens(at_random(0.4, failing(502), AB, seed)), []
    for _ in range(10):
        lines += story.sweep(served)
        assert sum(1 if job.sample else 2 for job in story.jobs) <= 30
    assert lines == OPENED


def test_a_script_that_hangs_in_some_loads_is_a_mix(story):
    good = with_scripts(*"ab")
    story.sweep(good)
    assert story.sweeps([one_in(3, with_scripts(*"ab", hanging="b"), good)] * 4) == OPENED
    (found,) = story.state.findings
    assert (found.tools, found.mix.cause, found.source) == (["b"], "script-failed", f"{SHOP}/b.js")


def test_two_single_errors_are_no_alert(story):
    story.sweep(AB)
    for _ in range(2):
        assert story.sweep(failing(502), AB) + story.sweeps([AB] * 2) == []


@pytest.mark.parametrize("failure", [failing(None), failing(429, "rate-limit"), failing(503, retry_after=0)])
def test_a_failure_that_we_may_have_caused_is_no_bad_load(story, failure):
    story.sweep(AB)
    assert [story.sweep(failure, AB) + story.sweep(AB) for _ in range(4)] == [[]] * 4
    assert not story.state.pages[PageKey(HOME)].doubts


def test_a_mix_that_the_errors_win_is_an_outage_and_no_loss(story):
    story.sweeps([AB, one_in(3, failing(502))])
    assert story.sweep(AB, failing(502)) == []
    assert len(story.jobs) == 7
    assert story.sweeps([failing(502)] * 3) == ["opened page-unreachable"]
    assert story.state.tool_names == {"a", "b"}
