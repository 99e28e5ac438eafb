"""One Accept ends a shared script's loss on every site, also on those that are swept after it."""

import json

import pytest
from click.testing import CliRunner

from auditor.cli import main
from auditor.model.base import utcnow
from auditor.model.visit import PageError
from tests.support.dashboard import serving_board
from tests.support.platform import SCRIPT, SHOPS, SITES, from_platform
from tests.support.product import write_config
from tests.support.stories import edited, in_turn, loaded

TEA, CUPS, LATE = SHOPS
BYSTANDER = "https://bystander.test"
WHOLE, LESS = from_platform("search", "get_reviews"), from_platform("search")


def without_script(message, unknown=()):
    def evidence(job):
        seen, error = loaded()(job), PageError(kind="script", url=SCRIPT, message=message)
        visit = seen.visit.model_copy(update={"errors": [error], "unknown_tools": list(unknown)})
        return seen.model_copy(update={"visit": visit})

    return evidence


FAULTS = {"tool-lost": LESS, "script-failed": without_script("HTTP 404"), "tool-intermittent": in_turn(LESS, WHOLE)}


@pytest.fixture
def board(tmp_path):
    with serving_board(tmp_path, *SITES[:3], {"url": BYSTANDER}) as board:
        for site in SHOPS:
            board.sweep(WHOLE, site=site)
        yield board


def errors(board):
    return [row["rule"] for row in board.story.rows("SELECT rule FROM findings WHERE severity = 'error'")]


def accept_everywhere(board):
    event = board.api("changes?type=finding.opened")["events"][0]
    return json.loads(board.post(f"/api/changes/{event['id']}/accept", {}).text)["accepted"]


def plans(board, site):
    return board.api(f"sites/{site.removeprefix('https://')}")["plans"]


@pytest.mark.parametrize("rule", FAULTS)
def test_it_ends_on_the_sites_that_show_it_and_never_opens_on_a_later_one(board, rule):
    for site in (TEA, CUPS):
        board.sweep(FAULTS[rule], site=site)
    assert errors(board) == [rule] * 2
    assert accept_everywhere(board).keys() == {TEA, CUPS}
    assert errors(board) == []
    for site in (LATE, TEA):
        assert f"opened {rule}" not in board.sweep(FAULTS[rule], site=site)
    assert errors(board) == []


def test_a_script_that_hangs_can_be_accepted_everywhere(board):
    for site in (TEA, CUPS) * 2:
        board.sweep(without_script("it was still loading after 12 s", ["search", "get_reviews"]), site=site)
    assert errors(board) == ["script-failed"] * 2
    accept_everywhere(board)
    assert errors(board) == []


def test_another_loss_of_a_later_site_still_opens(board):
    board.sweep(loaded(edited("search", script=SCRIPT), "get_reviews"), site=BYSTANDER)
    board.sweep(LESS, site=TEA)
    accept_everywhere(board)
    assert "opened tool-lost" in board.sweep(LESS, site=BYSTANDER)
    assert "opened tool-lost" in board.sweep(from_platform("get_reviews"), site=LATE)


@pytest.mark.parametrize("tools", [[], ["get_reviews"]], ids=["all", "named"])
def test_a_tag_covers_its_later_sites_and_no_other(board, tmp_path, tools):
    board.sweep(LESS, site=TEA)
    config = write_config(tmp_path, sites=SITES[:3])
    result = CliRunner().invoke(main, ["accept", "--tag", "acme", *tools, "--config", config], catch_exceptions=False)
    assert f"The same loss of get_reviews on {CUPS}" in result.stdout
    assert board.sweep(LESS, site=CUPS) == ["get_reviews removed info"]
    assert "opened tool-lost" in board.sweep(LESS, site=LATE)


def test_a_longer_plan_stays_as_it_is(board):
    board.run(board.monitor.accept(LATE, ["get_reviews"], utcnow().replace(year=utcnow().year + 4)))
    before = plans(board, LATE)
    board.sweep(LESS, site=TEA)
    accept_everywhere(board)
    assert plans(board, LATE) == before


def test_a_change_that_reaches_a_second_page_later_is_still_one_group(board):
    board.configure({"url": TEA, "pages": ["/", "/cart"]}, {"url": CUPS})
    home, cart = f"{TEA}/", f"{TEA}/cart"

    def groups():
        return board.story.rows("SELECT DISTINCT group_key FROM events WHERE data LIKE '%tool-lost%'")

    for pages in (WHOLE, {home: LESS, cart: WHOLE}, LESS):
        board.sweep(pages, site=TEA)
    board.sweep(LESS, site=CUPS)
    assert len(groups()) == 1
    for pages in (WHOLE, LESS):
        board.sweep(pages, site=TEA)
    assert len(groups()) == 2


def test_a_fault_that_was_fixed_and_returns_is_one_new_group_wherever_it_is_seen_first(board):
    for site, seen in ((TEA, LESS), (TEA, WHOLE), (CUPS, LESS), (TEA, LESS), (LATE, LESS)):
        board.sweep(seen, site=site)
    sql = "SELECT count(*) AS sites FROM events WHERE type = 'finding.opened' GROUP BY group_key ORDER BY group_key"
    assert board.story.rows(sql) == [{"sites": 1}, {"sites": 3}]
