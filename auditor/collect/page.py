"""All the evidence on one page: the deciding visits, and whatever more they call for."""

import asyncio
from dataclasses import dataclass, field

from auditor.collect.auth.credentials import credentials_of, redact
from auditor.collect.auth.sessions import Sessions
from auditor.collect.browsing import Browsing
from auditor.collect.gatherers.agent_files import agent_files
from auditor.collect.gatherers.calls import call_tools
from auditor.collect.gatherers.sibling_host import sibling_host
from auditor.collect.network.http import Answer
from auditor.collect.screens import ScreenResult, forced_plan, labelled, visit_screens
from auditor.collect.tab.registry import well_formed
from auditor.collect.visit import Plan
from auditor.model.base import Json, utcnow
from auditor.model.evidence import Evidence, Failure, ScreenEvidence, SiblingHost, Visit
from auditor.model.tools import Device, join_screens
from auditor.parsing.urls import is_secure
from auditor.trials.keys import Keyring


@dataclass
class PageCollection:
    browsing: Browsing
    sessions: Sessions
    keys: Keyring
    _cut_short: list[str] = field(default_factory=list)

    async def evidence(self) -> Evidence:
        job, site = self.browsing.job, self.browsing.site
        control = self.browsing.browsers.info(self.browsing.kind)
        try:
            results = await self._decide()
        finally:
            browser = await control
        seconds = round(max(result.seconds for result in results), 2)
        evidence = Evidence(job=job, at=utcnow(), seconds=seconds, browser=browser, **await self._follow_up(results))
        # A page can put anything in a string, our own secrets included.
        cleaned = redact(well_formed(evidence.model_dump(exclude={"job", "at"})), site, self.browsing.session.state)
        return Evidence(job=job, at=evidence.at, **cleaned)

    @property
    def _devices(self) -> list[Device]:
        """The phone first, because the ratio is the phone's."""
        return sorted(set(self.browsing.site.devices), reverse=True)

    async def _decide(self) -> list[ScreenResult]:
        browsing, site, batch = self.browsing, self.browsing.site, self.browsing.job.batch
        browsing.session = await self.sessions.current(site, browsing.browsers, batch)
        results = await self._visit_screens()
        if site.login and all(_may_be_logged_out(result.seen) for result in results):
            lapsed, browsing.session = browsing.session, await self.sessions.renewed(site, browsing.browsers, batch)
            if browsing.session is not lapsed:
                return await self._visit_screens()
        return results

    async def _visit_screens(self) -> list[ScreenResult]:
        if failure := self.browsing.session.failure:
            return [ScreenResult(self._devices, failure)]
        return await visit_screens(self.browsing, self._devices)

    async def _follow_up(self, results: list[ScreenResult]) -> Json:
        """The fields of `Evidence`. If one screen has failed, the other decides alone."""
        screens = [
            ScreenEvidence(
                visit=labelled(seen, each.devices), diagnosis=each.diagnosis and labelled(each.diagnosis, each.devices)
            )
            for each in results
            if isinstance(seen := each.seen, Visit)
        ]
        if not screens:
            is_limited = isinstance(results[0].seen, Failure) and results[0].seen.kind == "rate-limit"
            return {"failure": results[0].seen, "sibling_host": None if is_limited else await self._sibling_host(None)}
        first, other = screens[0], next(iter(screens[1:]), None)
        tools = join_screens(first.visit.tools, other.visit.tools if other else [])
        job, site = self.browsing.job, self.browsing.site
        formless, sibling, (llms_txt, catalog), (calls, skipped_calls) = await asyncio.gather(
            self._without_form_tools(first.visit),
            self._sibling_host(first.visit),
            agent_files(self._get, first.visit),
            call_tools(
                job,
                site,
                Visit(frames=[first.visit.top.model_copy(update={"tools": tools})]),
                self.browsing.open_for_calls,
            ),
        )
        return dict(first) | {
            "other_screen": other,
            "failed_screens": {each.devices[0]: each.seen.reason for each in results if isinstance(each.seen, Failure)},
            "formless": formless,
            "sibling_host": sibling,
            "llms_txt": llms_txt,
            "catalog": catalog,
            "calls": calls,
            "skipped_calls": skipped_calls,
            "cut_short": self._cut_short,
        }

    async def _without_form_tools(self, seen: Visit) -> Visit | None:
        """The page as a browser without form tools would run it, which shows the forms' script fallbacks."""
        has_forms = seen.top.has_tool_forms or any(tool.kind == "declarative" for tool in seen.top.tools)
        if not has_forms or seen.runs_no_script or not is_secure(seen.top.url):
            return None
        plan = forced_plan(self.browsing.plan(seen.devices[-1]), seen, ["gatherers/hide_forms"])
        formless = (await self.browsing.visit(plan, forced=True)).seen
        return formless if isinstance(formless, Visit) else None

    async def _sibling_host(self, seen: Visit | None) -> SiblingHost | None:
        browsing, url = self.browsing, seen.top.url if seen else self.browsing.job.url

        async def load(url: str, forced: bool) -> Visit | Failure:
            return (
                await browsing.visit(Plan(url, browsing.site, self._devices[0]), forced=forced, anonymous=True)
            ).seen

        if not browsing.job.sibling_host or browsing.job.forced or not is_secure(url):
            return None
        return await sibling_host(url, seen.top if seen else None, browsing.http.get, load, self.keys)

    async def _get(self, url: str) -> Answer:
        credentials = credentials_of(self.browsing.site, self.browsing.session.state)
        answer = await self.browsing.http.get_once(self.browsing.job.batch, url, credentials)
        if answer.cut_short:
            self._cut_short.append(answer.cut_short)
        return answer


def _may_be_logged_out(seen: Visit | Failure) -> bool:
    return isinstance(seen, Failure) and seen.kind in ("login", "wall", "scenario")
