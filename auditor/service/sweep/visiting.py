"""The visits of one sweep, with a second visit wherever the first shows a change."""

import asyncio
import secrets
from collections.abc import Sequence

from auditor.config import Site
from auditor.model.base import utcnow
from auditor.model.jobs import DiscoveryJob
from auditor.model.report import Report
from auditor.model.state import PageState, SiteState
from auditor.model.status import Trigger
from auditor.service.inspector import Assignment, Inspector, all_of
from auditor.tracking import sibling_host
from auditor.tracking.backoff import Refusals, turn_order
from auditor.tracking.confirming import needs_confirming
from auditor.tracking.expected import expected_tools
from auditor.tracking.pages import PageVisits, urls_to_avoid


class SweepVisits:
    def __init__(self, inspector: Inspector, site: Site, old: SiteState, trigger: Trigger) -> None:
        self._inspector, self._site, self._old, self._trigger = inspector, site, old, trigger
        self._refusals = Refusals()

    async def all_pages(self) -> list[PageVisits]:
        """In the order of the site's pages."""
        keep = [key.url for key, page in self._old.pages.items() if page.discovered]
        search = DiscoveryJob(
            site=self._site.key, batch=secrets.token_hex(8), keep=keep, avoid=urls_to_avoid(self._old)
        )
        assigned = {page.job.key: page for page in await self._inspector.assign(self._site, search)}
        # One page also checks the sibling host. If it does not load, another takes its place.
        candidates = sibling_host.candidates(self._site.targets)
        checker = next((key for key in candidates if not self._stored(assigned[key]).outage), candidates[0])
        self._old = sibling_host.handed_to(self._old, checker)

        in_order = sorted(assigned.values(), key=lambda page: turn_order(self._stored(page)))
        found = await all_of(self._visit_page(page.changed(sibling_host=page.job.key == checker)) for page in in_order)
        visits = {page.key: page for page in found}
        substitute = next((key for key in candidates if visits[key].loaded), None)
        if substitute and not visits[checker].loaded:
            self._old = sibling_host.handed_to(self._old, substitute)
            again = await self._visit_page(
                assigned[substitute].changed(sibling_host=True, batch=f"{search.batch}.again")
            )
            if again.loaded:
                visits[substitute] = again
        return [visits[key] for key in assigned]

    def _stored(self, page: Assignment) -> PageState:
        return self._old.pages.get(page.job.key, PageState()).model_copy(update={"discovered": page.discovered})

    async def _visit_page(self, page: Assignment) -> PageVisits:
        stored = self._stored(page)
        reports: list[Report] = []
        must_wait = stored.not_before and stored.not_before > utcnow() and self._trigger != "manual"
        while not must_wait and (not reports or await self._needs_another_visit(stored, reports)):
            async with self._inspector.turn(page.job.url):
                if not reports and not self._refusals.allows(stored):
                    break
                reports.append(await self._inspector.inspect(self._with_visit_settings(page, stored, len(reports))))
                self._refusals.note(stored, reports[-1])
        return PageVisits(page.job.key, page.discovered, reports, page.job.sibling_host)

    async def _needs_another_visit(self, stored: PageState, reports: Sequence[Report]) -> bool:
        """A third visit is made only where the first did not load and the second shows a change."""
        only_second_loaded = len(reports) == 2 and not reports[0].loaded and reports[1].loaded
        if len(reports) > 1 and not only_second_loaded:
            return False
        return await asyncio.to_thread(needs_confirming, self._site, stored, reports[-1], self._old.field_noise)

    def _with_visit_settings(self, page: Assignment, stored: PageState, earlier_visits: int) -> Assignment:
        is_worth_a_screenshot = earlier_visits > 0 or self._old.needs_screenshot(page.job.key)
        return page.changed(
            batch=f"{page.job.batch}.{earlier_visits}",
            expected=expected_tools(self._site, stored),
            cache=stored.cache,
            full_audit=earlier_visits > 0 or stored.pending is not None or self._trigger != "schedule",
            screenshot=is_worth_a_screenshot,
        )
