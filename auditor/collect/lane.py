"""A gate, with the browsers and the HTTP client that go through it."""

import contextlib
from typing import Self

from auditor.collect.browser.pool import Pool
from auditor.collect.network.gate import Gate
from auditor.collect.network.http import Http
from auditor.collect.next_browser import NextBrowser
from auditor.config import Config


class Lane:
    """A gate cannot tell which page asks, so the sites that may load from loopback have a lane of their own."""

    def __init__(self, config: Config, *, allows_loopback: bool) -> None:
        self._config = config
        self.gate = Gate(config, allows_loopback=allows_loopback)
        self._resources = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        await self._resources.enter_async_context(self.gate)
        self.http = await self._resources.enter_async_context(Http(self.gate))
        self.pool = Pool(self._config, self.gate.browser_url)
        self._next_pool = Pool(self._config, self.gate.browser_url, is_next=True)
        self._resources.push_async_callback(self.pool.close)
        self._resources.push_async_callback(self._next_pool.close)
        self.configure(self._config)
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def configure(self, config: Config) -> None:
        for part in (self.gate, self.pool, self._next_pool):
            part.configure(config)
        self.next_browser = NextBrowser(self._next_pool, config.browser.next) if config.browser.next else None
