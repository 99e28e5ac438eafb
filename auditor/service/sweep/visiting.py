"""The visits of one sweep: each page once, and then more wherever that shows a change."""

import asyncio
import secrets
from collections import Counter
from collections.abc import Mapping, Sequence

from auditor.config import Site
from auditor.model.base import utcnow
from auditor.model.jobs import DiscoveryJob
from auditor.model.page_key import PageKey
from auditor.model.screens import on_screens
from auditor.model.state import PageState, SiteState
from auditor.model.status import Trigger
from auditor.service.inspector import Assignment, Inspector, all_of
from auditor.service.sweep.expected import expected_tools
from auditor.service.sweep.loading import PageLoader
from auditor.service.sweep.next_load import NextLoad
from auditor.service.sweep.refusals import Refusals, turn_order
from auditor.tracking import sibling_host
from auditor.tracking.backoff import asks_to_wait
from auditor.tracking.doubts import deviations
from auditor.tracking.noise.memory import Clock
from auditor.tracking.visits import PageVisits
from auditor.web.urls import origin_of

_LOADS_FOR_SUSPECTED_MIX = 12


class SweepVisits:
    def __init__(self, inspector: Inspector, site: Site, old: SiteState, trigger: Trigger) -> None:
        self._inspector, self._site, self._old, self._trigger = inspector, site, old, trigger
        self._refusals = Refusals()

    async def all_pages(self, *, suspected_mix: bool = False) -> list[PageVisits]:
        """In the order of the site's pages. With `suspected_mix`, each listed page is sampled in any case."""
        site, old = self._site, self._old
        keep = [key.url for key, page in old.pages.items() if page.discovered and not page.is_gone]
        avoid = [url for url, page in old.dropped_pages.items() if page.retry_in > old.sweeps + 1]
        search = DiscoveryJob(site=site.key, batch=secrets.token_hex(8), keep=keep, avoid=avoid)
        candidates = _sibling_host_checkers(site)
        checker = next((key for key in candidates if not old.pages.get(key, PageState()).outage), candidates[0])
        pages = {
            page.job.key: self._loader(page.changed(sibling_host=page.job.key == checker))
            for page in await self._inspector.assign(site, search)
        }
        in_order = sorted(pages.values(), key=lambda page: turn_order(page.stored))
        repeatable = [page for page in in_order if not site.writes_on(page.page.job.key)]
        await all_of(map(self._first_visit, repeatable))

        visited = [page for page in repeatable if page.visited]
        changed_pages = await asyncio.to_thread(_changed_pages, visited)
        for page in visited:
            page.changed_pages = changed_pages
        await all_of(
            page.load_until_decided(_LOADS_FOR_SUSPECTED_MIX if suspected_mix and not page.page.discovered else 0)
            for page in visited
        )
        await self._check_sibling_host({key: pages[key] for key in dict.fromkeys([checker, *candidates])})
        # Last and one by one, so that no failure elsewhere cancels such a journey before it has cleaned up.
        for page in in_order:
            if site.writes_on(page.page.job.key):
                await self._first_visit(page)
        return [page.visits for page in pages.values()]

    def _loader(self, page: Assignment) -> PageLoader:
        key = page.job.key
        stored = self._old.pages.get(key, PageState()).model_copy(update={"discovered": page.discovered})
        has_mix = any(doubt.mix for doubt in stored.doubts.values())
        page = page.changed(
            expected=expected_tools(stored, self._site.screens_of(key)),
            earlier_calls=stored.report.calls if stored.report else [],
            cache=stored.cache,
            full_audit=stored.pending or has_mix or self._trigger != "schedule",
            screenshot=self._old.needs_screenshot(key),
        )
        return PageLoader(self._inspector, page, stored, self._old.field_noise, Clock(self._old.sweeps + 1, utcnow()))

    async def _first_visit(self, page: PageLoader) -> None:
        if page.stored.not_before and page.stored.not_before > utcnow() and self._trigger != "manual":
            return
        async with self._inspector.turn(page.page.job.url):
            if self._refusals.allows(page.stored):
                await page.load(NextLoad())
                self._refusals.note(page.stored, page.visited[0].report)

    async def _check_sibling_host(self, candidates: Mapping[PageKey, PageLoader]) -> None:
        """The first candidate has checked it. If that did not load, another does. A change is checked twice."""
        page = next((each for each in candidates.values() if any(r.loaded for r in each.visits.reports)), None)
        if page is None:
            return
        page.page = page.page.changed(sibling_host=True)
        while not asks_to_wait(page.visited[-1].report):
            checks = [report for job, report in page.visited if job.sibling_host]
            if len(checks) > 1 or (checks and sibling_host.checked(self._old.sibling, checks).unconfirmed is None):
                return
            await page.load_in_turn(NextLoad())


def _sibling_host_checkers(site: Site) -> list[PageKey]:
    """The pages that may check the sibling host, the preferred one first."""
    origin = origin_of(site.targets[0].url)
    return [key for key in site.targets if origin_of(key.url) == origin and not site.is_journey(key)]


def _changed_pages(pages: Sequence[PageLoader]) -> dict[str, int]:
    """On how many pages' first visits each tool came, went or broke, if it stayed on none and is in no mix."""
    changed_on, kept = Counter[str](), set[str]()
    for page in pages:
        stored, visit = page.stored, page.visited[0].report
        if visit.loaded and stored.known_screens:
            found = deviations(on_screens(stored.tools, visit.devices), visit, page.page.site.ignores, page.noise)
            changed_on.update(filter(visit.can_tell, found))
            kept |= {tool.name for tool in visit.tools} - found.keys()
            kept |= {name for name, doubt in stored.doubts.items() if doubt.mix}
    return {name: number for name, number in changed_on.items() if name not in kept}
