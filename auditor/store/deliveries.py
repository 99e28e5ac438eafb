"""Deliveries as the dashboard, the API and the commands list them. `data` is what this receiver is really sent."""

from sqlite_utils import Database

from auditor.model.base import Json
from auditor.store import outbox
from auditor.store.rows import Paged, Paging, select, select_page

_DELIVERIES = (
    "SELECT d.id, receiver, status, attempts, tried_at, next_at, waits_until, error, ends_incident, e.id AS event_id,"
    " type, at, coalesce(payload, data) AS data, (SELECT name FROM sites WHERE sites.id = site_id) AS site_name"
    " FROM deliveries d JOIN events e ON number = event_number"
)
_SELECTIONS = {
    "": "1",
    "undelivered": "status IN ('pending', 'failed')",
    "failing": "status IN ('pending', 'failed')"
    " AND (status = 'failed' OR error NOT NULL OR receiver IN (SELECT receiver FROM failing_receivers))",
}


def list_deliveries(db: Database, paging: Paging, status: str = "") -> Paged:
    """`status` may also be `undelivered` (pending or failed), or `failing` (those that do not get through)."""
    where = _SELECTIONS.get(status, "status = :status")
    chosen = f"SELECT id FROM deliveries WHERE {where} ORDER BY id DESC LIMIT :limit + :offset"
    found = select_page(db, f"{_DELIVERIES} WHERE d.id IN ({chosen}) ORDER BY d.id DESC", paging, status=status)
    return Paged(_with_held(db, found.items), found.more)


def of_event(db: Database, event_id: str) -> list[Json]:
    return _with_held(db, select(db, f"{_DELIVERIES} WHERE e.id = :id", id=event_id))


def count_undelivered(db: Database) -> dict[str, int]:
    """Those that wait for a mute to end, or for their group's summary, are `held` and not `pending`."""
    rows = select(
        db,
        "SELECT iif(waits_until NOT NULL OR id IN (SELECT value FROM json_each(:held)), 'held', status) AS kind,"
        " count(*) AS number FROM deliveries WHERE status IN ('pending', 'failed') GROUP BY kind",
        held=outbox.held_ids(db),
    )
    return {"pending": 0, "held": 0, "failed": 0} | {row["kind"]: row["number"] for row in rows}


def _with_held(db: Database, rows: list[Json]) -> list[Json]:
    """Adds `held`: whether it waits for a mute to end."""
    held = set(outbox.held_ids(db)) if any(row["status"] == "pending" for row in rows) else set()
    return [row | {"held": row["id"] in held} for row in rows]
