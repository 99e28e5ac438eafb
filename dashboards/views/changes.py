"""The list of events, and one event."""

from collections import defaultdict
from dataclasses import replace
from typing import get_args

from sqlite_utils import Database

from auditor.model.base import Json, utcnow
from auditor.model.events import Event, EventType, ToolChange, ToolsChanged
from auditor.store import changes as events
from auditor.store import deliveries, history, outbox, sites, tool_details
from auditor.store.changes import EventFilter
from auditor.store.rows import Paged, Paging
from auditor.store.sites import SiteFilter
from auditor.text.site_names import searched_address
from dashboards.context import Context
from dashboards.inputs import choice, named_event, named_site, paged, paging, site_filter, word


async def changes(context: Context) -> Json:
    """A page has one row for a group. A program gets every event, since it may be looking for one site's."""
    asked, of_sites = paging(context), site_filter(context)
    site = await named_site(context) if context.query.get("site") else None
    wanted = EventFilter(
        site=site["url"] if site else None,
        kind=choice(context, "type", get_args(EventType)),
        group=word(context, "group"),
        without_noise=bool(choice(context, "noise", ["hide"])),
        site_ids=await context.read(sites.matching_ids, replace(of_sites, search="")),
        text=searched_address(of_sites.search),
        sites_with_text=await context.read(sites.matching_ids, SiteFilter(of_sites.search)),
    )
    found = await context.read(events.list_events if context.address.is_api or wanted.group else _rows, wanted, asked)
    return {**paged("events", found, asked), "site": site, "tags": await context.read(sites.all_tags)}


def _rows(db: Database, wanted: EventFilter, asked: Paging) -> Paged:
    found = events.list_grouped(db, wanted, asked)
    for row in found.items:
        if row["sites"] > 1 and row["type"] != "finding.resolved":
            row["sites_with_loss"] = len(events.lost_in_group(db, row["data"]["group"]))
    return found


async def change(context: Context) -> Json:
    row = await named_event(context)
    row["deliveries"] = await context.read(deliveries.of_event, row["id"])
    # To a shared link the deliveries look empty, so any reason for that would be false.
    row["unsent_reason"] = None if context.is_shared else await context.read(outbox.unsent_reason, row["id"])
    event = Event(**row)
    return {
        "event": row,
        "diffs": await context.read(_diffs, event),
        "trigger": await context.read(history.sweep_trigger, event.site, event.timestamp),
        "group_sites": await context.read(events.sites_of_group, event.group, utcnow()) if event.group else [],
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
