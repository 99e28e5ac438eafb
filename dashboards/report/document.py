"""Reads what happened to a client's sites, and writes it as HTML."""

import sys
from collections.abc import Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.config import Config
from auditor.model.base import Json
from auditor.store import history, periods, sites
from auditor.store.rows import Paging
from auditor.store.scope import Scope, within
from auditor.web.dashboard_paths import site_slug
from dashboards.report.availability import availability
from dashboards.templating import TEMPLATES, warning_days_in

_EVERYTHING = Paging(size=sys.maxsize - 1)


def report_html(
    db: Database, config: Config, urls: Sequence[str], since: datetime, now: datetime, title: str | None = None
) -> str:
    """Without a title, it is named for its first site. Its queries can see only the sites in `urls`."""
    sections = within(db, Scope(urls=urls), _sections, config, since, now)
    return TEMPLATES.get_template("report/report.html").render(
        title=title, sections=sections, since=since, now=now, warning_days=warning_days_in(config)
    )


def _sections(db: Database, config: Config, since: datetime, now: datetime) -> list[Json]:
    return [_section(db, config, url, since, now) for url in sites.known_sites(db)]


def _section(db: Database, config: Config, url: str, since: datetime, now: datetime) -> Json:
    site = sites.find_site(db, site_slug(url), now)
    assert site is not None
    sweeps = periods.sweeps_since(db, url, since)
    changes = history.list_events(db, _EVERYTHING, url, "tools.changed", since).items
    return {
        "site": site,
        "availability": availability(sweeps, since, now, config.sites_by_key.get(url, config.defaults).every),
        "sweeps": sweeps,
        "incidents": _joined(periods.incidents_since(db, url, since)),
        "changes": [event for event in changes if not event["suppressed"]],
        "tokens": periods.tokens_of(db, url),
    }


def _joined(incidents: Sequence[Json]) -> list[Json]:
    """A deploy that drops three tools opens three findings, but to a client it is one incident."""
    joined: dict[tuple[object, ...], Json] = {}
    for incident in incidents:
        key = (incident["rule"], incident["since"], incident["until"], incident["resolution"])
        joined.setdefault(key, incident | {"messages": []})["messages"].append(incident["message"])
    return list(joined.values())
