"""A database of an earlier release opens whole, and the upgrade alone sends nothing."""

import contextlib
import json
import sqlite3

import pytest

from auditor.model.calls import CallResult
from auditor.model.events import Event
from auditor.store import Store
from auditor.store.changes import EventFilter, list_events
from auditor.store.rows import Paging
from auditor.store.state import load_state
from tests.support.product import ROOT
from tests.support.stories import HOME, SHOP, Story, by_screen, edited, finding, loaded, made, reported

SEARCH = made("search", sort={"type": "string", "description": "The order.", "enum": ["price"]})
SINCE = "2026-12-25T19:00:00Z"


def as_before(*tools, **visit):
    """The page as the fixture last saw it, with more tools."""
    return loaded(SEARCH, "track", *tools, **{"llms_status": 500} | visit)


def old_finding(rule, severity, subject, tools=()):
    return {"rule": rule, "severity": severity, "subject": subject, "tools": list(tools), "message": "", "fix": ""}


def with_findings(*findings):
    """SQL that makes these the page's findings, each with an opening that was sent."""
    yield "UPDATE pages SET state = json_set(state, '$.report.findings', json(?))", json.dumps(findings)
    for index, each in enumerate(findings):
        stored, sent = json.dumps(each | {"pages": [HOME], "since": SINCE}), json.dumps(each | {"site": SHOP})
        yield f"INSERT INTO findings VALUES (1, '{each['rule']}', '{each['severity']}', ?)", stored
        yield f"INSERT INTO events VALUES (NULL, 'evt_{index}', 1, 'finding.opened', 1798227763960, ?)", sent


def set_json(table, path, value):
    return f"UPDATE {table} SET state = json_set(state, '{path}', json(?))", json.dumps(value)


def call_fails(number=1, **result):
    subject = "track" if number == 1 else f"track call {number}"
    calls = [CallResult(tool="track", outcome="failed", number=number, **result)]
    return reported(as_before(), finding("call-failed", subject, ["track"]), calls=calls)


def with_calls(*outcomes):
    return set_json("pages", "$.report.calls", [{"tool": "track", "outcome": each} for each in outcomes])


@pytest.fixture
def upgraded(tmp_path):
    """Opens the fixture after some statements. Unless it is wanted as it is, its outage and findings are cleared."""
    with contextlib.ExitStack() as stack:

        def open_story(*statements, as_it_is=False, number="0001"):
            with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as connection, connection:
                connection.executescript((ROOT / f"tests/formats/{number}.sql").read_text())
                if number == "0001" and not as_it_is:
                    connection.execute("DELETE FROM findings")
                    statements = (set_json("pages", "$.outage", None), *with_findings(), *statements)
                for sql, *parameters in statements:
                    connection.execute(sql, parameters)
            return Story(stack.enter_context(Store(tmp_path / "old.db")))

        yield open_story


def test_the_state_is_whole(upgraded):
    state = upgraded(as_it_is=True).read(load_state, SHOP)
    assert state.health == "down"
    assert state.sweeps == 6
    assert state.tool_names == {"search", "track"}
    assert [each.rule for each in state.findings] == ["page-unreachable", "token-expiring"]


def test_the_history_is_whole(upgraded):
    story = upgraded(as_it_is=True)
    assert len([Event(**row) for row in story.read(list_events, EventFilter(), Paging()).items]) == 7
    assert len(story.rows("SELECT 1 FROM deliveries WHERE status = 'pending'")) == 7
    assert len(story.rows("SELECT 1 FROM visits")) == 6
    assert len(story.rows("SELECT 1 FROM tool_spans")) == 5


def test_stored_findings_and_events_get_their_titles(upgraded):
    story = upgraded(as_it_is=True)
    state = story.read(load_state, SHOP)
    assert all(each.title for each in (*state.findings, *state.reports[0].findings))
    assert all(row["data"]["title"] for row in story.rows("SELECT data FROM events WHERE type LIKE 'finding.%'"))


def test_old_errors_become_incidents(upgraded):
    story = upgraded(*with_findings(old_finding("call-failed", "error", "search")))
    assert story.rows("SELECT rule, resolution FROM incidents") == [
        {"rule": "token-expired", "resolution": "fixed"},
        {"rule": "call-failed", "resolution": None},
    ]


@pytest.mark.parametrize(("rule", "health"), [("name-too-long", "healthy"), ("form-invalid", "warning")])
def test_a_stored_state_no_longer_counts_advice(upgraded, rule, health):
    story = upgraded(*with_findings(old_finding(rule, "warning", "x")), ("UPDATE sites SET health = 'warning'",))
    assert story.rows("SELECT health FROM sites") == [{"health": health}]


def test_dormant_tools_are_kept(upgraded):
    story = upgraded(set_json("pages", "$.report.dormant_tools", [{"frame": HOME, "version": "3391a047c4e0c8d7"}]))
    assert story.read(load_state, SHOP).reports[0].dormant_tools[0].name == "track"


@pytest.mark.parametrize(
    "visit",
    [
        as_before(),
        as_before("late"),
        as_before(llms_status=404),
        loaded(SEARCH, edited("track", script="https://tags.test/t.js"), llms_status=500),
        loaded(SEARCH, edited("track", output_schema={"type": "object"}), llms_status=500),
        loaded(SEARCH, made("track", hints=("readOnly", "debugging")), llms_status=500),
        as_before(edited("track", frame="https://w.test/", in_top_frame=False)),
        reported(loaded(SEARCH, edited("track", devices=["desktop"]), llms_status=500)),
        reported(as_before(), finding("sensitive-parameter", "search", ["search"])),
    ],
)
def test_what_we_newly_see_sends_nothing(upgraded, visit):
    assert upgraded().sweeps([visit, visit]) == []


def test_what_the_first_sweep_newly_saw_is_watched_from_then_on(upgraded):
    story = upgraded()
    story.sweep(as_before("late"))
    assert story.sweep(as_before("other")) == ["late removed breaking, other added info", "opened tool-lost"]


def test_a_real_loss_in_the_first_sweep_is_sent(upgraded):
    assert upgraded().sweep(loaded(SEARCH)) == ["track removed breaking", "opened tool-lost"]


def test_a_real_loss_in_the_first_sweep_has_its_cause_sent(upgraded):
    visit = reported(loaded(SEARCH), finding("script-failed", f"{SHOP}/t.js", ["track"]))
    assert upgraded().sweep(visit) == ["track removed breaking", "opened script-failed"]


def test_a_real_change_in_the_first_sweep_is_sent(upgraded):
    assert upgraded().sweep(loaded(SEARCH, made("track", hints=()))) == ["track changed breaking"]


def test_a_token_that_we_knew_still_gets_its_reminder(upgraded):
    story = upgraded()
    known = story.read(load_state, SHOP).reports[0].token_expires
    reminder = finding("token-expiring", f"{SHOP} chrome").model_copy(update={"expires": known})
    assert story.sweep(reported(as_before(), reminder)) == ["opened token-expiring"]


def test_a_tool_that_went_before_the_upgrade_is_no_incident(upgraded):
    story = upgraded(("UPDATE pages SET state = json_remove(state, '$.report.tools[1]')",))
    assert story.sweep(loaded(SEARCH)) == []
    assert story.sweep(loaded(SEARCH, made("track", hints=())))[0] == "track added breaking"


def test_a_tool_that_an_incomplete_page_may_have_lost_long_ago_is_no_incident(upgraded):
    story = upgraded(set_json("pages", "$.report.complete", False))
    assert story.sweep(loaded(SEARCH)) == []
    assert story.open_rules == []


def test_text_that_is_no_longer_redacted_is_no_change(upgraded):
    redact = "UPDATE definitions SET definition = replace(definition, 'Words', '[secret]')"
    assert upgraded((redact,)).sweep(as_before()) == []


def test_an_error_that_was_really_fixed_is_resolved(upgraded):
    story = upgraded(*with_findings(old_finding("call-failed", "error", "track", ["track"])))
    assert story.sweep(as_before()) == ["resolved call-failed"]


def test_blocked_frames_resolve_under_their_old_subject_when_the_last_is_fixed(upgraded):
    frames = [{"url": f"https://w.test/{name}?id=1", "api": True, "tools_allowed": False} for name in ("pay", "chat")]
    old = old_finding("frame-not-delegated", "error", "https://w.test attribute")
    story = upgraded(*with_findings(old), set_json("pages", "$.report.frames", frames))
    pay, chat = (finding("frame-not-delegated", f"https://w.test/{name} attribute") for name in ("pay", "chat"))
    assert story.sweeps([reported(as_before(), pay, chat)] * 2 + [reported(as_before(), chat)]) == []
    assert story.sweep(as_before()) == ["resolved frame-not-delegated"]
    assert story.events[0].data.subject == "https://w.test attribute"


def test_a_second_call_resolves_under_its_old_subject(upgraded):
    story = upgraded(*with_findings(old_finding("call-failed", "error", "track")), with_calls("ok", "failed"))
    assert story.sweeps([call_fails(number=2)] * 2) == []
    assert story.sweep(as_before()) == ["resolved call-failed"]
    assert story.events[0].data.subject == "track"


def test_an_enum_that_kept_changing_is_learned_already(upgraded):
    churn = old_finding("enum-churn", "warning", "search:sort#enum")
    story = upgraded(
        set_json("site_states", "$.enum_changes", {"search:sort#enum": [4, 5, 6]}), *list(with_findings(churn))[1:]
    )
    renewed = made("search", sort={"type": "string", "description": "The order.", "enum": ["name"]})
    assert story.sweep(loaded(renewed, "track")) == []
    assert story.state.health == "healthy"


def test_a_long_pause_is_cut_short(upgraded):
    story = upgraded(set_json("site_states", "$.not_before", "2999-01-01T00:00:00Z"))
    state = story.read(load_state, SHOP)
    assert (state.not_before - state.swept_at).total_seconds() == 3600


def test_the_cause_of_a_real_loss_is_sent_even_if_it_names_no_tool(upgraded):
    visit = reported(loaded(SEARCH), finding("not-origin-isolated", SHOP))
    assert upgraded().sweep(visit) == ["track removed breaking", "opened not-origin-isolated"]


def test_a_new_warning_is_not_sent_even_for_a_tool_that_changed(upgraded):
    visit = reported(loaded(SEARCH, made("track", "New words.")), finding("sensitive-parameter", "track", ["track"]))
    assert upgraded().sweep(visit) == ["track changed review"]


def test_a_token_that_has_expired_since_the_last_sweep_is_sent(upgraded):
    assert "opened token-expired" in upgraded().sweep(as_before(days=-1))


def test_a_break_in_the_next_browser_is_sent(upgraded):
    visit = reported(as_before(), finding("breaks-in-next-browser", "legacy-api", ["track"]))
    assert upgraded().sweep(visit) == ["opened breaks-in-next-browser"]


def test_a_token_that_was_replaced_by_one_that_ends_soon_gets_its_reminder(upgraded):
    assert upgraded().sweep(as_before(days=2.25)) == ["opened token-expiring"]


@pytest.mark.parametrize("was_complete", [True, False])
@pytest.mark.parametrize("devices", [["desktop", "phone"], ["phone"]])
def test_a_token_that_was_removed_is_sent(upgraded, was_complete, devices):
    story = upgraded(set_json("pages", "$.report.complete", was_complete))
    visit = reported(loaded(llms_status=500), finding("token-missing", SHOP), devices=devices)
    assert story.sweep(visit) == ["search removed breaking, track removed breaking", "opened token-missing"]


@pytest.mark.parametrize("rule", ["script-failed", "frame-not-delegated"])
def test_a_loss_with_a_cause_is_sent_even_if_a_screen_fails(upgraded, rule):
    visit = reported(loaded(SEARCH), finding(rule, "https://w.test/ attribute", ["track"]), devices=["phone"])
    assert upgraded().sweep(visit) == ["track removed breaking", f"opened {rule}"]


def test_a_loss_whose_cause_an_incomplete_page_already_had_sends_nothing(upgraded):
    known = old_finding("registration-failed", "error", "track", ["track"])
    story = upgraded(set_json("pages", "$.report.complete", False), *with_findings(known))
    assert story.sweep(reported(loaded(SEARCH), finding("registration-failed", "track", ["track"]))) == []


def test_a_finding_of_a_rule_that_no_longer_exists_is_resolved(upgraded):
    story = upgraded(*with_findings(old_finding("retired-rule", "error", "x")))
    assert story.sweep(as_before("late")) == ["resolved retired-rule"]


def test_an_error_that_nobody_was_told_of_is_sent(upgraded):
    assert upgraded().sweep(call_fails()) == ["opened call-failed"]


# The second release's fixture has search, an open loss of track, and a learned count in the description of search.
COUNTED = made("search", "Searches the 1400 products.")


def test_the_second_releases_open_loss_is_not_sent_again_and_ends(upgraded):
    story = upgraded(number="0002")
    assert story.sweeps([loaded(COUNTED)] * 2) == []
    assert story.sweep(loaded(COUNTED, "track")) == ["track added info", "resolved tool-lost"]


def test_a_tool_that_goes_during_the_second_upgrade_is_noticed(upgraded):
    assert upgraded(number="0002").sweep(loaded("other"))[:2] == [
        "search removed breaking, other added info",
        "opened tool-lost",
    ]


def test_an_error_that_the_second_release_kept_to_itself_is_sent(upgraded):
    story = upgraded(("UPDATE findings SET data = json_set(data, '$.announced', json('false'))",), number="0002")
    assert story.sweeps([loaded(COUNTED)] * 2) == ["opened tool-lost"]


def test_a_loss_that_was_no_incident_does_not_become_one(upgraded):
    story = upgraded(("DELETE FROM findings WHERE rule = 'tool-lost'",), number="0002")
    assert story.sweep(loaded(COUNTED)) == []
    assert story.sweep(loaded(COUNTED, made("track", hints=()))) == ["track added breaking"]


def test_an_explained_loss_keeps_its_cause(upgraded):
    failed = finding("script-failed", f"{SHOP}/track.js", ["track"])
    opened = failed.model_dump(mode="json") | {"pages": [HOME], "since": SINCE, "announced": True}
    story = upgraded(
        ("UPDATE findings SET rule = 'script-failed', data = ? WHERE rule = 'tool-lost'", json.dumps(opened)),
        set_json("pages", "$.report.findings", [failed.model_dump(mode="json")]),
        set_json("pages", "$.lost[0].cause", "script-failed"),
        number="0002",
    )
    assert story.sweep(reported(loaded(COUNTED), failed)) == []
    assert story.accept("track") == ["track"]
    assert story.state.health == "healthy"


def test_each_screen_keeps_its_own_definition(upgraded):
    wide = made("search", "Für breite Bildschirme.")
    story = upgraded(set_json("pages", "$.report.tools[0].desktop_definition", dict(wide.definition)), number="0002")
    assert story.sweep(by_screen(loaded(COUNTED), loaded(wide))) == []


def test_the_sibling_host_moves_to_the_site(upgraded):
    www = "https://www.shop.test"
    uncovered = finding("host-uncovered", www).model_dump(mode="json")
    story = upgraded(
        set_json("pages", "$.report.hosts[#]", {"origin": www, "state": "uncovered"}),
        set_json("pages", "$.report.findings", [uncovered]),
        number="0002",
    )
    state = story.read(load_state, SHOP)
    assert (state.sibling.host.origin, [each.rule for each in state.sibling.findings]) == (www, ["host-uncovered"])
    assert all(not screen.report.findings for page in state.pages.values() for screen in page.screens.values())


def test_a_flapping_tool_and_a_flipping_audit_stay_quiet(upgraded):
    flapping = {"sweeps": [3, 4, 5, 6], "pages": [HOME], "is_learned": True, "unsent": None}
    audit = {"count": 4, "changed_in": 6, "sent": {HOME: "not-applicable"}, "was_sent": True}
    story = upgraded(
        set_json("site_states", "$.flapping.track", flapping),
        set_json("site_states", "$.audit_flips", {"llms-txt": audit}),
        number="0002",
    )
    sent = story.sweep(loaded(COUNTED, "track", llms_status=500))
    assert sent == ["opened tool-flapping", "resolved tool-lost"]
