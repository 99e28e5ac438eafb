"""What a user can do. A form is sent back to its page, which says what was done. The API answers in JSON."""

import re
from datetime import datetime
from urllib.parse import unquote

from aiohttp import web
from multidict import MultiDict
from yarl import URL

from auditor.model.base import Json, utcnow
from auditor.rules import RULES
from auditor.store import tool_details
from auditor.web.dashboard_paths import site_path
from dashboards.context import Context
from dashboards.inputs import moment, named_event, named_site

_PAGES_WITH_DELIVERIES = re.compile(r"(deliveries|changes/\w+)(\?[\w=&]*)?", re.ASCII)


async def check_now(context: Context) -> web.Response:
    site = await _watched_site(context)
    await context.controls.check_now(site["url"])
    return _done(context, site_path(site["url"]), status=202)


async def mute(context: Context) -> web.Response:
    """Without a rule, it mutes the whole site. Without a date, it ends the mute."""
    site, fields = await named_site(context), await _fields(context)
    rule, until = str(fields.get("rule") or "").strip(), _until(fields)
    if rule and rule not in RULES:
        raise web.HTTPBadRequest(text="rule must be the ID of a rule.")
    await context.controls.mute(site["url"], rule, until)
    return _done(context, f"{site_path(site['url'])}?done={'muted' if until else 'unmuted'}")


async def accept(context: Context) -> web.Response:
    """Without a tool, it accepts every lost tool. So an unknown field, which may be a typo, is refused."""
    site, fields = await _watched_site(context), await _fields(context)
    tools, until = [tool for tool in fields.getall("tool", []) if isinstance(tool, str) and tool], _until(fields)
    if len(tools) + bool(until) < len(fields) or (until and not tools):
        raise web.HTTPBadRequest(
            text='Send {"tool": NAME} to accept one lost tool, or {} to accept all. '
            'Send {"tool": NAME, "until": DATE} to plan a removal.'
        )
    if until and not all([await context.read(tool_details.version_spans, site["url"], tool) for tool in tools]):
        raise web.HTTPNotFound(text="This site has had no such tool.")
    accepted = await context.controls.accept(site["url"], tools, until)
    if tools and not (accepted or until) and context.address.is_api:
        raise web.HTTPNotFound(text="This site has no lost tool of that name.")
    outcome = "planned" if until else "accepted" if accepted else "nothing-to-accept"
    return _done(context, f"{site_path(site['url'])}?done={outcome}", answer={"accepted": accepted})


async def cancel_plan(context: Context) -> web.Response:
    site, tool = await _watched_site(context), (await _fields(context)).get("tool")
    if not isinstance(tool, str):
        raise web.HTTPBadRequest(text="tool must be the name of a tool whose removal is planned.")
    if not await context.controls.cancel_plan(site["url"], tool):
        raise web.HTTPNotFound(text="No removal of that tool is planned. It may have happened already.")
    return _done(context, f"{site_path(site['url'])}?done=cancelled")


async def accept_everywhere(context: Context) -> web.Response:
    """Accepts what an event's cause has removed, on every site that is still without it or is about to lose it."""
    row = await named_event(context)
    accepted = await context.controls.accept_group(row["data"].get("group") or "")
    if not accepted and context.address.is_api:
        raise web.HTTPNotFound(text="No site is without a tool because of this change.")
    outcome = "accepted-everywhere" if accepted else "nothing-to-accept"
    return _done(context, f"changes/{row['id']}?done={outcome}", answer={"accepted": accepted})


async def forget_noise(context: Context) -> web.Response:
    site, subject = await _watched_site(context), (await _fields(context)).get("subject")
    if not isinstance(subject, str):
        raise web.HTTPBadRequest(text="subject must be the subject of the finding that describes the noise.")
    if not context.address.is_api:
        # A page sends it percent-encoded, because it may hold characters that a page or a form would change.
        subject = unquote(subject)
    if not await context.controls.forget_noise(site["url"], subject) and context.address.is_api:
        raise web.HTTPNotFound(text="This site has no learned noise with that subject.")
    return _done(context, f"{site_path(site['url'])}?done=forgotten")


async def send_again(context: Context) -> web.Response:
    """A page asks before it sends a duplicate. The API does not ask."""
    delivery, is_api = int(context.path_values["id"]), context.address.is_api
    fields = MultiDict[object]() if is_api else await _fields(context)
    outcome = await context.controls.send_again(delivery, even_if_delivered=is_api or "confirmed" in fields)
    if outcome is None:
        raise web.HTTPNotFound(text="No delivery has that ID.")
    back = str(fields.get("back", ""))
    page = URL(back if _PAGES_WITH_DELIVERIES.fullmatch(back) else "deliveries")
    done = "ask-duplicate" if outcome.status == "already-delivered" else "sent"
    answer = {"status": outcome.status}
    return _done(context, str(page.update_query(done=done, delivery=delivery)), status=202, answer=answer)


async def _watched_site(context: Context) -> Json:
    site = await named_site(context)
    if not site["active"]:
        raise web.HTTPConflict(text="This site is no longer in the config.")
    return site


async def _fields(context: Context) -> MultiDict[object]:
    request = context.request
    try:
        sent = await (request.json() if request.content_type == "application/json" else request.post())
        return MultiDict(sent.items())
    except (ValueError, AttributeError, LookupError, RecursionError):
        raise web.HTTPBadRequest(text="The body is neither a form nor a JSON object.") from None


def _until(fields: MultiDict[object]) -> datetime | None:
    until = moment(fields.get("until"), "until")
    if until and until <= utcnow():
        raise web.HTTPBadRequest(text="until is in the past.")
    return until


def _done(context: Context, page: str, status: int = 200, answer: Json | None = None) -> web.Response:
    if context.address.is_api:
        return web.json_response({"ok": True, **(answer or {})}, status=status)
    return web.Response(status=303, headers={"Location": context.address.root + page})
