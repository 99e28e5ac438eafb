"""An agency's monitor with two clients, and a site in each state."""

import base64
import contextlib
from unittest.mock import patch

from auditor.model.calls import CallResult
from auditor.model.visit import PageError
from tests.support.dashboard import serving_board
from tests.support.kit import text
from tests.support.stories import SHOP, edited, failing, finding, loaded, made, reported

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
BOTH_SCREENS = ["desktop", "phone"]
# It stands in for a screenshot. A browser draws it, whatever type of image the header names.
_ONE_PIXEL = base64.b64decode("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7")


def called(visit, *calls):
    """Each call is a tool, an outcome and seconds."""
    results = [CallResult(tool=tool, outcome=outcome, seconds=seconds) for tool, outcome, seconds in calls]
    return lambda job: visit(job).model_copy(update={"calls": results})


@contextlib.contextmanager
def serving_agency(folder, web):
    web[web.local("/ops")] = text("")
    webhooks = [{"url": web.local("/ops"), "name": "ops-room"}]
    with serving_board(folder, *SITES, {"url": REMOVED, "tags": ["acme"]}, webhooks=webhooks) as board:
        board.sweep(loaded("search"), site=REMOVED)
        board.configure(*SITES)
        with patch("tests.support.stories.SCREENSHOT", _ONE_PIXEL):
            _sweep_history(board)
            _break_the_shop(board)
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


def _break_the_shop(board):
    """A harmless change, and then a deploy whose cart.js is missing. The page has always had one exception."""
    search = made("search", limit={"type": "integer", "description": "How many teas to list."})
    cart = edited(made("add_to_cart", "Adds a tea to the cart.", hints=()), script=f"{SHOP}/cart.js")
    harmless = PageError(kind="exception", url=f"{SHOP}/ads.js", message="TypeError: ads is undefined")
    missing = PageError(kind="script", url=cart.script, message="HTTP 404")
    cause = finding("script-failed", cart.script, ["add_to_cart"], message=f"{cart.script} did not load: HTTP 404.")
    board.sweep(reported(loaded("search", cart), devices=BOTH_SCREENS, errors=[harmless]), site=SHOP)
    board.sweep(reported(loaded(search, cart), devices=BOTH_SCREENS, errors=[harmless]), site=SHOP)
    board.sweep(reported(loaded(search), cause, devices=BOTH_SCREENS, errors=[harmless, missing]), site=SHOP)
