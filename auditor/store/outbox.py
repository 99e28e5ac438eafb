"""Events, and their deliveries to each receiver."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.model.base import utcnow
from auditor.model.deliveries import Delivery, UnsentReason
from auditor.model.events import Event, Payload
from auditor.store import mutes
from auditor.store.rows import execute, insert, select
from auditor.store.state import site_id

_IDS = "(SELECT value FROM json_each(:ids))"
# The best status among the openings that delivery d ends. A delivery that was thinned had been delivered.
_OPENING_STATUS = """(
    SELECT CASE WHEN opener.id IS NULL OR opener.was_delivered THEN 'delivered' ELSE opener.status END AS best
    FROM openings LEFT JOIN deliveries opener ON opener.id = delivery_id WHERE closed_by = d.id
    ORDER BY best = 'delivered' DESC, best = 'pending' DESC LIMIT 1
)"""
_DELIVERIES = (
    "SELECT d.id, receiver, status, error, attempts, first_tried_at, next_at, asked_to_wait, ends_incident,"
    f" coalesce(queued_at, at) AS queued_at, {_OPENING_STATUS} AS opening_status,"
    " e.id AS event_id, type, at, coalesce(payload, data) AS data"
    " FROM deliveries d CROSS JOIN events e ON number = event_number"
)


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
        ends_incident=ends_incident,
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


def held_ids(db: Database, ids: Collection[int]) -> set[int]:
    """Which of these deliveries wait for a mute to end."""
    return set(ids) & set(_held(db, utcnow()))


def due_receivers(db: Database, now: datetime) -> list[str]:
    """The receivers whose next delivery may be tried now."""
    rows = select(db, "SELECT DISTINCT receiver FROM deliveries WHERE status = 'pending'")
    heads = [head for row in rows for head in sendable(db, row["receiver"], now, limit=1)]
    return [head.receiver for head in heads if head.next_at is None or head.next_at <= now]


def sendable(db: Database, receiver: str, now: datetime, limit: int) -> list[Delivery]:
    """The oldest pending deliveries, without those that a mute holds."""
    where = f"status = 'pending' AND receiver = :receiver AND d.id NOT IN {_IDS} ORDER BY d.id LIMIT :limit"
    return _select(db, where, receiver=receiver, ids=_held(db, now), limit=limit)


def pending_of_site(db: Database, receiver: str, site: str | None) -> list[Delivery]:
    """The oldest first, with those that a mute holds."""
    where = "status = 'pending' AND receiver = :receiver AND site_id IS :site ORDER BY d.id"
    return _select(db, where, receiver=receiver, site=site_id(db, site))


def record_attempt(
    db: Database,
    ids: Sequence[int],
    now: datetime,
    error: str | None,
    next_at: datetime | None = None,
    *,
    asked_to_wait: bool = False,
) -> None:
    """An error without a next time is final."""
    status = "delivered"
    if error is not None:
        status = "pending" if next_at else "failed"
    execute(
        db,
        "UPDATE deliveries SET status = :status, attempts = attempts + 1,"
        " first_tried_at = coalesce(first_tried_at, :now), tried_at = :now, next_at = :next_at,"
        f" asked_to_wait = :asked, error = :error WHERE id IN {_IDS}",
        ids=list(ids),
        status=status,
        now=now,
        next_at=next_at,
        asked=asked_to_wait,
        error=error,
    )


def fail(db: Database, ids: Sequence[int], error: str) -> None:
    """Marks these as failed, without an attempt."""
    sql = f"UPDATE deliveries SET status = 'failed', next_at = NULL, error = :error WHERE id IN {_IDS}"
    execute(db, sql, ids=list(ids), error=error)


def fail_pending(db: Database, receiver: str, error: str) -> None:
    sql = "SELECT id FROM deliveries WHERE status = 'pending' AND receiver = :receiver"
    fail(db, [row["id"] for row in select(db, sql, receiver=receiver)], error)


def end_backoff(db: Database, receiver: str) -> None:
    sql = "UPDATE deliveries SET next_at = NULL WHERE status = 'pending' AND receiver = :receiver AND NOT asked_to_wait"
    execute(db, sql, receiver=receiver)


def send_again(db: Database, ids: Sequence[int] | None, pagers: Collection[str] = ()) -> int:
    """Queues these deliveries again, or all that failed, under the same event IDs. Returns how many.

    With a resolve, its failed opening is queued too, and with an opening, its failed resolve. On a pager, even a
    resolve that was delivered is queued again, because the new incident would otherwise never end.
    """
    which = "status = 'failed'" if ids is None else f"id IN {_IDS}"
    chosen = [row["id"] for row in select(db, f"SELECT id FROM deliveries WHERE {which}", ids=list(ids or []))]
    related = select(
        db,
        "SELECT delivery_id AS id FROM openings JOIN deliveries d ON d.id = closed_by"
        f" WHERE closed_by IN {_IDS} AND {_OPENING_STATUS} = 'failed'"
        " UNION SELECT closed_by FROM openings JOIN deliveries d ON d.id = closed_by"
        f" WHERE delivery_id IN {_IDS} AND (status = 'failed' OR d.receiver IN (SELECT value FROM json_each(:pagers)))",
        ids=chosen,
        pagers=list(pagers),
    )
    queued = [*chosen, *(row["id"] for row in related)]
    receivers = f"SELECT receiver FROM deliveries WHERE id IN {_IDS}"
    execute(db, f"DELETE FROM stopped_receivers WHERE receiver IN ({receivers})", ids=queued)
    execute(
        db,
        "UPDATE deliveries SET was_delivered = was_delivered OR status = 'delivered', status = 'pending',"
        f" attempts = 0, first_tried_at = NULL, next_at = NULL, asked_to_wait = 0 WHERE id IN {_IDS}",
        ids=queued,
    )
    return len(chosen)


def _held(db: Database, now: datetime) -> list[int]:
    where = "status = 'pending' AND site_id IN (SELECT site_id FROM mutes WHERE until > :now)"
    pending = _select(db, where, now=now)
    # The end of something that the receiver was sent is never held. Nor is a reminder of it, which must not come later.
    ends = [delivery.id for delivery in pending if delivery.opening_status == "delivered"]
    reminders = select(db, f"SELECT delivery_id FROM openings WHERE closed_by IN {_IDS}", ids=ends)
    exempt = {*ends, *(row["delivery_id"] for row in reminders)}
    return [
        delivery.id
        for delivery in pending
        if delivery.id not in exempt and mutes.of_site(db, delivery.event.site, now).covers(delivery.event)
    ]


def _select(db: Database, where: str, **parameters: object) -> list[Delivery]:
    return [
        Delivery(event=Event(id=row["event_id"], type=row["type"], timestamp=row["at"], data=row["data"]), **row)
        for row in select(db, f"{_DELIVERIES} WHERE {where}", **parameters)
    ]
