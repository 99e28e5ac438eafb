"""Thinning old history. Incidents, real changes of tools and the events that could be sent stay for ever."""

from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from auditor.store.rows import execute, select, to_milliseconds

_DAY = 86_400_000


class _Series(NamedTuple):
    """The rows of one table over time."""

    table: str
    owner: str
    """The column that names the site or the page."""
    key: str
    """The columns that, with `at`, identify a row."""
    values: str
    """A row is kept if one of these columns differs from the row before."""


_SWEEPS = _Series("sweeps", "site_id", "site_id", "health, available, tools, passed, total")
_VISITS = _Series("visits", "page_id", "page_id", "status, tools, passed, total")
_CALLS = _Series("calls", "page_id", "page_id, tool, position", "outcome")
_STEPS = _Series("journey_steps", "page_id", "page_id, screen, number", "outcome")
# Keeps each day's first row, and every row that differs from the one before.
_THIN = """
DELETE FROM {table} WHERE ({key}, at) IN (
    SELECT {key}, at FROM (
        SELECT {key}, at, summary, lag(summary) OVER (PARTITION BY {key} ORDER BY at) AS previous FROM (
            SELECT {key}, at, json_array(at / {day}, {values}) AS summary
            FROM {table} WHERE {owner} = :owner AND at >= :start AND at < :end
        )
    ) WHERE summary = previous
)
"""


def thin(db: Database, site: str, before: datetime) -> None:
    """Works on whole days, each once, so that it adds almost nothing to a sweep."""
    site_id, start = db.execute("SELECT id, thinned_at FROM sites WHERE url = ?", [site]).fetchone()
    end = (to_milliseconds(before) or 0) // _DAY * _DAY
    if end <= start:
        return
    page_ids = [row["id"] for row in select(db, "SELECT id FROM pages WHERE site_id = :site_id", site_id=site_id)]
    for series, owners in ((_SWEEPS, [site_id]), (_VISITS, page_ids), (_CALLS, page_ids), (_STEPS, page_ids)):
        for owner in owners:
            execute(db, _THIN.format(**series._asdict(), day=_DAY), owner=owner, start=start, end=end)
    for sql in (
        "DELETE FROM deliveries WHERE +status = 'delivered'"
        " AND event_number IN (SELECT number FROM events WHERE site_id = :site_id AND at < :end)",
        "DELETE FROM events WHERE site_id = :site_id AND at < :end AND suppressed IN ('noise', 'flapping')",
        "UPDATE sites SET thinned_at = :end WHERE id = :site_id",
    ):
        execute(db, sql, site_id=site_id, end=end)
