"""Locks between the processes that share a database. The system releases a lock when its process dies."""

import contextlib
from pathlib import Path

from filelock import AsyncFileLock, BaseAsyncFileLock, BaseFileLock, FileLock, Timeout

from auditor.model.base import digest


class Locks:
    def __init__(self, database: Path) -> None:
        self._folder = database.resolve().with_name(f"{database.resolve().name}-locks")

    def hold(self, name: str) -> BaseAsyncFileLock:
        # Each attempt returns at once, so it needs no thread.
        return AsyncFileLock(self._folder / digest(name), run_in_executor=False)

    def hold_blocking(self, name: str) -> BaseFileLock:
        return FileLock(self._folder / digest(name))

    def claims(self) -> "Claims":
        return Claims(self._folder)


class Claims:
    """Locks that are held for long, and that nobody waits for."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        self._held: dict[str, BaseFileLock] = {}

    def holds(self, name: str) -> bool:
        return name in self._held

    def claim(self, name: str) -> bool:
        """Whether we hold it now."""
        if name not in self._held:
            lock = FileLock(self._folder / digest(name), blocking=False, thread_local=False)
            with contextlib.suppress(Timeout):
                lock.acquire()
                self._held[name] = lock
        return name in self._held

    def release(self, name: str) -> None:
        if lock := self._held.pop(name, None):
            lock.release()

    def release_all(self) -> None:
        for name in list(self._held):
            self.release(name)
