"""The receivers that are failing, and those that are stopped."""

from collections.abc import Collection
from datetime import datetime

from sqlite_utils import Database

from auditor.model.deliveries import FailingReceiver
from auditor.store.rows import execute, insert, scalar, select


def failing(db: Database, receivers: Collection[str]) -> list[FailingReceiver]:
    """Which of these receivers failed on their latest attempt. The one that has failed for longest is first."""
    rows = select(
        db,
        "SELECT receiver, since, error, receiver IN (SELECT receiver FROM stopped_receivers) AS stopped,"
        " (SELECT count(*) FROM deliveries WHERE status = 'pending' AND receiver = f.receiver) AS pending,"
        " (SELECT count(*) FROM deliveries WHERE status = 'failed' AND receiver = f.receiver) AS failed"
        " FROM failing_receivers f ORDER BY since",
    )
    return [FailingReceiver(**row) for row in rows if row["receiver"] in receivers]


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


def stop(db: Database, receiver: str, url_hash: str) -> None:
    insert(db, "stopped_receivers", receiver=receiver, url_hash=url_hash)


def why_stopped(db: Database, receiver: str, url_hash: str) -> str | None:
    """None if it is not stopped, or has been given another URL since."""
    error: str | None = scalar(
        db,
        "SELECT error FROM stopped_receivers JOIN failing_receivers USING (receiver)"
        " WHERE receiver = :receiver AND coalesce(url_hash, :url_hash) = :url_hash",
        receiver=receiver,
        url_hash=url_hash,
    )
    return error
