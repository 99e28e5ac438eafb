"""What one page is now known to be, from its stored state and the visits of this sweep."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.model.report import Report, Severity
from auditor.model.state import DroppedPage, PageState, SiteState
from auditor.tracking.backoff import page_pause
from auditor.tracking.confirming import agreed, needs_confirming
from auditor.tracking.noise import fields
from auditor.tracking.noise.memory import Clock
from auditor.tracking.unknowns import absences_to_keep, with_unknowns
from auditor.web.urls import origin_of, without_query

_NOT_FOUND = (404, 410)
_MISSES_TO_DROP = 3
_FAILURES_TO_DROP = 5
"""For a discovered page that has never loaded."""
_MAX_SWEEPS_AVOIDED, _MAX_DROPPED_PAGES = 256, 1000


@dataclass(frozen=True)
class PageVisits:
    """The visits of one page in one sweep. A page that had to wait has none."""

    key: PageKey
    discovered: bool
    reports: Sequence[Report] = ()
    checked_sibling_host: bool = False

    @property
    def loaded(self) -> list[Report]:
        return [report for report in self.reports if report.loaded]


def observe(site: Site, stored: PageState, visits: PageVisits, noise: fields.Records, clock: Clock) -> PageState:
    """A change counts where two visits show it. If the second visit failed, the first waits for the next sweep."""
    page = stored.model_copy(update={"discovered": visits.discovered})
    if not visits.reports:
        return page
    last = visits.reports[-1]
    not_before = page_pause(last, clock.now, is_discovered=page.discovered)
    page = page.model_copy(update={"visited_in": clock.sweep, "not_before": not_before})
    if not visits.loaded:
        misses = page.misses + 1 if page.discovered and last.http_status in _NOT_FOUND else 0
        return page.model_copy(update={"outage": last, "failures": page.failures + 1, "misses": misses})
    *others, latest = visits.loaded
    page = page.model_copy(update={"outage": None, "failures": 0, "cache": latest.cache or page.cache})
    if page.discovered and _leads_elsewhere(page.report, latest):
        return page.model_copy(update={"misses": page.misses + 1 if page.report else _MISSES_TO_DROP})
    page = page.model_copy(update={"misses": 0, "pending": None})
    if others:
        first = others[-1]
        page = _updated(site, page, first, latest)
        if not (stored.report and _saw_less(latest, first) and needs_confirming(site, page, first, noise)):
            return page
        # For what the second visit could not see, it is as if that visit had failed.
        latest = first
    elif not needs_confirming(site, page, latest, noise):
        return _updated(site, page, None, latest)
    if stored.pending:
        page = _updated(site, page, stored.pending, latest)
    elif page.report is None and not latest.has(Severity.ERROR):
        return _updated(site, page, None, latest)
    is_settled = stored.pending and not needs_confirming(site, page, latest, noise)
    return page if is_settled else page.model_copy(update={"pending": latest})


def is_dropped(page: PageState) -> bool:
    """Whether a discovered page is no longer worth watching."""
    is_rate_limited = page.outage is not None and page.outage.http_status == 429
    never_loads = page.report is None and page.failures >= _FAILURES_TO_DROP and not is_rate_limited
    return page.discovered and (page.misses >= _MISSES_TO_DROP or never_loads)


def dropped_pages(old: SiteState, pages: Mapping[PageKey, PageState], clock: Clock) -> dict[str, DroppedPage]:
    """A page is avoided for longer each time that it is dropped, so that dead links make room for other pages."""
    dropped = dict(old.dropped_pages)
    for key, page in pages.items():
        if is_dropped(page):
            times = was.times + 1 if (was := dropped.pop(key.url, None)) else 1
            sweeps_avoided = min(4 ** (times - 1), _MAX_SWEEPS_AVOIDED)
            dropped[key.url] = DroppedPage(times=times, retry_in=clock.sweep + sweeps_avoided + 1)
        elif page.report:
            dropped.pop(key.url, None)
    return dict(list(dropped.items())[-_MAX_DROPPED_PAGES:])


def urls_to_avoid(state: SiteState) -> list[str]:
    """For the discovery of the next sweep."""
    return [url for url, page in state.dropped_pages.items() if page.retry_in > state.sweeps + 1]


def _updated(site: Site, page: PageState, earlier: Report | None, latest: Report) -> PageState:
    report = with_unknowns(page, latest, site.devices)
    if earlier and page.report:
        report = agreed(site, page.report, with_unknowns(page, earlier, site.devices), report)
    screens = {screen for screen in page.screens if screen in site.devices}
    if page.report is None or earlier is None or set(latest.devices) <= set(earlier.devices):
        screens.update(latest.devices)
    unseen = {tool.name for tool in report.tools} - {tool.name for tool in latest.tools}
    return page.model_copy(
        update={
            "report": report.model_copy(update={"screenshot": None, "cache": None}),
            "screens": sorted(screens),
            "earlier_errors": {name: page.harmless_errors(name) for name in sorted(unseen)},
            "absent_on": absences_to_keep(page, latest, site.devices),
            "upgraded": False,
        }
    )


def _saw_less(visit: Report, other: Report) -> bool:
    lacks_screen = bool(set(other.devices) - set(visit.devices))
    has_more_unknown_tools = bool(set(visit.unknown_tools) - set(other.unknown_tools))
    return lacks_screen or has_more_unknown_tools or (other.complete and not visit.complete)


def _leads_elsewhere(known: Report | None, new: Report) -> bool:
    landed = without_query(new.final_url or "")
    moved = known is not None and landed.rstrip("/") != without_query(known.final_url or "").rstrip("/")
    return moved or origin_of(landed) != origin_of(new.url)
