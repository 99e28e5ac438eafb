"""One HTTP request to a receiver. Its URL is a secret, so no error repeats what a library says about it."""

import asyncio
import json
import ssl
from collections.abc import Callable, Collection, Mapping
from functools import cache, partial
from pathlib import Path

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from yarl import URL

from auditor import __version__
from auditor.alerts.errors import DeliveryError, MessageRefusedError, ReceiverGoneError
from auditor.alerts.refusals import stated_reason
from auditor.alerts.signing import signed_headers
from auditor.config import Config, Webhook
from auditor.config.webhook import signing_key
from auditor.model.base import Json, utcnow
from auditor.web.retry_after import retry_after
from auditor.web.urls import is_local

_TIMEOUT_SECONDS = 15
_MAX_ANSWER_BYTES = 8192
# These refuse the message itself. A 401, 403 or 404 often comes from a deploy that will soon be fixed.
_REFUSALS = (400, 413, 415, 422)
_GONE = (410,)
_FAILURES: dict[type[Exception], str] = {
    TimeoutError: f"no answer within {_TIMEOUT_SECONDS} s",
    aiohttp.ClientSSLError: "its certificate or TLS is refused",
    aiohttp.ClientConnectorDNSError: "its name does not resolve",
    aiohttp.ClientConnectorError: "it accepts no connection",
    ProxyConnectionError: "the outbound proxy does not answer",
}


async def post(
    hook: Webhook,
    event_id: str,
    payload: Json,
    config: Config,
    *,
    url: URL | None = None,
    gone: Collection[int] = _GONE,
    plain_reasons: bool = False,
) -> None:
    """Sends JSON with the receiver's headers and signature. `plain_reasons` says that it explains in plain text."""
    body, url = json.dumps(payload, ensure_ascii=False).encode(), url or URL(hook.url.reveal())
    key = signing_key(hook.secret.reveal()) if hook.secret else None
    configured = {name.title(): value.reveal() for name, value in hook.headers.items()}
    headers = {"Content-Type": "application/json", **configured, **signed_headers(event_id, body, key, utcnow())}
    secrets = [*configured.values(), hook.routing_key.reveal() if hook.routing_key else ""]
    explain = partial(stated_reason, url=url, secrets=secrets, plain=plain_reasons)
    await request("POST", url, config, body, headers, explain=explain, gone=gone)


async def request(
    method: str,
    url: URL,
    config: Config,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    *,
    explain: Callable[[bytes], str] = lambda _: "",
    gone: Collection[int] = _GONE,
) -> None:
    """Raises unless the answer is 2xx. `explain` finds the reason in the body of any other."""
    proxy = None if is_local(url.host or "") else config.network.proxy
    try:
        async with (
            aiohttp.ClientSession(
                connector=ProxyConnector.from_url(proxy.reveal(), rdns=True) if proxy else None,
                timeout=aiohttp.ClientTimeout(total=_TIMEOUT_SECONDS),
                headers={"User-Agent": f"webmcp-auditor/{__version__}"},
            ) as session,
            session.request(
                method, url, data=body, headers=headers, allow_redirects=False, ssl=_tls(config.network.ca_file)
            ) as answer,
        ):
            if 200 <= answer.status < 300:
                return
            answer_body = await _read_start(answer)
    except (aiohttp.ClientError, OSError, ValueError, ProxyError, ProxyConnectionError, ProxyTimeoutError) as error:
        reasons = (reason for kind, reason in _FAILURES.items() if isinstance(error, kind))
        raise DeliveryError(next(reasons, "the connection broke")) from None
    raise error_for(answer.status, answer.headers.get("Retry-After"), explain(answer_body), gone)


def error_for(status: int, wait: str | None, stated: str = "", gone: Collection[int] = _GONE) -> DeliveryError:
    """What an answer other than 2xx means. `wait` is its Retry-After, and a status in `gone` ends the receiver."""
    reason = f"HTTP {status} ({stated})" if stated else f"HTTP {status}"
    if status in gone:
        return ReceiverGoneError(f"{reason}: the receiver has gone")
    if status in _REFUSALS:
        return MessageRefusedError(f"{reason}: the receiver refuses this message")
    if status < 400:
        reason += ": redirects are not followed"
    return DeliveryError(reason, retry_after(wait, utcnow()))


async def _read_start(answer: aiohttp.ClientResponse) -> bytes:
    try:
        return await answer.content.readexactly(_MAX_ANSWER_BYTES)
    except asyncio.IncompleteReadError as short:
        return short.partial


@cache
def _tls(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        context.load_verify_locations(ca_file)
    return context
