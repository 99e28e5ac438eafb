"""The format of the database. Each file in sql/ is one migration; a released one is never edited."""

import sqlite3
from collections.abc import Callable
from importlib.resources import files

from sqlite_utils import Database, Migrations

from auditor.store.upgrades.field_noise import convert_field_noise
from auditor.store.upgrades.first_release import upgrade_first_release
from auditor.store.upgrades.incident_keys import store_incident_keys
from auditor.store.upgrades.screens import split_screens
from auditor.store.upgrades.sources import fill_site_sources

MIGRATIONS = Migrations("auditor")
_SCRIPTS = {file.name.removesuffix(".sql"): file for file in (files("auditor.store") / "sql").iterdir()}
_DATA_UPGRADES = {
    "0002_incidents": upgrade_first_release,
    "0003_alerts": store_incident_keys,
    "0003_field_noise": convert_field_noise,
    "0003_schedule": fill_site_sources,
    "0003_tracking": split_screens,
}
"""What SQL cannot do, by the name of the migration that it follows."""


def _migration(name: str) -> Callable[[Database], None]:
    def migrate(db: Database) -> None:
        # Statement by statement, because executescript would commit the migration's transaction.
        statement = ""
        for line in _SCRIPTS[name].read_text("utf-8").splitlines(keepends=True):
            statement += line
            if sqlite3.complete_statement(statement):
                db.execute(statement)
                statement = ""
        if upgrade := _DATA_UPGRADES.get(name):
            upgrade(db)

    return migrate


for _name in sorted(_SCRIPTS):
    MIGRATIONS(name=_name)(_migration(_name))


def why_unusable(db: Database) -> str | None:
    """Why this release must leave the database alone. Reads only."""
    applied = {migration.name for migration in MIGRATIONS.applied(db)}
    if applied - _SCRIPTS.keys():
        return "it was written by a newer release; upgrade webmcp-auditor"
    if not applied and set(db.table_names()) - {MIGRATIONS.migrations_table}:
        return "it belongs to another program"
    return None
