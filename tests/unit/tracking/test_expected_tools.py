"""What a sweep tells each visit: the tools to wait for, what it may reuse, and whether to take a screenshot."""

from auditor.model.cache import PageCache
from auditor.model.visit import PageError
from tests.support.stories import CART, HOME, SCREENSHOT, SHOP, edited, failing, loaded, reported

B = edited("b", script=f"{SHOP}/b.js", registered_after=2.5)
A, AB = loaded("a"), loaded("a", B)
TRACKER = PageError(kind="script", url="https://ads.test/t.js", message="blocked")
BROKEN = PageError(kind="script", url=f"{SHOP}/b.js", message="HTTP 404")


def expected(story, name):
    return next(tool for tool in story.jobs[0].expected if tool.name == name)


def screenshots(story):
    return {
        row["key"]: row["image"] for row in story.rows("SELECT key, image FROM screenshots JOIN pages ON id = page_id")
    }


def test_a_visit_expects_the_tools_of_the_last_sweep(story):
    story.sweeps([reported(AB, errors=[TRACKER]), AB])
    assert expected(story, "b").script == B.script
    assert expected(story, "b").harmless_errors == [TRACKER.key]
    assert not expected(story, "b").lost


def test_a_lost_tool_keeps_its_script_time_and_harmless_errors(story):
    broken = reported(A, errors=[TRACKER, BROKEN])
    story.sweeps([reported(AB, errors=[TRACKER]), broken, broken, broken])
    assert expected(story, "b").lost
    assert expected(story, "b").script == B.script
    assert expected(story, "b").registered_after == 2.5
    assert expected(story, "b").harmless_errors == [TRACKER.key]


def test_the_errors_of_a_visit_that_did_not_see_a_tool_are_not_harmless_to_it(story):
    story.sweeps([AB, reported(A, errors=[BROKEN], unknown_tools=["b"]), AB])
    assert expected(story, "b").harmless_errors == []
    assert expected(story, "a").harmless_errors == [BROKEN.key]


def test_an_accepted_tool_is_not_expected(story):
    story.sweeps([AB, A])
    story.accept()
    story.sweep(A)
    assert [tool.name for tool in story.jobs[0].expected] == ["a"]


def test_an_ignored_tool_is_not_expected(story):
    story.rewrite({"url": SHOP, "ignore_tools": ["b"]})
    story.sweeps([AB, AB])
    assert [tool.name for tool in story.jobs[0].expected] == ["a"]


def test_only_the_confirming_visit_of_a_healthy_page_takes_a_screenshot(story):
    story.sweeps([A, AB])
    assert [job for job in story.jobs if job.screenshot] == story.jobs[-1:]
    assert screenshots(story) == {}


def test_only_a_page_with_an_error_keeps_a_screenshot(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    story.sweeps([AB, {HOME: AB, CART: A}, {HOME: AB, CART: A}])
    assert {job.url: job.screenshot for job in story.jobs} == {HOME: False, CART: True}
    assert screenshots(story) == {CART: SCREENSHOT}


def test_a_page_with_an_outage_keeps_a_screenshot_until_it_is_healthy(story):
    story.sweeps([A, failing(403, "wall")])
    assert list(screenshots(story)) == [HOME]
    story.sweep(A)
    assert screenshots(story) == {}


def test_accepting_the_loss_deletes_the_screenshot(story):
    story.sweeps([AB, A])
    story.accept()
    assert screenshots(story) == {}


def test_turning_screenshots_off_deletes_the_stored_one(story):
    story.sweeps([AB, A])
    story.rewrite({"url": SHOP, "screenshots": False})
    story.sweep(A)
    assert screenshots(story) == {}


def test_a_visit_gets_the_cache_of_the_last_one_that_loaded(story):
    story.sweeps([reported(A, cache=PageCache(basis="first")), failing(), A])
    assert story.jobs[0].cache.basis == "first"


def test_only_a_confirming_visit_of_a_scheduled_sweep_is_a_full_audit(story):
    story.sweeps([A, AB])
    assert [job.full_audit for job in story.jobs if not job.sample] == [False, True]


def test_check_now_is_a_full_audit(story):
    story.sweep(A, trigger="manual")
    assert story.jobs[0].full_audit


def test_a_page_with_a_pending_change_gets_a_full_audit(story):
    story.sweep(A)
    story.sweep(AB, failing())
    story.sweep(AB)
    assert story.jobs[0].full_audit
