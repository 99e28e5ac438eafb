"""PagerDuty's Events API v2: at most 255 characters of dedup_key, and 1,024 of summary."""

from auditor.alerts.message import LINK_TEXT, Message
from auditor.model.base import Json, digest
from auditor.model.events import Event, FindingEvent
from auditor.web.urls import short_name

_SEVERITIES = {"breaking": "error", "error": "error", "review": "warning", "warning": "warning", "info": "info"}
_SOURCE_CHARACTERS = 255


def trigger(event: Event, message: Message, routing_key: str) -> Json:
    return {
        "routing_key": routing_key,
        "event_action": "trigger",
        "dedup_key": _dedup_key(event),
        "payload": {
            "summary": message.title,
            "source": short_name(event.site)[:_SOURCE_CHARACTERS] if event.site else "webmcp-auditor",
            "severity": _SEVERITIES[event.level],
            "timestamp": event.timestamp.isoformat(timespec="milliseconds"),
            "class": event.data.rule if isinstance(event.data, FindingEvent) else event.type,
            "custom_details": {"site": event.site, "details": message.lines},
        },
        "links": [{"href": message.link, "text": LINK_TEXT}],
    }


def resolve(event: Event, routing_key: str) -> Json:
    return {"routing_key": routing_key, "event_action": "resolve", "dedup_key": _dedup_key(event)}


def _dedup_key(event: Event) -> str:
    """A finding's opening, its reminders and its end share one key. Any other event has a key of its own."""
    if isinstance(event.data, FindingEvent):
        return f"{event.data.rule}-{digest(f'{event.site} {event.data.key}', 32)}"
    return event.id
