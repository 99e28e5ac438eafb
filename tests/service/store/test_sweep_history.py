"""What each sweep adds to the history, and what is thinned from it."""

from datetime import timedelta
from itertools import pairwise

import pytest

from auditor.model.base import utcnow
from auditor.model.calls import CallResult
from auditor.model.report import FrameReport, Host, Token
from auditor.store import retention
from auditor.store.rows import scalar
from auditor.store.spans import NOISE_VERSIONS_KEPT
from auditor.store.state import hosts_of
from tests.support.stories import CART, HOME, SHOP, days_ago, failing, finding, loaded, made, reported

A, AB = loaded("a"), loaded("a", "b")


def column(story, name, table):
    return [row[name] for row in story.rows(f"SELECT {name} FROM {table}")]


def calling(*outcomes, at=None):
    calls = [CallResult(tool="a", outcome=each, seconds=0.25, number=n) for n, each in enumerate(outcomes, 1)]
    failures = [finding("call-failed", "a", ["a"])] if "failed" in outcomes else []
    return reported(A, *failures, calls=calls, **({"checked_at": at} if at else {}))


def counting(n):
    return loaded(made("a", f"Searches {n} products."))


def hourly_in_the_past(story, look_at):
    """Sweeps from 22:00 to 03:00 some 40 days ago, and then thins them."""
    start = days_ago(40).replace(hour=22, minute=0)
    for hour in range(6):
        moment = start + timedelta(hours=hour)
        story.time_passed = moment - utcnow()
        story.sweep(look_at(moment))
    story.write(scalar, "UPDATE sites SET thinned_at = 0")
    story.write(retention.thin, SHOP, days_ago(30))


def test_a_site_has_its_name(story):
    story.rewrite({"url": SHOP, "name": "Acme Tea"})
    story.sweep(A)
    assert column(story, "name", "sites") == ["Acme Tea"]


def test_a_sweep_has_its_trigger(story):
    story.sweep(A)
    story.sweep(A, trigger="manual")
    assert column(story, "trigger", "sweeps") == ["schedule", "manual"]


@pytest.mark.parametrize(
    ("visit", "available"),
    [
        (loaded("a", "b", days=3), 1),
        (reported(AB, finding("host-uncovered")), 1),
        (A, 0),
        (reported(A, finding("registration-failed", "b", ["b"])), 0),
        (reported(AB, finding("call-failed")), 0),
        (failing(), 0),
        (failing(403, "wall"), None),
    ],
)
def test_a_sweep_says_whether_the_tools_were_available(story, visit, available):
    story.sweeps([AB, visit])
    assert column(story, "available", "sweeps") == [1, available]


def test_a_site_without_tools_is_not_available(story):
    story.sweep(loaded())
    assert column(story, "available", "sweeps") == [0]


def test_an_incident_has_its_cause_start_and_end(story):
    expired = loaded("a", days=-1)
    story.sweeps([A, expired, expired, A])
    times = column(story, "at", "sweeps")
    (incident,) = story.rows("SELECT * FROM incidents")
    assert incident["rule"] == "token-expired"
    assert incident["since"] == times[1]
    assert incident["until"] == times[3]
    assert incident["resolution"] == "fixed"


def test_an_outage_is_an_incident_from_its_first_sweep_if_it_lasts(story):
    story.sweeps([A, failing(), A, failing(), failing()])
    assert column(story, "since", "incidents") == [column(story, "at", "sweeps")[3]]


def test_an_incident_that_another_replaces_says_so(story):
    story.sweeps([A, failing(), failing(), failing(403, "wall")])
    assert column(story, "resolution", "incidents") == ["replaced", None]


def test_the_tokens_of_frames_are_stored(story):
    frame = FrameReport(url="https://w.test/a", api=True, tools_allowed=True, tokens={"chrome": Token(status="valid")})
    story.sweep(reported(A, frames=[frame]))
    assert story.rows("SELECT host FROM tokens WHERE in_frame") == [{"host": "https://w.test"}]


def test_the_hosts_are_those_of_the_page_that_checked_the_sibling_host(story):
    hosts = [Host(origin=SHOP, state="covered"), Host(origin="https://www.shop.test", state="redirects")]
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    story.sweep({HOME: failing(), CART: reported(A, hosts=hosts)})
    assert story.read(hosts_of, SHOP) == hosts


def test_each_call_is_stored_with_its_time(story):
    story.sweep(calling("ok", "slow"))
    assert column(story, "outcome", "calls") == ["ok", "slow"]
    assert column(story, "milliseconds", "calls") == [250, 250]


def test_a_call_that_failed_only_once_is_history_too(story):
    story.sweep(calling("ok", at=days_ago(3)))
    assert story.sweep(calling("failed", at=days_ago(2)), calling("ok", at=days_ago(1))) == []
    assert column(story, "outcome", "calls") == ["ok", "failed", "ok"]


@pytest.mark.parametrize("table", ["sweeps", "visits"])
def test_thinning_keeps_each_days_first_row_and_every_change(story, table):
    hourly_in_the_past(story, lambda moment: AB if moment.hour >= 2 and moment.hour < 22 else A)
    assert [moment.hour for moment in column(story, "at", table)] == [22, 0, 2]
    assert column(story, "type", "events") == ["tools.changed"]


def test_thinning_keeps_every_change_of_each_calls_outcome(story):
    hourly_in_the_past(story, lambda moment: calling("ok", "slow" if moment.hour == 1 else "ok", at=moment))
    kept = story.rows("SELECT position, at FROM calls ORDER BY position, at")
    assert [row["at"].hour for row in kept if row["position"] == 1] == [22, 0]
    assert [row["at"].hour for row in kept if row["position"] == 2] == [22, 0, 1, 2]


def test_thinning_deletes_old_noise_and_leaves_recent_noise(story):
    hourly_in_the_past(story, lambda moment: counting(moment.hour))
    story.sweep(counting(50))
    story.write(scalar, "UPDATE events SET at = at + 39 * 86400000 WHERE suppressed NOT NULL")
    story.write(scalar, "UPDATE sites SET thinned_at = 0")
    story.write(retention.thin, SHOP, days_ago(30))
    assert column(story, "suppressed", "events") == [None, None, None, "noise"]


def test_only_the_latest_versions_that_differ_in_noise_are_kept(story):
    story.sweeps(map(counting, range(15)))
    kept = [row["definition"]["description"].split()[1] for row in story.rows("SELECT definition FROM definitions")]
    assert sorted(map(int, kept)) == [0, 1, 2, 3, *range(15 - NOISE_VERSIONS_KEPT, 15)]


def test_deleted_versions_leave_no_gap_in_the_history(story):
    story.sweeps(map(counting, range(12)))
    spans = story.rows("SELECT since, until FROM tool_spans ORDER BY since")
    assert all(earlier["until"] == later["since"] for earlier, later in pairwise(spans))


def test_the_version_before_a_real_change_is_kept(story):
    story.sweeps([*map(counting, range(6)), loaded(made("a", "Searches 6 products.", hints=()))])
    before = story.changes["a"].before
    story.sweeps(loaded(made("a", f"Searches {n} products.", hints=())) for n in range(7, 15))
    assert before in column(story, "version", "definitions")


def test_versions_that_differ_only_in_what_is_ignored_are_deleted_too(story):
    story.rewrite({"url": SHOP, "ignore_tools": ["a"]})
    story.sweeps(map(counting, range(10)))
    assert len(column(story, "version", "definitions")) == 1 + NOISE_VERSIONS_KEPT
