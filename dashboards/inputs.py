"""What a request asks for."""

from collections.abc import Collection

from aiohttp import web

from auditor.model.base import Json, utcnow
from auditor.store import sites
from auditor.store.rows import Paged, Paging
from dashboards.controls import STORE

_MAX_PER_PAGE = 1000


def is_api(request: web.Request) -> bool:
    resource = request.match_info.route.resource
    return "/api/" in (resource.canonical if resource else request.path)


def paging(request: web.Request, size: int = 25) -> Paging:
    return Paging(
        _number(request, "page", 1, 10**6),
        _number(request, "per_page", 100 if is_api(request) else size, _MAX_PER_PAGE),
    )


def paged(name: str, found: Paged, asked: Paging) -> Json:
    return {name: found.items, "page": asked.number, "next_page": asked.number + 1 if found.more else None}


def choice(request: web.Request, name: str, choices: Collection[str]) -> str:
    value = request.query.get(name, "").strip().lower()
    if value and value not in choices:
        raise web.HTTPBadRequest(text=f"{name} is one of {', '.join(choices)}.")
    return value


async def named_site(request: web.Request) -> Json:
    slug = request.match_info.get("slug") or request.query.get("site", "")
    site = await request.app[STORE].read(sites.find_site, slug.lower(), utcnow())
    if site is None:
        raise web.HTTPNotFound(text="No site has that name.")
    return site


def _number(request: web.Request, name: str, default: int, most: int) -> int:
    text = request.query.get(name) or str(default)
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= most):
        raise web.HTTPBadRequest(text=f"{name} is a whole number from 1 to {most:,}.")
    return int(text)
