"""Reads what happened to a client's sites, and writes it as HTML."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlite_utils import Database

from auditor.config import Config
from auditor.model.base import utcnow
from auditor.store import periods, sites
from auditor.store.scope import Scope, within
from auditor.text.for_clients import TOKEN_EXPLAINED
from auditor.web.dashboard_paths import site_slug
from dashboards.report.availability import availability
from dashboards.report.details import technical_detail
from dashboards.report.incidents import incidents_of
from dashboards.report.summary import SiteSummary, Standing
from dashboards.report.verdicts import report_verdict, site_verdict
from dashboards.templating import TEMPLATES

_JUST_NOW = timedelta(minutes=1)


def report_html(
    db: Database, config: Config, urls: Sequence[str], since: datetime, until: datetime, title: str | None = None
) -> str:
    """`until` may be in the future. Without a title, the report is named for its first site.

    Its queries can see only the sites in `urls`.
    """
    now = utcnow()
    end = min(until, now)
    summaries = within(db, Scope(urls=urls), _summaries, config, since, end)
    is_past = now - end > _JUST_NOW
    return TEMPLATES.get_template("report/report.html").render(
        heading=title or summaries[0].name,
        summaries=summaries,
        verdict=report_verdict(summaries, is_past),
        site_verdict=lambda summary: site_verdict(summary, is_past),
        technical_detail=technical_detail,
        token_explained=config.browser.needs_token and TOKEN_EXPLAINED,
        since=since,
        until=until,
        end=end,
        now=now,
        is_past=is_past,
    )


def _summaries(db: Database, config: Config, since: datetime, end: datetime) -> list[SiteSummary]:
    """The worst first."""
    found = [_summary(db, config, url, since, end) for url in sites.known_sites(db)]
    return sorted(found, key=lambda each: (list(Standing).index(each.standing), each.name.casefold()))


def _summary(db: Database, config: Config, url: str, since: datetime, end: datetime) -> SiteSummary:
    site = sites.find_site(db, site_slug(url), end)
    assert site is not None
    sweeps = periods.sweeps_between(db, url, since, end)
    incidents = incidents_of(periods.incidents_between(db, url, since, end), sweeps)
    thinned_until = periods.thinned_until(db, url)
    return SiteSummary(
        site=site if config.browser.needs_token else site | {"token_expires": None},
        end=end,
        sweeps=sweeps,
        incidents=incidents,
        availability=availability(sweeps, incidents, since, end, config.sites_by_key.get(url, config.defaults).every),
        tools_seen=periods.tools_seen_by(db, url, end),
        tool_events=periods.tool_events_between(db, url, since, end),
        held_back_kept_since=thinned_until if sweeps and max(since, sweeps[0]["at"]) < thinned_until else None,
        tokens=periods.tokens_of(db, url),
    )
