"""A first visit, and the visit of someone who comes back, if a service worker then serves the page."""

import asyncio
import contextlib
from dataclasses import dataclass, field, replace

from auditor.collect.browser.engine import Profile
from auditor.collect.network.gate import Gate
from auditor.collect.tab.expectations import Expectations
from auditor.collect.tab.tab import Tab
from auditor.collect.visit.passing_workers import PageWithWorker, PassingWorkers
from auditor.collect.visit.plan import Purpose, VisitPlan, VisitResult
from auditor.collect.visit.run import visit
from auditor.collect.visit.service_workers import ServiceWorkers
from auditor.model.base import Json
from auditor.model.jobs import ExpectedTool
from auditor.model.visit import Failure, Return, Visit
from auditor.web.urls import without_query

_INSTALL_SHARE_OF_TIMEOUT = 1 / 2
_MAX_SERVED = 100


async def visit_and_return(profile: Profile, gate: Gate, plan: VisitPlan, passing: PassingWorkers) -> VisitResult:
    workers, worker, code = ServiceWorkers(plan.credentials), None, None
    result = await visit(profile, gate, replace(plan, prepare=workers.watch))
    first = result.seen
    if not (result.installs_worker and isinstance(first, Visit) and first.tools and not first.cut_short):
        return result
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(plan.site.timeout.total_seconds() * _INSTALL_SHARE_OF_TIMEOUT):
            worker = await workers.serving({first.top.url, *(tool.frame for tool in first.tools)})
            code = worker and await workers.code_hash(worker, plan.screen)
    if worker is None:
        return result
    names = {tool.name for tool in first.tools}
    now = PageWithWorker(code, result.fingerprint, names) if code and result.fingerprint else None
    on_return = await _ReturnVisits(profile, gate, plan, first, workers, worker.url).compare(now, passing)
    return replace(result, seen=first.model_copy(update={"on_return": on_return}))


@dataclass
class _ReturnVisits:
    profile: Profile
    gate: Gate
    first_plan: VisitPlan
    first: Visit
    workers: ServiceWorkers
    worker: str
    _served: dict[str, None] = field(default_factory=dict)
    _is_as_first_visit: asyncio.Event = field(default_factory=asyncio.Event)
    """Set once a load has all the tools, and the worker has only passed requests on."""

    async def compare(self, now: PageWithWorker | None, passing: PassingWorkers) -> Return:
        async with passing.turn:
            if now and self.workers.ledger.is_only_passed_on and any(each.covers(now) for each in self._known(passing)):
                return Return(worker=self.worker, loads=0, passing_code=now.worker_code)
            if seen := await self._load_until_as_first_visit():
                lost = self._missing(seen)
            else:
                passing.known += [now] if now else []
                return Return(worker=self.worker, loads=1, passing_code=now.worker_code if now else None)
        return await self._confirm(lost) if lost else Return(worker=self.worker, loads=1)

    def _known(self, passing: PassingWorkers) -> list[PageWithWorker]:
        """With what the last sweep has left."""
        cache, expected = self.first_plan.cache, {tool.name for tool in self.first_plan.expectations.tools}
        if cache and cache.passing_worker:
            return [*passing.known, PageWithWorker(cache.passing_worker, cache.fingerprint, expected)]
        return passing.known

    async def _load_until_as_first_visit(self) -> Visit | Failure | None:
        """None if it came to that. The rest of the load would only repeat the first visit."""
        load = asyncio.create_task(self._load(bypass=False))
        sign = asyncio.create_task(self._is_as_first_visit.wait())
        try:
            await asyncio.wait([load, sign], return_when=asyncio.FIRST_COMPLETED)
            return load.result() if load.done() else None
        finally:
            load.cancel()
            sign.cancel()
            await asyncio.gather(load, sign, return_exceptions=True)

    async def _confirm(self, lost: set[str]) -> Return:
        """A loss takes two more loads to prove: a page may have other tools for anyone who has been there before."""
        without_worker = await self._load(bypass=True)
        lost &= {tool.name for tool in without_worker.tools} if isinstance(without_worker, Visit) else set()
        if not lost:
            return Return(worker=self.worker, loads=2)
        seen = await self._load(bypass=False)
        lost &= self._missing(seen)
        found: Json = {"lost": sorted(lost), "seen": seen, "served": list(self._served)} if lost else {}
        return Return(worker=self.worker, loads=3, **found)

    def _missing(self, seen: Visit | Failure) -> set[str]:
        names = {tool.name for tool in self.first.tools}
        if isinstance(seen, Failure):
            return names
        return set() if seen.cut_short else names - {tool.name for tool in seen.tools}

    async def _load(self, *, bypass: bool) -> Visit | Failure:
        async def prepare(tab: Tab) -> None:
            await self.workers.rejoin(tab)
            await tab.send("Network.setBypassServiceWorker", bypass=bypass)
            tab.on("Network.responseReceived", self._on_response)
            tab.on("WebMCP.toolsAdded", lambda _: self._on_tools_added(tab))

        # As for a lost tool, each is waited for about as long as it took, and not for the whole timeout.
        expected = [ExpectedTool.of(tool).model_copy(update={"lost": True}) for tool in self.first.tools]
        plan = replace(
            self.first_plan, purpose=Purpose.RETURN, expectations=Expectations(expected), cache=None, prepare=prepare
        )
        return (await visit(self.profile, self.gate, plan)).seen

    def _on_tools_added(self, tab: Tab) -> None:
        if {tool.name for tool in self.first.tools} <= tab.registry.names and self.workers.ledger.is_only_passed_on:
            self._is_as_first_visit.set()

    def _on_response(self, event: Json) -> None:
        is_code = event["type"] in ("Document", "Script")
        if is_code and event["response"].get("fromServiceWorker") and len(self._served) < _MAX_SERVED:
            self._served[without_query(event["response"]["url"])] = None
