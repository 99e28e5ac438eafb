"""Each screen of a page has its own state."""

import pytest

from auditor.model.calls import CallResult
from auditor.model.page_facts import Shift
from auditor.model.report import FrameReport
from auditor.model.visit import PageError
from auditor.store.rows import Paging
from auditor.store.state import list_pages
from tests.support.stories import SHOP, by_screen, edited, failing, finding, loaded, made, reported

A, AB = loaded("a"), loaded("a", "b")
WIDE_A = loaded(made("a", "For a wide screen."))
DESKTOP_ONLY_B, PHONE_FAILS = by_screen(A, AB), by_screen(failing(500), AB)
FRAME_ERROR = finding("frame-not-delegated", "https://w.test/ attribute")


def only(screen, visit):
    """A steady sweep, which skips the other screen."""
    return by_screen(**{screen: visit})


def test_a_tool_that_leaves_one_screen_is_lost_on_that_screen(story):
    assert story.sweeps([AB, DESKTOP_ONLY_B, DESKTOP_ONLY_B]) == ["b changed breaking", "opened tool-lost"]
    assert story.state.findings[0].message.startswith(f"b has been gone from {SHOP}/ on a phone since")
    assert story.sweep(AB) == ["b changed info", "resolved tool-lost"]


def test_a_tool_that_was_always_on_one_screen_is_no_loss(story):
    assert story.sweeps([DESKTOP_ONLY_B] * 3) == []
    assert {tool.name: tool.devices for tool in story.state.reports[0].tools}["b"] == ["desktop"]
    assert len(story.jobs) == 1


def test_a_tool_that_leaves_one_screen_has_a_cause(story):
    story.sweeps([AB, by_screen(loaded("a", "b", days=-1), AB)])
    assert story.changes["b"].cause == "token-expired"
    assert story.open_rules == ["token-expired"]


def test_a_tool_that_gains_a_screen_is_info(story):
    assert story.sweeps([DESKTOP_ONLY_B, AB]) == ["b changed info"]


def test_a_tool_that_leaves_its_only_screen_is_removed(story):
    assert story.sweeps([DESKTOP_ONLY_B, A]) == ["b removed breaking", "opened tool-lost"]


def test_a_screen_that_fails_for_one_sweep_sends_nothing(story):
    assert story.sweeps([AB, PHONE_FAILS, AB, PHONE_FAILS]) == []
    assert story.state.reports[0].tools[1].devices == ["desktop", "phone"]


def test_a_screen_that_stays_down_is_an_error_that_names_it(story):
    assert story.sweeps([AB, PHONE_FAILS, PHONE_FAILS]) == ["opened page-unreachable"]
    assert "on a phone: it answered HTTP 500" in story.events[0].data.message
    assert story.sweep(PHONE_FAILS) == []
    assert story.state.health == "error"
    assert story.sweep(AB) == ["resolved page-unreachable"]


def test_a_screen_that_never_loaded_is_an_error_too(story):
    assert story.sweeps([PHONE_FAILS] * 2) == ["opened page-unreachable"]


def test_a_screen_that_fails_in_one_load_has_not_failed(story):
    story.sweep(AB)
    story.sweep(PHONE_FAILS, AB)
    assert story.state.health == "healthy"


def test_a_screen_that_keeps_failing_hides_no_loss_on_the_other(story):
    story.sweeps([AB, PHONE_FAILS, PHONE_FAILS])
    assert story.sweep(by_screen(failing(500), A)) == ["b changed breaking", "opened tool-lost"]


def test_a_tool_that_is_back_on_one_screen_is_still_lost_on_the_other(story):
    story.sweeps([AB, A])
    assert story.sweep(DESKTOP_ONLY_B) == ["b added info"]
    assert "on a phone" in story.state.findings[0].message


def test_a_screen_that_was_skipped_has_neither_failed_nor_lost_anything(story):
    story.sweep(DESKTOP_ONLY_B)
    for visit in (only("phone", A), only("phone", A), only("desktop", AB), only("phone", A)):
        assert story.sweep(visit) == []
        assert (len(story.jobs), story.state.health, story.state.tool_names) == (1, "healthy", {"a", "b"})


def test_what_only_one_screen_has_is_kept_while_the_screens_take_turns(story):
    frame = FrameReport(url="https://w.test/", api=True, tools_allowed=False)
    error = PageError(kind="script", url="https://ads.test/a.js", message="blocked")
    desktop = reported(A, FRAME_ERROR, devices=["desktop"], frames=[frame], errors=[error])
    story.sweeps([desktop, only("phone", A)])
    for visit in (desktop, only("phone", A), only("phone", A)):
        assert story.sweep(visit) == []
        assert (story.state.reports[0].frames, story.state.reports[0].errors) == ([frame], [error])


def test_a_finding_about_the_other_screens_tool_needs_no_second_visit(story):
    call = CallResult(tool="b", outcome="failed")
    story.sweep(lambda job: DESKTOP_ONLY_B(job).model_copy(update={"calls": [call]}))
    assert story.open_rules == ["call-failed"]
    assert story.sweep(only("phone", A)) == []
    assert len(story.jobs) == 1


def test_what_one_screen_shows_first_is_confirmed_for_both_in_the_same_sweep(story):
    story.sweep(reported(A, finding("call-failed", "a", ["a"])))
    assert story.sweep(only("phone", A), A) == ["resolved call-failed"]


def test_the_sites_files_are_audited_on_any_screen(story):
    assert story.sweeps([A, only("desktop", loaded("a", llms_status=500))]) == ["changed ratio"]


def test_the_audits_of_the_page_itself_are_the_phones(story):
    def shifting(job):
        seen = A(job)
        return seen.model_copy(update={"visit": seen.visit.model_copy(update={"shifts": [Shift(at=1, score=1)]})})

    assert story.sweeps([A, by_screen(A, shifting)]) == []
    assert story.sweep(by_screen(shifting, A)) == ["changed ratio"]


def test_a_visit_waits_as_long_as_the_slower_screen_took(story):
    story.sweeps([by_screen(*(loaded(edited("a", registered_after=seconds)) for seconds in (1, 3))), A])
    assert story.jobs[0].expected[0].registered_after == 3


def test_a_new_screen_has_a_first_sweep(story):
    story.rewrite({"url": SHOP, "devices": ["phone"]})
    story.sweep(only("phone", A))
    story.rewrite()
    assert story.sweeps([by_screen(A, loaded("a", "b" * 31))] * 2) == []
    assert story.sweep(A)[:2] == [f"{'b' * 31} removed breaking", "opened tool-lost"]


def test_a_new_screen_hides_no_loss_on_the_old_one(story):
    story.sweep(only("phone", loaded("a", "c")))
    assert story.sweep(DESKTOP_ONLY_B) == ["c removed breaking", "opened tool-lost"]


def test_an_error_on_a_new_screen_is_sent(story):
    story.sweep(only("phone", A))
    assert story.sweep(by_screen(A, loaded("a", days=-1))) == ["opened token-expired"]


def test_dropping_a_screen_from_the_config_is_no_loss(story):
    story.sweep(DESKTOP_ONLY_B)
    story.rewrite({"url": SHOP, "devices": ["phone"]})
    assert story.sweep(only("phone", A)) == []
    assert [tool.name for tool in story.jobs[0].expected] == ["a"]
    assert story.state.tool_names == {"a"}


@pytest.mark.parametrize(
    ("fault", "rule"), [(by_screen(AB, A), "tool-lost"), (by_screen(AB, failing()), "page-unreachable")]
)
def test_dropping_a_screen_ends_its_errors_without_calling_them_fixed(story, fault, rule):
    story.sweeps([AB, fault, fault])
    story.rewrite({"url": SHOP, "devices": ["phone"]})
    assert story.sweep(only("phone", AB)) == [f"resolved {rule}"]
    assert story.events[0].data.resolution == "ignored"


def test_the_ratio_has_a_first_sweep_when_the_phone_is_dropped(story):
    story.sweep(A)
    story.rewrite({"url": SHOP, "devices": ["desktop"]})
    assert story.sweep(only("desktop", loaded("a", llms_status=500))) == []


def test_a_definition_that_differs_by_screen_is_no_change_whichever_screen_is_seen(story):
    both = by_screen(A, WIDE_A)
    assert story.sweeps([both, *[only("desktop", WIDE_A)] * 2, *[only("phone", A)] * 2, both]) == []


@pytest.mark.parametrize("screen", ["desktop", "phone"])
def test_a_definition_that_changes_on_one_screen_says_so(story, screen):
    story.sweeps([A, by_screen(**{"phone": A, "desktop": A, screen: loaded(made("a", hints=()))})])
    assert story.changes["a"].summary == f"on a {screen}, the read-only hint was dropped."
    assert story.open_rules == []


def test_changes_on_different_screens_do_not_confirm_each_other(story):
    story.sweep(A)
    assert story.sweep(by_screen(A, WIDE_A), by_screen(WIDE_A, A)) == []


def test_a_page_says_when_each_screen_was_last_seen(story):
    story.sweeps([A, only("phone", A)])
    seen = story.read(list_pages, SHOP, Paging()).items[0]["screens"]
    assert seen["desktop"] < seen["phone"]


def test_an_outage_that_goes_on_for_one_screen_is_not_fixed(story):
    story.sweeps([AB, failing(), failing()])
    assert story.sweep(PHONE_FAILS) == ["opened page-unreachable", "resolved page-unreachable"]
    assert story.events[1].data.resolution == "replaced"
