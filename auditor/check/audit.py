"""Audits pages once, with no database."""

import asyncio
from collections.abc import Callable, Mapping, Sequence

from auditor.collect.collector import Collector
from auditor.config import Config, Site
from auditor.model.base import utcnow
from auditor.model.jobs import DiscoveryJob, ExpectedTool
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import PageState, SiblingState
from auditor.rules.across_pages import with_site_fixes
from auditor.service.inspector import Assignment, Inspector, all_of
from auditor.service.sweep.loading import PageLoader
from auditor.service.sweep.next_load import NextLoad
from auditor.tracking import sibling_host
from auditor.tracking.noise.memory import Clock
from auditor.tracking.pages import PageReview
from auditor.tracking.raised import mix_findings


async def check(
    config: Config,
    progress: Callable[[int, int], None],
    *,
    forced: bool = False,
    expected: Mapping[PageKey, Sequence[ExpectedTool]] | None = None,
    on_result: Callable[[str, str], object] | None = None,
) -> list[Report]:
    """`progress` is called with the number of pages that are done, and the total. For `on_result`, see `Collector`."""
    done, total = 0, sum(len(site.targets) for site in config.sites)

    async def check_page(page: Assignment) -> Report | None:
        nonlocal done
        page = page.changed(
            forced=forced or page.site.force,
            expected=list((expected or {}).get(page.job.key, [])),
            sibling_host=not page.discovered,
        )
        report = await _audit(inspector, page)
        done += 1
        progress(done, total)
        return report if report.loaded or not page.discovered else None

    async def check_site(site: Site) -> list[Report]:
        nonlocal total
        pages = await inspector.assign(site, DiscoveryJob(site=site.key, batch=site.key))
        total += sum(page.discovered for page in pages)
        reports = [report for report in await all_of(map(check_page, pages)) if report]
        return [with_site_fixes(report, reports) for report in reports]

    progress(done, total)
    async with Collector(config, on_result) as collector:
        inspector = Inspector(config, collector)
        return [report for reports in await all_of(map(check_site, config.sites)) for report in reports]


async def _audit(inspector: Inspector, page: Assignment) -> Report:
    """One visit. If its screens disagree, more loads decide between screens that differ and a mix of versions."""
    loader = PageLoader(inspector, page, PageState(), {}, Clock(1, utcnow()), is_one_off=True)
    await loader.load_in_turn(NextLoad())
    first = loader.visited[0].report
    if len(first.loads) > 1:
        await loader.load_until_decided()
    return first if len(loader.visited) == 1 else await asyncio.to_thread(_sampled_report, loader.review)


def _sampled_report(review: PageReview) -> Report:
    """What one visit and its samples show together."""
    first, page = review.visits.reports[0], review.page
    report = page.report or first
    if first.hosts[1:]:
        report = sibling_host.with_sibling(report, sibling_host.checked(SiblingState(), [first, first]))
    mixes = [each.finding for each in mix_findings(review.site, {first.key: page}, ())]
    outages = [each for screen in page.screens.values() if screen.outage for each in screen.outage.findings]
    findings = [each for each in mixes if not review.site.ignores.has_finding(each)] + outages + report.findings
    return report.model_copy(update={"findings": findings})
