"""An agency's monitor with two clients, and a site in each state."""

import contextlib

from auditor.model.calls import CallResult
from tests.support.dashboard import serving_board
from tests.support.kit import text
from tests.support.stories import SHOP, failing, loaded, made

HOSTILE = "</script><img src=x onerror=\"document.title='hacked'\">{{7*7}}\u202e" + "W" * 200
BAKERY, BOOKS, CLINIC = "https://bakery.test", "https://xn--bcher-kva.test", "https://clinic.test"
DOWN, STALE, NEW, REMOVED = (f"https://{name}.test" for name in ("down", "stale", "new", "removed"))
RIVAL = "https://rival.test"
SITES = [
    {"url": SHOP, "name": "Acme Tea", "tags": ["acme", "secret-plan"]},
    {"url": BAKERY, "name": "Acme Bakery", "tags": ["acme"]},
    {"url": BOOKS, "tags": ["acme"], "expiry_warning_days": 60},
    {"url": CLINIC, "name": "<i>Clinic</i>", "tags": ["acme"]},
    {"url": DOWN, "tags": ["acme"], "outage_after": 1},
    {"url": STALE, "tags": ["acme"]},
    {"url": NEW, "tags": ["acme"]},
    {"url": RIVAL, "name": "Rival Coffee", "tags": ["rival"]},
]
# Words that only the agency may see.
PRIVATE = ("rival", "secret-plan", "removed.test", "ops-room")


def with_fields(visit, **fields):
    """The same visit, with these fields of its evidence."""
    return lambda job: visit(job).model_copy(update=fields)


def called(visit, *calls):
    """Each call is a tool, an outcome and seconds."""
    results = [CallResult(tool=tool, outcome=outcome, seconds=seconds) for tool, outcome, seconds in calls]
    return with_fields(visit, calls=results)


@contextlib.contextmanager
def serving_agency(folder, web):
    web[web.local("/ops")] = text("")
    webhooks = [{"url": web.local("/ops"), "name": "ops-room"}]
    with serving_board(folder, *SITES, {"url": REMOVED, "tags": ["acme"]}, webhooks=webhooks) as board:
        board.sweep(loaded("search"), site=REMOVED)
        board.configure(*SITES)
        _sweep_history(board)
        board.make_stale(STALE)
        yield board


def _sweep_history(board):
    board.sweep(called(loaded("menu", "order"), ("menu", "ok", 0.12)), site=BAKERY)
    board.sweep(loaded("search", days=40), site=BOOKS)
    board.sweep(loaded("search"), site=STALE)
    board.sweep(loaded("search", "book"), site=DOWN)
    board.sweep(failing(), site=DOWN)
    board.sweep(loaded("rival_brew", "search"), site=RIVAL)
    board.sweep(loaded(made("search", "Finds a rival's coffee.")), site=RIVAL)
    hostile = {HOSTILE: {"type": "string", "description": HOSTILE, "enum": [HOSTILE]}}
    board.sweep(loaded("search", "..", "x" * 128), site=CLINIC)
    board.sweep(loaded(made("search", HOSTILE, **hostile), "..", "x" * 128), site=CLINIC)
    board.sweep(loaded("search", days=-1), site=CLINIC)
    search = made("search", limit={"type": "integer", "description": "How many teas to list."})
    board.sweep(loaded("search", "add_to_cart"), site=SHOP)
    board.sweep(loaded(search, "add_to_cart"), site=SHOP)
    board.sweep(loaded(search), site=SHOP)
