"""The data of each page. The JSON API returns the very same."""

import asyncio
from typing import get_args

from aiohttp import web

from auditor.diff.tools import definition_differences
from auditor.model.base import Json, utcnow
from auditor.model.events import EventType
from auditor.model.state import Health
from auditor.parsing.schemas import parameters
from auditor.rules import RULES
from auditor.store import history, sites, state
from auditor.store.rows import Paging
from dashboards.controls import CONTROLS, STORE
from dashboards.inputs import choice, named_site, paged, paging

_CHARTED_SWEEPS = Paging(size=720)


async def overview(request: web.Request) -> Json:
    store, now, asked, query = request.app[STORE], utcnow(), paging(request), request.query
    wanted = (query.get("q", ""), choice(request, "state", get_args(Health)), query.get("tag", ""))
    return {
        **paged("sites", await store.read(sites.list_sites, now, asked, *wanted), asked),
        "counts": await store.read(sites.count_by_state, now),
        "tags": await store.read(sites.all_tags),
    }


async def site(request: web.Request) -> Json:
    store, found, asked = request.app[STORE], await named_site(request), paging(request, 10)
    sweeps = (await store.read(history.list_sweeps, found["url"], _CHARTED_SWEEPS)).items[::-1]
    return {
        "site": found | {"sweeping": found["url"] in (await request.app[CONTROLS].status()).sweeping},
        **paged("pages", await store.read(state.list_pages, found["url"], asked), asked),
        "hosts": await store.read(state.hosts_of, found["url"]),
        "sweeps": sweeps,
        "timeline": await store.read(history.tool_spans, found["url"], sweeps[0]["at"] if sweeps else None),
        "events": (await store.read(history.list_events, Paging(size=8), found["url"])).items,
    }


async def sweeps(request: web.Request) -> Json:
    found, asked = await named_site(request), paging(request)
    return paged("sweeps", await request.app[STORE].read(history.list_sweeps, found["url"], asked), asked)


async def tool(request: web.Request) -> Json:
    """The version `to`, by default the latest, and how it differs from `from`, by default the one before."""
    store, found, asked, name = (
        request.app[STORE],
        await named_site(request),
        paging(request, 50),
        request.query.get("name", ""),
    )
    versions = await store.read(history.tool_versions, found["url"], name, asked)
    known = [row["version"] for row in versions.items]
    new = request.query.get("to") or next(iter(known), "")
    old = request.query.get("from") or next(iter(known[known.index(new) + 1 :] if new in known else []), None)
    after, before = [await store.read(state.load_definition, version or "") for version in (new, old)]
    if after is None or after.name != name or (old and (before is None or before.name != name)):
        raise web.HTTPNotFound(text="This site has had no such tool, or no such version of it.")
    return {
        "site": found,
        "tool": after,
        "parameters": parameters(after.input_schema),
        **paged("versions", versions, asked),
        "from": old,
        "to": new,
        "previous": before,
        "differences": await asyncio.to_thread(definition_differences, before, after) if before else [],
    }


async def changes(request: web.Request) -> Json:
    asked, kind = paging(request), choice(request, "type", get_args(EventType))
    only = (await named_site(request))["url"] if request.query.get("site") else None
    return paged("events", await request.app[STORE].read(history.list_events, asked, only, kind), asked)


async def change(request: web.Request) -> Json:
    event = await request.app[STORE].read(history.find_event, request.match_info["id"])
    if event is None:
        raise web.HTTPNotFound(text="No change has that ID.")
    return {"event": event}


async def tokens(request: web.Request) -> Json:
    asked = paging(request)
    return paged("tokens", await request.app[STORE].read(sites.list_tokens, asked), asked)


async def deliveries(request: web.Request) -> Json:
    asked, status = paging(request), choice(request, "status", ("pending", "delivered", "failed"))
    return paged("deliveries", await request.app[STORE].read(history.list_deliveries, asked, status), asked)


async def rules(request: web.Request) -> Json:
    open_on = await request.app[STORE].read(sites.sites_by_rule)
    ordered = sorted(RULES.values(), key=lambda rule: (-rule.severity.rank, rule.id))
    return {
        "rules": [{"id": r.id, "severity": r.severity, "text": r.text, "sites": open_on.get(r.id, 0)} for r in ordered]
    }
