"""From a request to its handler.

The prefix in `[dashboard] url` may change while we run, and aiohttp cannot change its routes after the start. So the
app has one route, which takes the prefix and a shared link's key off the path, and then asks a router of ours.
"""

from collections.abc import Awaitable, Callable, Mapping

from aiohttp import web

from auditor.store import Store, StoreError, shares
from auditor.store.scope import Scope
from auditor.web.urls import path_of
from dashboards import security
from dashboards.addresses import Address, possible_addresses
from dashboards.context import Context, Handler
from dashboards.controls import Controls
from dashboards.rendering import render_error

Routes = Mapping[tuple[str, str], Handler]
"""Handlers by method and path."""

_CONTEXT = web.RequestKey("context", Context)


class Dispatcher:
    def __init__(self, store: Store, controls: Controls, routes: Routes, shared_routes: Routes) -> None:
        self._store, self._controls = store, controls
        self._router, self._shared_router = _router(routes), _router(shared_routes)

    async def handle(self, request: web.Request) -> web.StreamResponse:
        settings = self._controls.config.dashboard
        address, match = await self._resolve(request, path_of(settings.base_url).rstrip("/"))
        scope = None
        try:
            if address.share_key:
                scope = await self._scope_of(address.share_key)
            elif address.route != "/healthz":
                security.check_access(request, settings)
            if not address.route:
                return web.Response(status=302, headers={"Location": f"./{request.rel_url.raw_name}/"})
            request[_CONTEXT] = Context(request, address, match, self._controls, self._store, scope)
            return await match.handler(request)
        except web.HTTPClientError as error:
            is_unknown_path = error is match.http_exception and error.status == 404
            status, message = error.status, "There is nothing at this address." if is_unknown_path else error.text or ""
            headers = {name: error.headers[name] for name in ("WWW-Authenticate", "Allow") if name in error.headers}
        except StoreError:
            advice = "Try again later." if address.share_key else "Run `auditor doctor`."
            status, message, headers = 503, f"The database cannot be used. {advice}", {}
        if address.is_api:
            return web.json_response({"error": message}, status=status, headers=headers)
        if status in (401, 403) or (address.share_key and not scope):
            # This reader could not load the page's style sheet.
            return web.Response(text=message, status=status, headers=headers)
        html = render_error(address, scope, status, message)
        return web.Response(text=html, content_type="text/html", status=status, headers=headers)

    async def _resolve(self, request: web.Request, prefix: str) -> tuple[Address, web.UrlMappingMatchInfo]:
        """The first way to read the path that has a route, or else the first way."""
        found = []
        for address in possible_addresses(request.rel_url.raw_path, prefix):
            router = self._shared_router if address.share_key else self._router
            url = request.rel_url.with_path(address.route or "/", encoded=True)
            found.append((address, await router.resolve(request.clone(rel_url=url))))
        return next(((address, match) for address, match in found if match.http_exception is None), found[0])

    async def _scope_of(self, key: str) -> Scope:
        """Asks the database on every request, so that a revoked link ends at once."""
        tag = await self._store.read(shares.shared_tag, key)
        if tag is None:
            raise web.HTTPNotFound(text="This link is not valid, or it has been revoked. Ask for a new one.")
        return Scope(tag=tag)


def _router(routes: Routes) -> web.UrlDispatcher:
    router = web.UrlDispatcher()
    router.add_routes(web.route(method, path, _with_context(handler)) for (method, path), handler in routes.items())
    return router


def _with_context(handler: Handler) -> Callable[[web.Request], Awaitable[web.StreamResponse]]:
    async def handle(request: web.Request) -> web.StreamResponse:
        return await handler(request[_CONTEXT])

    return handle
