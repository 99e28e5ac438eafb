"""Tools, audits and warnings that keep switching between two states."""

import pytest

from tests.support.stories import CART, HOME, SHOP, edited, finding, loaded, made, reported

A, AB = loaded("a"), loaded("a", "b")
AUDIT_FAILS = loaded("a", llms_status=500)
SLOW = reported(A, finding("call-slow", "a", ["a"]))
B_ON_PHONE = reported(loaded("a", edited("b", devices=["phone"])))
FOUR_FLIPS = [AB, A, AB, A, AB]


def test_the_fourth_flip_opens_tool_flapping(story):
    story.sweeps(FOUR_FLIPS[:-1])
    assert story.sweep(AB) == ["opened tool-flapping", "resolved tool-lost"]


def test_every_flip_is_history(story):
    story.sweeps([*FOUR_FLIPS, A])
    rows = story.rows("SELECT suppressed FROM events WHERE type = 'tools.changed'")
    assert [row["suppressed"] for row in rows] == [None, None, None, "flapping", "flapping"]


def test_a_flapping_tool_that_returns_broken_is_sent(story):
    story.sweeps([*FOUR_FLIPS, A])
    assert story.sweep(loaded("a", made("b", hints=()))) == ["b added breaking"]


def test_an_explained_loss_of_a_flapping_tool_is_sent(story):
    story.sweeps(FOUR_FLIPS)
    assert story.sweep(loaded("a", "b", days=-1))[0] == "a removed breaking, b removed breaking"


def test_a_flapping_tool_that_leaves_another_page_is_lost(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    story.sweeps({HOME: visit, CART: AB} for visit in FOUR_FLIPS)
    assert story.sweep({HOME: AB, CART: A}) == ["b removed breaking", "opened tool-lost"]


def test_a_tool_that_stops_flapping_is_sent_in_the_state_that_it_ended_in(story):
    story.sweeps(FOUR_FLIPS)
    assert story.sweeps([AB] * 9) == []
    assert story.sweep(AB) == ["b added info", "resolved tool-flapping"]


def test_explained_flips_are_no_flapping(story):
    story.sweep(AB)
    assert len(story.sweeps([loaded("a", "b", days=-1), AB] * 3)) == 12


def test_flips_that_are_far_apart_are_no_flapping(story):
    sent = story.sweeps(visit for visit in FOUR_FLIPS for _ in range(4))
    assert "opened tool-flapping" not in sent


def test_a_tool_that_arrives_on_one_page_after_another_is_not_flapping(story):
    pages = [f"{SHOP}/{n}" for n in range(4)]
    story.rewrite({"url": SHOP, "pages": pages})
    story.sweeps({page: AB if index < n else A for index, page in enumerate(pages)} for n in range(5))
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]


def test_a_changed_audit_gives_the_ratio_before_and_after(story):
    assert story.sweeps([A, AUDIT_FAILS]) == ["changed ratio"]
    data = story.events[0].data
    assert data.before.model_dump() == {"passed": 3, "total": 3}
    assert data.after.model_dump() == {"passed": 3, "total": 4}
    assert data.severity == "warning"


def test_an_audit_that_no_longer_fails_is_info(story):
    story.sweeps([AUDIT_FAILS, A])
    assert story.events[0].data.severity == "info"


def test_an_audit_that_keeps_flipping_sends_three_messages(story):
    assert story.sweeps([A, AUDIT_FAILS] * 4) == ["changed ratio"] * 3
    assert story.open_rules == ["noise-learned"]


def test_an_audit_that_differs_between_two_visits_sends_one_message(story):
    story.sweep(A)
    story.sweep(AUDIT_FAILS, A)
    story.sweep(AUDIT_FAILS, A)
    assert story.sweeps([AUDIT_FAILS, A] * 2) == ["changed ratio"]


def test_an_audit_that_stops_flipping_is_sent_as_it_ended(story):
    story.sweeps([AUDIT_FAILS, A, AUDIT_FAILS, A, AUDIT_FAILS])
    assert story.sweeps([AUDIT_FAILS] * 9) == []
    assert story.sweep(AUDIT_FAILS) == ["changed ratio"]
    assert story.events[0].data.before.total == 3
    assert story.open_rules == []


def test_an_audit_that_ends_as_it_was_last_sent_sends_nothing_more(story):
    story.sweeps([A, AUDIT_FAILS] * 3)
    assert story.sweeps([AUDIT_FAILS] * 10) == []


def test_a_flipping_audit_that_fails_on_another_page_is_sent(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    story.sweeps({HOME: visit, CART: A} for visit in [A, AUDIT_FAILS] * 3)
    assert story.sweep({HOME: A, CART: AUDIT_FAILS}) == ["changed ratio"]
    assert [str(each.page) for each in story.events[0].data.pages] == [CART]


def test_a_flipping_audit_can_be_forgotten(story):
    story.sweeps([A, AUDIT_FAILS] * 3)
    assert story.forget_noise("audit llms-txt")
    assert story.sweep(A) == ["changed ratio"]


def test_a_warning_that_keeps_flipping_sends_three_messages(story):
    assert story.sweeps([A, SLOW] * 4 + [A]) == ["opened call-slow", "resolved call-slow", "opened call-slow"]
    assert story.open_rules == ["noise-learned"]


def test_a_warning_that_stops_flipping_is_resolved(story):
    story.sweeps([A, SLOW, A, SLOW, A])
    assert story.sweeps([A] * 10) == ["resolved call-slow"]


def test_a_flipping_warning_can_be_forgotten(story):
    story.sweeps([A, SLOW, A, SLOW, A])
    assert story.forget_noise(story.state.findings[0].subject)
    assert story.sweep(A) == ["resolved call-slow"]


def test_an_error_that_keeps_flipping_is_always_sent(story):
    assert len(story.sweeps([A, reported(A, finding("call-failed", "a", ["a"]))] * 3)) == 5


def test_a_tool_that_flips_on_two_pages_in_turn_is_flapping(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    sent = story.sweeps([{HOME: AB, CART: A}, {HOME: A, CART: AB}] * 4)
    assert sent == ["b changed breaking"] * 3 + ["opened tool-flapping"]


def test_a_flapping_tool_that_is_then_ignored_sends_nothing_more(story):
    story.sweeps(FOUR_FLIPS)
    story.rewrite({"url": SHOP, "ignore_tools": ["b"]})
    assert story.sweeps([AB] * 11) == ["resolved tool-flapping"]


def test_a_final_state_waits_for_a_sweep_in_which_the_tool_has_no_other_change(story):
    story.sweeps([*FOUR_FLIPS, *[AB] * 9])
    reworded = loaded("a", made("b", "New words."))
    assert story.sweep(reworded) == ["b changed review", "resolved tool-flapping"]
    assert story.sweep(reworded) == ["b added info"]


def test_an_audit_that_fails_as_the_tools_go_is_sent(story):
    story.sweep(A)
    story.sweep(loaded("a", days=-1, llms_status=500))
    assert [each.audit for each in story.events[-1].data.pages[0].audits] == ["llms-txt"]


def test_a_tool_that_goes_and_returns_screen_by_screen_is_not_flapping(story):
    story.sweeps([AB, B_ON_PHONE, A, B_ON_PHONE])
    assert story.sweep(AB) == ["b changed info", "resolved tool-lost"]


def test_a_flapping_tool_that_changes_as_it_leaves_a_screen_is_sent(story):
    story.sweeps(FOUR_FLIPS)
    changed = reported(loaded("a", edited(made("b", hints=()), devices=["phone"])))
    assert story.sweep(changed) == ["b changed breaking", "opened tool-lost"]


def test_a_warning_that_returns_after_it_was_learned_is_history(story):
    story.sweeps([A, SLOW, A, SLOW, A, SLOW])
    last = story.rows("SELECT type, suppressed FROM events")[-1]
    assert last == {"type": "finding.opened", "suppressed": "noise"}


def test_an_explained_loss_and_its_return_leave_no_record_of_flips(story):
    story.sweeps([AB, loaded("a", "b", days=-1), AB])
    assert story.state.flips == {}


def test_flapping_with_no_final_state_to_send_ends_even_if_the_tool_changes(story):
    story.sweeps([A, AB, A, AB, A, *[AB] * 10])
    assert story.sweep(loaded("a", made("b", "New words."))) == ["b changed review", "resolved tool-flapping"]


def test_a_flapping_tool_that_is_absent_keeps_the_site_red_without_a_message(story):
    story.sweeps(FOUR_FLIPS)
    assert story.sweeps([A, AB, A]) == []
    assert (story.state.health, story.open_rules) == ("error", ["tool-lost", "tool-flapping"])


def test_the_loss_of_a_flapping_tool_is_sent_when_it_lasts_a_second_sweep(story):
    story.sweeps([*FOUR_FLIPS, A, AB, A])
    assert story.sweep(A) == ["opened tool-lost"]
    assert story.sweeps([A] * 10) == ["resolved tool-flapping"]


def test_a_removal_that_was_held_back_is_sent_with_it(story):
    story.sweeps([A, AB, A, AB, A])
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]


def test_flapping_can_be_forgotten(story):
    story.sweeps(FOUR_FLIPS)
    assert story.forget_noise("b")
    assert story.sweep(AB) == ["b added info"]
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]


@pytest.mark.parametrize("maintenance", [loaded(), loaded(days=-1)])
def test_flips_of_the_whole_page_teach_nothing(story, maintenance):
    story.sweeps([AB, maintenance] * 3 + [AB])
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]


def test_a_tool_that_keeps_leaving_one_screen_is_flapping(story):
    story.sweeps([AB, B_ON_PHONE, AB, B_ON_PHONE])
    assert story.sweeps([AB, B_ON_PHONE] * 3) == ["opened tool-flapping", "resolved tool-lost"]


def test_a_loss_on_one_screen_that_was_held_back_is_sent_when_it_lasts(story):
    story.sweeps([B_ON_PHONE, AB, B_ON_PHONE, AB, B_ON_PHONE])
    assert story.sweep(B_ON_PHONE) == ["b changed breaking", "opened tool-lost"]
    assert story.changes["b"].summary == "it no longer registers on a desktop."
