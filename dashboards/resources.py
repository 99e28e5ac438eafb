"""Answers that are not pages: the health check, badges, screenshots and static files."""

from pathlib import Path

from aiohttp import web

from auditor.store.incident_evidence import find_screenshot
from dashboards.context import Context
from dashboards.inputs import named_site
from dashboards.security import may_read
from dashboards.templating import TEMPLATES

_STATIC_FILES = {path.name: path for path in Path(__file__).with_name("static").iterdir()}


async def healthz(context: Context) -> web.Response:
    """Open to all, so that an uptime check needs no password. Only those who may read get the reasons."""
    status = await context.controls.status()
    is_reader = may_read(context.request, context.controls.config.dashboard)
    reasons = {"faults": status.faults, "notices": status.notices} if is_reader else {}
    return web.json_response({"ok": not status.faults, **reasons}, status=503 if status.faults else 200)


async def badge(context: Context) -> web.Response:
    svg = TEMPLATES.get_template("badge.svg").render(site=await named_site(context))
    return web.Response(text=svg, content_type="image/svg+xml")


async def screenshot(context: Context) -> web.Response:
    site = await named_site(context)
    image = await context.read(find_screenshot, site["url"], context.query.get("page", ""))
    if image is None:
        raise web.HTTPNotFound(text="This page has no screenshot. One is kept only while the page has a problem.")
    return web.Response(body=image, content_type="image/jpeg")


async def static_file(context: Context) -> web.FileResponse:
    if context.path_values["name"] not in _STATIC_FILES:
        raise web.HTTPNotFound(text="There is no such file.")
    return web.FileResponse(_STATIC_FILES[context.path_values["name"]], headers={"Cache-Control": "no-cache"})
