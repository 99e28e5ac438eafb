"""One attempt to send one message to a receiver, in the receiver's format."""

import asyncio
import json
from collections.abc import Callable, Sequence
from functools import partial

from yarl import URL

from auditor.alerts.http import request
from auditor.alerts.message import Message, compose
from auditor.alerts.receivers import discord, pagerduty, slack, standard, teams
from auditor.config import Config, Webhook
from auditor.config.webhook import signing_key
from auditor.model.base import Json, utcnow
from auditor.model.events import Event

_CHAT_PAYLOADS = {"slack": slack.payload, "discord": discord.payload, "teams": teams.payload}


async def deliver(hook: Webhook, events: Sequence[Event], config: Config, *, ends_incident: bool = False) -> None:
    """Only chat and e-mail take several events. With `ends_incident`, a pager ends what the event opened."""
    dashboard, first = config.dashboard.base_url, events[0]
    sites = [config.sites_by_key[event.site] for event in events if event.site in config.sites_by_key]
    names = {site.key: site.name for site in sites if site.name}
    message = partial(compose, events, dashboard, names)
    if hook.format == "apprise":
        await asyncio.to_thread(_send_with_apprise, hook.url.reveal(), message)
        return
    if hook.routing_key:
        key = hook.routing_key.reveal().strip()
        if ends_incident or first.type == "finding.resolved":
            payload = pagerduty.resolve(first, key)
        else:
            payload = pagerduty.trigger(first, message(), key)
    elif hook.format == "json":
        payload = standard.payload(first, dashboard, names.get(first.site or ""))
    else:
        payload = _CHAT_PAYLOADS[hook.format](message())
    await _post(hook, first.id, payload, config)


def _send_with_apprise(url: str, message: Callable[[int], Message]) -> None:
    # Imported here, because Apprise is slow to load and most configs do not use it.
    from auditor.alerts.receivers import apprise_services

    apprise_services.send(url, message)


async def _post(hook: Webhook, event_id: str, payload: Json, config: Config) -> None:
    body = json.dumps(payload, ensure_ascii=False).encode()
    key = signing_key(hook.secret.reveal()) if hook.secret else None
    configured = {name.title(): value.reveal() for name, value in hook.headers.items()}
    secrets = [*configured.values(), payload.get("routing_key", "")]
    headers = {"Content-Type": "application/json", **configured, **standard.headers(event_id, body, key, utcnow())}
    url = URL(hook.url.reveal())
    if hook.format == "discord":
        await request("POST", discord.endpoint(url), config, body, headers, secrets=secrets, gone=discord.GONE)
    else:
        await request("POST", url, config, body, headers, secrets=secrets)
