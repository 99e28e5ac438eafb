"""One attempt to reach a receiver. Its URL is a secret, so no error repeats what a library says about it."""

import json
import re
import ssl
from collections.abc import Sequence
from functools import cache
from pathlib import Path

import aiohttp
from aiohttp_socks import ProxyConnectionError, ProxyConnector, ProxyError, ProxyTimeoutError
from yarl import URL

from auditor import __version__
from auditor.alerts import discord, slack, standard, teams
from auditor.alerts.message import compose
from auditor.config import Config, Webhook
from auditor.config.webhook import signing_key
from auditor.model.base import utcnow
from auditor.model.events import Event
from auditor.parsing.retry_after import retry_after
from auditor.parsing.urls import is_local

TIMEOUT_SECONDS = 15
_CHATS = {"slack": slack.payload, "discord": discord.payload, "teams": teams.payload}
# These refuse the message itself. A 401, 403 or 404 is often a deploy that will be mended.
_REFUSALS = (400, 413, 415, 422)
_FAILURES: dict[type[Exception], str] = {
    TimeoutError: f"no answer within {TIMEOUT_SECONDS} s",
    aiohttp.ClientSSLError: "its certificate or TLS is refused",
    aiohttp.ClientConnectorDNSError: "its name does not resolve",
    aiohttp.ClientConnectorError: "it accepts no connection",
    ProxyConnectionError: "the outbound proxy does not answer",
}


class DeliveryError(Exception):
    """It may work later."""

    def __init__(self, reason: str, wait: float | None = None) -> None:
        super().__init__(reason)
        self.wait = wait


class MessageRefusedError(DeliveryError):
    """This message will never be taken, but the next may."""


class ReceiverGoneError(DeliveryError):
    """The receiver wants no more."""


async def deliver(hook: Webhook, events: Sequence[Event], config: Config) -> None:
    """Several events make one chat message."""
    url, dashboard = URL(hook.url.reveal()), config.dashboard.base_url
    chat = _CHATS.get(hook.format)
    payload = chat(compose(events, dashboard)) if chat else standard.payload(events[0], dashboard)
    body = json.dumps(payload, ensure_ascii=False).encode()
    key = signing_key(hook.secret.reveal()) if hook.secret else None
    headers = {"Content-Type": "application/json", **standard.headers(events[0].id, body, key, utcnow())}
    # Without wait, Discord answers before it has checked the message.
    await request("POST", url.update_query(wait="true") if hook.format == "discord" else url, config, body, headers)


async def request(
    method: str, url: URL, config: Config, body: bytes | None = None, headers: dict[str, str] | None = None
) -> None:
    proxy = None if is_local(url.host or "") else config.network.proxy
    try:
        async with (
            aiohttp.ClientSession(
                connector=ProxyConnector.from_url(proxy.reveal(), rdns=True) if proxy else None,
                timeout=aiohttp.ClientTimeout(total=TIMEOUT_SECONDS),
                headers={"User-Agent": f"webmcp-auditor/{__version__}"},
            ) as session,
            session.request(
                method, url, data=body, headers=headers, allow_redirects=False, ssl=_tls(config.network.ca_file)
            ) as answer,
        ):
            if 200 <= answer.status < 300:
                return
            code = (await answer.content.read(100)).decode("ascii", "ignore").strip()
    except (aiohttp.ClientError, OSError, ValueError, ProxyError, ProxyConnectionError, ProxyTimeoutError) as error:
        reasons = (reason for kind, reason in _FAILURES.items() if isinstance(error, kind))
        raise DeliveryError(next(reasons, "the connection broke")) from None
    # Slack names the fault in one word. Any longer answer might echo the URL.
    reason = f"HTTP {answer.status}" + (f" ({code})" if re.fullmatch("[a-z_]+", code) and code not in str(url) else "")
    if answer.status == 410:
        raise ReceiverGoneError(f"{reason}: the receiver has gone")
    if answer.status in _REFUSALS:
        raise MessageRefusedError(f"{reason}: the receiver refuses this message")
    reason += ": redirects are not followed" if answer.status < 400 else ""
    raise DeliveryError(reason, retry_after(answer.headers.get("Retry-After"), utcnow()))


@cache
def _tls(ca_file: Path | None) -> ssl.SSLContext:
    context = ssl.create_default_context()
    if ca_file:
        context.load_verify_locations(ca_file)
    return context
