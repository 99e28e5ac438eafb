"""A database of the first release opens whole, and the upgrade alone sends nothing."""

import contextlib
import json
import sqlite3

import pytest

from auditor.model.calls import CallResult
from auditor.model.events import Event
from auditor.model.report import Host
from auditor.store import Store, history
from auditor.store.rows import Paging
from auditor.store.state import load_state
from tests.support.product import ROOT
from tests.support.stories import CART, HOME, SHOP, Story, days_ago, edited, finding, loaded, made, reported

SEARCH = made("search", sort={"type": "string", "description": "The order.", "enum": ["price"]})
FRAME_REMINDER = finding("token-expiring", "https://w.test chrome").model_copy(update={"expires": days_ago(-2)})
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

        def open_story(*statements, as_it_is=False):
            with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as connection, connection:
                connection.executescript((ROOT / "tests/formats/0001.sql").read_text())
                if not as_it_is:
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
    assert len([Event(**row) for row in story.read(history.list_events, Paging()).items]) == 7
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
        reported(loaded(SEARCH, llms_status=500), devices=["phone"]),
        reported(
            loaded(SEARCH, llms_status=500),
            finding("tools-need-interaction", "", ["track"]),
            dormant_tools=[made("track")],
        ),
        reported(
            as_before(),
            finding("sensitive-parameter", "search", ["search"]),
            finding("call-failed", "track", ["track"]),
        ),
        reported(as_before(), FRAME_REMINDER),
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


def test_a_page_that_is_newly_discovered_sends_nothing(upgraded):
    story = upgraded()
    story.rewrite({"url": SHOP, "discover": 1})
    story.discovered = [CART]
    assert story.sweep({HOME: as_before(), CART: loaded("pay", days=-1)}) == []


@pytest.mark.parametrize(
    "old", [old_finding("no-tools", "warning", SHOP), old_finding("contract-broken", "error", "late", ["late"])]
)
def test_a_finding_that_was_wrong_ends_without_a_message(upgraded, old):
    assert upgraded(*with_findings(old)).sweep(as_before("late")) == []


def test_an_error_that_was_really_fixed_is_resolved(upgraded):
    story = upgraded(*with_findings(old_finding("call-failed", "error", "track", ["track"])))
    assert story.sweep(as_before()) == ["resolved call-failed"]


def test_blocked_frames_resolve_under_their_old_subject_when_the_last_is_fixed(upgraded):
    story = upgraded(*with_findings(old_finding("frame-not-delegated", "error", "https://w.test attribute")))
    pay, chat = (finding("frame-not-delegated", f"https://w.test/{name} attribute") for name in ("pay", "chat"))
    assert story.sweeps([reported(as_before(), pay, chat)] * 2 + [reported(as_before(), chat)]) == []
    assert story.sweep(as_before()) == ["resolved frame-not-delegated"]
    assert story.events[0].data.subject == "https://w.test attribute"


def test_a_second_call_of_a_tool_continues_the_old_finding(upgraded):
    story = upgraded(*with_findings(old_finding("call-failed", "error", "track")))
    assert story.sweeps([call_fails(number=2)] * 2) == []


def test_a_second_call_resolves_under_its_old_subject(upgraded):
    story = upgraded(*with_findings(old_finding("call-failed", "error", "track")))
    story.sweep(call_fails(number=2))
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


def test_a_flapping_tool_stays_quiet(upgraded):
    flapping = {"track": {"sweeps": [3, 4, 5, 6], "quiet": True, "untold": None}}
    old = old_finding("tool-flapping", "warning", "track", ["track"])
    story = upgraded(set_json("site_states", "$.flapping", flapping), *list(with_findings(old))[1:])
    assert story.sweep(loaded(SEARCH)) == []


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


def test_a_script_that_may_have_failed_long_ago_on_an_incomplete_page_sends_nothing(upgraded):
    story = upgraded(set_json("pages", "$.report.complete", False))
    assert story.sweep(reported(loaded(SEARCH), finding("script-failed", f"{SHOP}/t.js", ["track"]))) == []


def test_a_loss_whose_cause_an_incomplete_page_already_had_sends_nothing(upgraded):
    known = old_finding("registration-failed", "error", "track", ["track"])
    story = upgraded(set_json("pages", "$.report.complete", False), *with_findings(known))
    assert story.sweep(reported(loaded(SEARCH), finding("registration-failed", "track", ["track"]))) == []


def test_a_call_that_worked_and_now_fails_is_sent(upgraded):
    assert upgraded(with_calls("ok")).sweep(call_fails()) == ["opened call-failed"]


@pytest.mark.parametrize("result", [{"fault": "request"}, {"fault": "output"}, {"smoke": True}])
def test_a_call_that_fails_only_a_new_check_sends_nothing(upgraded, result):
    assert upgraded(with_calls("ok")).sweep(call_fails(**result)) == []


@pytest.mark.parametrize("outcomes", [[], ["ok", "refused"]])
def test_a_failing_call_that_was_not_made_before_sends_nothing(upgraded, outcomes):
    assert upgraded(with_calls(*outcomes)).sweep(call_fails()) == []


@pytest.mark.parametrize(("state", "expected"), [("covered", ["opened host-uncovered"]), ("no-answer", [])])
def test_an_uncovered_sibling_host_is_sent_only_if_it_was_covered(upgraded, state, expected):
    www = "https://www.shop.test"
    story = upgraded(set_json("pages", "$.report.hosts[#]", {"origin": www, "state": state}))
    hosts = [Host(origin=SHOP, state="covered"), Host(origin=www, state="uncovered")]
    assert story.sweep(reported(as_before(), finding("host-uncovered", www), hosts=hosts)) == expected


def test_a_finding_of_a_rule_that_no_longer_exists_is_resolved(upgraded):
    story = upgraded(*with_findings(old_finding("retired-rule", "error", "x")))
    assert story.sweep(as_before("late")) == ["resolved retired-rule"]
