"""Events, and their deliveries to each receiver: queueing them, choosing the next, and recording attempts."""

import json
from collections.abc import Collection, Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import utcnow
from auditor.model.deliveries import Delivery, DeliveryStatus, UnsentReason
from auditor.model.events import Event, Payload
from auditor.store import mutes
from auditor.store.rows import execute, insert, scalar, select
from auditor.store.state import site_id

_IDS = "(SELECT value FROM json_each(:ids))"
# The best status among the openings that delivery d ends. A delivery that was thinned had been delivered.
_OPENING_STATUS = """(
    SELECT coalesce(opener.status, 'delivered') AS best
    FROM openings LEFT JOIN deliveries opener ON opener.id = delivery_id WHERE closed_by = d.id
    ORDER BY best = 'delivered' DESC, best = 'pending' DESC LIMIT 1
)"""
_DELIVERIES = (
    "SELECT d.id, receiver, status, error, attempts, first_tried_at, next_at, asked_to_wait, waits_until, reached,"
    f" incident, ends_incident, queued_at, {_OPENING_STATUS} AS opening_status,"
    " e.id AS event_id, type, at, coalesce(payload, data) AS data"
    " FROM deliveries d CROSS JOIN events e ON number = event_number"
)
# Such a delivery makes all others of its receiver wait. One that some targets have taken holds up only the rest.
_BACKS_OFF = "next_at > :now AND reached = '[]'"


def add_event(db: Database, event: Event) -> int:
    """Returns the event's number."""
    return insert(
        db,
        "events",
        id=event.id,
        site_id=site_id(db, event.site),
        type=event.type,
        at=event.timestamp,
        data=event.data.model_dump(mode="json"),
        suppressed=event.suppressed,
        group_key=event.group,
    )


def add_delivery(
    db: Database,
    event_number: int,
    receiver: str,
    now: datetime,
    payload: Payload | None = None,
    *,
    incident: str | None = None,
    ends_incident: bool = False,
) -> int:
    """A payload replaces the event's data for this receiver. Returns the delivery's ID."""
    return insert(
        db,
        "deliveries",
        event_number=event_number,
        receiver=receiver,
        queued_at=now,
        payload=payload.model_dump(mode="json") if payload else None,
        incident=incident,
        ends_incident=ends_incident,
    )


def add_copy(db: Database, delivery_id: int, now: datetime) -> None:
    execute(
        db,
        "INSERT INTO deliveries (event_number, receiver, queued_at, payload, incident, ends_incident)"
        " SELECT event_number, receiver, :now, payload, incident, ends_incident FROM deliveries WHERE id = :id",
        id=delivery_id,
        now=now,
    )


def set_unsent_reason(db: Database, event_number: int, reason: UnsentReason | None) -> None:
    execute(db, "UPDATE events SET unsent_reason = :reason WHERE number = :number", number=event_number, reason=reason)


def unsent_reason(db: Database, event_id: str) -> UnsentReason | None:
    """Why the event has no delivery. None if it has one."""
    rows = select(
        db,
        "SELECT coalesce(suppressed, unsent_reason, 'thinned') AS reason FROM events"
        " WHERE id = :id AND NOT EXISTS (SELECT 1 FROM deliveries WHERE event_number = number)",
        id=event_id,
    )
    return rows[0]["reason"] if rows else None


def find_delivery(db: Database, delivery_id: int) -> Delivery | None:
    found = _select(db, "d.id = :id", id=delivery_id)
    return found[0] if found else None


def latest_of_incident(db: Database, receiver: str, incident: str | None) -> Delivery | None:
    """It shows whether the incident is open, or will be once the outbox is empty."""
    where = "incident = :incident AND receiver = :receiver AND +status != 'failed' ORDER BY d.id DESC LIMIT 1"
    found = _select(db, where, receiver=receiver, incident=incident)
    return found[0] if found else None


def is_reopened(db: Database, resolve: Delivery) -> bool:
    """Whether a later alert has opened the incident that this delivery ends."""
    sql = (
        "SELECT 1 FROM deliveries d JOIN openings o ON delivery_id = d.id WHERE d.incident = :incident"
        " AND d.receiver = :receiver AND d.id > :id AND +status = 'delivered' AND closed_by IS NULL"
    )
    return bool(scalar(db, sql, incident=resolve.incident, receiver=resolve.receiver, id=resolve.id))


def held_ids(db: Database, receiver: str | None = None) -> list[int]:
    """The deliveries, of one receiver or of all, that wait for a mute to end."""
    now = utcnow()
    where = (
        "status = 'pending' AND receiver = coalesce(:receiver, receiver)"
        " AND site_id IN (SELECT site_id FROM mutes WHERE until > :now)"
        # An incident that other sites have joined is theirs too.
        " AND NOT EXISTS (SELECT 1 FROM openings o WHERE delivery_id = d.id AND o.site_id != e.site_id)"
    )
    pending = _select(db, where, receiver=receiver, now=now)
    # The end of something that the receiver was sent is never held. Nor is a reminder of it, which must not come later.
    ends = [delivery.id for delivery in pending if delivery.opening_status == "delivered"]
    sql = f"SELECT delivery_id FROM openings WHERE closed_by IN {_IDS}"
    exempt = {*ends, *(row["delivery_id"] for row in select(db, sql, ids=ends))}
    return [
        delivery.id
        for delivery in pending
        if delivery.id not in exempt and mutes.of_site(db, delivery.event.site, now).covers(delivery.event)
    ]


def due_receivers(db: Database, now: datetime) -> set[str]:
    """The receivers that may have something to send. It reads no event, so that it is cheap and cannot fail on one."""
    rows = select(
        db,
        "SELECT receiver FROM deliveries WHERE status = 'pending' GROUP BY receiver"
        f" HAVING NOT total({_BACKS_OFF}) AND total(max(coalesce(next_at, 0), coalesce(waits_until, 0)) <= :now)",
        now=now,
    )
    return {row["receiver"] for row in rows}


def is_backing_off(db: Database, receiver: str, now: datetime, *, only_if_asked: bool) -> bool:
    sql = (
        f"SELECT 1 FROM deliveries WHERE status = 'pending' AND receiver = :receiver AND {_BACKS_OFF}"
        " AND (asked_to_wait OR NOT :only_if_asked)"
    )
    return bool(scalar(db, sql, receiver=receiver, now=now, only_if_asked=only_if_asked))


def sendable(db: Database, receiver: str, limit: int) -> list[Delivery]:
    """The oldest pending deliveries, without those that a mute holds."""
    where = f"status = 'pending' AND receiver = :receiver AND d.id NOT IN {_IDS} ORDER BY d.id LIMIT :limit"
    return _select(db, where, receiver=receiver, ids=held_ids(db, receiver), limit=limit)


def pending_with(db: Database, delivery: Delivery) -> list[Delivery]:
    """The pending deliveries of its site and its group. Of those that a mute holds, only itself and its opening."""
    sql = "SELECT delivery_id FROM openings WHERE closed_by = :id"
    needed = {delivery.id, *(row["delivery_id"] for row in select(db, sql, id=delivery.id))}
    return _select(
        db,
        "status = 'pending' AND receiver = :receiver AND (site_id IS :site OR group_key = :key)"
        f" AND d.id NOT IN {_IDS} ORDER BY d.id",
        receiver=delivery.receiver,
        site=site_id(db, delivery.event.site),
        key=delivery.event.group,
        ids=[each for each in held_ids(db, delivery.receiver) if each not in needed],
    )


def record_attempt(
    db: Database,
    ids: Sequence[int],
    now: datetime,
    status: DeliveryStatus,
    error: str | None = None,
    *,
    next_at: datetime | None = None,
    asked_to_wait: bool = False,
    reached: Collection[str] = (),
    topic: str | None = None,
) -> None:
    execute(
        db,
        "UPDATE deliveries SET status = :status, attempts = attempts + 1,"
        " first_tried_at = coalesce(first_tried_at, :now), tried_at = :now, next_at = :next_at, waits_until = NULL,"
        " asked_to_wait = :asked, error = :error, reached = :reached, topic = coalesce(:topic, topic)"
        f" WHERE id IN {_IDS}",
        ids=list(ids),
        status=status,
        now=now,
        next_at=next_at,
        asked=asked_to_wait,
        error=error,
        reached=sorted(reached),
        topic=topic,
    )


def note_error(db: Database, delivery_id: int, error: str, *, attempted: bool = False) -> None:
    """Says why it was not sent just now, and leaves its status alone."""
    sql = "UPDATE deliveries SET error = :error, attempts = attempts + :attempted WHERE id = :id"
    execute(db, sql, id=delivery_id, error=error, attempted=attempted)


def set_waiting(db: Database, ids: Sequence[int], until: datetime) -> None:
    execute(db, f"UPDATE deliveries SET waits_until = :until WHERE id IN {_IDS}", ids=list(ids), until=until)


def fail(db: Database, ids: Sequence[int], error: str) -> None:
    """Marks these as failed, without an attempt."""
    sql = "UPDATE deliveries SET status = 'failed', next_at = NULL, waits_until = NULL, error = :error"
    execute(db, f"{sql} WHERE id IN {_IDS}", ids=list(ids), error=error)


def end_backoff(db: Database, receiver: str) -> None:
    sql = "UPDATE deliveries SET next_at = NULL WHERE status = 'pending' AND receiver = :receiver AND NOT asked_to_wait"
    execute(db, sql, receiver=receiver)


def queue_again(db: Database, ids: Sequence[int] | None = None) -> int:
    """Queues these failed deliveries again, or all that failed, under the same event IDs. Returns how many.

    With a resolve, its failed opening is queued too, and with an opening, its failed resolve.
    """
    sql = f"SELECT id FROM deliveries WHERE status = 'failed' AND (:all OR id IN {_IDS})"
    chosen = [row["id"] for row in select(db, sql, all=ids is None, ids=list(ids or []))]
    related = select(
        db,
        "SELECT delivery_id AS id FROM openings JOIN deliveries d ON d.id = closed_by"
        f" WHERE closed_by IN {_IDS} AND {_OPENING_STATUS} = 'failed'"
        " UNION SELECT closed_by FROM openings JOIN deliveries d ON d.id = closed_by"
        f" WHERE delivery_id IN {_IDS} AND status = 'failed'",
        ids=chosen,
    )
    queued = [*chosen, *(row["id"] for row in related)]
    receivers = f"SELECT receiver FROM deliveries WHERE id IN {_IDS}"
    execute(db, f"DELETE FROM stopped_receivers WHERE receiver IN ({receivers})", ids=queued)
    execute(db, f"UPDATE deliveries SET status = 'pending', first_tried_at = NULL WHERE id IN {_IDS}", ids=queued)
    return len(chosen)


def _select(db: Database, where: str, **parameters: object) -> list[Delivery]:
    deliveries = []
    for row in select(db, f"{_DELIVERIES} WHERE {where}", **parameters):
        event = Event(id=row["event_id"], type=row["type"], timestamp=row["at"], data=row["data"])
        deliveries.append(Delivery(event=event, **(row | {"reached": json.loads(row["reached"])})))
    return deliveries
