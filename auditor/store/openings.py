"""The findings and lost tools that were queued for each receiver, so that the same receivers are sent their end."""

import json
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlite_utils import Database

from auditor.model.events import Event
from auditor.store.rows import execute, insert, scalar, select
from auditor.store.state import site_id

Kind = Literal["finding", "loss"]
_OPEN = "SELECT id, receiver, site_id, key, pages, event_number FROM openings o WHERE closed_by IS NULL"


class Opening(NamedTuple):
    id: int
    receiver: str
    site_id: int | None
    key: str
    """A finding's key, or a lost tool's name."""
    pages: list[str]
    """The pages that a lost tool has not yet come back to."""
    event_number: int


def add(db: Database, delivery: int, kind: Kind, key: str, pages: Sequence[str] = ()) -> None:
    execute(
        db,
        "INSERT INTO openings (site_id, kind, key, pages, event_number, receiver, delivery_id)"
        " SELECT site_id, :kind, :key, :pages, number, receiver, d.id"
        " FROM deliveries d JOIN events ON number = event_number WHERE d.id = :delivery",
        delivery=delivery,
        kind=kind,
        key=key,
        pages=list(pages),
    )


def find(db: Database, site: str | None, kind: Kind, keys: Collection[str]) -> list[Opening]:
    """The openings that have not been closed, for all receivers."""
    where = "site_id IS :site AND kind = :kind AND key IN (SELECT value FROM json_each(:keys))"
    return _select(db, where, site=site_id(db, site), kind=kind, keys=list(keys))


def without_finding(db: Database, receivers: Collection[str]) -> list[Opening]:
    """The openings whose finding has ended without a resolve, as when another finding took its place."""
    where = (
        "receiver IN (SELECT value FROM json_each(:receivers)) AND kind = 'finding' AND NOT EXISTS ("
        " SELECT 1 FROM findings WHERE site_id IS o.site_id"
        " AND rule || ' ' || severity || ' ' || json_extract(data, '$.subject') = o.key)"
    )
    return _select(db, where, receivers=list(receivers))


def is_last_of_event(db: Database, opening: Opening) -> bool:
    """Whether its receiver has no other opening left from the same event."""
    sql = f"{_OPEN} AND event_number = :event AND receiver = :receiver AND id != :id"
    return scalar(db, sql, event=opening.event_number, receiver=opening.receiver, id=opening.id) is None


def close(db: Database, opening: Opening, delivery: int | None) -> None:
    """Records the delivery that ends it. If there is none, the opening is deleted."""
    if delivery is None:
        execute(db, "DELETE FROM openings WHERE id = :id", id=opening.id)
    else:
        execute(db, "UPDATE openings SET closed_by = :delivery WHERE id = :id", id=opening.id, delivery=delivery)


def split_off(db: Database, opening: Opening, pages: Sequence[str]) -> None:
    """Copies a loss for the pages that its tool is still missing from."""
    _copy(db, opening.id, pages=list(pages))


def unassigned(db: Database) -> dict[int, Event]:
    """The openings of an older release whose deliveries were thinned, with their events."""
    rows = select(
        db,
        "SELECT o.id AS opening, e.id, type, at AS timestamp, data"
        " FROM openings o JOIN events e ON number = event_number WHERE receiver IS NULL AND closed_by IS NULL",
    )
    return {row["opening"]: Event.model_validate(row) for row in rows}


def assign(db: Database, opening: int, receivers: Collection[str]) -> None:
    """Assumes that these receivers got it. For a receiver whose delivery is still stored, that record counts."""
    sql = "SELECT receiver FROM deliveries WHERE event_number = (SELECT event_number FROM openings WHERE id = :id)"
    on_record = {row["receiver"] for row in select(db, sql, id=opening)}
    for receiver in set(receivers) - on_record:
        _copy(db, opening, receiver=receiver)
    execute(db, "DELETE FROM openings WHERE id = :id", id=opening)


def _copy(db: Database, opening: int, **changes: object) -> None:
    (row,) = select(db, "SELECT * FROM openings WHERE id = :id", id=opening)
    insert(db, "openings", **(row | {"id": None} | changes))


def _select(db: Database, where: str, **parameters: object) -> list[Opening]:
    rows = select(db, f"{_OPEN} AND {where} ORDER BY id", **parameters)
    return [Opening(**(row | {"pages": json.loads(row["pages"])})) for row in rows]
