"""Storing events, and queueing each for the receivers that should get it."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts import finding_alerts, tool_alerts
from auditor.alerts.group_keys import with_group_keys
from auditor.alerts.routing import receivers_of
from auditor.alerts.upgrade import assign_old_openings
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.model.deliveries import UnsentReason
from auditor.model.events import Event, FindingEvent, ToolsChanged
from auditor.model.page_key import PageKey
from auditor.rules.history import TOOL_LOST
from auditor.store import mutes, outbox


def publish(db: Database, config: Config, events: Sequence[Event]) -> None:
    """The events of one call, such as those of one sweep, make one message in chat and e-mail."""
    now = utcnow()
    assign_old_openings(db, config)
    for event in with_group_keys(db, events):
        number = outbox.add_event(db, event)
        if not event.suppressed and (reason := _queue(db, config, event, number, now)):
            outbox.set_unsent_reason(db, number, reason if config.webhooks else "no-receivers")


def publish_for_site(
    db: Database, config: Config, site: str, events: Sequence[Event], still_lost: Collection[tuple[str, PageKey]]
) -> None:
    """For whatever changes a site's state. `still_lost` has each tool that a page of the site is still without."""
    publish(db, config, events)
    tool_alerts.end_settled_losses(db, config, site, still_lost, utcnow())


def _queue(db: Database, config: Config, event: Event, number: int, now: datetime) -> UnsentReason | None:
    """Returns the reason if it is queued for nobody."""
    if isinstance(event.data, FindingEvent) and event.type == "finding.resolved":
        if event.data.rule == TOOL_LOST.id and event.data.resolution == "accepted":
            tool_alerts.end_accepted_losses(db, config, event.site, event.data.tools, now)
        return finding_alerts.queue_resolve(db, config, event.data, number, now)
    if isinstance(event.data, ToolsChanged):
        return tool_alerts.queue_changes(db, config, event, number, now)
    if isinstance(event.data, FindingEvent):
        return finding_alerts.queue_opening(db, config, event, number, now)
    if mutes.of_site(db, event.site, now).covers(event):
        return "muted"
    hooks = receivers_of(event, config)
    for hook in hooks:
        outbox.add_delivery(db, number, hook.receiver, now)
    return None if hooks else "filtered"
