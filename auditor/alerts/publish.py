"""Storing events, and queueing each for the receivers that should get it."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts import finding_alerts, incidents, tool_alerts
from auditor.alerts.group_keys import with_group_keys
from auditor.alerts.replacing import follow_config
from auditor.alerts.routing import receivers_of
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.model.deliveries import UnsentReason
from auditor.model.events import Event, FindingEvent, ToolsChanged
from auditor.model.page_key import PageKey
from auditor.store import mutes, openings, outbox
from auditor.store.openings import Opening


def publish(db: Database, config: Config, events: Sequence[Event]) -> None:
    """The events of one call, such as those of one sweep, make one message in chat and e-mail."""
    now = utcnow()
    follow_config(db, config)
    for event in with_group_keys(db, events):
        number = outbox.add_event(db, event)
        if not event.suppressed and (reason := _queue(db, config, event, number, now)):
            outbox.set_unsent_reason(db, number, reason if config.webhooks or reason == "muted" else "no-receivers")


def publish_for_site(
    db: Database, config: Config, site: str, events: Sequence[Event], still_lost: Collection[tuple[str, PageKey]]
) -> None:
    """For whatever changes a site's state. `still_lost` has each tool that a page of the site is still without.

    An earlier removal that paged as a change ends once it is no longer a loss, since its tool may never come back.
    """
    earlier = {loss.id for loss in openings.losses(db, site)}
    publish(db, config, events)
    pagers, lost = incidents.pagers(db), {(tool, str(page)) for tool, page in still_lost}

    def is_settled(loss: Opening) -> bool:
        return loss.id in earlier and not any((loss.key, page) in lost for page in loss.pages)

    paged = [loss for loss in openings.losses(db, site) if loss.receiver in pagers]
    incidents.end(db, filter(is_settled, paged), utcnow())


def _queue(db: Database, config: Config, event: Event, number: int, now: datetime) -> UnsentReason | None:
    """Returns the reason if it is queued for nobody."""
    if isinstance(event.data, ToolsChanged):
        return tool_alerts.queue_changes(db, config, event, number, now)
    if isinstance(event.data, FindingEvent):
        if event.type == "finding.resolved":
            return finding_alerts.queue_resolve(db, config, event.data, number, now)
        return finding_alerts.queue_opening(db, config, event, number, now)
    if mutes.of_site(db, event.site, now).covers(event):
        return "muted"
    return incidents.unsent_reason(
        [incidents.queue(db, each, event, number, now) for each in receivers_of(event, config)]
    )
