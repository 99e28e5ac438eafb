"""Which pending deliveries make one message in chat and e-mail."""

from collections.abc import Sequence
from datetime import datetime

from auditor.model.deliveries import Delivery
from auditor.model.events import Event, FindingEvent, RatioChanged, ToolsChanged


def by_sweep(deliveries: Sequence[Delivery]) -> list[list[Delivery]]:
    """One list for each sweep of a site, in the order in which they were queued."""
    sweeps: dict[tuple[str | None, datetime], list[Delivery]] = {}
    for delivery in deliveries:
        sweeps.setdefault((delivery.event.site, delivery.queued_at), []).append(delivery)
    return list(sweeps.values())


def can_be_joined(sweep: Sequence[Delivery]) -> bool:
    return any(delivery.event.type == "tools.changed" for delivery in sweep)


def next_message(pending: Sequence[Delivery]) -> list[Delivery]:
    """The oldest sweep, and the sweeps that found the same change of tools on other sites.

    The sweeps of one site stay in order.
    """
    first, *later = by_sweep(pending)
    if not can_be_joined(first):
        return first
    message, seen_sites = list(first), {first[0].event.site}
    wanted = [_without_site(delivery.event) for delivery in first]
    for sweep in later:
        site = sweep[0].event.site
        if site not in seen_sites and [_without_site(delivery.event) for delivery in sweep] == wanted:
            message += sweep
        seen_sites.add(site)
    return message


def _without_site(event: Event) -> object:
    """What happened, without the URLs and dates that differ from site to site."""
    match event.data:
        case ToolsChanged(changes=changes):
            return [
                (change.tool, change.kind, change.impact, change.cause, [each.summary for each in change.differences])
                for change in changes
            ]
        case FindingEvent() as finding:
            return event.type, finding.rule, finding.severity, finding.tools
        case RatioChanged(pages=pages):
            return {(audit.audit, audit.before, audit.after) for page in pages for audit in page.audits}
