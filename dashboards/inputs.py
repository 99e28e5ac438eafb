"""Reading and checking the parameters of a request."""

from collections.abc import Collection
from datetime import datetime

from aiohttp import web

from auditor.config.values import parse_moment
from auditor.model.base import Json, utcnow
from auditor.model.report import Severity
from auditor.rules import RULES
from auditor.store import changes, sites
from auditor.store.rows import Paged, Paging
from auditor.store.sites import SiteFilter
from dashboards.context import Context

_API_PER_PAGE, _MAX_PER_PAGE, _MAX_PAGE = 100, 1000, 10**6


def paging(context: Context, size: int = 25, name: str = "page") -> Paging:
    default_size = _API_PER_PAGE if context.address.is_api else size
    return Paging(_number(context, name, 1, _MAX_PAGE), _number(context, "per_page", default_size, _MAX_PER_PAGE))


def paged(name: str, found: Paged, asked: Paging) -> Json:
    return {name: found.items, "page": asked.number, "next_page": asked.number + 1 if found.more else None}


def choice(context: Context, name: str, choices: Collection[str]) -> str:
    value = word(context, name)
    if value and value not in choices:
        raise web.HTTPBadRequest(text=f"{name} must be one of {', '.join(choices)}.")
    return value


def word(context: Context, name: str) -> str:
    return context.query.get(name, "").strip().lower()


def site_filter(context: Context) -> SiteFilter:
    rule = word(context, "rule")
    if rule and rule not in RULES:
        raise web.HTTPBadRequest(text="rule must be the ID of a rule.")
    severity = choice(context, "severity", list(Severity))
    return SiteFilter(context.query.get("q", "").strip(), word(context, "tag"), rule, severity)


def moment(typed: object, name: str) -> datetime | None:
    text = str(typed or "").strip()
    try:
        return parse_moment(text) if text else None
    except (ValueError, OverflowError):
        raise web.HTTPBadRequest(text=f"{name} must be a date, like 2027-01-31.") from None


async def named_site(context: Context) -> Json:
    slug = context.path_values.get("slug") or context.query.get("site", "")
    site = await context.read(sites.find_site, slug.lower(), utcnow())
    if site is None:
        raise web.HTTPNotFound(text="No site has that name.")
    return site


async def named_event(context: Context) -> Json:
    row = await context.read(changes.find_event, context.path_values["id"])
    if row is None:
        raise web.HTTPNotFound(text="No change has that ID.")
    return row


def _number(context: Context, name: str, default: int, maximum: int) -> int:
    text = context.query.get(name) or str(default)
    if not (text.isdecimal() and len(text) < 10 and 1 <= int(text) <= maximum):
        raise web.HTTPBadRequest(text=f"{name} must be a whole number from 1 to {maximum:,}.")
    return int(text)
