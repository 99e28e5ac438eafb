"""Locks between the processes that share a database. The system frees one the moment that its holder dies."""

import asyncio
import contextlib
import fcntl
from collections.abc import AsyncIterator, Iterator
from pathlib import Path

from auditor.model.base import digest

_POLL_SECONDS = 0.1


class Locks:
    def __init__(self, database: Path) -> None:
        self._folder = database.resolve().with_name(f"{database.resolve().name}-locks")

    @contextlib.contextmanager
    def attempt(self, name: str, *, wait: bool = False) -> Iterator[bool]:
        self._folder.mkdir(exist_ok=True)
        with (self._folder / digest(name)).open("a") as file:
            try:
                fcntl.flock(file, fcntl.LOCK_EX | (0 if wait else fcntl.LOCK_NB))
                held = True
            except BlockingIOError:
                held = False
            yield held

    @contextlib.asynccontextmanager
    async def hold(self, name: str) -> AsyncIterator[None]:
        while True:
            with self.attempt(name) as held:
                if held:
                    yield
                    return
            await asyncio.sleep(_POLL_SECONDS)
