"""All the evidence on one page: the deciding visit, and whatever more it calls for."""

import asyncio
import contextlib
import time
from collections.abc import AsyncIterator, Sequence
from dataclasses import dataclass, field, replace

from auditor.collect.auth.credentials import credentials_of, redact
from auditor.collect.auth.sessions import Session, Sessions
from auditor.collect.auth.steps import StepError, perform
from auditor.collect.browser.browser_set import BrowserSet
from auditor.collect.browser.slots import Slots
from auditor.collect.gatherers.access_failures import stand_in
from auditor.collect.gatherers.agent_files import agent_files
from auditor.collect.gatherers.calls import CALL_SHIMS, call_tools
from auditor.collect.gatherers.sibling_host import check_twin
from auditor.collect.network.gate import Gate
from auditor.collect.network.http import Answer, Http
from auditor.collect.tab.registry import well_formed
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import DECIDING, CutShortError, Settler
from auditor.collect.visit import NoVerdictError, Plan, load, visit
from auditor.config import Site
from auditor.model.base import Json, utcnow
from auditor.model.evidence import Evidence, Failure, Frame, Twin, Visit
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.tools import Device
from auditor.parsing.allowlists import attribute_allowlist
from auditor.parsing.urls import is_secure, is_web, origin_of
from auditor.trials.keys import Keyring


@dataclass
class PageCollection:
    job: Job
    site: Site
    keys: Keyring
    browsers: BrowserSet
    gate: Gate
    http: Http
    sessions: Sessions
    slots: Slots
    _session: Session = field(default_factory=Session)
    _cut_short: list[str] = field(default_factory=list)
    _seconds: float = 0

    async def evidence(self) -> Evidence:
        control = self.browsers.info(forced=self.job.forced)
        try:
            seen = await self._decide()
        finally:
            browser = await control
        found: Json = {"failure": seen} if isinstance(seen, Failure) else await self._follow_up(seen)
        evidence = Evidence(job=self.job, at=utcnow(), seconds=round(self._seconds, 2), browser=browser, **found)
        # A page can put anything in a string, our own secrets included.
        cleaned = redact(well_formed(evidence.model_dump(exclude={"job", "at"})), self.site, self._session.state)
        return Evidence(job=self.job, at=evidence.at, **cleaned)

    @property
    def _plan(self) -> Plan:
        return Plan(self.job.url, self.site, credentials_of(self.site), self.site.steps_of(self.job.scenario))

    async def _decide(self) -> Visit | Failure:
        self._session = await self.sessions.current(self.site, self.browsers, self.job.batch)
        seen = await self._deciding_visit()
        if isinstance(seen, Failure) and seen.kind in ("login", "wall", "scenario") and self.site.login:
            lapsed, self._session = self._session, await self.sessions.renewed(self.site, self.browsers, self.job.batch)
            if self._session is not lapsed:
                return await self._deciding_visit()
        return seen

    async def _deciding_visit(self) -> Visit | Failure:
        plan = replace(self._plan, pace=DECIDING, audits=True)
        seen = self._session.failure or await self._visit(plan, forced=self.job.forced)
        if isinstance(seen, Failure):
            return seen
        # A scenario may well lead to a login form on purpose.
        on_purpose = plan.steps and not self.site.has_session
        return (None if on_purpose else stand_in(plan.url, seen, has_session=self.site.has_session)) or seen

    async def _follow_up(self, seen: Visit) -> Json:
        if not is_web(seen.top.url):
            return {"failure": Failure(kind="unreachable", reason=f"it leads to {seen.top.url}, which is no web page")}
        diagnosis, formless, twin, (llms_txt, catalog), (calls, skipped_calls) = await asyncio.gather(
            self._diagnose(seen),
            self._hide_forms(seen),
            self._twin(seen),
            agent_files(self._get, seen),
            call_tools(self.job, self.site, seen, self._open_for_calls),
        )
        return {
            "visit": seen,
            "diagnosis": diagnosis,
            "formless": formless,
            "twin": twin,
            "llms_txt": llms_txt,
            "catalog": catalog,
            "calls": calls,
            "skipped_calls": skipped_calls,
            "cut_short": self._cut_short,
        }

    async def _diagnose(self, seen: Visit) -> Visit | None:
        legacy = any(script.mentions_removed_api for script in seen.scripts)
        if is_secure(seen.top.url) and (legacy or any(_may_hide_tools(frame, seen) for frame in seen.frames)):
            return await self._forced_visit(seen, ["gatherers/removed_api"] if legacy else [])
        return None

    async def _hide_forms(self, seen: Visit) -> Visit | None:
        has_forms = seen.top.has_tool_forms or any(tool.kind == "declarative" for tool in seen.top.tools)
        may_have_twins = has_forms and not seen.runs_no_script and is_secure(seen.top.url)
        return await self._forced_visit(seen, ["gatherers/hide_forms"]) if may_have_twins else None

    async def _forced_visit(self, seen: Visit, shims: list[str]) -> Visit | None:
        plan = replace(self._plan, url=self.job.url if self.job.scenario else seen.top.url, shims=shims)
        forced = await self._visit(plan, forced=True)
        return forced if isinstance(forced, Visit) else None

    async def _twin(self, seen: Visit) -> Twin | None:
        async def load(url: str, forced: bool) -> Visit | Failure:
            async with self.slots, self.browsers.context(forced=forced) as context:
                return await visit(context, self.gate, Plan(url, self.site))

        wanted = self.job.sibling_host and not self.job.forced and is_secure(seen.top.url)
        return await check_twin(seen.top, self.http.get, load, self.keys) if wanted else None

    @contextlib.asynccontextmanager
    async def _open_for_calls(self, device: Device, expected: Sequence[ExpectedTool]) -> AsyncIterator[Tab]:
        plan, seconds = self._plan, self.site.timeout.total_seconds()
        async with self.slots, self.browsers.context(forced=self.job.forced, state=self._session.state) as context:
            try:
                async with asyncio.timeout(seconds):
                    tab = await Tab.open(context, plan.credentials, CALL_SHIMS)
                    await load(tab, self.gate, plan.url)
                    with contextlib.suppress(CutShortError):
                        await Settler(tab, plan.pace, seconds / 3).until_idle()
                    await perform(tab.page, plan.steps, plan.site)
            except (StepError, TimeoutError):
                raise NoVerdictError("the page did not get ready for the calls") from None
            yield tab

    async def _visit(self, plan: Plan, *, forced: bool) -> Visit | Failure:
        async with self.slots, self.browsers.context(forced=forced, state=self._session.state) as context:
            started = time.monotonic()
            seen = await visit(context, self.gate, plan)
            if plan.audits:
                self._seconds = time.monotonic() - started
            return seen

    async def _get(self, url: str) -> Answer:
        answer = await self.http.get_once(self.job.batch, url, credentials_of(self.site, self._session.state))
        if answer.cut_short:
            self._cut_short.append(answer.cut_short)
        return answer


def _may_hide_tools(frame: Frame, seen: Visit) -> bool:
    """Whether tools might register here with WebMCP forced on, and do not now."""
    if frame.api:
        return frame.token_injected
    if frame.parent_id is None:
        return True
    same_origin = origin_of(frame.url) == origin_of(seen.top.url) or frame.url == "about:srcdoc"
    delegated = same_origin or attribute_allowlist(frame.allow) is not None
    return delegated and (frame.has_scripts or frame.has_tool_forms)
