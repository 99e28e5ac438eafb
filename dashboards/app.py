"""The routes, and the server that answers them."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable
from pathlib import Path

from aiohttp import web
from aiohttp.typedefs import Handler
from pydantic_core import to_json
from yarl import URL

from auditor.model.base import AuditorError, Json
from auditor.model.status import Status
from auditor.parsing.urls import path_of
from auditor.store import Store, StoreError
from dashboards import actions, probes, security, views
from dashboards.controls import CONTROLS, STORE, Controls
from dashboards.inputs import is_api
from dashboards.rendering import render

View = Callable[[web.Request], Awaitable[Json]]

# Each is a page and, under /api, the same data as JSON. A view's template has the view's name.
PAGES: dict[str, View] = {
    "/sites": views.overview,
    "/sites/{slug}": views.site,
    "/sites/{slug}/tool": views.tool,
    "/changes": views.changes,
    "/changes/{id}": views.change,
    "/tokens": views.tokens,
    "/deliveries": views.deliveries,
    "/rules": views.rules,
}
ACTIONS: dict[str, Handler] = {
    "/sites/{slug}/check": actions.check_now,
    "/sites/{slug}/mute": actions.mute,
    "/deliveries/{id:[0-9]{1,18}}/retry": actions.send_again,
}


def create_app(store: Store, controls: Controls) -> web.Application:
    app = web.Application(middlewares=[_explain_errors, security.guard], client_max_size=2**16)
    app[STORE], app[CONTROLS] = store, controls
    app.on_response_prepare.append(security.add_headers)
    # A proxy may strip its prefix, or pass it on.
    for prefix in {"", path_of(controls.config.dashboard.base_url).rstrip("/")}:
        app.add_routes(_routes(prefix))
    return app


@contextlib.asynccontextmanager
async def serve_dashboard(store: Store, controls: Controls) -> AsyncIterator[str]:
    """Yields the URL that it listens on."""
    host, port = controls.config.dashboard.listen
    runner = web.AppRunner(create_app(store, controls), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "the name does not resolve"
            raise AuditorError(
                f"The dashboard cannot listen on {host}:{port}: {reason}. Choose another listen."
            ) from None
        yield str(URL.build(scheme="http", host=host, port=runner.addresses[0][1]))
    finally:
        await runner.cleanup()


def _routes(prefix: str) -> list[web.AbstractRouteDef]:
    return [
        web.get(f"{prefix}/", _page(views.overview)),
        *(web.get(prefix + path, _page(view)) for path, view in PAGES.items()),
        *(web.get(f"{prefix}/api{path}", _json(view)) for path, view in PAGES.items()),
        *(web.post(prefix + api + path, action) for path, action in ACTIONS.items() for api in ("", "/api")),
        web.get(prefix + "/api/sites/{slug}/sweeps", _json(views.sweeps)),
        web.get(prefix + "/sites/{slug}/badge.svg", probes.badge),
        web.get(f"{prefix}/healthz", probes.healthz),
        web.get(f"{prefix}/metrics", probes.metrics),
        web.static(f"{prefix}/static", Path(__file__).with_name("static")),
    ]


def _page(view: View) -> Handler:
    async def page(request: web.Request) -> web.Response:
        data = await view(request) | {"status": await request.app[CONTROLS].status()}
        html = await asyncio.to_thread(render, request, f"{view.__name__}.html", data)
        return web.Response(text=html, content_type="text/html")

    return page


def _json(view: View) -> Handler:
    async def answer(request: web.Request) -> web.Response:
        return web.Response(body=await asyncio.to_thread(to_json, await view(request)), content_type="application/json")

    return answer


@web.middleware
async def _explain_errors(request: web.Request, handler: Handler) -> web.StreamResponse:
    try:
        return await handler(request)
    except web.HTTPClientError as error:
        unrouted = error is request.match_info.http_exception and error.status == 404
        code, message = error.status, "There is nothing at this address." if unrouted else error.text
        headers = {name: error.headers[name] for name in ("WWW-Authenticate", "Allow") if name in error.headers}
    except StoreError:
        code, message, headers = 503, "The database cannot be used. Run `auditor doctor`.", {}
    if is_api(request):
        return web.json_response({"error": message}, status=code, headers=headers)
    if code in (401, 403):
        return web.Response(text=message, status=code, headers=headers)
    html = render(request, "error.html", {"code": code, "message": message, "status": Status()})
    return web.Response(text=html, content_type="text/html", status=code, headers=headers)
