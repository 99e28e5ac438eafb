"""A monitor on shops that share a platform's script, one of them with a journey and one with a canary."""

import contextlib

from auditor.model.journeys import JourneyRun, StepResult
from tests.support.dashboard import serving_board
from tests.support.stories import SHOP, edited, in_turn, loaded, with_scripts

SCRIPT = "https://cdn.platform.test/webmcp.js?v=41"
SHOPS = [f"https://{name}.test" for name in ("tea", "cups", "pots")]
CANARY = "https://canary.test"
_STEPS = [{"call": "search"}, {"call": "add_to_cart", "allow_writes": True}, {"call": "get_cart"}]
SITES = [
    *({"url": url, "tags": [tag]} for url, tag in zip(SHOPS, ("acme", "acme", "rival"), strict=True)),
    {"url": SHOP, "tags": ["acme"], "scenarios": [{"name": "buy", "steps": _STEPS}]},
    {"url": CANARY, "tags": ["acme"]},
]


def from_platform(*names):
    return loaded(*(edited(name, script=SCRIPT) for name in names))


def with_journey(*outcomes):
    """The shop's home page, and its journey with these outcomes. A step takes a tenth of a second times its number."""
    steps = [
        StepResult(
            number=number,
            action="call",
            target=step["call"],
            outcome=outcome,
            page=None if outcome == "skipped" else f"{SHOP}/",
            seconds=None if outcome == "skipped" else number / 10,
            detail={"failed": "it threw TypeError: cart is undefined", "slow": "which is too long"}.get(outcome, ""),
        )
        for number, (step, outcome) in enumerate(zip(_STEPS, outcomes, strict=True), 1)
    ]

    def evidence(job):
        seen = loaded("search", "add_to_cart", "get_cart")(job)
        run = JourneyRun(screen="phone", writes=True, steps=steps) if job.scenario else None
        return seen.model_copy(update={"visit": seen.visit.model_copy(update={"journey": run})})

    return evidence


def drop_a_tool_from_the_platform(board):
    for tools in (("search", "get_reviews"), ("search",)):
        for url in SHOPS:
            board.sweep(from_platform(*tools), site=url)


@contextlib.contextmanager
def serving_platform(folder):
    with serving_board(folder, *SITES) as board:
        for outcomes in (("ok", "ok", "ok"), ("ok", "slow", "ok"), ("ok", "failed", "skipped")):
            board.sweep(with_journey(*outcomes), site=SHOP)
        good, bad = with_scripts("search", "pay"), with_scripts("search", "pay", missing=["pay"])
        for seen in (good, in_turn(bad, good)):
            board.sweep(seen, site=CANARY)
        drop_a_tool_from_the_platform(board)
        yield board
