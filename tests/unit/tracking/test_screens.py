"""A page is judged on each screen that loads."""

import pytest

from auditor.model.calls import CallResult
from auditor.model.evidence import PageError
from auditor.model.report import Agentic, FrameReport
from tests.support.stories import SHOP, edited, finding, loaded, made, reported

DESKTOP_B, PHONE_B = edited("b", devices=["desktop"]), edited("b", devices=["phone"])
FRAME_ERROR = finding("frame-not-delegated", "https://w.test/ attribute")


def both(*tools, findings=()):
    return reported(loaded(*tools), *findings, devices=["desktop", "phone"])


def only(screen, *tools, **visit):
    return reported(loaded(*tools, **visit), devices=[screen])


def test_a_tool_that_leaves_one_screen_is_changed_and_not_lost(story):
    story.sweep(both("a", "b"))
    assert story.sweep(both("a", PHONE_B)) == ["b changed breaking"]
    assert story.changes["b"].summary == "it no longer registers on a desktop."
    assert story.state.health == "healthy"


def test_a_tool_that_leaves_one_screen_has_a_cause(story):
    story.sweep(both("a", "b"))
    story.sweep(both("a", PHONE_B, findings=[finding("registration-failed", "b", ["b"])]))
    assert story.changes["b"].cause == "registration-failed"


def test_a_tool_that_gains_a_screen_is_info(story):
    assert story.sweeps([both("a", PHONE_B), both("a", "b")]) == ["b changed info"]


def test_a_tool_that_leaves_its_only_screen_is_lost(story):
    assert story.sweeps([both("a", DESKTOP_B), both("a")]) == ["b removed breaking", "opened tool-lost"]


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_screen_that_fails_changes_nothing(story, screen):
    other = edited("b", devices=["phone" if screen == "desktop" else "desktop"])
    story.sweep(both("a", other))
    assert story.sweeps([only(screen, "a"), only(screen, "a"), only(screen, "a"), both("a", other)]) == []


def test_the_pages_audits_are_kept_while_the_phone_is_not_judged(story):
    desktop = reported(loaded("a"), devices=["desktop"], agentic=Agentic.of({"cumulative-layout-shift": "fail"}, {}))
    assert story.sweeps([both("a"), desktop]) == []


def test_the_sites_files_are_audited_on_any_screen(story):
    assert story.sweeps([both("a"), only("desktop", "a", llms_status=500)]) == ["changed ratio"]


def test_an_audit_that_could_not_be_measured_keeps_its_outcome(story):
    unmeasured = Agentic.of({"cumulative-layout-shift": "not-applicable"}, {})
    assert story.sweeps([both("a"), reported(loaded("a"), agentic=unmeasured)]) == []


@pytest.mark.parametrize("screen", ["desktop", "phone"])
@pytest.mark.parametrize("seconds", [(1, 3), (3, 1)])
def test_a_visit_waits_as_long_as_the_slower_screen_took(story, screen, seconds):
    before, now = (edited("a", registered_after=each) for each in seconds)
    story.sweeps([both(before), only(screen, now), both(now)])
    assert story.jobs[0].expected[0].registered_after == 3


def test_a_frames_error_is_kept_while_a_screen_fails(story):
    story.sweep(both("a", findings=[FRAME_ERROR]))
    assert story.sweep(only("phone", "a")) == []


def test_a_tool_is_kept_for_a_screen_that_has_just_failed(story):
    story.sweep(both("a", "b"))
    assert story.sweep(only("phone", "a")) == ["b changed breaking"]


def test_a_screen_that_keeps_failing_hides_no_loss(story):
    story.sweeps([both("a", "b"), only("phone", "a", "b")])
    assert story.sweep(only("phone", "a")) == ["b removed breaking", "opened tool-lost"]


def test_a_change_that_is_seen_while_a_screen_fails_is_sent_once(story):
    reworded = made("a", "New words.")
    assert story.sweeps([both("a"), only("phone", reworded), both(reworded)]) == ["a changed review"]


def test_a_tool_that_returns_while_a_screen_fails_is_back_as_it_was(story):
    story.sweeps([both("a", "b"), both("a")])
    assert story.sweep(only("phone", "a", "b")) == ["b added info", "resolved tool-lost"]
    assert story.sweep(both("a", "b")) == []


def test_a_new_screen_sets_its_baseline(story):
    story.sweep(only("phone", "a"))
    assert story.sweeps([both("a", DESKTOP_B, findings=[FRAME_ERROR])] * 2) == []
    assert story.open_rules == ["frame-not-delegated"]


def test_the_baseline_of_a_new_screen_is_watched_from_then_on(story):
    story.sweeps([only("phone", "a"), both("a", DESKTOP_B)])
    assert story.sweep(both("a")) == ["b removed breaking", "opened tool-lost"]


def test_a_new_screen_hides_no_loss_on_the_old_one(story):
    story.sweep(only("phone", "a", "c"))
    assert story.sweep(both("a", DESKTOP_B)) == ["c removed breaking", "opened tool-lost"]


def test_a_tool_that_is_now_only_on_the_new_screen_is_not_lost(story):
    assert story.sweeps([only("phone", "a", "b"), both("a", DESKTOP_B)]) == ["b changed breaking"]


def test_dropping_a_screen_from_the_config_is_no_loss(story):
    story.sweep(both("a", DESKTOP_B))
    story.rewrite({"url": SHOP, "devices": ["phone"]})
    assert story.sweep(only("phone", "a")) == []
    assert [tool.name for tool in story.jobs[0].expected] == ["a"]
    assert story.state.tool_names == {"a"}


def test_dropping_a_screen_ends_the_losses_on_it(story):
    story.sweeps([both("a", DESKTOP_B), both("a")])
    story.rewrite({"url": SHOP, "devices": ["phone"]})
    assert story.sweep(only("phone", "a")) == ["resolved tool-lost"]


def test_the_ratio_has_a_new_baseline_when_the_phone_is_dropped(story):
    story.sweep(both("a"))
    story.rewrite({"url": SHOP, "devices": ["desktop"]})
    assert story.sweep(only("desktop", "a", llms_status=500)) == []


def test_what_only_one_screen_has_is_kept_while_the_screens_take_turns(story):
    frame = FrameReport(url="https://w.test/", api=True, tools_allowed=False)
    error = PageError(kind="script", url="https://ads.test/a.js", message="blocked")
    desktop = reported(loaded("a", DESKTOP_B), FRAME_ERROR, devices=["desktop"], frames=[frame], errors=[error])
    story.sweep(reported(loaded("a", DESKTOP_B), FRAME_ERROR, frames=[frame], errors=[error]))
    for visit in (only("phone", "a"), desktop, only("phone", "a"), only("phone", "a")):
        assert story.sweep(visit) == []
        assert len(story.jobs) == 1
        assert story.state.reports[0].frames == [frame]
        assert story.state.reports[0].errors == [error]


def test_a_finding_is_resolved_once_each_screen_has_lacked_it(story):
    story.sweeps([both("a", findings=[FRAME_ERROR]), only("phone", "a")])
    assert story.sweep(only("desktop", "a"), both("a")) == ["resolved frame-not-delegated"]


def test_a_renewed_token_is_judged_on_one_screen(story):
    story.sweep(loaded("a", days=-1))
    assert "resolved token-expired" in story.sweep(only("phone", "a"))


@pytest.mark.parametrize("was_partial", [False, True])
@pytest.mark.parametrize(
    ("on_both", "expected"), [(both("a"), "b removed breaking"), (both("a", DESKTOP_B), "b changed breaking")]
)
@pytest.mark.parametrize("is_partial_first", [False, True])
def test_the_visit_with_both_screens_decides_whether_a_tool_is_lost(
    story, was_partial, on_both, expected, is_partial_first
):
    story.sweeps([both("a", "b"), only("desktop", "a", "b") if was_partial else both("a", "b")])
    visits = [only("phone", "a"), on_both] if is_partial_first else [on_both, only("phone", "a")]
    assert story.sweep(*visits)[0] == expected


def test_a_removal_that_the_first_visit_saw_on_one_screen_only_is_no_loss(story):
    story.sweep(both("a", "b"))
    assert story.sweep(both("a", DESKTOP_B), both("a")) == ["b changed breaking"]


WIDE_A = made("a", "For a wide screen.")


def on_desktop(definition):
    return edited("a", desktop_definition=definition.definition)


def test_a_definition_that_differs_by_screen_is_no_change_whichever_screen_is_seen(story):
    story.sweep(both(on_desktop(WIDE_A)))
    one_screen = [only("desktop", WIDE_A)] * 3 + [only("phone", "a")] * 3
    assert story.sweeps([*one_screen, both(on_desktop(WIDE_A))]) == []


def test_a_definition_that_changes_on_the_desktop_only_is_sent(story):
    assert story.sweeps([both("a"), both(on_desktop(made("a", hints=())))]) == ["a changed breaking"]
    assert story.changes["a"].summary == "on a desktop, the read-only hint was dropped."


def test_a_definition_that_changes_on_the_phone_only_says_so(story):
    story.sweeps([both("a"), both(edited(made("a", hints=()), desktop_definition=made("a").definition))])
    assert story.changes["a"].summary == "on a phone, the read-only hint was dropped."


def test_the_desktops_own_definition_is_watched_when_only_it_is_visited(story):
    story.sweep(both(on_desktop(WIDE_A)))
    reworded = made("a", "For wider ones.")
    assert story.sweeps([only("desktop", reworded), both(on_desktop(reworded))]) == ["a changed review"]


def test_a_tool_that_leaves_the_phone_is_compared_with_the_desktops_definition(story):
    story.sweeps([both(on_desktop(WIDE_A)), both(edited(WIDE_A, devices=["desktop"]))])
    assert story.changes["a"].summary == "it no longer registers on a phone."


def test_changes_on_different_screens_do_not_confirm_each_other(story):
    story.sweep(both("a"))
    assert story.sweep(both(on_desktop(WIDE_A)), both(edited(WIDE_A, desktop_definition=made("a").definition))) == []


def test_a_phone_that_keeps_failing_hides_no_change(story):
    story.sweep(both("a"))
    assert story.sweeps([only("desktop", made("a", hints=()))] * 2) == ["a changed breaking"]


def test_a_tool_that_left_as_the_other_screen_began_to_fail_is_lost_in_the_next_sweep(story):
    story.sweeps([both("a", "b"), only("phone", "a")])
    assert story.sweep(only("phone", "a")) == ["b removed breaking", "opened tool-lost"]


def test_a_tool_that_left_one_screen_is_not_lost_once_the_other_loads_again(story):
    story.sweeps([both("a", "b"), only("phone", "a")])
    assert story.sweeps([both("a", DESKTOP_B), only("phone", "a"), only("phone", "a")]) == []


def test_a_loss_on_both_screens_is_sent_once_while_the_screens_take_turns(story):
    story.sweeps([both("a", "b"), only("phone", "a", "b")])
    assert story.sweep(only("desktop", "a"), both("a")) == ["b removed breaking", "opened tool-lost"]
    assert story.sweeps([only("phone", "a"), only("desktop", "a")]) == []


def test_a_loss_on_one_screen_is_sent_once_while_the_screens_take_turns(story):
    story.sweeps([both("a", "b"), only("phone", "a", "b")])
    assert story.sweep(only("desktop", "a"), both("a", PHONE_B)) == ["b changed breaking"]
    assert story.sweeps([only("phone", "a", "b"), only("desktop", "a")] * 2) == []


def test_a_new_error_is_sent_while_only_one_screen_loads(story):
    story.sweep(both("a"))
    assert story.sweep(reported(loaded("a"), FRAME_ERROR, devices=["phone"])) == ["opened frame-not-delegated"]


def test_an_error_that_only_the_loading_screen_has_shown_is_resolved_by_that_screen(story):
    story.sweeps([both("a"), *[reported(loaded("a"), FRAME_ERROR, devices=["phone"])] * 2])
    assert story.sweep(only("phone", "a")) == ["resolved frame-not-delegated"]


def test_an_error_that_both_screens_may_have_is_not_resolved_by_one(story):
    story.sweeps([both("a", findings=[FRAME_ERROR]), reported(loaded("a"), FRAME_ERROR, devices=["phone"])])
    assert story.sweep(only("phone", "a")) == []


def test_a_frames_token_is_not_judged_by_a_screen_that_lacks_the_frame(story):
    reminder = finding("token-expiring", "https://w.test chrome").model_copy(update={"party": "w.test"})
    story.sweeps([both("a"), both("a", findings=[reminder])])
    assert story.sweep(only("phone", "a")) == []


def test_a_new_screen_hides_no_call_that_has_begun_to_fail(story):
    works = CallResult(tool="a", outcome="ok")
    fails = CallResult(tool="a", outcome="failed", fault="request")
    story.sweep(reported(loaded("a"), devices=["phone"], calls=[works]))
    visit = reported(loaded("a"), finding("call-failed", "a", ["a"]), calls=[fails])
    assert story.sweep(visit) == ["opened call-failed"]


def test_a_new_screen_hides_no_expired_token(story):
    story.sweep(only("phone", "a"))
    assert story.sweep(loaded("a", days=-1)) == ["a removed breaking", "opened token-expired"]


@pytest.mark.parametrize("rule", ["script-failed", "frame-not-delegated", "token-missing"])
def test_a_new_screen_hides_no_error_that_costs_a_known_tool(story, rule):
    story.sweep(only("phone", "a", "b"))
    visit = both("a", findings=[finding(rule, "https://w.test/ attribute", ["b"])])
    assert story.sweep(visit) == ["b removed breaking", f"opened {rule}"]


def test_a_field_that_only_the_visit_with_both_screens_changed_is_not_confirmed(story):
    story.sweep(both("a"))
    story.sweep(both(made("a", "New words.", hints=())), only("phone", made("a", "New words.")))
    assert [each.keyword for each in story.changes["a"].differences] == ["description"]


def test_a_screen_that_only_the_second_visit_of_a_first_sweep_judged_has_its_baseline(story):
    story.sweep(only("phone"), both("a", DESKTOP_B))
    assert story.sweep(both("a")) == ["b removed breaking", "opened tool-lost"]


def test_a_loss_on_the_screen_that_each_confirming_visit_lacks_is_sent(story):
    story.sweep(both("a", DESKTOP_B))
    assert story.sweep(both("a"), only("phone", "a")) == []
    assert story.sweep(both("a"), only("phone", "a")) == ["b removed breaking", "opened tool-lost"]
