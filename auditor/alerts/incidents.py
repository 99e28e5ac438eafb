"""Queueing an alert, and ending the incident that it opens on a receiver which tracks incidents."""

from collections import defaultdict
from collections.abc import Iterable
from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from auditor.alerts.receivers import FORMATS
from auditor.config import Webhook
from auditor.model.deliveries import UnsentReason
from auditor.model.events import Event, Payload
from auditor.store import openings, outbox, receivers
from auditor.store.openings import Opening


class Queued(NamedTuple):
    delivery: int
    joined: bool = False
    """The delivery is an earlier one, which opened the incident of this event's group."""


def queue(
    db: Database, hook: Webhook, event: Event, number: int, now: datetime, payload: Payload | None = None
) -> Queued:
    """A payload replaces the event's data for this receiver."""
    incident = FORMATS[hook.format].incident(hook, event)
    if incident and event.group:
        latest = outbox.latest_of_incident(db, hook.receiver, incident)
        if latest and not latest.is_resolve and latest.event.site != event.site:
            return Queued(latest.id, joined=True)
    return Queued(outbox.add_delivery(db, number, hook.receiver, now, payload, incident=incident))


def unsent_reason(queued: Iterable[Queued]) -> UnsentReason | None:
    joined = [each.joined for each in queued]
    if not joined:
        return "filtered"
    return "joined" if all(joined) else None


def pagers(db: Database) -> set[str]:
    """The receivers that track incidents, with those that have left the config."""
    return {name for name, known in receivers.known(db).items() if FORMATS[known.format].tracks_incidents}


def end(db: Database, ended: Iterable[Opening], now: datetime, resolve: int | None = None) -> bool:
    """An incident ends with the last of its openings. Returns whether any did.

    `resolve` is the number of the event that ends these openings, if there is one.
    """
    incidents: defaultdict[tuple[str, str | None], list[Opening]] = defaultdict(list)
    for opening in ended:
        incidents[opening.receiver, opening.incident].append(opening)
    any_ended = False
    for (receiver, incident), closing in incidents.items():
        delivery = None
        if openings.count_in_incident(db, receiver, incident) == len(closing):
            number = resolve or closing[0].event_number
            delivery = outbox.add_delivery(db, number, receiver, now, incident=incident, ends_incident=not resolve)
            any_ended = True
        for opening in closing:
            openings.close(db, opening, delivery)
    return any_ended


def outlived(db: Database) -> list[Opening]:
    """The openings that no event will end, as when another finding has taken the place of theirs."""
    return openings.outlived(db, pagers(db))


def end_outlived(db: Database, now: datetime) -> None:
    end(db, outlived(db), now)
