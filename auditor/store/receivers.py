"""The receivers that we know, those that are failing or stopped, and giving one's alerts to another."""

from collections.abc import Collection
from datetime import datetime

from sqlite_utils import Database

from auditor.model.deliveries import FailingReceiver, KnownReceiver
from auditor.store.rows import execute, insert, scalar, select

_ALERTS = "SELECT receiver, event_number FROM deliveries UNION ALL SELECT receiver, event_number FROM openings"
_UNFINISHED = (
    "SELECT receiver FROM deliveries WHERE status IN ('pending', 'failed')"
    " UNION SELECT receiver FROM openings WHERE closed_by IS NULL"
)


def known(db: Database) -> dict[str, KnownReceiver]:
    return {row["receiver"]: KnownReceiver(**row) for row in select(db, "SELECT * FROM receivers")}


def remember(db: Database, receiver: KnownReceiver) -> None:
    insert(db, "receivers", **dict(receiver))


def forget(db: Database, receiver: str) -> None:
    execute(db, "DELETE FROM receivers WHERE receiver = :receiver", receiver=receiver)
    note_success(db, receiver)


def unfinished(db: Database) -> set[str]:
    """The receivers that have an undelivered alert, or an opening whose end is still to come."""
    return {row["receiver"] for row in select(db, _UNFINISHED)}


def sites_of(db: Database, receiver: str) -> dict[str | None, list[str]]:
    """The sites that its alerts are about, each with its tags. None is the monitor itself."""
    sql = (
        f"SELECT DISTINCT url, tags FROM ({_ALERTS}) JOIN events ON number = event_number"
        " LEFT JOIN sites ON sites.id = site_id WHERE receiver = :receiver"
    )
    return {row["url"]: row["tags"] or [] for row in select(db, sql, receiver=receiver)}


def move(db: Database, old: str, new: str, sites: Collection[str | None]) -> None:
    """Gives the deliveries and openings of these sites to another receiver."""
    for table in ("deliveries", "openings"):
        execute(
            db,
            f"UPDATE {table} SET receiver = :new WHERE receiver = :old"
            " AND coalesce((SELECT url FROM events JOIN sites ON sites.id = events.site_id"
            " WHERE number = event_number), '') IN (SELECT value FROM json_each(:sites))",
            old=old,
            new=new,
            sites=[site or "" for site in sites],
        )


def start_afresh(db: Database, receiver: str) -> None:
    """For a receiver with a new URL, to which the answers of the old one do not apply."""
    note_success(db, receiver)
    execute(
        db,
        "UPDATE deliveries SET first_tried_at = NULL, next_at = NULL, asked_to_wait = 0, error = NULL"
        " WHERE status = 'pending' AND receiver = :receiver",
        receiver=receiver,
    )


def drop(db: Database, receiver: str) -> int:
    """Deletes its undelivered alerts, and returns how many. The ends of its openings will not be queued."""
    execute(db, "DELETE FROM openings WHERE receiver = :receiver", receiver=receiver)
    execute(
        db,
        "UPDATE events SET unsent_reason = 'dropped' WHERE number IN"
        " (SELECT event_number FROM deliveries WHERE status IN ('pending', 'failed') AND receiver = :receiver)",
        receiver=receiver,
    )
    forget(db, receiver)
    sql = "DELETE FROM deliveries WHERE status IN ('pending', 'failed') AND receiver = :receiver"
    return execute(db, sql, receiver=receiver)


def failing(db: Database, configured: Collection[str]) -> list[FailingReceiver]:
    """The receivers whose latest attempt failed, and those that have left the config while alerts wait for them.

    The one that has failed for longest is first.
    """
    rows = select(
        db,
        "SELECT receiver, since, error, receiver IN (SELECT receiver FROM stopped_receivers) AS stopped,"
        " (SELECT count(*) FROM deliveries WHERE status = 'pending' AND receiver = f.receiver) AS pending,"
        " (SELECT count(*) FROM deliveries WHERE status = 'failed' AND receiver = f.receiver) AS failed"
        " FROM failing_receivers f ORDER BY since",
    )
    found = [FailingReceiver(**row, removed=row["receiver"] not in configured) for row in rows]
    return [each for each in found if each.pending or not each.removed]


def with_pending(db: Database) -> set[str]:
    return {row["receiver"] for row in select(db, "SELECT DISTINCT receiver FROM deliveries WHERE status = 'pending'")}


def errors(db: Database) -> dict[str, str]:
    return {row["receiver"]: row["error"] for row in select(db, "SELECT receiver, error FROM failing_receivers")}


def note_failure(db: Database, receiver: str, error: str, now: datetime) -> None:
    execute(
        db,
        "INSERT INTO failing_receivers VALUES (:receiver, :now, :error)"
        " ON CONFLICT (receiver) DO UPDATE SET error = :error",
        receiver=receiver,
        now=now,
        error=error,
    )


def note_success(db: Database, receiver: str) -> None:
    execute(db, "DELETE FROM failing_receivers WHERE receiver = :receiver", receiver=receiver)
    execute(db, "DELETE FROM stopped_receivers WHERE receiver = :receiver", receiver=receiver)


def stop(db: Database, receiver: str) -> None:
    insert(db, "stopped_receivers", receiver=receiver)


def why_stopped(db: Database, receiver: str) -> str | None:
    sql = "SELECT error FROM stopped_receivers JOIN failing_receivers USING (receiver) WHERE receiver = :receiver"
    error: str | None = scalar(db, sql, receiver=receiver)
    return error
