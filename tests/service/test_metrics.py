"""/metrics keeps each site's lines between scrapes, so most of these tests scrape before and after a change."""

from datetime import timedelta

import pytest
from prometheus_client.parser import text_string_to_metric_families

from auditor.model.base import utcnow
from auditor.service import incidents
from auditor.store import Store
from dashboards.metrics import GAUGES
from tests.support.agency import called
from tests.support.dashboard import serving_board
from tests.support.stories import SHOP, failing, loaded

OTHER = "https://other.test"


@pytest.fixture
def board(tmp_path):
    with serving_board(tmp_path, {"url": SHOP}, {"url": OTHER}) as board:
        board.sweep(loaded("search"), site=OTHER)
        board.sweep(called(loaded("search", "list_teas"), ("search", "ok", 0.25), ("search", "ok", 0.5)))
        assert states(board) == {SHOP: "healthy", OTHER: "healthy"}
        yield board


def families(board):
    return list(text_string_to_metric_families(board.get("/metrics").text))


def samples(board, name):
    """Values by the values of their labels, in the order of the labels' names."""
    (family,) = (family for family in families(board) if family.name == f"auditor_{name}")
    return {tuple(value for _, value in sorted(each.labels.items())): each.value for each in family.samples}


def states(board):
    return dict(list(samples(board, "site_state")))


def test_each_gauge_is_listed_once(board):
    assert [family.name for family in families(board)] == [gauge.name for gauge in GAUGES]


def test_the_monitor_is_healthy(board):
    assert samples(board, "healthy") == {(): 1}


def test_calls_have_outcomes_and_times(board):
    assert samples(board, "site_calls") == {("ok", SHOP, "search"): 2}
    assert samples(board, "site_call_duration_seconds") == {(SHOP, "search"): 0.5}


def test_a_sweep_shows_at_once(board):
    board.sweep(loaded("search", "list_teas", days=-1))
    assert states(board) == {SHOP: "error", OTHER: "healthy"}
    assert samples(board, "site_findings") == {("token-expired", "error", SHOP): 1}
    assert samples(board, "site_tools") == {(SHOP,): 0, (OTHER,): 1}


def test_a_site_that_is_down_has_no_calls(board):
    board.sweep(failing())
    assert samples(board, "site_calls") == {}


def test_a_site_becomes_stale_without_any_write(board, monkeypatch):
    monkeypatch.setattr("dashboards.metrics.utcnow", lambda: utcnow() + timedelta(hours=3))
    assert states(board) == {SHOP: "stale", OTHER: "stale"}


def test_a_removed_site_leaves(board):
    board.configure({"url": SHOP})
    board.sweep(loaded("search", "list_teas"))
    assert OTHER not in board.get("/metrics").text


def test_a_write_through_another_connection_shows_at_once(board):
    board.sweep(loaded("search"))
    assert states(board)[SHOP] == "error"
    with Store(board.story.store.path) as other:
        board.run(incidents.accept(other, board.story.config, SHOP, []))
    assert states(board)[SHOP] == "healthy"
    assert samples(board, "site_findings") == {}


def test_a_mute_shows_until_it_ends(board, monkeypatch):
    board.post("/api/sites/shop.test/mute", {"until": "2099-01-01"})
    board.post("/api/sites/other.test/mute", {"until": "2098-01-01", "rule": "tool-lost"})
    assert samples(board, "site_muted") == {("", SHOP): 1, ("tool-lost", OTHER): 1}
    monkeypatch.setattr("dashboards.metrics.utcnow", lambda: utcnow().replace(year=2098, month=6, day=1))
    assert samples(board, "site_muted") == {("", SHOP): 1}
