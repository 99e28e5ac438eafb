"""What a user can do. A form is sent back to its page; the API answers in JSON."""

from datetime import datetime

from aiohttp import web

from auditor.config.values import parse_moment
from auditor.model.base import Json, utcnow
from auditor.rules import RULES
from dashboards.controls import CONTROLS
from dashboards.inputs import is_api, named_site


async def check_now(request: web.Request) -> web.Response:
    site = await named_site(request)
    if not site["active"]:
        raise web.HTTPConflict(text="This site is no longer in the config.")
    request.app[CONTROLS].check_now(site["url"])
    return _done(request, f"../{site['slug']}", status=202)


async def mute(request: web.Request) -> web.Response:
    """Without a rule, the whole site. Without a date, the mute ends."""
    site, fields = await named_site(request), await _fields(request)
    rule, typed = (str(fields.get(name) or "").strip() for name in ("rule", "until"))
    if rule and rule not in RULES:
        raise web.HTTPBadRequest(text="rule is not the ID of a rule.")
    await request.app[CONTROLS].mute(site["url"], rule, _future(typed) if typed else None)
    return _done(request, f"../{site['slug']}")


async def send_again(request: web.Request) -> web.Response:
    if not await request.app[CONTROLS].send_again(int(request.match_info["id"])):
        raise web.HTTPNotFound(text="No delivery has that ID.")
    return _done(request, "../../deliveries", status=202)


async def _fields(request: web.Request) -> Json:
    try:
        return dict(await (request.json() if request.content_type == "application/json" else request.post()))
    except (ValueError, TypeError):
        raise web.HTTPBadRequest(text="The body is neither a form nor a JSON object.") from None


def _future(typed: str) -> datetime:
    try:
        moment = parse_moment(typed)
    except (ValueError, OverflowError):
        raise web.HTTPBadRequest(text="until is a date, like 2027-01-31.") from None
    if moment <= utcnow():
        raise web.HTTPBadRequest(text="until lies in the past.")
    return moment


def _done(request: web.Request, page: str, status: int = 200) -> web.Response:
    if is_api(request):
        return web.json_response({"ok": True}, status=status)
    return web.Response(status=303, headers={"Location": page})
