"""Who may read, who may act, and what a browser may do with our pages."""

import base64
import hmac

from aiohttp import HttpVersion11, web

from auditor.config import Dashboard
from auditor.web.urls import host_of, is_local, origin_of

HEADERS = {
    "Content-Security-Policy": "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
    # These two keep a shared link's key from other sites and from search engines.
    "Referrer-Policy": "same-origin",
    "X-Robots-Tag": "noindex",
    # So that Back cannot bring a page of a revoked link out of the browser's cache.
    "Cache-Control": "no-store",
}
_PROXY_HEADERS = ("Forwarded", "Via", "X-Forwarded-For", "X-Forwarded-Host", "X-Forwarded-Proto", "X-Real-IP")


async def add_headers(_: web.Request, response: web.StreamResponse) -> None:
    for name, value in HEADERS.items():
        response.headers.setdefault(name, value)


def check_access(request: web.Request, settings: Dashboard) -> None:
    """For every request but those to a shared link or to /healthz."""
    if _is_unknown_name(request, settings):
        raise web.HTTPForbidden(text="This is not a name of the dashboard. Behind a proxy, set [dashboard] url.")
    is_action = request.method not in ("GET", "HEAD")
    if is_action and _is_cross_site(request, settings):
        raise web.HTTPForbidden(text="Actions are taken only from the dashboard's own pages.")
    is_allowed = _may_act(request, settings) if is_action else may_read(request, settings)
    if is_allowed:
        return
    if settings.read_only:
        raise web.HTTPForbidden(text="A public dashboard is read-only. Set [dashboard] password to act.")
    if not settings.credentials:
        # The reader is probably a client who has shortened a link.
        raise web.HTTPForbidden(
            text="Only shared links open at this address, so use the whole link that you were given. "
            "The full dashboard opens here once it has a password."
        )
    challenge = {"WWW-Authenticate": 'Basic realm="webmcp-auditor", charset="UTF-8"'}
    raise web.HTTPUnauthorized(text="Give the password under any user name, or a bearer token.", headers=challenge)


def may_read(request: web.Request, settings: Dashboard) -> bool:
    return not _is_unknown_name(request, settings) and (settings.public or _may_act(request, settings))


def _may_act(request: web.Request, settings: Dashboard) -> bool:
    if not settings.credentials:
        return not settings.public and (settings.behind_auth_proxy or _is_from_this_machine(request, settings))
    given = _credential(request.headers.get("Authorization", ""))
    return any(hmac.compare_digest(given, secret.reveal().encode()) for secret in settings.credentials)


def _host(request: web.Request) -> str:
    return host_of(f"//{request.headers.get('Host', '')}")


def _is_unknown_name(request: web.Request, settings: Dashboard) -> bool:
    """Another site can point its name at 127.0.0.1 (DNS rebinding). Only the Host header shows that."""
    host = _host(request)
    return is_local(settings.listen.host) and not (is_local(host) or host == host_of(settings.base_url))


def _is_from_this_machine(request: web.Request, settings: Dashboard) -> bool:
    """A proxy may put our loopback address in the Host header. Plain nginx does, and is known only by its HTTP/1.0."""
    is_proxied = request.version < HttpVersion11 or any(name in request.headers for name in _PROXY_HEADERS)
    has_public_name = not is_local(host_of(settings.base_url))
    return is_local(_host(request)) and not (is_proxied and has_public_name)


def _credential(authorization: str) -> bytes:
    scheme, _, value = authorization.partition(" ")
    try:
        return value.strip().encode() if scheme.lower() == "bearer" else base64.b64decode(value).partition(b":")[2]
    except ValueError:
        return b""


def _is_cross_site(request: web.Request, settings: Dashboard) -> bool:
    """A browser says where a request comes from. A program sends neither header, and has no stored login."""
    if "Sec-Fetch-Site" in request.headers:
        return request.headers["Sec-Fetch-Site"] not in ("same-origin", "none")
    origin = request.headers.get("Origin")
    return origin is not None and origin.partition("://")[2] != request.host and origin != origin_of(settings.base_url)
