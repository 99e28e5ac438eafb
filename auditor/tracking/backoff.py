"""Pages and sites that ask us to slow down."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta

from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import PageState

LONGEST_PAUSE = timedelta(hours=1)
"""For a site and for a listed page. A discovered page waits as long as it asks."""
_REFUSALS_TO_STOP = 2


def asks_to_wait(visit: Report) -> bool:
    return visit.http_status == 429 or visit.retry_after is not None


def page_pause(visit: Report, now: datetime, *, is_discovered: bool) -> datetime | None:
    if not visit.retry_after:
        return None
    asked = timedelta(seconds=visit.retry_after)
    return now + (asked if is_discovered else min(asked, LONGEST_PAUSE))


def site_pause(pages: Mapping[PageKey, PageState], visits: Sequence[Report]) -> datetime | None:
    """A site pauses only if no page loaded, and a listed page said how long to wait."""
    if any(visit.loaded for visit in visits):
        return None
    listed = (pages[visit.key] for visit in visits if visit.key in pages and not pages[visit.key].discovered)
    return min((page.not_before for page in listed if page.not_before), default=None)


def turn_order(page: PageState) -> tuple[int, bool]:
    """The page that has waited longest goes first, so that a rate limit does not always hit the same pages."""
    return page.visited_in, _is_limited(page)


@dataclass
class Refusals:
    """Counts the pages that ask us to wait in one sweep. One is a fault of that page, and several are the site's limit.

    Pages that did so in their last sweep too stop only each other, so that they do not keep us from the rest.
    """

    new: int = 0
    repeated: int = 0

    def note(self, stored: PageState, visit: Report) -> None:
        if visit.http_status == 429 or (asks_to_wait(visit) and not stored.discovered):
            if _is_limited(stored):
                self.repeated += 1
            else:
                self.new += 1

    def allows(self, stored: PageState) -> bool:
        return self.new < _REFUSALS_TO_STOP and not (_is_limited(stored) and self.repeated >= _REFUSALS_TO_STOP)


def _is_limited(page: PageState) -> bool:
    return page.outage is not None and asks_to_wait(page.outage)
