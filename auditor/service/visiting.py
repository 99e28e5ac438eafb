"""The visits of one sweep, with a second visit wherever the first shows a change."""

import asyncio
import secrets
from dataclasses import dataclass, field

from auditor.config import Site
from auditor.model.jobs import DiscoveryJob, ExpectedTool
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import PageState, SiteState
from auditor.service.inspector import Assignment, Inspector, all_of
from auditor.tracking.pages import needs_confirming, observe


@dataclass
class Visiting:
    inspector: Inspector
    site: Site
    old: SiteState
    reports: dict[PageKey, Report] = field(default_factory=dict)
    told_to_wait: bool = False

    async def all_pages(self) -> dict[PageKey, PageState]:
        keep = [key.url for key, page in self.old.pages.items() if page.discovered]
        search = DiscoveryJob(site=self.site.key, batch=secrets.token_hex(8), keep=keep, avoid=self.old.gone_pages)
        assigned = await self.inspector.assign(self.site, search)
        states = await all_of(map(self._page, assigned))
        return {
            page.job.key: state for page, state in zip(assigned, states, strict=True) if state.report or state.outage
        }

    async def _page(self, page: Assignment) -> PageState:
        stored = self.old.pages.get(page.job.key, PageState()).model_copy(update={"discovered": page.discovered})
        visits: list[Report] = []
        expected = [ExpectedTool.of(tool) for tool in stored.tools]
        # A third visit only where the first did not load and the second shows a change.
        while len(visits) < 2 or (len(visits) == 2 and visits[1].loaded and not visits[0].loaded):
            if visits and not await asyncio.to_thread(needs_confirming, stored, visits[-1], self.site.ignores):
                break
            report = await self._visit(page.changed(batch=f"{page.job.batch}.{len(visits)}", expected=expected))
            if report is None:
                return stored
            visits.append(report)
        first, *second = visits[-2:]
        return await asyncio.to_thread(observe, stored, first, next(iter(second), None), self.site.ignores)

    async def _visit(self, page: Assignment) -> Report | None:
        async with self.inspector.turn(page.job.url):
            if self.told_to_wait:
                return None
            report = self.reports[page.job.key] = await self.inspector.inspect(page)
            self.told_to_wait |= report.http_status == 429 or bool(report.retry_after)
            return report
