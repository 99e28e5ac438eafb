"""Which sites share a script or a frame. A source is its address without the version."""

from collections.abc import Collection
from datetime import datetime, timedelta

from sqlite_utils import Database

from auditor.store.rows import execute, select
from auditor.store.state import site_id

# One script may serve each site its own live data. Then a change on one says nothing about the others.
_WAIT_AFTER_NEEDLESS_SWEEP = timedelta(hours=1)


def save_sources(db: Database, site: str, sources: Collection[str]) -> None:
    values = {"site_id": site_id(db, site), "sources": list(sources)}
    listed = "SELECT value FROM json_each(:sources)"
    execute(db, f"DELETE FROM site_sources WHERE site_id = :site_id AND source NOT IN ({listed})", **values)
    execute(
        db, f"INSERT OR IGNORE INTO site_sources (site_id, source) SELECT :site_id, value FROM ({listed})", **values
    )


def sites_with_source(db: Database, source: str) -> list[str]:
    sql = "SELECT url FROM site_sources JOIN sites ON id = site_id WHERE active AND source = :source ORDER BY url"
    return [row["url"] for row in select(db, sql, source=source)]


def sites_to_sweep_for(db: Database, site: str, changed: Collection[str], now: datetime) -> list[str]:
    """After a sweep that showed changes in these sources: the other sites that have one of them.

    A site that was itself swept for such a change calls for no more, or the sites would sweep each other for ever.
    """
    values = {"site_id": site_id(db, site), "changed": list(changed), "now": now}
    is_changed = "source IN (SELECT value FROM json_each(:changed))"
    others = select(
        db,
        f"UPDATE site_sources SET asked_at = :now, is_waiting = 1 WHERE site_id != :site_id AND {is_changed}"
        " AND source NOT IN (SELECT source FROM site_sources"
        "   WHERE site_id = :site_id AND (is_waiting OR asked_at >= :long_ago))"
        " AND coalesce(asked_at, 0) < :long_ago AND site_id IN (SELECT id FROM sites WHERE active)"
        " RETURNING (SELECT url FROM sites WHERE id = site_id) AS url",
        long_ago=now - _WAIT_AFTER_NEEDLESS_SWEEP,
        **values,
    )
    execute(
        db,
        f"UPDATE site_sources SET is_waiting = 0, asked_at = iif({is_changed}, NULL, asked_at)"
        " WHERE site_id = :site_id AND asked_at NOT NULL",
        **values,
    )
    return sorted({row["url"] for row in others})
