"""Discovered pages that go. Such a page takes with it only the tools that no other page has."""

from collections.abc import Mapping

from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import DroppedPage, PageState, SiteState
from auditor.tracking.visits import PageVisits
from auditor.web.urls import origin_of, without_query

_NOT_FOUND = (404, 410)
_MISSES_TO_DROP = 3
_FAILURES_TO_DROP = 5
"""For a discovered page that has never loaded."""
_MAX_SWEEPS_AVOIDED, _MAX_DROPPED_PAGES = 256, 1000


def misses(stored: PageState, visits: PageVisits) -> int:
    """In how many sweeps in a row, with this one, a discovered page was not found or led somewhere else."""
    if not (visits.discovered and visits.reports):
        return 0
    latest = next((report for report in reversed(visits.reports) if report.loaded), visits.reports[-1])
    if latest.loaded and _leads_elsewhere(stored.report, latest):
        return stored.misses + 1 if stored.report else _MISSES_TO_DROP
    return stored.misses + 1 if latest.http_status in _NOT_FOUND else 0


def is_dropped(page: PageState) -> bool:
    """Whether a discovered page is no longer worth watching."""
    is_rate_limited = page.outage is not None and page.outage.http_status == 429
    never_loads = page.report is None and page.failures >= _FAILURES_TO_DROP and not is_rate_limited
    return page.discovered and (page.misses >= _MISSES_TO_DROP or never_loads)


def as_gone(page: PageState) -> PageState:
    kept = {"url", "final_url", "status", "checked_at", "browser"}
    report = page.report and Report(**page.report.model_dump(include=kept), complete=True)
    return page.model_copy(update={"is_gone": True, "report": report, "screens": {}, "doubts": {}, "pending": False})


def sole_tools(key: PageKey, pages: Mapping[PageKey, PageState]) -> set[str]:
    """The page's tools that no listed page has, and no discovered page that is up."""
    others = (page for other, page in pages.items() if other != key and not (page.discovered and page.outage))
    return {tool.name for tool in pages[key].tools} - {tool.name for page in others for tool in page.tools}


def dropped_pages(old: SiteState, visited: Mapping[PageKey, PageState], sweep: int) -> dict[str, DroppedPage]:
    """A page is avoided for longer each time that it is dropped, so that dead links make room for other pages."""
    dropped = dict(old.dropped_pages)
    for key, page in visited.items():
        if is_dropped(page):
            times = was.times + 1 if (was := dropped.pop(key.url, None)) else 1
            sweeps_avoided = min(4 ** (times - 1), _MAX_SWEEPS_AVOIDED)
            dropped[key.url] = DroppedPage(times=times, retry_in=sweep + sweeps_avoided + 1)
        elif page.known_screens:
            dropped.pop(key.url, None)
    return dict(list(dropped.items())[-_MAX_DROPPED_PAGES:])


def _leads_elsewhere(known: Report | None, new: Report) -> bool:
    landed = without_query(new.final_url or "")
    moved = known is not None and landed.rstrip("/") != without_query(known.final_url or "").rstrip("/")
    return moved or origin_of(landed) != origin_of(new.url)
