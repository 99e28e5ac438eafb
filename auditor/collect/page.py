"""All the evidence on one page: the deciding visits, and whatever more they call for."""

import asyncio
from dataclasses import dataclass, field

from auditor.collect import steady
from auditor.collect.auth.redaction import redact
from auditor.collect.auth.sessions import Sessions
from auditor.collect.browsing import Browsing
from auditor.collect.gatherers.agent_files import agent_files
from auditor.collect.gatherers.sibling_host import sibling_host
from auditor.collect.journeys.calls import call_tools
from auditor.collect.network.http import Answer
from auditor.collect.next_browser import NextBrowser, check_next_browser
from auditor.collect.screens import Screens, screen_evidence
from auditor.collect.tab.registry import well_formed
from auditor.collect.visit.deciding import ScreenResult
from auditor.collect.visit.plan import Purpose, VisitPlan, VisitResult
from auditor.model.base import Json, utcnow
from auditor.model.cache import PageCache, SiblingCache
from auditor.model.evidence import Evidence
from auditor.model.screens import join_screens
from auditor.model.visit import Failure, Visit
from auditor.trials.keys import Keyring
from auditor.web.urls import is_secure


@dataclass
class PageCollection:
    browsing: Browsing
    sessions: Sessions
    keys: Keyring
    next_browser: NextBrowser | None = None
    _cut_short: list[str] = field(default_factory=list)

    async def evidence(self) -> Evidence:
        job, site = self.browsing.job, self.browsing.site
        control = self.browsing.browsers.info(self.browsing.kind)
        try:
            cache = await self._usable_cache((await control).version) if job.cache else PageCache()
            results = await self._decide(cache)
        finally:
            browser = await control
        seconds = round(max(result.seconds for result in results), 2)
        found = await self._follow_up(results, cache, browser.version)
        evidence = Evidence(job=job, at=utcnow(), seconds=seconds, browser=browser, **found)
        # A page can put anything in a string, our own secrets included.
        evidence = Evidence(job=job, **well_formed(evidence.model_dump(exclude={"job"})))
        return redact(evidence, site, self.browsing.session.state).model_copy(update={"job": job})

    async def _usable_cache(self, version: str) -> PageCache:
        """The next browser is compared with a full audit."""
        job = self.browsing.job
        has_tools = any(not tool.lost for tool in job.expected)
        if has_tools and self.next_browser and await self.next_browser.is_due(self.browsing, version):
            job = job.model_copy(update={"full_audit": True})
        return steady.usable_cache(job, self.browsing.site, version, utcnow())

    async def _decide(self, cache: PageCache) -> list[ScreenResult]:
        browsing, site, batch = self.browsing, self.browsing.site, self.browsing.job.batch
        browsing.forced.kept = dict(cache.forced)
        browsing.session = await self.sessions.current(site, browsing.browsers, batch)
        results = await self._visit_screens(cache)
        if site.login and all(_may_be_logged_out(result.seen) for result in results):
            expired, browsing.session = browsing.session, await self.sessions.renewed(site, browsing.browsers, batch)
            if browsing.session is not expired:
                return await self._visit_screens(cache)
        return results

    async def _visit_screens(self, cache: PageCache) -> list[ScreenResult]:
        if failure := self.browsing.session.failure:
            return [ScreenResult(self.browsing.site.devices, failure)]
        return await Screens(self.browsing, cache.screens).visit()

    async def _follow_up(self, results: list[ScreenResult], cache: PageCache, version: str) -> Json:
        """The fields of `Evidence`. If one screen has failed, the other decides alone."""
        job, site, screens = self.browsing.job, self.browsing.site, screen_evidence(results)
        if not screens:
            is_limited = isinstance(results[0].seen, Failure) and results[0].seen.kind == "rate-limit"
            sibling = None if is_limited else await self._sibling_host(None, cache.sibling_host)
            return {"failure": results[0].seen, "sibling_host": sibling and sibling.found}
        first, other = screens[0], next(iter(screens[1:]), None)
        failed = {each.devices[0]: each.seen for each in results if isinstance(each.seen, Failure)}
        decided = dict(first) | {"other_screen": other, "failed_screens": failed}
        if job.sample or first.visit.journey:
            return decided
        tools = join_screens(first.visit.tools, other.visit.tools if other else [])
        first_result = next(each for each in results if isinstance(each.seen, Visit))
        has_same_code = steady.has_same_code(results, job.cache)
        formless, sibling, (llms_txt, catalog), (calls, skipped_calls), (in_next, next_cache) = await asyncio.gather(
            self._without_form_tools(first.visit, first_result),
            self._sibling_host(first.visit, cache.sibling_host if has_same_code else None),
            agent_files(self._get, first.visit),
            call_tools(job, site, tools, self.browsing.open_for_calls, self.browsing.gate, self.browsing.call_log),
            check_next_browser(self.next_browser, self.browsing, screens, tools, version, has_same_code=has_same_code),
        )
        kept = {
            "screens": steady.screens_to_keep(results, cache, utcnow()),
            "forced": self.browsing.forced.kept,
            "sibling_host": sibling,
            "next_browser": next_cache,
        }
        return decided | {
            "formless": formless,
            "sibling_host": sibling and sibling.found,
            "next_browser": in_next,
            "cache": cache.model_copy(update=kept),
            "llms_txt": llms_txt,
            "catalog": catalog,
            "calls": calls,
            "skipped_calls": skipped_calls,
            "cut_short": self._cut_short,
        }

    async def _without_form_tools(self, seen: Visit, result: ScreenResult) -> Visit | None:
        """The page as a browser without form tools would run it, which shows the forms' script fallbacks."""
        has_forms = seen.top.has_tool_forms or any(tool.kind == "declarative" for tool in seen.top.tools)
        if not has_forms or seen.runs_no_script or not is_secure(seen.top.url):
            return None
        plan = self.browsing.plan(Purpose.DIAGNOSE, seen.devices[-1])
        deciding = VisitResult(seen, resources=result.resources, fingerprint=result.fingerprint)
        return (await self.browsing.forced.visit(plan, deciding, ["gatherers/hide_forms"])).seen

    async def _sibling_host(self, seen: Visit | None, cached: SiblingCache | None) -> SiblingCache | None:
        browsing, url = self.browsing, seen.top.url if seen else self.browsing.job.url

        async def load(url: str, forced: bool) -> Visit | Failure:
            purpose, screen = Purpose.DIAGNOSE if forced else Purpose.LOOK, max(browsing.site.devices)
            return (await browsing.visit(VisitPlan(purpose, browsing.job, browsing.site, url, screen))).seen

        if not browsing.job.sibling_host or browsing.job.forced or not is_secure(url):
            return None
        return await sibling_host(url, seen.top if seen else None, browsing.http.get, load, self.keys, cached)

    async def _get(self, url: str) -> Answer:
        answer = await self.browsing.http.get_once(self.browsing.job.batch, url, self.browsing.credentials)
        if answer.cut_short:
            self._cut_short.append(answer.cut_short)
        return answer


def _may_be_logged_out(seen: Visit | Failure) -> bool:
    return isinstance(seen, Failure) and seen.kind in ("login", "wall", "scenario")
