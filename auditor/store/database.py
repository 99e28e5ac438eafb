"""Opening the database, and running queries and writes on threads of their own."""

import asyncio
import contextlib
import sqlite3
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from typing import Concatenate, ParamSpec, Self, TypeVar

from sqlite_utils import Database

from auditor.model.base import AuditorError
from auditor.store.locks import Locks
from auditor.store.migrations import MIGRATIONS, why_unusable
from auditor.text.sentences import clip

P = ParamSpec("P")
T = TypeVar("T")
_BUSY_SECONDS = 60
_FIXES = {
    "SQLITE_NOTADB": "; restore a backup, or set database to another file",
    "SQLITE_CORRUPT": "; restore a backup",
    "SQLITE_FULL": "; free some space",
    "SQLITE_CANTOPEN": "; check that it is a file, and who owns it and its folder",
    "SQLITE_READONLY": "; check who owns it and its folder",
}


class StoreError(AuditorError):
    """The database cannot be opened, read or written. A write that failed has changed nothing."""


@contextlib.contextmanager
def as_store_error(path: Path) -> Iterator[None]:
    try:
        yield
    except (sqlite3.DatabaseError, OSError) as error:
        fix = _FIXES.get(getattr(error, "sqlite_errorname", ""), "")
        raise StoreError(f"{clip(str(path), 200)}: {getattr(error, 'strerror', None) or error}{fix}") from error


def require_database(path: Path) -> None:
    if not path.exists():
        raise StoreError(f"{path}: no database yet; `auditor run` makes the first sweep")


def connect(path: Path, *, read_only: bool = False) -> Database:
    uri = f"{path.absolute().as_uri()}?mode={'ro' if read_only else 'rwc'}"
    connection = sqlite3.connect(uri, timeout=_BUSY_SECONDS, uri=True, check_same_thread=False)
    connection.execute("PRAGMA foreign_keys = ON")
    return Database(connection, execute_plugins=False)


class Store:
    def __init__(self, path: Path, *, create: bool = True) -> None:
        if not create:
            require_database(path)
        self.path, self.locks = path, Locks(path)
        with as_store_error(path):
            self._prepare()
        self._local = threading.local()
        self._connections: list[Database] = []
        # Readers have threads of their own, so that no page waits for a sweep, and no sweep for a page.
        self._writer, self._readers = ThreadPoolExecutor(1, "store-writer"), ThreadPoolExecutor(4, "store-reader")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._writer.shutdown()
        self._readers.shutdown(cancel_futures=True)
        for db in self._connections:
            db.close()

    async def read(self, query: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs a query on one snapshot."""
        return await self._run(self._readers, "BEGIN", lambda db: query(db, *args, **kwargs))

    async def write(self, change: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        """Runs a change in one transaction."""
        writing = self._run(self._writer, "BEGIN IMMEDIATE", lambda db: change(db, *args, **kwargs))
        try:
            return await asyncio.shield(writing)
        except asyncio.CancelledError:
            # A thread cannot be cancelled, so the caller must keep its lock until the transaction has ended.
            await asyncio.gather(writing, return_exceptions=True)
            raise

    def _run(self, threads: ThreadPoolExecutor, begin: str, work: Callable[[Database], T]) -> asyncio.Future[T]:
        return asyncio.get_running_loop().run_in_executor(threads, partial(self._transact, begin, work))

    def _transact(self, begin: str, work: Callable[[Database], T]) -> T:
        with as_store_error(self.path):
            if not hasattr(self._local, "db"):
                self._local.db = connect(self.path)
                self._connections.append(self._local.db)
            db: Database = self._local.db
            db.conn.execute(begin)
            with db.conn:
                return work(db)

    def _prepare(self) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        # Exclusive, because closing a file that this process has open in SQLite would release SQLite's locks.
        with contextlib.suppress(FileExistsError):
            self.path.touch(0o600, exist_ok=False)
        with self.locks.hold_blocking("migrations"), contextlib.closing(connect(self.path)) as db:
            if reason := why_unusable(db):
                raise StoreError(f"{self.path} is left untouched, because {reason}.")
            _make_private(self.path.resolve())
            db.enable_wal()
            MIGRATIONS.apply(db)


def _make_private(database: Path) -> None:
    """SQLite gives each side file that it creates later the mode of the database."""
    for suffix in ("", "-wal", "-shm", "-locks"):
        path = database.with_name(database.name + suffix)
        # Only a file's owner may change its mode.
        with contextlib.suppress(FileNotFoundError, PermissionError):
            if (mode := path.stat().st_mode) & 0o077:
                path.chmod(mode & 0o700)
