"""The visits of one job, each in a fresh profile of the browser that suits it."""

import contextlib
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field, replace

from auditor.collect.auth.credentials import credentials_of
from auditor.collect.auth.sessions import LoginSession
from auditor.collect.browser.browser_set import BrowserKind, BrowserSet
from auditor.collect.browser.screens import VIEWPORTS
from auditor.collect.browser.slots import Slots
from auditor.collect.discovery.rendered_links import rendered_links
from auditor.collect.journeys.calls import CALL_SHIMS
from auditor.collect.network.gate import Gate
from auditor.collect.network.http import Answer, Http
from auditor.collect.tab.expectations import Expectations
from auditor.collect.tab.tab import Tab
from auditor.collect.visit.plan import VisitPlan, VisitResult
from auditor.collect.visit.run import open_for_calls, visit
from auditor.config import Site
from auditor.model.evidence import Failure, Visit
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.tools import Screen


@dataclass
class Browsing:
    job: Job
    site: Site
    browsers: BrowserSet
    gate: Gate
    http: Http
    slots: Slots
    session: LoginSession = field(default_factory=LoginSession)

    @property
    def kind(self) -> BrowserKind:
        """The browser of the deciding visit."""
        return BrowserKind(self.job.forced, scripted=bool(self.job.scenario or self.site.has_session))

    def plan(self, device: Screen) -> VisitPlan:
        return VisitPlan(
            self.job.url, self.site, device, credentials_of(self.site), self.site.steps_of(self.job.scenario)
        )

    async def visit(self, plan: VisitPlan, *, forced: bool = False, anonymous: bool = False) -> VisitResult:
        state = None if anonymous else self.session.state
        kind = BrowserKind(forced or self.job.forced, scripted=bool(plan.steps or state))
        async with (
            self.slots.take(first_in_line=plan.first_in_line),
            self.browsers.profile(kind, plan.device, state) as profile,
        ):
            outcome = await visit(profile, self.gate, plan)
        if _lacks_an_answer(outcome.seen):
            # A browser whose network process hangs still runs pages, so it looks just like a site that is down.
            await self.browsers.check_network(kind)
        return outcome

    @contextlib.asynccontextmanager
    async def open_for_calls(self, device: Screen, expected: Sequence[ExpectedTool]) -> AsyncIterator[Tab]:
        plan = replace(self.plan(device), shims=CALL_SHIMS, expectations=Expectations(expected))
        kind = BrowserKind(self.job.forced, scripted=True)
        async with self.slots.take(), self.browsers.profile(kind, device, self.session.state) as profile:
            try:
                yield await open_for_calls(profile, self.gate, plan)
            finally:
                await self.browsers.check_network(kind)

    async def rendered_links(self, url: str) -> str:
        """On the wider screen, where no menu hides them."""
        plan = replace(self.plan(min(self.site.devices)), url=url)
        async with self.slots.take(), self.browsers.profile(self.kind, plan.device, self.session.state) as profile:
            return await rendered_links(profile, self.gate, plan)

    async def get_as(self, device: Screen, url: str) -> Answer:
        """A plain request with that screen's headers."""
        headers = VIEWPORTS[device].request_headers((await self.browsers.info(self.kind)).version)
        return await self.http.get(url, credentials_of(self.site, self.session.state), headers=headers)


def _lacks_an_answer(seen: Visit | Failure) -> bool:
    if isinstance(seen, Visit):
        return seen.has_open_requests or bool(seen.cut_short)
    return seen.http_status is None
