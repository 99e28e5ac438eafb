"""Giving a page's requests the configured headers and cookies."""

import asyncio

from auditor.collect.browser.connection import Session
from auditor.collect.network.http import Credentials
from auditor.model.base import Json
from auditor.web.urls import is_secure, origin_of


async def intercept(session: Session, credentials: Credentials) -> None:
    """Unlike Playwright's routes, CDP asks again at each redirect, so no header follows one to another origin."""
    origins = [origin for origin, headers in credentials.headers.items() if headers or credentials.cookies]
    patterns = [{"urlPattern": f"{origin}/*"} for origin in origins]
    if credentials.cookies:
        # A document's own Set-Cookie must be undone before its scripts read `document.cookie`.
        patterns += [pattern | {"resourceType": "Document", "requestStage": "Response"} for pattern in patterns]
    if patterns:
        # A service worker's own requests would go without the headers.
        bypass = {"bypass": credentials.has_headers}
        await asyncio.gather(
            session.send("Fetch.enable", {"patterns": patterns}), session.send("Network.setBypassServiceWorker", bypass)
        )


async def resume(session: Session, credentials: Credentials, paused: Json) -> None:
    """Answers `Fetch.requestPaused`."""
    request, changes = paused["request"], {}
    is_response = "responseStatusCode" in paused or "responseErrorReason" in paused
    if not is_response and (configured := credentials.headers.get(origin_of(request["url"]))):
        sent = {name.lower(): value for name, value in request["headers"].items()}
        # A header that the page sets itself, such as its own Authorization, wins.
        headers = (
            sent | dict(configured) | {name: sent[name] for name in sent if not _is_from_browser(name, sent[name])}
        )
        # A cookie header given here would replace the cookie store's, with a stale value.
        changes["headers"] = [{"name": name, "value": value} for name, value in headers.items() if name != "cookie"]
    try:
        if credentials.cookies and origin_of(request["url"]) in credentials.headers:
            await _restore_cookies(session, credentials, request["url"])
    finally:
        await session.send("Fetch.continueRequest", {"requestId": paused["requestId"], **changes})


def _is_from_browser(name: str, value: str) -> bool:
    return name.startswith(("accept-language", "user-agent", "sec-ch-")) or (name == "accept" and "*/*" in value)


async def _restore_cookies(session: Session, credentials: Credentials, url: str) -> None:
    """Sets each pinned cookie that is missing, or that the site has given another value under any domain or path."""
    stored = (await session.send("Network.getCookies", {"urls": [url]}))["cookies"]
    pinned = dict(credentials.cookies)
    changed = [
        {key: cookie[key] for key in ("name", "domain", "path", "secure")} | {"value": pinned[cookie["name"]]}
        for cookie in stored
        if pinned.get(cookie["name"], cookie["value"]) != cookie["value"]
    ]
    missing = [
        {"name": name, "value": value, "url": f"{origin_of(url)}/", "secure": is_secure(url)}
        for name, value in pinned.items()
        if all(cookie["name"] != name for cookie in stored)
    ]
    if changed or missing:
        await session.send("Network.setCookies", {"cookies": changed + missing})
