"""Mutes, and the findings that opened during them."""

from datetime import datetime

from sqlite_utils import Database

from auditor.model.events import Event, FindingEvent
from auditor.model.mutes import Mutes
from auditor.store.rows import execute, insert, select
from auditor.store.state import site_id


def set_mute(db: Database, site: str, rule: str, until: datetime | None) -> None:
    """An empty rule is the whole site. No date ends the mute."""
    site_number = site_id(db, site)
    execute(db, "DELETE FROM mutes WHERE site_id = :site AND rule = :rule", site=site_number, rule=rule)
    if until is None:
        return
    insert(db, "mutes", site_id=site_number, rule=rule, until=until)
    # The time for which a delivery is held must not use up its three days of retries, nor hold up its receiver.
    execute(
        db,
        "UPDATE deliveries SET first_tried_at = NULL, next_at = iif(asked_to_wait, next_at, NULL)"
        " WHERE status = 'pending' AND (SELECT site_id FROM events WHERE number = event_number) = :site",
        site=site_number,
    )


def of_site(db: Database, site: str | None, now: datetime) -> Mutes:
    rows = select(db, "SELECT rule FROM mutes WHERE site_id = :site AND until > :now", site=site_id(db, site), now=now)
    return Mutes(rules=frozenset(row["rule"] for row in rows))


def keep_opening(db: Database, event_number: int, finding: FindingEvent) -> None:
    """Keeps it for the end of the mute, in place of any earlier opening of the same finding."""
    site = site_id(db, finding.site)
    insert(db, "muted_openings", event_number=event_number, site_id=site, rule=finding.rule, key=finding.key)


def drop_opening(db: Database, finding: FindingEvent) -> None:
    sql = "DELETE FROM muted_openings WHERE site_id = :site AND key = :key"
    execute(db, sql, site=site_id(db, finding.site), key=finding.key)


def released_openings(db: Database, now: datetime) -> dict[int, Event]:
    """The kept openings that no mute covers any longer, by event number."""
    rows = select(
        db,
        "SELECT number, id, type, at AS timestamp, data"
        " FROM muted_openings kept CROSS JOIN events ON number = event_number WHERE NOT EXISTS"
        " (SELECT 1 FROM mutes WHERE site_id = kept.site_id AND rule IN ('', kept.rule) AND until > :now)"
        " ORDER BY event_number",
        now=now,
    )
    return {row["number"]: Event.model_validate(row) for row in rows}
