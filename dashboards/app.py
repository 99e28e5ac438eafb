"""The routes, and the server that answers them."""

import asyncio
import contextlib
import os
from collections.abc import AsyncIterator, Awaitable, Callable

from aiohttp import web
from pydantic_core import to_json
from yarl import URL

from auditor.model.base import AuditorError, Json
from auditor.store import Store
from dashboards import actions, resources, security
from dashboards.context import Context, Handler
from dashboards.controls import Controls
from dashboards.for_clients import for_client
from dashboards.metrics import Metrics
from dashboards.rendering import render_page
from dashboards.routing import Dispatcher, Routes
from dashboards.views import changes, deliveries, lists, site, tags, tool

View = Callable[[Context], Awaitable[Json]]

# Each is a page and, under /api, the same data as JSON. A view's template has the view's name.
SHARED_PAGES: dict[str, View] = {
    "/sites": lists.overview,
    "/sites/{slug}": site.site,
    "/sites/{slug}/tool": tool.tool,
    "/changes": changes.changes,
    "/changes/{id}": changes.change,
    "/tokens": lists.tokens,
    "/rules": lists.rules,
}
PAGES: dict[str, View] = SHARED_PAGES | {"/deliveries": deliveries.deliveries, "/tags": tags.tags}
ACTIONS: dict[str, Handler] = {
    "/sites/{slug}/check": actions.check_now,
    "/sites/{slug}/mute": actions.mute,
    "/sites/{slug}/accept": actions.accept,
    "/sites/{slug}/cancel": actions.cancel_plan,
    "/sites/{slug}/forget": actions.forget_noise,
    "/changes/{id}/accept": actions.accept_everywhere,
    "/deliveries/{id:[0-9]{1,18}}/retry": actions.send_again,
}


def create_app(store: Store, controls: Controls) -> web.Application:
    app = web.Application(client_max_size=2**16)
    app.on_response_prepare.append(security.add_headers)
    app.router.add_route("*", "/{path:(?s:.*)}", Dispatcher(store, controls, all_routes(), shared_routes()).handle)
    return app


def shared_routes() -> Routes:
    """The routes that a shared link can reach."""
    return {
        ("GET", "/"): _page(lists.overview),
        **_page_routes(SHARED_PAGES),
        ("GET", "/api/sites/{slug}/sweeps"): _json(site.sweeps),
        ("GET", "/sites/{slug}/badge.svg"): resources.badge,
        ("GET", "/sites/{slug}/screenshot.jpg"): resources.screenshot,
        ("GET", "/static/{name}"): resources.static_file,
    }


def all_routes() -> Routes:
    return {
        **shared_routes(),
        **_page_routes(PAGES),
        **{("POST", api + path): action for path, action in ACTIONS.items() for api in ("", "/api")},
        ("GET", "/report"): tags.report,
        ("GET", "/healthz"): resources.healthz,
        ("GET", "/metrics"): Metrics().handle,
    }


@contextlib.asynccontextmanager
async def serve_dashboard(store: Store, controls: Controls) -> AsyncIterator[str]:
    """Yields the URL that it listens on."""
    host, port = controls.config.dashboard.listen
    # There is no access log, since a shared link's path is a secret.
    runner = web.AppRunner(create_app(store, controls), access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        try:
            await web.TCPSite(runner, host, port).start()
        except OSError as error:
            reason = os.strerror(error.errno) if error.errno and error.errno > 0 else "the name does not resolve"
            raise AuditorError(
                f"The dashboard cannot listen on {host}:{port}: {reason}. Choose another listen address."
            ) from None
        yield str(URL.build(scheme="http", host=host, port=runner.addresses[0][1]))
    finally:
        await runner.cleanup()


def _page_routes(pages: dict[str, View]) -> Routes:
    return {
        **{("GET", path): _page(view) for path, view in pages.items()},
        **{("GET", f"/api{path}"): _json(view) for path, view in pages.items()},
    }


async def _data(view: View, context: Context) -> Json:
    data = await view(context)
    return await asyncio.to_thread(for_client, data) if context.is_shared else data


def _page(view: View) -> Handler:
    async def page(context: Context) -> web.Response:
        html = await render_page(context, f"{view.__name__}.html", await _data(view, context))
        return web.Response(text=html, content_type="text/html")

    return page


def _json(view: View) -> Handler:
    async def answer(context: Context) -> web.Response:
        return web.Response(
            body=await asyncio.to_thread(to_json, await _data(view, context)), content_type="application/json"
        )

    return answer
