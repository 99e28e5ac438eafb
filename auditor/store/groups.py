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


def key_for(db: Database, cause: str, site: str | None, changed_pages: Collection[str]) -> str:
    """The key of the cause's latest occurrence. A cause that returns, to one site or after its fix, is a new one."""
    latest = latest_key(db, cause)
    if latest and not (_comes_again(db, latest, site, changed_pages) or _is_fixed(db, latest)):
        return latest
    occurrence = int(latest.rpartition("-")[2]) + 1 if latest else 1
    return f"{cause}-{occurrence:06}"


def _comes_again(db: Database, key: str, site: str | None, changed_pages: Collection[str]) -> bool:
    """A change that only reaches more of a site's pages, as when their caches expire, is still the same one."""
    sql = "SELECT type, data FROM events WHERE group_key = :key AND site_id = :site"
    earlier = select(db, sql, key=key, site=site_id(db, site))
    pages = {page for row in earlier for change in row["data"].get("changes", []) for page in change["pages"]}
    if not (pages and changed_pages):
        return bool(earlier)
    return not pages.isdisjoint(changed_pages) or any(row["type"] == "finding.resolved" for row in earlier)


def _is_fixed(db: Database, key: str) -> bool:
    """On every site that it had reached. An acceptance does not count, since the cause is still there."""
    sql = (
        "SELECT json_extract(data, '$.resolution') FROM events"
        " WHERE number = (SELECT max(number) FROM events WHERE group_key = :key)"
    )
    if scalar(db, sql, key=key) != "fixed":
        return False
    sites_with = "SELECT site_id FROM events WHERE group_key = :key AND +type = 'finding.{}'".format
    return not scalar(db, f"{sites_with('opened')} EXCEPT {sites_with('resolved')}", key=key)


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


def open_on(db: Database, sites: Collection[str]) -> list[str]:
    """The groups that have come to these sites since an error opened which is still open."""
    sql = (
        "SELECT DISTINCT group_key FROM sites JOIN incidents ON incidents.site_id = sites.id"
        " JOIN events USING (site_id)"
        " WHERE url IN (SELECT value FROM json_each(:sites)) AND until IS NULL AND at >= since AND group_key NOT NULL"
    )
    return [row["group_key"] for row in select(db, sql, sites=list(sites))]


def sources_of(db: Database, key: str) -> set[str]:
    """The scripts and frames in which the group's findings lie."""
    sql = "SELECT DISTINCT json_extract(data, '$.source') AS source FROM events WHERE group_key = :key"
    return {row["source"] for row in select(db, sql, key=key) if row["source"]}


def any_unswept(db: Database, sites: Collection[str], since: datetime) -> bool:
    sql = "SELECT 1 FROM sites WHERE url IN (SELECT value FROM json_each(:sites)) AND swept_at < :since"
    return bool(scalar(db, sql, sites=list(sites), since=since))


def told(db: Database, receiver: str, topic: str, apart_from: Collection[str | None]) -> Told | None:
    """The sites of the message at hand do not count, so that none is counted twice and a lone one does not wait."""
    (row,) = select(
        db,
        "SELECT count(DISTINCT site_id) AS sites, min(tried_at) AS first_at, max(tried_at) AS last_at"
        " FROM deliveries JOIN events ON number = event_number WHERE topic = :topic AND receiver = :receiver"
        " AND site_id NOT IN (SELECT id FROM sites WHERE url IN (SELECT value FROM json_each(:sites)))",
        sites=list(apart_from),
        receiver=receiver,
        topic=topic,
    )
    return Told(**row) if row["sites"] else None
