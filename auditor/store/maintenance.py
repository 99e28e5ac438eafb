"""Checking and copying a database that may be in use."""

import contextlib
import os
import sqlite3
import tempfile
from pathlib import Path

from sqlite_utils import Database

from auditor.store.database import StoreError, as_store_error, connect, require_database
from auditor.store.migrations import why_unusable


def check(path: Path) -> None:
    """Raises if this release could not use the database. Changes nothing."""
    nearest = next(each for each in (path, *path.parents) if each.exists())
    if not all(os.access(each, os.W_OK) for each in (nearest, path.parent) if each.exists()):
        raise StoreError(f"{path}: no permission to write there; change its owner, or set database")
    if path.exists():
        with as_store_error(path), contextlib.closing(connect(path, read_only=True)) as db:
            if reason := why_unusable(db):
                raise StoreError(f"{path} cannot be used, because {reason}.")
            _require_undamaged(db, path)


def backup(path: Path, target: Path) -> None:
    """Writes one consistent file that only its owner may read. If that fails, no part of it is left."""
    require_database(path)
    with as_store_error(path), contextlib.closing(connect(path, read_only=True)) as db:
        # SQLite copies damaged pages without a word.
        _require_undamaged(db, path)
        with as_store_error(target):
            _copy(db, target)


def _copy(db: Database, target: Path) -> None:
    if target.exists():
        raise StoreError(f"{target} exists already; choose a new name")
    with tempfile.TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder) / "partial.db"
        partial.touch(0o600)
        with contextlib.closing(sqlite3.connect(partial)) as copy:
            db.conn.backup(copy)
            copy.execute("PRAGMA journal_mode = DELETE")
        partial.rename(target)


def _require_undamaged(db: Database, path: Path) -> None:
    if db.execute("PRAGMA quick_check(1)").fetchone()[0] != "ok":
        raise StoreError(f"{path} is damaged; restore a backup")
