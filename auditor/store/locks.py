"""Locks between the processes that share a database. The system releases a lock when its process dies."""

from pathlib import Path

from filelock import AsyncFileLock, BaseAsyncFileLock, BaseFileLock, FileLock

from auditor.model.base import digest


class Locks:
    def __init__(self, database: Path) -> None:
        self._folder = database.resolve().with_name(f"{database.resolve().name}-locks")

    def hold(self, name: str) -> BaseAsyncFileLock:
        # Each attempt returns at once, so it needs no thread.
        return AsyncFileLock(self._folder / digest(name), run_in_executor=False)

    def hold_blocking(self, name: str) -> BaseFileLock:
        return FileLock(self._folder / digest(name))
