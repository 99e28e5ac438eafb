"""Steady sweeps: what a page that has not changed lets us reuse, and what is left for the next sweep."""

from collections.abc import Awaitable, Callable, Sequence
from datetime import datetime, timedelta

from auditor.collect.gatherers.fingerprint import hash_from_headers, hash_from_text
from auditor.collect.network.http import Answer
from auditor.collect.visit.deciding import ScreenResult
from auditor.config import Site
from auditor.model.base import canonical, digest
from auditor.model.cache import Fingerprint, PageCache, ScreenCache
from auditor.model.jobs import Job
from auditor.model.tools import Screen
from auditor.model.visit import Visit
from auditor.web.urls import is_same_site

FULL_AUDIT_INTERVAL = timedelta(days=1)
_MAX_SCRIPTS_FETCHED = 10


def usable_cache(job: Job, site: Site, browser_version: str, now: datetime) -> PageCache:
    """The job's cache, or an empty one if a full audit is due."""
    basis = digest(canonical([browser_version, job.forced, site.devices, str(site.wait), site.has_credentials]))
    cache = job.cache or PageCache()
    if job.full_audit or cache.basis != basis or cache.audited_at is None or is_a_day_old(cache.audited_at, site, now):
        return PageCache(audited_at=now, basis=basis, next_browser=cache.next_browser)
    return cache


def is_a_day_old(moment: datetime, site: Site, now: datetime) -> bool:
    """Or will be before the next sweep, so that a daily check is never late by a whole interval."""
    return not timedelta(0) <= now - moment < FULL_AUDIT_INTERVAL - (timedelta(hours=1) if site.cron else site.every)


def is_unchanged(result: ScreenResult, cached: ScreenCache) -> bool:
    seen, fingerprint = result.seen, result.fingerprint
    if not isinstance(seen, Visit) or fingerprint is None or seen.cut_short:
        return False
    return fingerprint.has_nothing_new_since(cached.fingerprint) and _tools_hash(seen) == cached.tools


def has_same_code(results: Sequence[ScreenResult], cache: PageCache | None) -> bool:
    cached = cache.screens if cache else {}
    return all(
        each.fingerprint and screen in cached and each.fingerprint.has_code_of(cached[screen].fingerprint)
        for each in results
        for screen in each.devices
    )


async def other_scripts_are_unchanged(
    result: ScreenResult, other: ScreenCache, get: Callable[[str], Awaitable[Answer]]
) -> bool:
    """The scripts that only the other screen loads are fetched by plain HTTP."""
    loaded = result.fingerprint.scripts if result.fingerprint else {}
    others = {url: hashed for url, hashed in other.fingerprint.scripts.items() if loaded.get(url) != hashed}
    if len(others) > _MAX_SCRIPTS_FETCHED:
        return False
    for url, hashed in others.items():
        answer = await get(url)
        if not answer.ok or hashed != (hash_from_headers(answer.headers) or hash_from_text(answer.text)):
            return False
    return True


def screens_to_keep(results: Sequence[ScreenResult], cache: PageCache, now: datetime) -> dict[Screen, ScreenCache]:
    """A screen that was not visited keeps its entry. One that gave no whole verdict loses it."""
    screens = dict(cache.screens)
    for result in results:
        seen, fingerprint = result.seen, result.fingerprint
        for screen in result.devices:
            earlier = screens.pop(screen, None)
            if isinstance(seen, Visit) and fingerprint and not seen.cut_short:
                screens[screen] = ScreenCache(
                    visited_at=now,
                    fingerprint=_with_earlier_scripts(fingerprint, earlier),
                    tools=_tools_hash(seen),
                    scripts=seen.scripts,
                    violations=seen.violations,
                    shifts=seen.shifts,
                    has_tools_after_input=bool(seen.tools_after_input),
                    passing_worker=seen.on_return.passing_code if seen.on_return else None,
                )
    return screens


def _with_earlier_scripts(now: Fingerprint, earlier: ScreenCache | None) -> Fingerprint:
    """A visit that ended sooner has not seen the scripts that come last."""
    return (
        earlier.fingerprint.model_copy(update={"markup": now.markup})
        if earlier and now.has_code_of(earlier.fingerprint)
        else now
    )


def _tools_hash(seen: Visit) -> str:
    failed = sorted(error.key for error in seen.errors if is_same_site(error.url, seen.top.url))
    return digest(canonical([seen.top.api, sorted(tool.version for tool in seen.tools), failed]))
