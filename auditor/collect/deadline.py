"""The hard deadline of a visit. A CDP call to a crashed or spinning page never returns, so there must be one."""

import asyncio

READING_SECONDS = 10


class Deadline:
    def __init__(self, timeout: asyncio.Timeout, site_timeout: float) -> None:
        self._timeout = timeout
        self._latest = (timeout.when() or 0) + site_timeout + 2 * READING_SECONDS

    @property
    def seconds_left(self) -> float:
        return (self._timeout.when() or 0) - asyncio.get_running_loop().time()

    def allow(self, seconds: float = READING_SECONDS) -> None:
        """Leaves at least this long, so that waiting for a page that answers does not cost us its verdict."""
        if self.seconds_left < seconds and not self._timeout.expired():
            self._timeout.reschedule(min(asyncio.get_running_loop().time() + seconds, self._latest))
