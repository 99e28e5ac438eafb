"""One site."""

from sqlite_utils import Database

from auditor.model.base import Json, utcnow
from auditor.model.page_key import PageKey
from auditor.model.report import Severity
from auditor.rules import RULES, Topic
from auditor.store import changes, history, incident_evidence, journeys, sites, state
from auditor.store.changes import EventFilter
from auditor.store.current_journeys import current_journeys
from auditor.store.rows import Paging
from dashboards.context import Context
from dashboards.inputs import named_site, paged, paging, word

_CHARTED_SWEEPS, _CHARTED_SPANS, _LATEST_EVENTS = Paging(size=720), Paging(size=5000), Paging(size=8)


async def site(context: Context) -> Json:
    found, status = await named_site(context), await context.controls.status()
    activity = {"sweeping": found["url"] in status.sweeping, "probed_at": status.probed_at.get(found["url"])}
    return {
        "site": found | activity,
        **await context.read(_details, found, word(context, "audit"), paging(context, 10)),
    }


async def sweeps(context: Context) -> Json:
    found, asked = await named_site(context), paging(context)
    return paged("sweeps", await context.read(history.list_sweeps, found["url"], asked), asked)


def _details(db: Database, site: Json, audit: str, asked: Paging) -> Json:
    url = site["url"]
    errors = [finding for finding in site["findings"] if finding["severity"] == Severity.ERROR]
    failing_audits = incident_evidence.failing_audits(db, url)
    pages = state.list_pages(db, url, asked, failing_audits.get(audit, []) if audit else None)
    charted = history.list_sweeps(db, url, _CHARTED_SWEEPS)
    spans = history.tool_spans(db, url, charted.items[-1]["at"] if charted.items else None, _CHARTED_SPANS)
    return {
        "incidents": _with_own_screenshots(db, url, incident_evidence.with_evidence(db, url, errors)),
        "failing_audits": failing_audits,
        **paged("pages", pages, asked),
        "journeys": [each | {"history": _runs(db, url, each["page"])} for each in current_journeys(db, url)],
        "plans": state.planned_removals(db, url, utcnow()),
        "hosts": state.hosts_of(db, url),
        "frame_tokens": sites.frame_tokens(db, url),
        "sweeps": charted.items[::-1],
        "timeline": sorted(spans.items, key=lambda span: span["since"]),
        "events": changes.list_events(db, EventFilter(url, without_noise=True), _LATEST_EVENTS).items,
        "timeline_is_cut": spans.more,
        "totals": history.totals(db, url),
    }


def _runs(db: Database, url: str, page: str) -> list[Json]:
    runs = journeys.latest_runs(db, url, PageKey.parse(page), sites.STRIP_LENGTH)
    return [{"at": at, "screen": run.screen, "steps": run.steps} for at, run in runs]


def _with_own_screenshots(db: Database, url: str, incidents: list[Json]) -> list[Json]:
    """A page keeps only its latest picture. That may be older than an incident, or be a picture of a later outage."""
    for incident in incidents:
        if incident["screenshots"] and (before := history.sweep_before(db, url, incident["since"])):
            incident["screenshots"] = [each for each in incident["screenshots"] if each["at"] >= before]
    outages = [each for each in incidents if each["rule"] in RULES and RULES[each["rule"]].topic is Topic.LOADING]
    of_outages = {each["page"] for outage in outages for each in outage["screenshots"]}
    for incident in incidents:
        if incident not in outages:
            incident["screenshots"] = [each for each in incident["screenshots"] if each["page"] not in of_outages]
    return incidents
