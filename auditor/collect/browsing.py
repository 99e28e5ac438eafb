"""The visits of one job, each in a fresh profile of the browser that suits it."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from auditor.collect.auth.credentials import credentials_of
from auditor.collect.auth.sessions import LoginSession
from auditor.collect.browser.browser_set import BrowserKind, BrowserSet
from auditor.collect.browser.engine import Profile
from auditor.collect.browser.screens import VIEWPORTS
from auditor.collect.browser.slots import Slots
from auditor.collect.discovery.rendered_links import rendered_links
from auditor.collect.journeys.attempt import CallLog
from auditor.collect.journeys.journey import visit_journey
from auditor.collect.journeys.runner import CALL_SHIMS
from auditor.collect.network.gate import Gate
from auditor.collect.network.http import Answer, Credentials, Http
from auditor.collect.tab.expectations import Expectations
from auditor.collect.tab.tab import Tab
from auditor.collect.visit.forced import ForcedLoads
from auditor.collect.visit.passing_workers import PassingWorkers
from auditor.collect.visit.plan import Purpose, VisitPlan, VisitResult
from auditor.collect.visit.returning import visit_and_return
from auditor.collect.visit.run import open_for_calls, visit
from auditor.config import Site
from auditor.config.steps import has_calls
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.tools import Screen
from auditor.model.visit import Failure, Visit


@dataclass
class Browsing:
    job: Job
    site: Site
    browsers: BrowserSet
    gate: Gate
    http: Http
    slots: Slots
    session: LoginSession = field(default_factory=LoginSession)
    call_log: CallLog = field(default_factory=CallLog)
    passing_workers: PassingWorkers = field(default_factory=PassingWorkers)
    begun: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once its first visit has got its turn."""

    @cached_property
    def forced(self) -> ForcedLoads:
        return ForcedLoads(self.visit)

    @property
    def kind(self) -> BrowserKind:
        """The browser of the deciding visit."""
        steps = self.site.steps_of(self.job.scenario)
        return BrowserKind(self.job.forced, scripted=bool(steps or self.site.has_session))

    @property
    def credentials(self) -> Credentials:
        return credentials_of(self.site, self.job.scenario, self.session.state)

    def plan(self, purpose: Purpose, screen: Screen) -> VisitPlan:
        job, site = self.job, self.site
        return VisitPlan(purpose, job, site, job.url, screen, self.credentials, site.steps_of(job.scenario))

    async def visit(self, plan: VisitPlan) -> VisitResult:
        if has_calls(plan.steps):
            outcome = await visit_journey(plan, self.gate, lambda: self._profile(plan), self.call_log)
        else:
            async with self._profile(plan) as profile:
                # Steps may change something on the site, so a visit with steps is not made again.
                if plan.purpose.decides and not plan.steps:
                    outcome = await visit_and_return(profile, self.gate, plan, self.passing_workers)
                else:
                    outcome = await visit(profile, self.gate, plan)
        if _lacks_an_answer(outcome.seen):
            # A browser whose network process hangs still runs pages, so it looks just like a site that is down.
            await self.browsers.check_network(plan.browser)
        return outcome

    @contextlib.asynccontextmanager
    async def open_for_calls(self, screen: Screen, expected: Sequence[ExpectedTool]) -> AsyncIterator[Tab]:
        plan = replace(self.plan(Purpose.CALL, screen), shims=CALL_SHIMS, expectations=Expectations(expected))
        async with self._profile(plan) as profile:
            try:
                yield await open_for_calls(profile, self.gate, plan)
            finally:
                await self.browsers.check_network(plan.browser)

    async def rendered_links(self, url: str) -> str:
        """On the wider screen, where no menu hides them."""
        plan = replace(self.plan(Purpose.LOOK, min(self.site.devices)), url=url)
        async with self._profile(plan) as profile:
            return await rendered_links(profile, self.gate, plan)

    async def get_as(self, screen: Screen, url: str) -> Answer:
        """A plain request with that screen's headers."""
        headers = VIEWPORTS[screen].request_headers((await self.browsers.info(self.kind)).version)
        return await self.http.get(url, self.credentials, headers=headers)

    @contextlib.asynccontextmanager
    async def _profile(self, plan: VisitPlan) -> AsyncIterator[Profile]:
        """A job that has begun does not wait behind the jobs that have not."""
        async with (
            self.slots.take(first_in_line=self.begun.is_set()),
            self.browsers.profile(plan.browser, plan.screen, plan.credentials) as profile,
        ):
            self.begun.set()
            yield profile


def _lacks_an_answer(seen: Visit | Failure) -> bool:
    if isinstance(seen, Visit):
        return seen.has_open_requests or bool(seen.cut_short or (seen.journey and seen.journey.stopped_at))
    return seen.http_status is None or seen.http_status < 400
