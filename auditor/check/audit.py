"""Audits pages once, with no database."""

from collections.abc import Callable, Mapping, Sequence

from auditor.collect.collector import Collector
from auditor.config import Config, Site
from auditor.model.jobs import DiscoveryJob, ExpectedTool
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.rules.across_pages import with_site_fixes
from auditor.service.inspector import Assignment, Inspector, all_of


async def check(
    config: Config,
    progress: Callable[[int, int], None],
    *,
    forced: bool = False,
    expected: Mapping[PageKey, Sequence[ExpectedTool]] | None = None,
) -> list[Report]:
    """`progress` is called with the number of pages that are done, and the total."""
    done, total = 0, sum(len(site.targets) for site in config.sites)

    async def check_page(page: Assignment) -> Report | None:
        nonlocal done
        page = page.changed(
            forced=forced or page.site.force,
            expected=list((expected or {}).get(page.job.key, [])),
            sibling_host=not page.discovered,
        )
        async with inspector.turn(page.job.url):
            report = await inspector.inspect(page)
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
    async with Collector(config) as collector:
        inspector = Inspector(config, collector)
        return [report for reports in await all_of(map(check_site, config.sites)) for report in reports]
