"""The hard deadline of a visit. A CDP call to a crashed or spinning page never returns, so there must be one."""

import asyncio
from types import TracebackType
from typing import Self

from auditor.collect.browser.load import is_overloaded

READING_SECONDS = 10
_SLOWDOWN_IF_OVERLOADED = 3
_MARGIN_SECONDS = 2


class Deadline:
    """Like `asyncio.timeout`, but a page that answers can move it, by the site's timeout and the time for reading."""

    def __init__(self, seconds: float, site_timeout: float) -> None:
        self._now = asyncio.get_running_loop().time
        self._timeout = asyncio.timeout(seconds)
        self._latest = self._now() + seconds + site_timeout + 2 * READING_SECONDS
        self._has_ended = False

    async def __aenter__(self) -> Self:
        await self._timeout.__aenter__()
        return self

    async def __aexit__(
        self, kind: type[BaseException] | None, error: BaseException | None, traceback: TracebackType | None
    ) -> None:
        self._has_ended = True
        await self._timeout.__aexit__(kind, error, traceback)

    @property
    def seconds_left(self) -> float:
        return (self._timeout.when() or 0) - self._now()

    def allow(self, seconds: float = READING_SECONDS) -> None:
        """Leaves at least this long, so that waiting for a page that answers does not cost us its verdict."""
        seconds = _on_this_machine(seconds)
        if self.seconds_left < seconds and not (self._has_ended or self._timeout.expired()):
            self._timeout.reschedule(min(self._now() + seconds, self._latest))

    def part(self, seconds: float) -> asyncio.Timeout:
        """A timeout for work that the verdict can do without. It ends before the visit does."""
        self.allow(seconds + _MARGIN_SECONDS)
        return asyncio.timeout(min(_on_this_machine(seconds), self.seconds_left - _MARGIN_SECONDS))


def _on_this_machine(seconds: float) -> float:
    return seconds * _SLOWDOWN_IF_OVERLOADED if is_overloaded() else seconds
