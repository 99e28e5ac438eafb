"""The same page in a newer browser. Whatever goes wrong there is that browser's fault, and never the site's."""

import asyncio
import logging
from collections.abc import Sequence
from dataclasses import replace

from auditor.collect import steady
from auditor.collect.browser.engine import BrowserLostError
from auditor.collect.browser.executable import BrowserError, find_browser, version_of
from auditor.collect.browser.pool import Pool
from auditor.collect.browsing import Browsing
from auditor.collect.screens import Screens, screen_evidence
from auditor.model.base import digest, utcnow
from auditor.model.cache import NextBrowserCache
from auditor.model.evidence import Evidence, ScreenEvidence
from auditor.model.jobs import ExpectedTool, Job
from auditor.model.tools import Tool

log = logging.getLogger(__name__)


class NextBrowser:
    def __init__(self, pool: Pool, path: str) -> None:
        self._pool, self._path = pool, path
        self._last_fault: str | None = None

    async def is_due(self, today: Browsing, version_today: str) -> bool:
        """In a page's first sweep, then daily, and when either browser has changed."""
        cached = today.job.cache.next_browser if today.job.cache else None
        if cached is None or steady.is_a_day_old(cached.checked_at, today.site, utcnow()):
            return True
        return cached.basis != await self.basis(version_today)

    async def basis(self, version_today: str) -> str:
        """It changes when either browser does."""
        try:
            version, _ = await asyncio.to_thread(version_of, find_browser(self._path) or "")
        except BrowserError:
            version = None
        return digest(f"{version_today} {version}")

    async def visit(self, today: Browsing, tools: Sequence[Tool], screens: Sequence[ScreenEvidence]) -> Evidence | None:
        """If a tool is missing there, a second visit must confirm it. None if that browser gave no whole verdict."""
        harmless = [error.key for screen in screens for error in screen.visit.errors]
        expected = [ExpectedTool.of(tool, harmless) for tool in tools]
        job = Job(**today.job.model_dump(include={"site", "url", "scenario", "forced"}), expected=expected)
        try:
            with self._pool.lease() as browsers:
                browsing = replace(today, job=job, browsers=browsers)
                first = await _evidence(browsing)
                if first is None or not _missing(first, tools):
                    return first
                second = await _evidence(browsing)
                return second and min(second, first, key=lambda evidence: len(_missing(evidence, tools)))
        except (BrowserError, BrowserLostError) as error:
            fault = str(error) or "It died or hung."
            if fault != self._last_fault:
                log.warning("No site is checked in the next browser, %s. %s", self._path, fault)
            self._last_fault = fault
            return None


async def check_next_browser(
    browser: NextBrowser | None,
    today: Browsing,
    screens: Sequence[ScreenEvidence],
    tools: Sequence[Tool],
    version_today: str,
    *,
    has_same_code: bool,
) -> tuple[Evidence | None, NextBrowserCache | None]:
    """Also when the tools have changed, and after a deploy that may have fixed what breaks there."""
    cached = today.job.cache.next_browser if today.job.cache and browser else None
    if browser is None or not tools:
        return None, cached
    names = sorted({tool.name for tool in tools})
    has_all_screens = {screen for each in screens for screen in each.visit.devices} >= set(today.site.devices)
    has_changed = cached and has_all_screens and (cached.tool_names != names or (cached.losses and not has_same_code))
    if not (has_changed or await browser.is_due(today, version_today)):
        return None, cached
    evidence = await browser.visit(today, tools, screens)
    if evidence is None:
        return None, cached
    basis, version = await browser.basis(version_today), evidence.browser.version
    return evidence, NextBrowserCache(checked_at=utcnow(), basis=basis, version=version, tool_names=names)


async def _evidence(browsing: Browsing) -> Evidence | None:
    browser = await browsing.browsers.info(browsing.kind)
    results = await Screens(browsing, {}, audits=False).visit()
    screens = screen_evidence(results)
    if len(screens) < len(results) or any(screen.visit.cut_short for screen in screens):
        return None
    other = next(iter(screens[1:]), None)
    return Evidence(job=browsing.job, at=utcnow(), browser=browser, other_screen=other, **dict(screens[0]))


def _missing(evidence: Evidence, tools: Sequence[Tool]) -> set[str]:
    visits = [evidence.visit, evidence.other_screen.visit if evidence.other_screen else None]
    return {tool.name for tool in tools} - {tool.name for visit in visits if visit for tool in visit.tools}
