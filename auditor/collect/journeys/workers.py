"""CDP sessions with a page's workers, for which Playwright has none."""

import asyncio
import itertools
import json
from collections.abc import Callable
from typing import Any

from playwright.async_api import Error

from auditor.collect.browser.connection import Session
from auditor.model.base import Json


class WorkerSession:
    """Its messages travel inside those of the page's session."""

    def __init__(self, page: Session, session_id: str) -> None:
        self._page, self._session_id = page, session_id
        self._message_ids = itertools.count(1)
        self._answers: dict[int, asyncio.Future[Json]] = {}
        self._handlers: dict[str, Callable[[Json], Any]] = {}
        page.on("Target.receivedMessageFromTarget", self._on_message)
        page.on("Target.detachedFromTarget", self._on_detached)

    async def send(self, method: str, params: Json | None = None) -> Json:
        message_id = next(self._message_ids)
        self._answers[message_id] = asyncio.get_running_loop().create_future()
        message = json.dumps({"id": message_id, "method": method, "params": params or {}})
        try:
            await self._page.send("Target.sendMessageToTarget", {"sessionId": self._session_id, "message": message})
            answer = await self._answers[message_id]
        finally:
            del self._answers[message_id]
        if "result" not in answer:
            raise Error(f"{method} failed in a worker")
        result: Json = answer["result"]
        return result

    def on(self, event: str, f: Callable[[Json], Any]) -> None:
        self._handlers[event] = f

    def _on_message(self, event: Json) -> None:
        if event["sessionId"] != self._session_id:
            return
        message = json.loads(event["message"])
        answer = self._answers.get(message.get("id"))
        if answer and not answer.done():
            answer.set_result(message)
        elif handler := self._handlers.get(message.get("method")):
            handler(message["params"])

    def _on_detached(self, event: Json) -> None:
        if event["sessionId"] == self._session_id:
            for answer in self._answers.values():
                if not answer.done():
                    answer.set_result({})
