"""Replaces the browsers when they die or have served long enough, without cutting a visit short."""

import asyncio
import contextlib
from collections.abc import Iterator

from auditor.collect import limits
from auditor.collect.browser.browser_set import BrowserSet
from auditor.config import Config


class Pool:
    def __init__(self, config: Config, gate_url: str, *, is_next: bool = False) -> None:
        """With `is_next`, it runs the browser that `[browser] next` names."""
        self._config, self._gate_url, self._is_next = config, gate_url, is_next
        self._current: BrowserSet | None = None
        self._open: set[BrowserSet] = set()
        self._closing: set[asyncio.Task[None]] = set()

    def configure(self, config: Config) -> None:
        if (config.network, config.browser) != (self._config.network, self._config.browser):
            self._current = None
        self._config = config
        self._close_unused()

    @contextlib.contextmanager
    def lease(self) -> Iterator[BrowserSet]:
        current = self._current
        if current is None or current.broken or current.visits >= limits.VISITS_PER_BROWSER:
            path = self._config.browser.next if self._is_next else self._config.browser.path
            current = self._current = BrowserSet(self._config, path, self._gate_url)
            self._open.add(current)
        current.users += 1
        try:
            yield current
        finally:
            current.users -= 1
            self._close_unused()

    async def close(self) -> None:
        await asyncio.gather(*self._closing, *(browsers.close() for browsers in self._open))

    def _close_unused(self) -> None:
        for browsers in [each for each in self._open if not each.users and each is not self._current]:
            self._open.remove(browsers)
            closing = asyncio.create_task(browsers.close())
            self._closing.add(closing)
            closing.add_done_callback(self._closing.discard)
