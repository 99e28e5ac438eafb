"""Queueing the opening of a finding, and its end for the receivers that were sent the opening."""

from collections import defaultdict
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts.routing import pagers, receivers_of, takes_type
from auditor.config import Config
from auditor.model.deliveries import UnsentReason
from auditor.model.events import Event, FindingEvent
from auditor.store import mutes, openings, outbox
from auditor.store.openings import Opening
from auditor.store.state import findings_of, site_id

# These can change while a finding stays open, such as the days until a token expires.
_CHANGING_FIELDS = ("message", "fix", "pages", "tools")


def queue_opening(db: Database, config: Config, event: Event, number: int, now: datetime) -> UnsentReason | None:
    assert isinstance(event.data, FindingEvent)
    if mutes.of_site(db, event.site, now).covers(event):
        mutes.keep_opening(db, number, event.data)
        return "muted"
    mutes.drop_opening(db, event.data)
    return _queue_for_receivers(db, config, event, number, now)


def queue_resolve(
    db: Database, config: Config, finding: FindingEvent, number: int, now: datetime
) -> UnsentReason | None:
    """Neither a mute nor a filter on sites or levels stops it."""
    mutes.drop_opening(db, finding)
    sent = openings.find(db, finding.site, "finding", [finding.key])
    if not sent:
        return "opening-not-sent"
    receivers = {opening.receiver for opening in sent}
    deliveries = {
        hook.receiver: outbox.add_delivery(db, number, hook.receiver, now)
        for hook in config.webhooks
        if hook.receiver in receivers and takes_type(hook, "finding.resolved")
    }
    for opening in sent:
        openings.close(db, opening, deliveries.get(opening.receiver))
    return None if deliveries else "filtered"


def queue_after_mutes(db: Database, config: Config, now: datetime) -> None:
    """Queues the findings that opened during a mute which has ended, if they are still open."""
    for number, event in mutes.released_openings(db, now).items():
        assert isinstance(event.data, FindingEvent)
        mutes.drop_opening(db, event.data)
        for finding in findings_of(db, site_id(db, event.site)):
            if finding.key == event.data.key and event.site in config.sites_by_key:
                current = event.data.model_copy(update={name: getattr(finding, name) for name in _CHANGING_FIELDS})
                updated = event.model_copy(update={"data": current})
                if _queue_for_receivers(db, config, updated, number, now, payload=current) is None:
                    outbox.set_unsent_reason(db, number, None)


def end_stale_incidents(db: Database, config: Config, now: datetime) -> None:
    """Ends a pager's incidents whose findings ended without a resolve, because they were replaced or are ignored."""
    incidents: defaultdict[tuple[str, int | None, str], list[Opening]] = defaultdict(list)
    for opening in openings.without_finding(db, pagers(config)):
        incidents[opening.receiver, opening.site_id, opening.key].append(opening)
    for first, *repeats in incidents.values():
        delivery = outbox.add_delivery(db, first.event_number, first.receiver, now, ends_incident=True)
        for opening in (first, *repeats):
            openings.close(db, opening, delivery)


def _queue_for_receivers(
    db: Database, config: Config, event: Event, number: int, now: datetime, payload: FindingEvent | None = None
) -> UnsentReason | None:
    assert isinstance(event.data, FindingEvent)
    hooks = receivers_of(event, config)
    for hook in hooks:
        delivery = outbox.add_delivery(db, number, hook.receiver, now, payload)
        openings.add(db, delivery, "finding", event.data.key)
    return None if hooks else "filtered"
