"""Events, and their deliveries to each receiver."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from datetime import datetime

from sqlite_utils import Database

from auditor.model.events import Event, FindingEvent
from auditor.store.rows import execute, insert, scalar, select
from auditor.store.state import site_id

_LOOK_AHEAD = 2000
_AMONG_IDS = "id IN (SELECT value FROM json_each(:ids))"


@dataclass(frozen=True)
class Delivery:
    id: int
    event: Event
    attempts: int
    first_tried_at: datetime | None
    next_at: datetime | None
    asked_to_wait: bool


def add_event(db: Database, event: Event, receivers: Collection[str]) -> None:
    """A muted event is kept as history, and goes to nobody."""
    own = site_id(db, event.site)
    data = event.data.model_dump(mode="json")
    number = insert(db, "events", id=event.id, site_id=own, type=event.type, at=event.timestamp, data=data)
    sql = "SELECT 1 FROM mutes WHERE site_id = :own AND rule IN ('', :rule) AND until > :now"
    muted = scalar(
        db, sql, own=own, rule=event.data.rule if isinstance(event.data, FindingEvent) else "", now=event.timestamp
    )
    for receiver in () if muted else receivers:
        insert(db, "deliveries", event_number=number, receiver=receiver)


def due_receivers(db: Database, now: datetime) -> list[str]:
    """Those whose oldest pending delivery may be tried now."""
    sql = "SELECT receiver, min(id), next_at FROM deliveries WHERE status = 'pending' GROUP BY receiver"
    return [row["receiver"] for row in select(db, sql) if row["next_at"] is None or row["next_at"] <= now]


def pending(db: Database, receiver: str, *, look_ahead: bool = False) -> list[Delivery]:
    """The oldest, or the oldest few thousand."""
    rows = select(
        db,
        "SELECT d.id, attempts, first_tried_at, next_at, asked_to_wait, e.id AS event_id, type, at, data"
        " FROM deliveries d JOIN events e ON number = event_number"
        " WHERE status = 'pending' AND receiver = :receiver ORDER BY d.id LIMIT :limit",
        receiver=receiver,
        limit=_LOOK_AHEAD if look_ahead else 1,
    )
    return [
        Delivery(
            event=Event(id=row.pop("event_id"), type=row.pop("type"), timestamp=row.pop("at"), data=row.pop("data")),
            **row,
        )
        for row in rows
    ]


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
    execute(
        db,
        "UPDATE deliveries SET status = :status, attempts = attempts + 1,"
        " first_tried_at = coalesce(first_tried_at, :now), tried_at = :now, next_at = :next_at,"
        f" asked_to_wait = :asked, error = :error WHERE {_AMONG_IDS}",
        ids=list(ids),
        status="delivered" if error is None else "pending" if next_at else "failed",
        now=now,
        next_at=next_at,
        asked=asked_to_wait,
        error=error,
    )


def stop_receiver(db: Database, receiver: str) -> None:
    insert(db, "stopped_receivers", receiver=receiver)


def is_stopped(db: Database, receiver: str) -> bool:
    return bool(scalar(db, "SELECT 1 FROM stopped_receivers WHERE receiver = :receiver", receiver=receiver))


def fail_pending(db: Database, receiver: str, error: str) -> None:
    sql = "UPDATE deliveries SET status = 'failed', next_at = NULL, error = :error"
    execute(db, f"{sql} WHERE status = 'pending' AND receiver = :receiver", receiver=receiver, error=error)


def send_again(db: Database, ids: Sequence[int] | None) -> int:
    """Queues these deliveries again, or all that failed, under the same event IDs. Returns how many."""
    which = "status = 'failed'" if ids is None else _AMONG_IDS
    chosen, receivers = list(ids or []), f"SELECT receiver FROM deliveries WHERE {which}"
    execute(db, f"DELETE FROM stopped_receivers WHERE receiver IN ({receivers})", ids=chosen)
    afresh = "status = 'pending', attempts = 0, first_tried_at = NULL, next_at = NULL, asked_to_wait = 0"
    return execute(db, f"UPDATE deliveries SET {afresh} WHERE {which}", ids=chosen)
