"""Queries on the events that have one cause."""

from sqlite_utils import Database

from auditor.model.events import FindingEvent
from auditor.store.rows import scalar
from auditor.store.state import site_id


def key_for(db: Database, cause: str, site: str | None) -> str:
    """The key of the cause's latest occurrence. A cause that comes to the same site again is a new occurrence."""
    # The range is that of the keys which start with the cause and a hyphen.
    sql = "SELECT max(group_key) FROM events WHERE group_key > :cause || '-' AND group_key < :cause || '.'"
    latest: str | None = scalar(db, sql, cause=cause)
    sql = "SELECT 1 FROM events WHERE group_key = :key AND site_id = :site"
    if latest and not scalar(db, sql, key=latest, site=site_id(db, site)):
        return latest
    occurrence = int(latest.rpartition("-")[2]) + 1 if latest else 1
    return f"{cause}-{occurrence:06}"


def key_of_opening(db: Database, finding: FindingEvent) -> str | None:
    key: str | None = scalar(
        db,
        "SELECT group_key FROM events WHERE site_id IS :site AND +type = 'finding.opened'"
        " AND json_extract(data, '$.rule') = :rule AND json_extract(data, '$.subject') = :subject"
        " ORDER BY number DESC LIMIT 1",
        site=site_id(db, finding.site),
        rule=finding.rule,
        subject=finding.subject,
    )
    return key
