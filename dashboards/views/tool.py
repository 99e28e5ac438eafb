"""One tool of one site."""

import asyncio
from collections import defaultdict
from collections.abc import Sequence

from aiohttp import web
from sqlite_utils import Database

from auditor.diff.definitions import definition_differences
from auditor.model.base import Json, utcnow
from auditor.model.tools import Definition
from auditor.schema.parameters import is_cut_short, parameters
from auditor.store import changes, history, incident_evidence, state, tool_details
from auditor.store.tool_details import Span
from dashboards.context import Context
from dashboards.inputs import named_site, paged, paging


async def tool(context: Context) -> Json:
    """The version `to`, and how it differs from the version `from`. By default they are those of the latest change."""
    site, name = await named_site(context), context.query.get("name", "")
    spans = await context.read(tool_details.version_spans, site["url"], name)
    if not spans:
        raise web.HTTPNotFound(text="This site has had no such tool.")
    latest = _default_version(spans)
    latest_place = next((span.page, span.frame) for span in reversed(spans) if span.version == latest)
    new = context.query.get("to") or latest
    old = context.query.get("from") or _previous_version(new, spans)
    after = await _definition(context, new, spans)
    before = await _definition(context, old, spans) if old else None
    asked, asked_calls = paging(context, 50), paging(context, 10, "calls_page")
    versions = await context.read(history.tool_versions, site["url"], name, asked)
    rollbacks = {span.version: span.since for span in spans if span.is_rollback}
    for version in versions.items:
        version["restored_at"] = rollbacks.get(version["version"])
    calls = await context.read(tool_details.list_calls, site["url"], name, asked_calls)
    listed = parameters(after.input_schema)
    return {
        "site": site,
        "tool": after,
        "parameters": listed,
        "parameters_are_cut": is_cut_short(listed),
        **await context.read(_whereabouts, site, name, spans),
        "calls": calls.items,
        "calls_page": asked_calls.number,
        "next_calls_page": asked_calls.number + 1 if calls.more else None,
        **paged("versions", versions, asked),
        "version_count": len({span.version for span in spans}),
        "first_version": next(span.version for span in spans if (span.page, span.frame) == latest_place),
        "latest_version": latest,
        "first_and_latest": _first_and_latest(spans),
        "compared_pages": sorted(_pages_with(old, spans) & _pages_with(new, spans)),
        "from": old,
        "to": new,
        "is_rollback": any(span.is_rollback and span.previous == old for span in spans if span.version == new),
        "previous": before,
        "differences": await asyncio.to_thread(definition_differences, before, after) if before else [],
    }


def _whereabouts(db: Database, site: Json, name: str, spans: Sequence[Span]) -> Json:
    """Where the tool is, and where it is lost. If it is neither, `ending` says why."""
    registrations = tool_details.registrations(db, site["url"], name)
    losses = [loss for loss in incident_evidence.losses(db, site["url"]) if loss["tool"] == name]
    ending = None if registrations or losses else _ending(db, site["url"], name, spans)
    mixes = (
        each["mix"] | {"pages": each["pages"]} for each in site["findings"] if each["mix"] and name in each["tools"]
    )
    return {
        "registrations": registrations,
        "losses": losses,
        "ending": ending,
        "mix": next(mixes, None),
        "plans": [plan for plan in state.planned_removals(db, site["url"], utcnow()) if plan["tool"] == name],
    }


def _ending(db: Database, site: str, name: str, spans: Sequence[Span]) -> str:
    ended = max(span.until or span.since for span in spans)
    if not tool_details.are_watched(db, site, [span.page for span in spans if (span.until or span.since) == ended]):
        return "page-left"
    return "accepted" if changes.last_resolution(db, site, name, ended) == "accepted" else "removed"


def _first_and_latest(spans: Sequence[Span]) -> list[Json]:
    """For each group of pages on which the tool has changed alike. Pages may differ without any change."""
    by_place: defaultdict[tuple[str, str], list[Span]] = defaultdict(list)
    for span in spans:
        by_place[span.page, span.frame].append(span)
    pages: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
    for (page, _), (first, *later) in by_place.items():
        changed = [span for span in later if span.previous]
        if changed and changed[-1].version != first.version:
            pages[first.version, changed[-1].version].append(page)
    return [{"from": first, "to": latest, "pages": keys} for (first, latest), keys in pages.items()]


def _pages_with(version: str | None, spans: Sequence[Span]) -> set[str]:
    return {span.page for span in spans if span.version == version}


def _default_version(spans: Sequence[Span]) -> str:
    """The current version that last replaced another. For a tool that is gone, the version that ended last."""
    current = [span for span in spans if span.until is None]
    if not current:
        return max(reversed(spans), key=lambda span: span.until or span.since).version
    changed = {span.version for span in spans if span.previous}
    candidates = [span for span in current if span.version in changed] or current
    return candidates[-1].version


def _previous_version(version: str, spans: Sequence[Span]) -> str | None:
    """The version that it replaced on the same page."""
    return next((span.previous for span in reversed(spans) if span.version == version and span.previous), None)


async def _definition(context: Context, version: str, spans: Sequence[Span]) -> Definition:
    """Sites share definitions, so a version is shown only if this site's tool has had it."""
    is_known = any(span.version == version for span in spans)
    definition = await context.read(state.load_definition, version) if is_known else None
    if definition is None:
        raise web.HTTPNotFound(text="This tool has no such version. Versions that differ only in noise are not kept.")
    return definition
