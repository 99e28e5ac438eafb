"""Pages and sites that ask us to slow down."""

from collections.abc import Mapping, Sequence
from datetime import datetime, timedelta

from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import PageState

LONGEST_PAUSE = timedelta(hours=1)
"""For a site and for a listed page. A discovered page waits as long as it asks."""


def asks_to_wait(visit: Report) -> bool:
    return any(load.http_status == 429 or load.retry_after is not None for load in visit.loads or [visit])


def page_pause(visit: Report, now: datetime, *, is_discovered: bool) -> datetime | None:
    asked = timedelta(seconds=max(load.retry_after or 0 for load in visit.loads or [visit]))
    if not asked:
        return None
    return now + (asked if is_discovered else min(asked, LONGEST_PAUSE))


def site_pause(pages: Mapping[PageKey, PageState], visits: Sequence[Report]) -> datetime | None:
    """A site pauses only if no page loaded, and a listed page said how long to wait."""
    if any(visit.loaded for visit in visits):
        return None
    listed = (pages[visit.key] for visit in visits if visit.key in pages and not pages[visit.key].discovered)
    return min((page.not_before for page in listed if page.not_before), default=None)
