"""Loads one page until its loads decide: a confirming visit for a change, and samples for a tool in doubt."""

import asyncio
import time
from collections.abc import Mapping
from dataclasses import dataclass, field

from auditor.model.state import PageState
from auditor.service.inspector import Assignment, Inspector
from auditor.service.sweep.expected import also_expecting
from auditor.service.sweep.next_load import NextLoad, next_load
from auditor.tracking.noise import fields
from auditor.tracking.noise.memory import Clock
from auditor.tracking.pages import PageReview
from auditor.tracking.visits import PageVisits, Visited

_MAX_SAMPLING_SECONDS = 300
"""A load that waits for a missing tool can take the site's whole timeout. The next sweep goes on from there."""


@dataclass
class PageLoader:
    inspector: Inspector
    page: Assignment
    """With the job of the first visit."""
    stored: PageState
    noise: fields.Records
    clock: Clock
    is_one_off: bool = False
    changed_pages: Mapping[str, int] = field(default_factory=dict)
    visited: list[Visited] = field(default_factory=list)

    @property
    def visits(self) -> PageVisits:
        return PageVisits(self.page.job.key, self.page.discovered, list(self.visited), self.changed_pages)

    @property
    def review(self) -> PageReview:
        return PageReview(self.page.site, self.stored, self.visits, self.noise, self.clock, self.is_one_off)

    async def load(self, wanted: NextLoad) -> None:
        """The caller must hold the inspector's turn."""
        page = self._again(wanted) if self.visited else self.page
        self.visited.append(Visited(page.job, await self.inspector.inspect(page)))

    async def load_in_turn(self, wanted: NextLoad) -> None:
        async with self.inspector.turn(self.page.job.url):
            await self.load(wanted)

    async def load_until_decided(self, min_loads: int = 0) -> None:
        """After the first visit. The many samples of a dispute get only the turns that other sites can spare."""
        deadline, may_dispute = time.monotonic() + _MAX_SAMPLING_SECONDS, True
        while wanted := await asyncio.to_thread(next_load, self.review, min_loads, may_dispute=may_dispute):
            if not wanted.is_disputed:
                await self.load_in_turn(wanted)
                continue
            async with self.inspector.spare_turn(self.page) as is_granted:
                if is_granted:
                    await self.load(wanted)
            may_dispute = is_granted and time.monotonic() < deadline

    def _again(self, wanted: NextLoad) -> Assignment:
        job, reports = self.page.job, [report for _, report in self.visited if report.loaded]
        page = self.page.changed(batch=f"{job.batch}.{len(self.visited)}", full_audit=True)
        if reports:
            # A call that writes is made once in a sweep. Later visits repeat its result.
            page = page.changed(may_write=False, earlier_calls=reports[0].calls)
        if wanted.sample is None:
            return page.changed(screenshot=not self.is_one_off)
        expected = also_expecting(job.expected, reports)
        if not wanted.is_disputed:
            # It only backs up two visits that wait in full, so it waits no longer than each tool used to take.
            expected = [tool.model_copy(update={"lost": True}) for tool in expected]
        return page.changed(
            sample=wanted.sample,
            expected=expected,
            sibling_host=False,
            cache=None,
            screenshot=wanted.is_disputed and not self.is_one_off,
        )
