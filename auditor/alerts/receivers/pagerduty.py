"""PagerDuty's Events API v2: at most 255 characters of dedup_key, and 1,024 of summary."""

from collections.abc import Sequence
from itertools import groupby

from auditor.alerts.http import post
from auditor.alerts.message import CHAT, LINK_TEXT, Message
from auditor.alerts.receivers.base import Batch, Format
from auditor.config import Config, Webhook
from auditor.model.base import Json, digest
from auditor.model.deliveries import Delivery
from auditor.model.events import Event, EventType, FindingEvent
from auditor.model.report import Severity
from auditor.text.sentences import clip, listing
from auditor.web.urls import short_name

_SEVERITIES = {"breaking": "error", "error": "error", "review": "warning", "warning": "warning", "info": "info"}
_LIMITS = CHAT._replace(title=1000)
_SOURCE_CHARACTERS = 255
_GROUP_NOTE = "Other sites with this cause join this incident, which ends with the last of them."


class PagerDuty(Format):
    """Only errors page, unless the receiver's filters ask for more."""

    lookahead = 100
    tracks_incidents = True

    def takes_type(self, hook: Webhook, event_type: EventType) -> bool:
        if hook.events:
            return event_type in hook.events
        return event_type == "finding.opened" or (
            event_type == "tools.changed" and "min_class" in hook.model_fields_set
        )

    def min_severity(self, hook: Webhook, event: Event) -> Severity:
        is_default = event.type == "finding.opened" and "min_severity" not in hook.model_fields_set
        return Severity.ERROR if is_default else hook.min_severity

    def incident(self, hook: Webhook, event: Event) -> str:
        if event.group:
            # Two receivers may page one service about different sites, and must not end each other's incident.
            return f"group-{event.group}-{digest(f'{hook.receiver} {hook.account}', 8)}"
        if not isinstance(finding := event.data, FindingEvent):
            return event.id
        key = f"{finding.rule}-{digest(f'{event.site} {finding.key}', 32)}"
        # A key that is repeated while its incident is open pages nobody, so each reminder has its own.
        return f"{key}-{finding.expires:%Y%m%d}-{finding.reminder_days}" if finding.reminder_days else key

    def batches(self, pending: Sequence[Delivery]) -> list[list[Delivery]]:
        """The events of one sweep that have one cause are one trigger."""
        return [
            list(batch) for _, batch in groupby(pending, lambda each: (each.incident, each.is_resolve, each.queued_at))
        ]

    async def send(self, hook: Webhook, batch: Batch, config: Config) -> None:
        assert hook.routing_key
        payload = {"routing_key": hook.routing_key.reveal().strip(), "dedup_key": batch.first.incident}
        if batch.first.is_resolve:
            action: Json = {"event_action": "resolve"}
        else:
            worst = max((delivery.event for delivery in batch.deliveries), key=lambda event: event.level.rank)
            action = _trigger(worst, batch.message(config, _LIMITS))
        await post(hook, batch.first.event.id, payload | action, config, plain_reasons=True)

    async def send_sample(self, hook: Webhook, sample: Delivery, config: Config) -> None:
        for ends_incident in (False, True):
            step = sample.model_copy(update={"incident": sample.event.id, "ends_incident": ends_incident})
            await self.send(hook, Batch([step]), config)


def _trigger(event: Event, message: Message) -> Json:
    summary, lines = message.title, message.lines
    if event.group:
        summary, lines = f"{summary} · from {listing(event.sources, 3)}", [*lines, _GROUP_NOTE]
    return {
        "event_action": "trigger",
        "payload": {
            "summary": clip(summary, _LIMITS.title),
            "source": short_name(event.site)[:_SOURCE_CHARACTERS] if event.site else "webmcp-auditor",
            "severity": _SEVERITIES[event.level],
            "timestamp": event.timestamp.isoformat(timespec="milliseconds"),
            "class": event.data.rule if isinstance(event.data, FindingEvent) else event.type,
            "custom_details": {"site": event.site, "details": lines},
        },
        "links": [{"href": message.link, "text": LINK_TEXT}],
    }
