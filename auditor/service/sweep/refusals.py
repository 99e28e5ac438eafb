"""The order in which a sweep visits pages, and when a site's rate limit stops it."""

from dataclasses import dataclass

from auditor.model.report import Report
from auditor.model.state import PageState
from auditor.tracking.backoff import asks_to_wait

_REFUSALS_TO_STOP = 2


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
