"""One site."""

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.report import Severity
from auditor.store import history, incident_evidence, state
from auditor.store.rows import Paging
from dashboards.context import Context
from dashboards.inputs import named_site, paged, paging

_CHARTED_SWEEPS, _CHARTED_SPANS, _LATEST_EVENTS = Paging(size=720), Paging(size=5000), Paging(size=8)


async def site(context: Context) -> Json:
    found, status = await named_site(context), await context.controls.status()
    activity = {"sweeping": found["url"] in status.sweeping, "probed_at": status.probed_at.get(found["url"])}
    return {"site": found | activity, **await context.read(_details, found, paging(context, 10))}


async def sweeps(context: Context) -> Json:
    found, asked = await named_site(context), paging(context)
    return paged("sweeps", await context.read(history.list_sweeps, found["url"], asked), asked)


def _details(db: Database, site: Json, asked: Paging) -> Json:
    url = site["url"]
    errors = [finding for finding in site["findings"] if finding["severity"] == Severity.ERROR]
    charted = history.list_sweeps(db, url, _CHARTED_SWEEPS)
    spans = history.tool_spans(db, url, charted.items[-1]["at"] if charted.items else None, _CHARTED_SPANS)
    return {
        "incidents": incident_evidence.with_evidence(db, url, errors),
        "failing_audits": incident_evidence.failing_audits(db, url),
        **paged("pages", state.list_pages(db, url, asked), asked),
        "hosts": state.hosts_of(db, url),
        "sweeps": charted.items[::-1],
        "timeline": sorted(spans.items, key=lambda span: span["since"]),
        "events": history.list_events(db, _LATEST_EVENTS, url, without_noise=True).items,
        "timeline_is_cut": spans.more,
        "totals": history.totals(db, url),
    }
