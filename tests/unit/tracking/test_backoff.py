"""A page that refuses us, or is not found, keeps us from no other page."""

from datetime import timedelta

from tests.support.stories import CART, HOME, SHOP, failing, finding, loaded, reported

A, AB = loaded("a"), loaded("a", "b")
LIMITED = failing(429, "rate-limit")
PAGES = [f"{SHOP}/{n}" for n in range(9)]
NOT_FOUND = {HOME: A, CART: failing(404)}


def visited(story):
    return [job.url for job in story.jobs]


def with_discovered_cart(story, visit=AB):
    story.rewrite({"url": SHOP, "discover": 1})
    story.discovered = [CART]
    return story.sweep({HOME: A, CART: visit})


def nine_pages(story):
    story.rewrite({"url": SHOP, "pages": PAGES, "outage_after": 99})
    story.config = story.config.model_copy(update={"network": story.config.network.model_copy(update={"per_host": 1})})
    story.sweep(AB)


def test_one_rate_limited_page_stops_no_other(story):
    nine_pages(story)
    visits = dict.fromkeys(PAGES, AB) | {PAGES[0]: failing(429, "rate-limit", retry_after=600), PAGES[-1]: A}
    assert story.sweep(visits)[0] == "b removed breaking"
    assert story.state.not_before is None


def test_two_rate_limited_pages_stop_the_sweep(story):
    nine_pages(story)
    story.sweep(LIMITED)
    assert visited(story) == PAGES[:2]
    assert len(story.state.pages) == 9


def test_pages_that_are_always_limited_stop_only_each_other(story):
    nine_pages(story)
    visits = dict.fromkeys(PAGES[:6], LIMITED) | dict.fromkeys(PAGES[6:], AB)
    story.sweeps([visits] * 3)
    for _ in range(3):
        story.sweep(visits)
        assert set(PAGES[6:]) <= set(visited(story))
        assert len(set(PAGES[:6]) & set(visited(story))) == 2


def test_pages_take_turns_under_a_quota(story):
    nine_pages(story)
    answered = set()

    def three_a_sweep(job):
        if len(story.jobs) > 3:
            return LIMITED(job)
        answered.add(job.url)
        return AB(job)

    story.sweeps([three_a_sweep] * 8)
    assert answered == set(PAGES)


def test_a_page_is_left_alone_for_as_long_as_it_asks(story):
    with_discovered_cart(story)
    story.sweep({HOME: A, CART: failing(503, retry_after=86400)})
    story.time_passed = timedelta(hours=23)
    assert story.sweep({HOME: AB}) == ["b added info"]
    story.time_passed = timedelta(hours=25)
    story.sweep(AB)
    assert CART in visited(story)


def test_discovered_pages_in_maintenance_stop_no_sweep(story):
    nine_pages(story)
    story.config = story.config.model_copy(
        update={"sites": [story.config.sites[0].model_copy(update={"pages": [], "discover": 9})]}
    )
    story.discovered = PAGES
    story.sweep(dict.fromkeys(PAGES, failing(503, retry_after=86400)) | {HOME: A})
    assert set(visited(story)) == {HOME, *PAGES}


def test_a_site_that_asks_us_to_wait_is_not_swept(story):
    nine_pages(story)
    story.sweep(failing(429, "rate-limit", retry_after=600))
    story.sweep(AB)
    assert story.jobs == []


def test_a_sites_pause_is_an_hour_at_most(story):
    story.sweeps([A, failing(503, retry_after=86400)])
    story.time_passed = timedelta(minutes=61)
    assert story.sweep(AB) == ["b added info"]


def test_check_now_overrides_a_pause(story):
    story.sweeps([A, failing(503, retry_after=600)])
    assert story.sweep(AB, trigger="manual") == ["b added info"]
    assert story.state.not_before is None


def test_a_discovered_page_may_have_no_tools(story):
    assert with_discovered_cart(story, loaded()) == []
    assert story.open_rules == []


def test_a_discovered_page_that_is_not_found_twice_stays(story):
    with_discovered_cart(story)
    story.sweeps([NOT_FOUND, NOT_FOUND, {HOME: A, CART: AB}, NOT_FOUND, NOT_FOUND])
    assert story.sweep(A)[0] == "b removed breaking"


def test_a_discovered_page_whose_tools_other_pages_have_leaves_quietly_after_three_misses(story):
    with_discovered_cart(story, A)
    assert story.sweeps([NOT_FOUND] * 3) == []
    assert list(map(str, story.state.pages)) == [HOME]


def test_a_discovered_page_that_fails_in_another_way_stays(story):
    with_discovered_cart(story, A)
    assert story.sweeps([{HOME: A, CART: failing()}] * 6) == []
    assert len(story.state.pages) == 2
    assert story.state.health == "healthy"


def test_a_discovered_page_that_never_loads_leaves(story):
    with_discovered_cart(story, failing())
    story.sweeps([{HOME: A, CART: failing()}] * 4)
    assert list(map(str, story.state.pages)) == [HOME]


def test_a_discovered_page_that_leads_elsewhere_leaves_after_three_sweeps(story):
    with_discovered_cart(story, A)
    redirected = {HOME: A, CART: reported(A, final_url=HOME)}
    assert story.sweeps([redirected] * 2) == []
    assert len(story.state.pages) == 2
    assert story.sweep(redirected) == []
    assert len(story.state.pages) == 1


def test_a_page_that_leaves_resolves_what_was_sent_for_it(story):
    with_discovered_cart(story, reported(A, finding("call-failed", "a")))
    assert story.sweeps([NOT_FOUND] * 3) == ["resolved call-failed"]


def test_a_page_that_left_is_found_again(story):
    with_discovered_cart(story)
    story.sweeps([NOT_FOUND] * 3)
    story.sweep(A)
    assert visited(story) == [HOME]
    story.sweep(A)
    assert CART in visited(story)
    assert story.state.dropped_pages == {}


def test_a_dead_link_is_avoided_for_longer_each_time(story):
    with_discovered_cart(story, failing(404))
    tried = []
    for _ in range(11):
        story.sweep(NOT_FOUND)
        tried.append(CART in visited(story))
    assert tried == [True, True, False, True, True, True, False, False, False, False, True]


def test_a_discovered_page_that_was_always_rate_limited_stays(story):
    with_discovered_cart(story, LIMITED)
    story.sweeps([{HOME: A, CART: LIMITED}] * 5)
    assert len(story.state.pages) == 2


def test_listed_pages_in_maintenance_stop_the_sweep(story):
    nine_pages(story)
    story.sweep(failing(503, retry_after=600))
    assert visited(story) == PAGES[:2]


def test_a_discovered_page_can_leave_while_the_site_is_down(story):
    with_discovered_cart(story, A)
    story.sweeps([NOT_FOUND, NOT_FOUND, {HOME: failing(), CART: failing(404)}])
    assert list(map(str, story.state.pages)) == [HOME]


def test_a_page_that_asks_us_to_wait_gets_no_confirming_visit(story):
    story.sweeps([A, LIMITED])
    assert visited(story) == [HOME]


def test_the_only_page_that_has_a_tool_does_not_go_in_silence(story):
    with_discovered_cart(story)
    assert story.sweeps([NOT_FOUND] * 2) == []
    assert story.state.health == "error"
    assert story.sweep(NOT_FOUND) == ["b removed breaking", "opened tool-lost"]
    assert story.sweeps([NOT_FOUND] * 4) == []
    assert (story.state.tool_names, story.open_rules) == ({"a"}, ["tool-lost"])


def test_a_page_that_has_gone_and_comes_back_has_its_tools_back(story):
    with_discovered_cart(story)
    story.sweeps([NOT_FOUND] * 3)
    assert story.sweeps([{HOME: A, CART: AB}] * 3) == ["b added info", "resolved tool-lost"]
    assert story.events == []


def test_the_loss_of_a_page_that_has_gone_ends_when_another_page_has_the_tool(story):
    with_discovered_cart(story)
    story.sweeps([NOT_FOUND] * 3)
    story.discovered = [PAGES[0]]
    assert story.sweep({HOME: A, PAGES[0]: AB}) == ["resolved tool-lost"]
    assert story.events[0].data.resolution == "page-left"
    assert list(map(str, story.state.pages)) == [HOME, PAGES[0]]


def test_the_only_page_that_has_a_tool_does_not_stay_down_in_silence(story):
    with_discovered_cart(story)
    assert story.sweeps([{HOME: A, CART: failing(500)}] * 4) == ["opened page-unreachable"]
    assert story.sweep({HOME: A, CART: AB}) == ["resolved page-unreachable"]


def test_accepting_the_tool_of_a_discovered_page_that_is_down_ends_its_error(story):
    with_discovered_cart(story)
    story.sweeps([{HOME: A, CART: failing(500)}] * 2)
    assert story.accept("b") == ["b"]
    assert story.rows("SELECT resolution FROM incidents") == [{"resolution": "accepted"}]
    assert story.sweep({HOME: A, CART: failing(500)}) == []


def test_a_page_that_discovery_gives_up_takes_its_tool_with_it(story):
    with_discovered_cart(story)
    story.discovered = []
    assert story.sweep(A) == ["b removed breaking", "opened tool-lost"]


def test_turning_discovery_off_is_no_loss(story):
    with_discovered_cart(story)
    story.rewrite()
    assert story.sweep(A) == []
