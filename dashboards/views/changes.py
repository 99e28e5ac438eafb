"""The list of events, and one event."""

from collections import defaultdict
from typing import get_args

from aiohttp import web
from sqlite_utils import Database

from auditor.model.base import Json
from auditor.model.events import Event, EventType, ToolChange, ToolsChanged
from auditor.store import history, outbox, sites, tool_details
from dashboards.context import Context
from dashboards.inputs import choice, named_site, paged, paging, site_filter
from dashboards.views.deliveries import mark_held


async def changes(context: Context) -> Json:
    asked, kind = paging(context), choice(context, "type", get_args(EventType))
    site = await named_site(context) if context.query.get("site") else None
    ids = await context.read(sites.matching_ids, site_filter(context))
    url, hides_noise = site["url"] if site else None, bool(choice(context, "noise", ["hide"]))
    events = await context.read(history.list_events, asked, url, kind, site_ids=ids, without_noise=hides_noise)
    return {**paged("events", events, asked), "site": site, "tags": await context.read(sites.all_tags)}


async def change(context: Context) -> Json:
    row = await context.read(history.find_event, context.path_values["id"])
    if row is None:
        raise web.HTTPNotFound(text="No change has that ID.")
    # To a shared link the deliveries look empty, so any reason for that would be false.
    row["unsent_reason"] = None if context.is_shared else await context.read(outbox.unsent_reason, row["id"])
    await mark_held(context, row["deliveries"])
    event = Event(**row)
    return {
        "event": row,
        "diffs": await context.read(_diffs, event),
        "trigger": await context.read(history.sweep_trigger, event.site, event.timestamp),
    }


def _diffs(db: Database, event: Event) -> dict[str, list[Json]]:
    if not isinstance(event.data, ToolsChanged):
        return {}
    return {each.tool: _diffs_of(db, event, event.data.site, each) for each in event.data.changes}


def _diffs_of(db: Database, event: Event, site: str, change: ToolChange) -> list[Json]:
    """The versions before and after, for each group of pages that changed alike. The event has only one such pair."""
    spans = tool_details.version_spans(db, site, change.tool)
    changed_pages = set(map(str, change.pages))
    # A sweep gives its spans and its events the same time.
    started = [span for span in spans if span.since == event.timestamp and span.previous and span.page in changed_pages]
    groups: defaultdict[tuple[str | None, str | None], list[str]] = defaultdict(list)
    for span in started:
        groups[span.previous, span.version].append(span.page)
    if not groups and {change.before, change.after} <= {None, *(span.version for span in spans)}:
        groups[change.before, change.after] = [str(page) for page in change.pages]
    rollbacks = {span.version for span in started if span.is_rollback}
    return [
        {"from": before, "to": after, "pages": pages, "is_rollback": after in rollbacks}
        for (before, after), pages in groups.items()
    ]
