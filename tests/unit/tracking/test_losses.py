"""A lost tool is an open error until it is back or accepted."""

from datetime import timedelta

from auditor.model.visit import Refusal
from auditor.service import incidents
from tests.support.stories import (
    CART,
    HOME,
    SHOP,
    by_screen,
    edited,
    failing,
    finding,
    loaded,
    made,
    reported,
    with_scripts,
)

A, AB, ABC = loaded("a"), loaded("a", "b"), loaded("a", "b", "c")
EXPIRED = loaded("a", "b", days=-1)
REFUSED_B = [Refusal(tool="b", error="InvalidStateError", message="Invalid tool name")]
TWO_PAGES = {"url": SHOP, "pages": [HOME, CART]}


def test_a_loss_keeps_the_site_red(story):
    assert story.sweeps([AB, A, A, A]) == ["b removed breaking", "opened tool-lost"]
    assert story.state.health == "error"


def test_a_return_resolves_the_loss(story):
    story.sweeps([AB, A])
    assert story.sweep(AB) == ["b added info", "resolved tool-lost"]
    assert story.changes["b"].summary == "Back as it was."
    assert story.state.health == "healthy"


def test_a_tool_that_returns_with_an_incompatible_schema_is_breaking(story):
    story.sweeps([AB, A])
    assert story.sweep(loaded("a", made("b", query={"type": "integer"})))[0] == "b added breaking"
    assert "query changed its type" in story.changes["b"].summary


def test_a_loss_stays_open_through_an_outage(story):
    story.sweeps([AB, A])
    assert story.sweeps([failing(), A]) == []
    assert story.open_rules == ["tool-lost"]


def test_advice_does_not_set_the_state(story):
    story.sweep(loaded("a" * 31))
    assert story.state.findings[0].severity == "warning"
    assert story.state.health == "healthy"


def test_a_warning_that_is_not_advice_sets_the_state(story):
    story.sweep(loaded("a", days=3))
    assert story.state.health == "warning"


def test_a_loss_that_an_error_explains_opens_no_second_error(story):
    assert story.sweeps([AB, EXPIRED, EXPIRED]) == ["a removed breaking, b removed breaking", "opened token-expired"]


def test_a_loss_opens_when_the_error_that_explained_it_ends(story):
    story.sweeps([AB, EXPIRED])
    assert story.sweep(A) == ["a added info", "opened tool-lost", "resolved token-expired"]
    assert story.events[1].data.subject == "b"


def test_an_open_loss_is_not_resolved_by_a_later_error(story):
    story.sweeps([AB, A])
    assert story.sweep(EXPIRED) == ["a removed breaking", "opened token-expired"]
    assert story.sweep(A) == ["a added info", "resolved token-expired"]


def test_each_change_has_its_own_cause_with_the_evidence(story):
    story.sweep(ABC)
    story.sweep(loaded("a", refusals=REFUSED_B))
    assert story.changes["b"].cause == "registration-failed"
    assert "Invalid tool name" in story.changes["b"].summary
    assert story.changes["c"].cause is None
    assert story.events[0].data.cause == "registration-failed"
    assert [each.subject for each in story.state.findings if each.rule == "tool-lost"] == ["c"]


def test_a_return_has_the_cause_of_its_loss(story):
    story.sweeps([AB, loaded("a", refusals=REFUSED_B), AB])
    assert story.changes["b"].cause == "registration-failed"


def test_a_tool_that_was_dormant_from_the_start_has_the_fixed_error_as_its_cause(story):
    story.sweeps([EXPIRED, AB])
    assert story.changes["a"].cause == "token-expired"


def test_an_old_error_that_names_no_tool_explains_no_loss(story):
    old_error = finding("not-origin-isolated", "https://widget.test")
    story.sweep(reported(AB, old_error))
    assert story.sweep(reported(A, old_error)) == ["b removed breaking", "opened tool-lost"]


def test_a_new_error_that_names_no_tool_keeps_explaining_the_loss(story):
    broken = reported(A, finding("not-origin-isolated", "https://widget.test"))
    assert story.sweeps([AB, broken, broken]) == ["b removed breaking", "opened not-origin-isolated"]


def test_a_fault_of_a_frame_does_not_explain_the_loss_of_a_tool_of_the_top_document(story):
    story.sweep(AB)
    assert "opened tool-lost" in story.sweep(reported(A, finding("frame-not-delegated", "https://w.test/ attribute")))


def test_a_dormant_tool_is_lost_and_has_the_warning_as_its_cause(story):
    story.sweep(AB)
    dormant = reported(A, finding("polyfill-only", SHOP, ["b"]), dormant_tools=[made("b")])
    assert "opened tool-lost" in story.sweep(dormant)
    assert story.changes["b"].cause == "polyfill-only"


def test_the_warnings_of_a_lost_tool_are_neither_resolved_nor_opened_again(story):
    with_warning = loaded("a", "b" * 31)
    story.sweeps([A, with_warning])
    assert [line for line in story.sweeps([A, A, with_warning]) if "name-too-long" in line] == []


def test_a_warning_is_resolved_when_its_tool_returns_without_it(story):
    story.sweeps([AB, loaded("a", made("b", "Long. " * 100)), A])
    assert "resolved description-too-long" in story.sweep(AB)


def test_a_tool_that_leaves_one_listed_page_is_lost_there(story):
    story.rewrite(TWO_PAGES)
    story.sweep(AB)
    assert story.sweep({HOME: AB, CART: A}) == ["b removed breaking", "opened tool-lost"]
    assert list(map(str, story.events[1].data.pages)) == [CART]


def test_a_loss_is_open_until_the_tool_is_back_on_every_page(story):
    story.rewrite(TWO_PAGES)
    story.sweeps([AB, A])
    assert story.sweep({HOME: AB, CART: A}) == ["b added info"]
    assert story.sweep(AB) == ["b added info", "resolved tool-lost"]


def test_a_tool_that_moves_between_pages_is_not_lost(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: AB, CART: A})
    assert story.sweep({HOME: A, CART: AB}) == ["b changed breaking"]
    assert story.changes["b"].summary == f"Moved from {HOME} to {CART}."


def test_a_tool_that_changes_as_it_moves_has_its_differences(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: AB, CART: A})
    story.sweep({HOME: A, CART: loaded("a", made("b", hints=()))})
    assert "It changed too: the read-only hint was dropped." in story.changes["b"].summary


def test_a_tool_that_also_comes_to_a_second_page_is_new_there(story):
    story.rewrite(TWO_PAGES)
    story.sweeps([{HOME: AB, CART: A}, AB])
    assert story.changes["b"].summary == "Added, read-only."


def test_another_partys_script_is_for_review(story):
    story.sweep(loaded(edited("a", script=f"{SHOP}/own.js")))
    assert story.sweep(loaded(edited("a", script="https://tags.test/t.js"))) == ["a changed review"]


def test_ignoring_a_lost_tool_resolves_its_loss(story):
    story.sweeps([AB, A])
    story.rewrite({"url": SHOP, "ignore_tools": ["b"]})
    assert story.sweep(A) == ["resolved tool-lost"]
    assert story.events[0].data.resolution == "ignored"


def test_ignoring_the_rule_sends_only_the_change(story):
    story.rewrite({"url": SHOP, "ignore_rules": ["tool-lost"]})
    assert story.sweeps([AB, A]) == ["b removed breaking"]


def test_accepting_takes_effect_at_once(story):
    story.sweeps([AB, A])
    assert story.accept() == ["b"]
    assert story.rows("SELECT health FROM sites") == [{"health": "healthy"}]
    assert story.rows("SELECT data FROM events")[-1]["data"]["resolution"] == "accepted"
    assert story.sweep(A) == []


def test_accepting_one_tool_leaves_the_others_open(story):
    story.sweeps([ABC, A])
    assert story.accept("c", "a") == ["c"]
    assert [each.subject for each in story.state.findings] == ["b"]


def test_an_explained_loss_is_accepted_only_by_name(story):
    story.sweeps([AB, EXPIRED])
    assert story.accept() == []
    assert story.accept("b") == ["b"]
    assert story.sweep(A) == ["a added info", "resolved token-expired"]


def test_an_accepted_tool_that_returns_broken_is_breaking(story):
    story.sweeps([AB, A])
    story.accept()
    assert story.sweep(loaded("a", made("b", hints=())))[0] == "b added breaking"


def test_an_accepted_tool_can_be_lost_again(story):
    story.sweeps([AB, A])
    story.accept()
    assert story.sweeps([AB, A]) == ["b added info", "b removed breaking", "opened tool-lost"]


def test_a_sweep_does_not_undo_what_was_accepted_while_it_ran(story):
    story.sweeps([AB, A])
    story.during_visit = lambda: incidents.accept(story.store, story.config, SHOP, [])
    assert story.sweep(loaded("a", "c")) == ["c added info"]
    assert story.open_rules == []


def test_accept_after_accepts_a_loss_once_it_is_old_enough(story):
    story.rewrite({"url": SHOP, "accept_after": "1d"})
    story.sweeps([AB, A])
    story.time_passed = timedelta(hours=23)
    assert story.sweep(A) == []
    story.time_passed = timedelta(hours=25)
    assert story.sweep(A) == ["resolved tool-lost"]
    assert story.rows("SELECT resolution FROM incidents") == [{"resolution": "accepted"}]
    assert story.sweep(A) == []


def test_the_return_of_a_tool_with_a_warning_is_no_flip_of_that_warning(story):
    story.sweeps([loaded("a", "b" * 31), A, loaded("a", "b" * 31)])
    assert [row for row in story.rows("SELECT data FROM events") if row["data"].get("rule") == "name-too-long"] == []


def test_a_fault_of_a_frame_explains_the_loss_of_a_tool_in_a_frame(story):
    story.sweep(loaded("a", edited("b", frame="https://w.test/", in_top_frame=False)))
    story.sweep(reported(A, finding("frame-not-delegated", "https://w.test/ attribute")))
    assert story.changes["b"].cause == "frame-not-delegated"


def test_a_tool_that_breaks_on_one_page_as_it_arrives_on_another_has_not_moved(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: AB, CART: A})
    assert story.sweep({HOME: loaded("a", refusals=REFUSED_B), CART: AB})[0] == "b removed breaking"


def test_a_warning_about_a_dormant_tools_definition_is_not_the_cause_of_its_loss(story):
    story.sweep(AB)
    story.sweep(reported(A, finding("sensitive-parameter", "b", ["b"]), dormant_tools=[made("b")]))
    assert story.changes["b"].cause is None


def test_a_tool_has_not_moved_from_a_page_where_an_error_took_it(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART, f"{SHOP}/new"]})
    story.sweep({HOME: AB, CART: AB, f"{SHOP}/new": A})
    story.sweep({HOME: A, CART: loaded("a", refusals=REFUSED_B), f"{SHOP}/new": AB})
    assert story.changes["b"].summary.startswith(f"Moved from {HOME} to {SHOP}/new. On {CART}: Removed.")


def causes(story):
    return {loss.tool.name: loss.cause for page in story.state.pages.values() for loss in page.lost}


def test_a_tool_that_leaves_a_discovered_page_is_lost_there(story):
    story.rewrite({"url": SHOP, "discover": 1})
    story.discovered = [CART]
    story.sweep(AB)
    assert story.sweep({HOME: AB, CART: A}) == ["b removed breaking", "opened tool-lost"]


def test_another_page_that_gains_a_lost_tool_does_not_resolve_the_loss(story):
    story.rewrite(TWO_PAGES)
    story.sweeps([{HOME: AB, CART: A}, A])
    assert story.sweep({HOME: A, CART: AB}) == ["b added info"]
    assert story.open_rules == ["tool-lost"]


def test_a_tool_that_leaves_two_pages_for_one_is_lost(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART, f"{SHOP}/help"]})
    story.sweep({HOME: AB, CART: AB, f"{SHOP}/help": A})
    assert story.sweep({HOME: A, CART: A, f"{SHOP}/help": AB}) == ["b removed breaking", "opened tool-lost"]


def test_each_broken_script_is_blamed_for_its_own_tool(story):
    story.sweeps([with_scripts(*"abc"), with_scripts(*"abc", missing="b", throwing="c")])
    assert {each.rule: each.tools for each in story.state.findings} == {"script-failed": ["b"], "script-threw": ["c"]}


def test_an_expired_token_is_not_blamed_for_a_tool_that_went_earlier(story):
    story.sweeps([AB, A, loaded("a", days=-1), loaded("a", days=-1)])
    assert causes(story) == {"a": "token-expired", "b": None}


def test_a_later_exception_is_not_blamed_for_a_tool_that_went_earlier(story):
    story.sweeps([with_scripts(*"ab"), with_scripts("a")])
    assert story.sweep(with_scripts("a", throwing="x")) == []


def test_an_error_that_takes_the_place_of_another_explains_its_losses(story):
    story.sweeps([with_scripts(*"ab"), with_scripts(*"ab", missing="b")])
    assert story.sweep(with_scripts(*"ab", throwing="b")) == ["opened script-threw", "resolved script-failed"]
    assert story.events[-1].data.resolution == "replaced"


def test_a_script_that_keeps_hanging_has_failed(story):
    hangs = with_scripts(*"ab", hanging="b")
    story.sweeps([with_scripts(*"ab"), hangs])
    assert story.state.health == "warning"
    assert story.sweeps([hangs] * 3) == ["opened script-failed"]
    assert [(each.severity, each.tools) for each in story.state.findings] == [("error", ["b"])]
    assert story.sweep(with_scripts(*"ab")) == ["resolved script-failed"] * 2


def test_a_tool_that_no_visit_gets_to_see_is_an_error_in_the_end(story):
    story.sweeps([AB, *[loaded("a", cut_short=["too slow"])] * 2])
    assert [(each.rule, each.tools) for each in story.state.findings if each.severity == "error"] == [
        ("evidence-cut-short", ["b"])
    ]


def test_a_loss_and_its_finding_name_the_script(story):
    story.sweeps([with_scripts(*"ab"), with_scripts("a")])
    assert [story.changes["b"].source, story.events[1].data.source] == [f"{SHOP}/b.js"] * 2


def test_a_loss_by_the_sites_own_token_names_no_script(story):
    story.sweeps([with_scripts("a"), with_scripts("a", days=-1)])
    assert [story.changes["a"].source, story.events[1].data.source] == [None, None]


def test_the_incident_says_that_a_tool_was_probably_renamed(story):
    story.sweeps([AB, loaded("a", "b2")])
    assert story.events[1].data.renamed_to == "b2"
    assert "It was probably renamed to b2." in story.events[1].data.message


def test_a_missing_tool_of_a_contract_is_one_error(story):
    story.rewrite({"url": SHOP, "expect": [{"tool": "b"}]})
    assert story.sweeps([AB, A]) == ["b removed breaking", "opened contract-broken"]


def test_with_only_expected_another_tools_loss_is_only_history(story):
    story.rewrite({"url": SHOP, "expect": [{"tool": "a"}], "only_expected": True})
    assert story.sweeps([AB, loaded("a", llms_status=500)]) == []
    assert len(story.jobs) <= 2
    assert story.rows("SELECT type, suppressed FROM events") == [
        {"type": "tools.changed", "suppressed": "unused"},
        {"type": "ratio.changed", "suppressed": "unused"},
    ]


def test_a_tool_that_moves_on_one_screen_only_is_lost_on_the_other(story):
    story.rewrite(TWO_PAGES)
    story.sweep({HOME: AB, CART: A})
    assert story.sweep({HOME: A, CART: by_screen(A, AB)}) == ["b changed breaking", "opened tool-lost"]
    assert "phone" in story.state.findings[0].message
