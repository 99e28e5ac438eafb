"""Which load a page needs next: a sample while a tool is in doubt, and a confirming visit for any other change."""

from itertools import permutations, takewhile
from typing import NamedTuple

from auditor.model.tools import Screen
from auditor.tracking.agreement import tool_changes
from auditor.tracking.backoff import asks_to_wait
from auditor.tracking.doubts import deviations
from auditor.tracking.noise import fields
from auditor.tracking.pages import PageReview
from auditor.tracking.screens import ScreenReview

LOADS_FOR_SAMPLING = 24
"""Sampling stops when a page has had so many loads. That leaves room for a confirming visit within 30."""
_MAX_FAILURES = 2
_ERRORS_FOR_OUTAGE = 6
"""Until a screen has answered so many errors in a row, they may come from one bad server among several."""
_SAMPLES_FOR_SCREENS = 4
_MAX_FULL_VISITS = 3
_VISITS_FOR_KNOWN_WORDING = 6
"""Two loads cannot tell a rollback from two wordings that are chosen at random."""


class NextLoad(NamedTuple):
    sample: Screen | None = None
    """None for a full visit."""
    is_disputed: bool = False
    """The page's loads disagree among themselves, so that many more may follow."""


def next_load(review: PageReview, min_loads: int = 0, *, may_dispute: bool = True) -> NextLoad | None:
    """After at least one visit. `min_loads` asks for samples even if all loads agree."""
    reports = [report for _, report in review.visits.visits]
    if review.site.writes_on(review.visits.key) or any(map(asks_to_wait, reports)):
        return None
    if not any(report.loaded for report in reports):
        return None if review.stored.outage or review.is_one_off or reports[1:] else NextLoad()
    if not review.doubts.loads or sum(not (each.loaded or each.answers_error) for each in reports) >= _MAX_FAILURES:
        return None
    if may_dispute and _cost(review) < LOADS_FOR_SAMPLING and (screen := _screen_with_new_errors(review)):
        return NextLoad(screen, is_disputed=True)
    sample = _next_sample(review, min_loads)
    if sample and (may_dispute or not sample.is_disputed):
        wanted = sample
    elif not review.is_one_off and _needs_full_visit(review):
        wanted = NextLoad()
    else:
        return None
    most_failures = _ERRORS_FOR_OUTAGE if wanted.is_disputed else _MAX_FAILURES
    return wanted if _failures_in_a_row(review) < most_failures else None


def _screen_with_new_errors(review: PageReview) -> Screen | None:
    """One that has begun to answer errors while the other loads."""
    for screen, each in review.screens.items():
        if each.state.outage and each.state.outage.answers_error and not each.was.outage:
            is_retried = len(each.attempts) > 1 or review.is_one_off
            if is_retried and sum(screen in load.reports for load in each.all_loads) < _ERRORS_FOR_OUTAGE:
                return screen
    return None


def _failures_in_a_row(review: PageReview) -> int:
    """Of the latest visits, without the samples of a screen that is down."""
    visits = reversed(review.visits.visits)
    reports = (report for job, report in visits if not (job.sample and review.screens[job.sample].state.outage))
    return len(list(takewhile(lambda report: not report.loaded, reports)))


def _next_sample(review: PageReview, min_loads: int) -> NextLoad | None:
    decisions, visits = review.doubts.decisions, review.visits.visits
    wanted = [name for name, decision in decisions.items() if decision.wants_load]
    name = min(wanted, key=lambda name: decisions[name].is_disputed, default=None)
    screens = review.doubts.screens_to_sample(name) if name else list(review.doubts.known)
    screens = [screen for screen in screens if not review.screens[screen].state.outage]
    compares_screens = name is None and len(visits) <= _SAMPLES_FOR_SCREENS and _screens_differ_at_first(review)
    if not screens or _cost(review) >= (LOADS_FOR_SAMPLING if name or compares_screens else min_loads):
        return None
    # Two in a row on each screen, or servers that take turns would look like screens that differ.
    screen = screens[(len(visits) - 1) // 2 % len(screens)]
    return NextLoad(screen, decisions[name].is_disputed if name else not compares_screens)


def _screens_differ_at_first(review: PageReview) -> bool:
    """The same code can give each screen other tools by chance, as in an A/B test that the page's script draws."""
    loads = [] if review.stored.known_screens else review.visits.reports[0].loads
    for one, other in permutations((load for load in loads if load.complete), 2):
        tools = [tool.model_copy(update={"devices": other.devices}) for tool in one.tools]
        if deviations(tools, other, review.site.ignores, review.noise):
            return True
    return False


def _needs_full_visit(review: PageReview) -> bool:
    visits, screens = sum(report.loaded for report in review.visits.reports), review.screens.values()
    if visits == 1 and not (review.stored.known_screens or review.page.tools or review.visits.discovered):
        return True
    has_room = visits == 1 or _cost(review) < LOADS_FOR_SAMPLING
    if has_room and visits < _MAX_FULL_VISITS and any(_needs_second_load(review, each) for each in screens):
        return True
    return has_room and visits < _VISITS_FOR_KNOWN_WORDING and any(_may_alternate(review, each) for each in screens)


def _needs_second_load(review: PageReview, screen: ScreenReview) -> bool:
    if len(screen.attempts) != 1:
        return False
    (load,) = screen.attempts
    if not load.loaded:
        return screen.was.outage is None
    # A script may hang in only some loads.
    unknown = (screen.state.unknown[name] for name in load.hanging_tools if name in screen.state.unknown)
    if any(each.sweeps <= review.site.outage_after for each in unknown):
        return True
    return screen.is_unconfirmed or not (load.complete or screen.was.report)


def _may_alternate(review: PageReview, screen: ScreenReview) -> bool:
    """Whether all loads so far agree on a wording that a tool has had before."""
    if screen.pair_of_loads is None:
        return False
    known, first, latest = (report.tools for report in screen.pair_of_loads)
    disputed = {change.tool for change in tool_changes(first, latest, review.site.ignores)}
    changes = tool_changes(known, first, review.site.ignores)
    return any(change.tool not in disputed and fields.may_alternate(review.noise, change) for change in changes)


def _cost(review: PageReview) -> int:
    return sum(report.cost for _, report in review.visits.visits)
