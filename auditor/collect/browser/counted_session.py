"""A Playwright session that counts its events, as a session over our own pipe does."""

import json
from collections.abc import Callable
from typing import Any

from playwright.async_api import CDPSession

from auditor.collect import limits
from auditor.collect.browser.connection import TOO_MUCH_DATA
from auditor.model.base import Json


class CountedSession:
    def __init__(self, session: CDPSession) -> None:
        self._session, self._event_bytes = session, 0
        self._on_too_much_data: list[Callable[[Json], Any]] = []
        session.on("event", self._count)

    async def send(self, method: str, params: Json | None = None) -> Json:
        return await self._session.send(method, params)

    def on(self, event: Any, f: Callable[[Json], Any]) -> None:
        if event == TOO_MUCH_DATA:
            self._on_too_much_data.append(f)
        else:
            self._session.on(event, f)

    def _count(self, event: Json) -> None:
        self._event_bytes += len(json.dumps(event))
        while self._event_bytes > limits.EVENT_BYTES:
            self._event_bytes -= limits.EVENT_BYTES
            for handler in self._on_too_much_data:
                handler({})
