"""Queueing the opening of a finding, and its end for the receivers that were sent the opening."""

from datetime import datetime

from sqlite_utils import Database

from auditor.alerts import incidents
from auditor.alerts.receivers import FORMATS
from auditor.alerts.routing import receivers_of
from auditor.config import Config
from auditor.model.deliveries import UnsentReason
from auditor.model.events import Event, FindingEvent
from auditor.store import mutes, openings, outbox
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
    """Neither a mute nor a filter on sites or levels stops it. For a receiver that has left the config, it waits."""
    mutes.drop_opening(db, finding)
    sent = openings.find(db, finding.site, "finding", [finding.key])
    if not sent:
        return "opening-not-sent"
    pagers = incidents.pagers(db)
    paged = [opening for opening in sent if opening.receiver in pagers]
    ended_incident = incidents.end(db, paged, now, number)

    unwanted = {
        each.receiver for each in config.webhooks if not FORMATS[each.format].takes_type(each, "finding.resolved")
    }
    deliveries: dict[str, int] = {}
    for opening in sent:
        if opening.receiver in pagers:
            continue
        if opening.receiver not in unwanted and opening.receiver not in deliveries:
            deliveries[opening.receiver] = outbox.add_delivery(
                db, number, opening.receiver, now, incident=opening.incident
            )
        openings.close(db, opening, deliveries.get(opening.receiver))
    if deliveries or ended_incident:
        return None
    return "joined" if paged else "filtered"


def queue_after_mutes(db: Database, config: Config, now: datetime) -> None:
    """Queues the findings that opened during a mute which has ended, if they are still open."""
    for number, event in mutes.released_openings(db, now).items():
        assert isinstance(event.data, FindingEvent)
        mutes.drop_opening(db, event.data)
        for finding in findings_of(db, site_id(db, event.site)):
            if finding.key == event.data.key and event.site in config.sites_by_key:
                current = event.with_data(**{name: getattr(finding, name) for name in _CHANGING_FIELDS})
                reason = _queue_for_receivers(db, config, current, number, now, as_payload=True)
                if reason != "filtered":
                    outbox.set_unsent_reason(db, number, reason)


def _queue_for_receivers(
    db: Database, config: Config, event: Event, number: int, now: datetime, *, as_payload: bool = False
) -> UnsentReason | None:
    assert isinstance(event.data, FindingEvent)
    payload = event.data if as_payload else None
    queued = [incidents.queue(db, hook, event, number, now, payload) for hook in receivers_of(event, config)]
    for each in queued:
        openings.add(db, number, each.delivery, "finding", event.data.key)
    return incidents.unsent_reason(queued)
