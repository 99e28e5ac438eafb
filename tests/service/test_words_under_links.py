"""Under a client's link, findings are in plain words, and nothing tells the operator what to do."""

import re

import pytest

from auditor.collect.network.gate import GuardError
from auditor.config.values import Address
from auditor.model.calls import SkippedCall
from auditor.model.events import AuditChange, ToolChange
from auditor.model.report import Agentic
from auditor.text.for_clients import explain
from dashboards.for_clients import for_client
from tests.support.agency import called
from tests.support.dashboard import serving_board
from tests.support.stories import SHOP, failing, loaded, made

WALLED = "https://walled.test"
FOR_OPERATORS = re.compile(
    r"auditor (accept|login|doctor|share|check)|\[\[?(sites|network|browser|dashboard)\b"
    r"|ignore_\w+|allow_writes|basic_auth|expiry_warning_days|smoke ="
)
SKIPPED = SkippedCall(tool="search", reason="it needs allow_writes", config='[[sites.calls]]\ntool = "search"')


@pytest.fixture(scope="module")
def board(tmp_path_factory):
    """Learned noise, a lost tool, a refused call, a skipped call, a login wall and a late sweep."""
    sites = [{"url": SHOP, "tags": ["acme"]}, {"url": WALLED, "tags": ["acme"], "outage_after": 1}]
    with serving_board(tmp_path_factory.mktemp("words"), *sites) as board:
        for teas in range(100, 106):
            board.sweep(loaded(made("search", f"Looks through {teas} teas."), "list_teas"))
        seen = called(loaded(made("search", "Looks through 107 teas.")), ("search", "refused", None))
        board.sweep(lambda job: seen(job).model_copy(update={"skipped_calls": [SKIPPED]}))
        board.sweep(failing(401, "login"), site=WALLED)
        board.make_stale(WALLED)
        yield board


def paths(board):
    events = [f"changes/{event['id']}" for event in board.api("changes")["events"]]
    pages = ["sites", "sites/shop.test", "sites/walled.test", "sites/shop.test/tool?name=search", "changes", "rules"]
    return [api + path for path in (*pages, "tokens", *events) for api in ("", "api/")]


def test_no_page_or_json_has_a_command_or_a_config_key(board):
    link = board.share("acme")
    for path in paths(board):
        answer = board.get(link + path)
        assert answer.status == 200
        assert FOR_OPERATORS.search(answer.text) is None, path


def test_the_operator_is_shown_them(board):
    shown = {match[0] for path in paths(board) for match in FOR_OPERATORS.finditer(board.get(f"/{path}").text)}
    assert shown >= {"auditor accept", "auditor login", "auditor doctor", "[[sites", "allow_writes"}


def test_a_client_reads_what_a_finding_means_and_who_must_act(board):
    page, plain = board.get(board.share("acme") + "sites/shop.test").text, explain("tool-lost")
    assert plain.meaning in page
    assert plain.task in page
    assert "list_teas" in page


REFUSAL = f"It could not be read: {GuardError(Address('intranet.test', 443))}."


@pytest.mark.parametrize(
    "quoting",
    [
        ToolChange(tool="search", kind="changed", impact="breaking", cause="script-failed", summary=REFUSAL),
        AuditChange(audit="llms-txt", before="pass", after="fail", details=[REFUSAL]),
        Agentic(details={"llms-txt": [REFUSAL]}),
    ],
    ids=lambda each: type(each).__name__,
)
def test_an_instruction_is_also_taken_out_where_it_is_only_quoted(quoting):
    assert FOR_OPERATORS.search(quoting.model_dump_json())
    assert FOR_OPERATORS.search(for_client(quoting).model_dump_json()) is None
