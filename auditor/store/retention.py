"""Thinning old history. Events and tool versions stay for ever."""

from datetime import datetime

from sqlite_utils import Database

from auditor.store.rows import execute, select, stamp

_DAY = 86_400_000
# Keeps each day's first row, and every row that differs from the one before.
_THIN = """
DELETE FROM {table} WHERE {owner} = :owner AND at IN (
    SELECT at FROM (
        SELECT at, summary, lag(summary) OVER (ORDER BY at) AS previous FROM (
            SELECT at, json_array(at / {day}, {state}, tools, passed, total) AS summary
            FROM {table} WHERE {owner} = :owner AND at >= :start AND at < :end
        )
    ) WHERE summary = previous
)
"""


def thin(db: Database, site: str, before: datetime) -> None:
    """Works on whole days, each once, so that it costs a sweep next to nothing."""
    own, start = db.execute("SELECT id, thinned_at FROM sites WHERE url = ?", [site]).fetchone()
    end = (stamp(before) or 0) // _DAY * _DAY
    if end <= start:
        return
    execute(
        db, _THIN.format(table="sweeps", owner="site_id", state="health", day=_DAY), owner=own, start=start, end=end
    )
    for page in select(db, "SELECT id FROM pages WHERE site_id = :own", own=own):
        sql = _THIN.format(table="visits", owner="page_id", state="status", day=_DAY)
        execute(db, sql, owner=page["id"], start=start, end=end)
    execute(
        db,
        "DELETE FROM deliveries WHERE +status = 'delivered'"
        " AND event_number IN (SELECT number FROM events WHERE site_id = :own AND at < :end)",
        own=own,
        end=end,
    )
    execute(db, "UPDATE sites SET thinned_at = :end WHERE id = :own", own=own, end=end)
