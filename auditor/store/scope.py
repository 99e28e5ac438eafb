"""Limits any query to one client's sites. Shared links and reports read the database only through `within`.

SQLite looks for a name among temporary views before it looks among the tables. So a view with each table's name hides
the other clients' rows from every query, and no query has to remember a filter.
"""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from sqlite_utils import Database

from auditor.store.rows import execute, scalar, select

P = ParamSpec("P")
T = TypeVar("T")

_OF_SITE = "site_id IN sites_in_scope"
_OF_PAGE = "EXISTS (SELECT 1 FROM temp.pages WHERE id = page_id)"
# Which rows a client may see. A table that is not listed here, such as deliveries, looks empty.
_VISIBLE_ROWS = {
    **dict.fromkeys(("pages", "tool_spans", "sweeps", "findings", "incidents", "tokens", "events"), _OF_SITE),
    **dict.fromkeys(("visits", "calls", "journey_steps", "screenshots"), _OF_PAGE),
    # Sites share definitions. One is found only by its hash, which a query takes from a site's own rows.
    "definitions": "1",
}


@dataclass(frozen=True)
class Scope:
    """The watched sites that have `tag`, and the sites in `urls`."""

    tag: str | None = None
    urls: Sequence[str] = ()


def within(
    db: Database, scope: Scope, query: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs
) -> T:
    """Runs a query as if the database held only the sites in scope, and they had no other tag."""
    db.execute("SAVEPOINT scope")
    try:
        _choose_sites(db, scope)
        for table, columns in _tables(db).items():
            rows = _sites(db, scope, list(columns)) if table == "sites" else _rows_of(table, columns)
            db.execute(f"CREATE TEMP VIEW {table} AS {rows}")
        return query(db, *args, **kwargs)
    finally:
        # The connection is used again by other queries, which must see everything.
        db.execute("ROLLBACK TO scope")
        db.execute("RELEASE scope")


def _choose_sites(db: Database, scope: Scope) -> None:
    db.execute("CREATE TEMP TABLE sites_in_scope (id INTEGER PRIMARY KEY)")
    execute(
        db,
        "INSERT INTO sites_in_scope SELECT id FROM main.sites WHERE url IN (SELECT value FROM json_each(:urls))"
        " OR (active AND :tag IN (SELECT value FROM json_each(tags)))",
        urls=list(scope.urls),
        tag=scope.tag,
    )


def _tables(db: Database) -> dict[str, dict[str, bool]]:
    """Each table's columns, and whether each column is part of the primary key."""
    sql = (
        "SELECT t.name AS table_name, c.name, c.pk FROM main.sqlite_master t, pragma_table_info(t.name, 'main') c"
        " WHERE t.type IN ('table', 'view') AND t.name NOT LIKE 'sqlite%'"
    )
    tables: dict[str, dict[str, bool]] = {}
    for row in select(db, sql):
        tables.setdefault(row["table_name"], {})[row["name"]] = bool(row["pk"])
    return tables


def _sites(db: Database, scope: Scope, columns: list[str]) -> str:
    # A view cannot have parameters, so SQLite quotes the value.
    tags = scalar(db, "SELECT quote(:tags)", tags=[scope.tag] if scope.tag else [])
    shown = ", ".join(f"{tags} AS tags" if column == "tags" else column for column in columns)
    return f"SELECT {shown} FROM main.sites WHERE id IN sites_in_scope"


def _rows_of(table: str, columns: dict[str, bool]) -> str:
    # A view has no rowid, and a table without a primary key is ordered by it.
    shown = "*" if any(columns.values()) else "rowid AS rowid, *"
    return f"SELECT {shown} FROM main.{table} WHERE {_VISIBLE_ROWS.get(table, '0')}"
