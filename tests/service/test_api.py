"""The JSON API, over real HTTP."""

import contextlib
import json
import sqlite3
from datetime import timedelta

import pytest

from auditor.model.base import utcnow
from tests.support.agency import BAKERY, BOOKS, CLINIC, DOWN, RIVAL, STALE, serving_agency
from tests.support.dashboard import serving_board
from tests.support.product import ROOT
from tests.support.stories import SHOP, failing, loaded, made


@pytest.fixture(scope="module")
def agency(tmp_path_factory, shared_web):
    with serving_agency(tmp_path_factory.mktemp("agency"), shared_web) as board:
        yield board


@pytest.fixture
def board(tmp_path):
    with serving_board(tmp_path, {"url": SHOP}) as board:
        yield board


def urls(answer):
    return [site["url"] for site in answer["sites"]]


def open_rules(board):
    return [finding["rule"] for finding in board.api("sites/shop.test")["site"]["findings"]]


def test_the_worst_sites_come_first(agency):
    states = [site["state"] for site in agency.api("sites")["sites"]]
    assert list(dict.fromkeys(states)) == ["down", "error", "stale", "warning", "pending", "healthy"]


def test_sites_are_paged(agency):
    first = agency.api("sites?per_page=1")
    assert urls(first) == [DOWN]
    assert first["next_page"] == 2
    assert agency.api("sites?per_page=7&page=2")["next_page"] is None


@pytest.mark.parametrize(
    ("query", "expected"),
    [
        ("state=Stale", [STALE]),
        ("tag=RIVAL", [RIVAL]),
        ("rule=token-expired", [CLINIC]),
        ("q=acme+BAKERY", [BAKERY]),
        ("q=B%C3%BCcher", [BOOKS]),
        ("q=%25'", []),
        ("q=bakery&tag=rival", []),
    ],
)
def test_sites_are_filtered(agency, query, expected):
    assert urls(agency.api(f"sites?{query}")) == expected


def test_a_site_has_its_name(agency):
    assert agency.api("sites/shop.test")["site"]["name"] == "Acme Tea"


def test_a_finding_has_its_title(agency):
    assert agency.api("sites/down.test")["site"]["findings"][0]["title"] == "The page did not load"


def test_changes_are_filtered_by_tag(agency):
    assert {event["data"]["site"] for event in agency.api("changes?tag=rival")["events"]} == {RIVAL}


def test_a_tag_that_no_site_has_matches_no_change(agency):
    assert agency.api("changes?tag=nobody")["events"] == []


@pytest.mark.parametrize(
    ("path", "fields"),
    [
        ("sites", "sites page next_page counts tags"),
        ("sites/shop.test", "site pages page next_page hosts sweeps timeline events"),
        ("sites/shop.test/sweeps", "sweeps page next_page"),
        (
            "sites/shop.test/tool?name=search",
            "site tool parameters versions page next_page from to previous differences",
        ),
        ("changes?site=shop.test&type=tools.changed", "events page next_page"),
        ("tokens", "tokens page next_page"),
        ("deliveries", "deliveries page next_page"),
        ("rules", "rules"),
    ],
)
def test_an_answer_has_the_public_fields(agency, path, fields):
    assert agency.api(path).keys() >= set(fields.split())


@pytest.mark.parametrize(
    ("path", "body", "status"),
    [
        ("sites?page=0", None, 400),
        ("sites?per_page=%C2%B2", None, 400),
        ("sites?state=fine", None, 400),
        ("sites?rule=no-such-rule", None, 400),
        ("sites/none.test", None, 404),
        ("sites/shop.test/tool?name=search&from=x", None, 404),
        ("changes/x", None, 404),
        ("nothing", None, 404),
        ("sites/shop.test/mute", None, 405),
        ("sites/shop.test/mute", {"until": "soon"}, 400),
        ("sites/shop.test/mute", {"until": "2001-01-01"}, 400),
        ("sites/shop.test/mute", {"until": "2099-01-01", "rule": "x"}, 400),
        ("sites/shop.test/mute", [1], 400),
        ("sites/shop.test/accept", {"tools": ["search"]}, 400),
        ("sites/shop.test/accept", {"tool": ""}, 400),
        ("sites/shop.test/accept", {"tool": ["search"]}, 400),
        ("sites/shop.test/accept", {"tool": "search"}, 404),
        ("sites/shop.test/accept", {"until": "2099-01-01"}, 400),
        ("sites/shop.test/accept", {"tool": "search", "until": "2001-01-01"}, 400),
        ("sites/shop.test/accept", {"tool": "serach", "until": "2099-01-01"}, 404),
        ("sites/shop.test/cancel", {}, 400),
        ("sites/shop.test/cancel", {"tool": "search"}, 404),
        ("changes/x/accept", {}, 404),
        ("sites/removed.test/accept", {}, 409),
        ("sites/shop.test/forget", {}, 400),
        ("sites/shop.test/forget", {"subject": "x"}, 404),
        ("deliveries/7000/retry", {}, 404),
    ],
)
def test_a_bad_request_gets_a_reason(agency, path, body, status):
    answer = agency.get(f"/api/{path}") if body is None else agency.post(f"/api/{path}", body)
    assert answer.status == status
    assert list(json.loads(answer.text)) == ["error"]


def test_hosts_are_those_of_the_first_page(agency):
    site = agency.api("sites/bakery.test")
    assert [host["origin"] for host in site["hosts"]] == [BAKERY]
    assert agency.api("sites/bakery.test?page=2")["hosts"] == site["pages"][0]["report"]["hosts"]


def test_a_site_that_has_never_loaded_has_no_hosts(board):
    board.sweep(failing())
    assert board.api("sites/shop.test")["hosts"] == []


def test_one_lost_tool_is_accepted(board):
    board.sweep(loaded("search", "list_teas", "list_cups"))
    board.sweep(loaded("search"))
    answer = board.post("/api/sites/shop.test/accept", {"tool": "list_teas"})
    assert json.loads(answer.text) == {"ok": True, "accepted": ["list_teas"]}
    assert [each["lost_tools"] for each in board.api("sites/shop.test")["incidents"]] == [["list_cups"]]


def test_all_lost_tools_are_accepted(board):
    board.sweep(loaded("search", "list_teas", "list_cups"))
    board.sweep(loaded("search"))
    board.post("/api/sites/shop.test/accept", {})
    assert board.api("sites/shop.test")["site"]["state"] == "healthy"


def test_advice_does_not_set_the_state_or_the_badge(board):
    board.sweep(loaded(made("search", "Looks through the catalog. " * 30)))
    assert open_rules(board) == ["description-too-long"]
    assert board.api("sites/shop.test")["site"]["state"] == "healthy"
    assert ">1 tool<" in board.get("/sites/shop.test/badge.svg").text


def test_a_badge_is_an_image(agency):
    assert agency.get("/sites/bakery.test/badge.svg").headers.get_content_type() == "image/svg+xml"


def test_a_removed_site_is_not_healthy(agency):
    assert agency.api("sites/removed.test")["site"]["state"] == "removed"
    assert ">not watched<" in agency.get("/sites/removed.test/badge.svg").text


def test_healthz_fails_when_sweeps_have_stopped(board, monkeypatch):
    board.sweep(loaded("search"))
    assert board.get("/healthz").status == 200
    board.make_stale(SHOP)
    monkeypatch.setattr("auditor.service.health.utcnow", lambda: utcnow() + timedelta(minutes=6))
    assert board.get("/healthz").status == 503
    assert "Sweeps have stopped" in board.get("/").text


def test_every_page_opens_on_a_database_of_format_0001(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "auditor.db")) as connection:
        connection.executescript((ROOT / "tests/formats/0001.sql").read_text())
    with serving_board(tmp_path, {"url": SHOP}) as board:
        paths = ["/", "/sites/shop.test", "/sites/shop.test/tool?name=search", "/changes", "/tokens", "/deliveries"]
        paths += ["/metrics", *(f"/changes/{event['id']}" for event in board.api("changes")["events"])]
        assert [path for path in paths if board.get(path).status != 200] == []
        findings = board.api("sites/shop.test")["site"]["findings"]
        assert findings
        assert all(finding["title"] for finding in findings)
