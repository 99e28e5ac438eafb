"""Which pending deliveries make one message in chat and e-mail."""

from collections.abc import Sequence
from datetime import datetime

from auditor.model.base import canonical, digest
from auditor.model.deliveries import Delivery
from auditor.model.events import Event, FindingEvent, RatioChanged, ToolsChanged


def by_topic(pending: Sequence[Delivery]) -> list[list[Delivery]]:
    """A sweep is one message, which the sweeps of other sites with the same topic join. Each site stays in order."""
    messages: list[list[Delivery]] = []
    latest_on_topic: dict[object, int] = {}
    latest_of_site: dict[str | None, int] = {}
    for sweep in _by_sweep(pending):
        site, key = sweep[0].event.site, (topic(sweep), sweep[0].reached)
        position = latest_on_topic.get(key, -1) if _can_be_joined(sweep) else -1
        if position <= latest_of_site.get(site, -1):
            position = len(messages)
            messages.append([])
        messages[position] += sweep
        latest_on_topic[key] = latest_of_site[site] = position
    return messages


def topic(deliveries: Sequence[Delivery]) -> str:
    """What a message says, apart from its sites."""
    return digest(canonical(sorted({canonical(_without_site(delivery.event)) for delivery in deliveries})))


def _by_sweep(deliveries: Sequence[Delivery]) -> list[list[Delivery]]:
    sweeps: dict[tuple[str | None, datetime], list[Delivery]] = {}
    for delivery in deliveries:
        sweeps.setdefault((delivery.event.site, delivery.queued_at), []).append(delivery)
    return list(sweeps.values())


def _can_be_joined(sweep: Sequence[Delivery]) -> bool:
    return any(delivery.event.group or delivery.event.type == "tools.changed" for delivery in sweep)


def _without_site(event: Event) -> object:
    """What happened, without the URLs and dates that differ from site to site."""
    match event.data:
        case FindingEvent(group=str(group), resolution=resolution):
            return group, resolution
        case ToolsChanged(group=str(group)):
            return group, None
        case ToolsChanged(changes=changes):
            return [
                (change.tool, change.kind, change.impact, change.cause, [each.summary for each in change.differences])
                for change in changes
            ]
        case FindingEvent() as finding:
            return event.type, finding.rule, finding.severity, finding.tools, finding.resolution
        case RatioChanged(pages=pages):
            return sorted({(audit.audit, audit.before, audit.after) for page in pages for audit in page.audits})
