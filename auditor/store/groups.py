"""Queries on the events that have one cause."""

from collections.abc import Collection
from datetime import datetime
from typing import NamedTuple

from sqlite_utils import Database

from auditor.model.events import FindingEvent
from auditor.store.rows import scalar, select
from auditor.store.state import site_id


class Told(NamedTuple):
    """The messages that a receiver has had about one group."""

    sites: int
    first_at: datetime
    last_at: datetime


def latest_key(db: Database, cause: str) -> str | None:
    # The range is that of the keys which start with the cause and a hyphen.
    sql = "SELECT max(group_key) FROM events WHERE group_key > :cause || '-' AND group_key < :cause || '.'"
    key: str | None = scalar(db, sql, cause=cause)
    return key


def key_for(db: Database, cause: str, site: str | None) -> str:
    """The key of the cause's latest occurrence. A cause that comes to the same site again is a new occurrence."""
    latest = latest_key(db, cause)
    sql = "SELECT 1 FROM events WHERE group_key = :key AND site_id = :site"
    if latest and not scalar(db, sql, key=latest, site=site_id(db, site)):
        return latest
    occurrence = int(latest.rpartition("-")[2]) + 1 if latest else 1
    return f"{cause}-{occurrence:06}"


def key_of_opening(db: Database, finding: FindingEvent) -> str | None:
    key: str | None = scalar(
        db,
        "SELECT group_key FROM events WHERE site_id IS :site AND +type = 'finding.opened' AND suppressed IS NULL"
        " AND json_extract(data, '$.rule') = :rule AND json_extract(data, '$.subject') = :subject"
        " ORDER BY number DESC LIMIT 1",
        site=site_id(db, finding.site),
        rule=finding.rule,
        subject=finding.subject,
    )
    return key


def sites_in(db: Database, keys: Collection[str]) -> list[str]:
    sql = (
        "SELECT url FROM sites"
        " WHERE id IN (SELECT site_id FROM events WHERE group_key IN (SELECT value FROM json_each(:keys)))"
    )
    return [row["url"] for row in select(db, sql, keys=list(keys))]


def any_unswept(db: Database, sites: Collection[str], since: datetime) -> bool:
    sql = "SELECT 1 FROM sites WHERE url IN (SELECT value FROM json_each(:sites)) AND swept_at < :since"
    return bool(scalar(db, sql, sites=list(sites), since=since))


def told(db: Database, receiver: str, topic: str) -> Told | None:
    (row,) = select(
        db,
        "SELECT count(DISTINCT site_id) AS sites, min(tried_at) AS first_at, max(tried_at) AS last_at"
        " FROM deliveries JOIN events ON number = event_number WHERE topic = :topic AND receiver = :receiver",
        receiver=receiver,
        topic=topic,
    )
    return Told(**row) if row["sites"] else None
