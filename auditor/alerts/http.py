"""One HTTP request to a receiver. Its URL is a secret, so no error repeats what a library says about it."""

import asyncio
import ssl
from collections.abc import Collection, Mapping
from functools import cache
from pathlib import Path

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from yarl import URL

from auditor import __version__
from auditor.alerts.errors import DeliveryError, MessageRefusedError, ReceiverGoneError
from auditor.alerts.refusals import stated_reason
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.web.retry_after import retry_after
from auditor.web.urls import is_local

_TIMEOUT_SECONDS = 15
_MAX_ANSWER_BYTES = 8192
# These refuse the message itself. A 401, 403 or 404 often comes from a deploy that will soon be fixed.
_REFUSALS = (400, 413, 415, 422)
_FAILURES: dict[type[Exception], str] = {
    TimeoutError: f"no answer within {_TIMEOUT_SECONDS} s",
    aiohttp.ClientSSLError: "its certificate or TLS is refused",
    aiohttp.ClientConnectorDNSError: "its name does not resolve",
    aiohttp.ClientConnectorError: "it accepts no connection",
    ProxyConnectionError: "the outbound proxy does not answer",
}


async def request(
    method: str,
    url: URL,
    config: Config,
    body: bytes | None = None,
    headers: Mapping[str, str] | None = None,
    *,
    secrets: Collection[str] = (),
    gone: Collection[int] = (410,),
) -> None:
    """Raises unless the answer is 2xx. No error holds any of `secrets`. A status in `gone` ends the receiver."""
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

    reason = f"HTTP {answer.status}"
    if stated := stated_reason(answer_body, url, secrets):
        reason += f" ({stated})"
    if answer.status in gone:
        raise ReceiverGoneError(f"{reason}: the receiver has gone")
    if answer.status in _REFUSALS:
        raise MessageRefusedError(f"{reason}: the receiver refuses this message")
    if answer.status < 400:
        reason += ": redirects are not followed"
    raise DeliveryError(reason, retry_after(answer.headers.get("Retry-After"), utcnow()))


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
