"""The findings and lost tools that were queued for each receiver, so that the same receivers are sent their end."""

import json
from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from sqlite_utils import Database

from auditor.store.rows import execute, insert, scalar, select
from auditor.store.state import site_id

Kind = Literal["finding", "loss"]
_OPEN = "SELECT id, receiver, key, pages, event_number, incident FROM openings o WHERE closed_by IS NULL"
_VALUES = "(SELECT value FROM json_each(:values))"


class Opening(NamedTuple):
    id: int
    receiver: str
    key: str
    """A finding's key, or a lost tool's name."""
    pages: list[str]
    """The pages that a lost tool has not yet come back to."""
    event_number: int
    incident: str | None


def add(db: Database, event_number: int, delivery: int, kind: Kind, key: str, pages: Sequence[str] = ()) -> None:
    """The delivery is another event's if this one has joined that event's incident."""
    execute(
        db,
        "INSERT INTO openings (site_id, kind, key, pages, event_number, receiver, delivery_id, incident, account)"
        " SELECT site_id, :kind, :key, :pages, number, receiver, d.id, incident,"
        " (SELECT account FROM openings WHERE delivery_id = d.id)"
        " FROM deliveries d, events WHERE d.id = :delivery AND number = :event",
        event=event_number,
        delivery=delivery,
        kind=kind,
        key=key,
        pages=list(pages),
    )


def find(db: Database, site: str | None, kind: Kind, keys: Collection[str]) -> list[Opening]:
    """The openings that have not been closed, for all receivers."""
    where = f"site_id IS :site AND kind = :kind AND key IN {_VALUES}"
    return _select(db, where, site=site_id(db, site), kind=kind, values=list(keys))


def losses(db: Database, site: str) -> list[Opening]:
    return _select(db, "site_id = :site AND kind = 'loss'", site=site_id(db, site))


def outlived(db: Database, receivers: Collection[str]) -> list[Opening]:
    """The openings whose site is no longer watched, or whose finding has ended without a resolve."""
    where = (
        f"receiver IN {_VALUES} AND (site_id IN (SELECT id FROM sites WHERE NOT active)"
        " OR kind = 'finding' AND NOT EXISTS (SELECT 1 FROM findings WHERE site_id IS o.site_id"
        " AND rule || ' ' || severity || ' ' || json_extract(data, '$.subject') = o.key))"
    )
    return _select(db, where, values=list(receivers))


def count_in_incident(db: Database, receiver: str, incident: str | None) -> int:
    sql = "SELECT count(*) FROM openings WHERE closed_by IS NULL AND incident = :incident AND receiver = :receiver"
    return int(scalar(db, sql, receiver=receiver, incident=incident))


def close(db: Database, opening: Opening, delivery: int | None) -> None:
    """Records the delivery that ends it. If there is none, the opening is deleted."""
    if delivery is None:
        execute(db, "DELETE FROM openings WHERE id = :id", id=opening.id)
    else:
        execute(db, "UPDATE openings SET closed_by = :delivery WHERE id = :id", id=opening.id, delivery=delivery)


def split_off(db: Database, opening: Opening, pages: Sequence[str]) -> None:
    """Copies a loss for the pages that its tool is still missing from."""
    (row,) = select(db, "SELECT * FROM openings WHERE id = :id", id=opening.id)
    insert(db, "openings", **(row | {"id": None, "pages": list(pages)}))


def set_account(db: Database, deliveries: Collection[int], account: str) -> None:
    sql = f"UPDATE openings SET account = :account WHERE delivery_id IN {_VALUES}"
    execute(db, sql, values=list(deliveries), account=account)


def accounts(db: Database, resolve: int) -> list[str]:
    """Where the incident that this delivery ends was opened, as far as that is known."""
    sql = "SELECT DISTINCT account FROM openings WHERE closed_by = :resolve AND account NOT NULL"
    return [row["account"] for row in select(db, sql, resolve=resolve)]


def _select(db: Database, where: str, **parameters: object) -> list[Opening]:
    rows = select(db, f"{_OPEN} AND {where} ORDER BY id", **parameters)
    return [Opening(**(row | {"pages": json.loads(row["pages"])})) for row in rows]
