"""The order in which waiting work gets its turn."""

import asyncio
import contextlib
import heapq
import itertools
from collections.abc import AsyncIterator, Iterator
from contextvars import ContextVar
from typing import NamedTuple


class Priority(NamedTuple):
    """Lower goes first."""

    can_wait: bool
    position: int


_PRIORITY = ContextVar("priority", default=Priority(can_wait=True, position=0))  # noqa: B039 (it is immutable)
_POSITIONS = itertools.count(1)


@contextlib.contextmanager
def join_line(*, urgent: bool = False) -> Iterator[None]:
    """Work in this block, and in tasks that it starts, goes behind work that joined earlier, and ahead of later work.

    So what has begun is finished first. Urgent work goes ahead of all that is not.
    """
    token = _PRIORITY.set(Priority(can_wait=not urgent, position=next(_POSITIONS)))
    try:
        yield
    finally:
        _PRIORITY.reset(token)


class Turns:
    """A semaphore that serves its waiters in the order of `join_line`. asyncio's own knows no priority."""

    def __init__(self, limit: int) -> None:
        self._free = limit
        self._waiting: list[tuple[Priority, bool, int, asyncio.Future[None]]] = []

    @contextlib.asynccontextmanager
    async def take(self, *, first_in_line: bool = False) -> AsyncIterator[None]:
        """`first_in_line` decides between waiters of one priority."""
        turn = asyncio.Future[None]()
        heapq.heappush(self._waiting, (_PRIORITY.get(), not first_in_line, next(_POSITIONS), turn))
        self._hand_out()
        try:
            await turn
            yield
        finally:
            if not turn.cancelled():
                self._free += 1
                self._hand_out()

    def _hand_out(self) -> None:
        while self._free and self._waiting:
            turn = heapq.heappop(self._waiting)[-1]
            if not turn.cancelled():
                self._free -= 1
                turn.set_result(None)
