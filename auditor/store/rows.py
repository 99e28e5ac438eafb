"""Converting between rows and Python values: times, JSON columns, and pages of results."""

import json
from datetime import UTC, datetime, timedelta
from typing import Any, NamedTuple

from sqlite_utils import Database

from auditor.model.base import Json

_EPOCH, _MILLISECOND = datetime(1970, 1, 1, tzinfo=UTC), timedelta(milliseconds=1)
_TIME_COLUMNS = ("at", "since", "until", "expires", "timestamp")
_JSON_COLUMNS = ("data", "tags", "definition")


class Paging(NamedTuple):
    number: int = 1
    size: int = 25


class Paged(NamedTuple):
    items: list[Json]
    more: bool


def to_milliseconds(moment: datetime | None) -> int | None:
    return None if moment is None else (moment - _EPOCH) // _MILLISECOND


def select(db: Database, sql: str, /, **parameters: object) -> list[Json]:
    """Rows with their times and JSON decoded, by the names of the columns."""
    cursor = db.execute(sql, _bound(parameters))
    names = [column[0] for column in cursor.description]
    return [{name: _decoded(name, value) for name, value in zip(names, row, strict=True)} for row in cursor]


def select_page(db: Database, sql: str, paging: Paging, /, **parameters: object) -> Paged:
    offset = (paging.number - 1) * paging.size
    found = select(db, f"{sql} LIMIT :limit OFFSET :offset", limit=paging.size + 1, offset=offset, **parameters)
    return Paged(found[: paging.size], len(found) > paging.size)


def execute(db: Database, sql: str, /, **parameters: object) -> int:
    """Returns the number of rows that it changed."""
    return db.execute(sql, _bound(parameters)).rowcount


def scalar(db: Database, sql: str, /, **parameters: object) -> Any:
    row = db.execute(sql, _bound(parameters)).fetchone()
    return row[0] if row else None


def insert(db: Database, table: str, /, **columns: object) -> int:
    """Adds a row, or replaces the one with its key, and returns its row ID."""
    sql = f"INSERT OR REPLACE INTO {table} ({', '.join(columns)}) VALUES ({', '.join(f':{name}' for name in columns)})"
    return db.execute(sql, _bound(columns)).lastrowid or 0


def _bound(parameters: dict[str, object]) -> dict[str, object]:
    return {name: _encoded(value) for name, value in parameters.items()}


def _encoded(value: object) -> object:
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, separators=(",", ":"))
    return to_milliseconds(value) if isinstance(value, datetime) else value


def _decoded(name: str, value: Any) -> Any:
    if value is not None and name.rpartition("_")[2] in _TIME_COLUMNS:
        return _EPOCH + value * _MILLISECOND
    return json.loads(value) if value is not None and name in _JSON_COLUMNS else value
