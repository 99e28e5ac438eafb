"""The DevTools protocol (CDP) over the browser's pipe: JSON messages, each ended by a zero byte."""

import asyncio
import itertools
import json
import logging
from collections import defaultdict
from collections.abc import Callable
from typing import Any, Protocol, cast

from playwright.async_api import Error

from auditor.collect import limits
from auditor.model.base import Json

log = logging.getLogger(__name__)

TOO_MUCH_DATA = "Connection.tooMuchData"
"""An event of our own. A session gets it each time that its page has sent another `limits.EVENT_BYTES`."""


class Session(Protocol):
    """A CDP session, ours or Playwright's. Both raise Playwright's `Error`, so callers catch one type."""

    async def send(self, method: str, params: Json | None = None) -> Json: ...

    def on(self, event: Any, f: Callable[[Json], Any]) -> None: ...


class PipeSession:
    def __init__(self, connection: "Connection", session_id: str | None) -> None:
        self._connection, self._id = connection, session_id
        self._handlers: defaultdict[str, list[Callable[[Json], Any]]] = defaultdict(list)
        self._answers: dict[int, asyncio.Future[Json]] = {}
        self._event_bytes = 0
        self.is_open = True

    async def send(self, method: str, params: Json | None = None) -> Json:
        if not self.is_open:
            raise Error(f"{method}: the session is closed")
        number = self._connection.write(method, params or {}, self._id)
        self._answers[number] = asyncio.Future()
        try:
            answer = await self._answers[number]
        finally:
            del self._answers[number]
        if "error" in answer:
            raise Error(f"{method}: {answer['error'].get('message')}")
        return cast(Json, answer["result"])

    def on(self, event: Any, f: Callable[[Json], Any]) -> None:
        self._handlers[event].append(f)

    def receive(self, message: Json, size: int) -> None:
        if "id" in message:
            if (answer := self._answers.get(message["id"])) and not answer.done():
                answer.set_result(message)
            return
        self._emit(message["method"], message.get("params", {}))
        self._event_bytes += size
        if self._event_bytes > limits.EVENT_BYTES:
            self._event_bytes = 0
            self._emit(TOO_MUCH_DATA, {})

    def close(self) -> None:
        self.is_open = False
        self._emit("Inspector.detached", {})
        self._handlers.clear()
        for answer in self._answers.values():
            if not answer.done():
                answer.set_result({"error": {"message": "the session is closed"}})

    def _emit(self, event: str, params: Json) -> None:
        for handler in self._handlers.get(event, ()):
            try:
                handler(params)
            except Exception:
                # All pages share the connection, so one event must not end it.
                log.exception("Could not handle the browser's event %s", event)


class Connection(asyncio.Protocol):
    def __init__(self) -> None:
        self.browser = PipeSession(self, None)
        self._sessions: dict[str | None, PipeSession] = {None: self.browser}
        self._numbers = itertools.count(1)
        self._buffer = bytearray()
        self.browser.on("Target.detachedFromTarget", self._on_detached)

    async def attach(self, target_id: str) -> PipeSession:
        attached = await self.browser.send("Target.attachToTarget", {"targetId": target_id, "flatten": True})
        session = self._sessions[attached["sessionId"]] = PipeSession(self, attached["sessionId"])
        return session

    def write(self, method: str, params: Json, session_id: str | None) -> int:
        """Returns the number that the answer will have."""
        number = next(self._numbers)
        message = {"id": number, "method": method, "params": params} | ({"sessionId": session_id} if session_id else {})
        self._transport.write(json.dumps(message).encode() + b"\0")
        return number

    def close(self) -> None:
        self._transport.abort()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def data_received(self, data: bytes) -> None:
        *ends, rest = data.split(b"\0")
        for end in ends:
            self._buffer += end
            message = json.loads(self._buffer.decode(errors="replace"))
            if session := self._sessions.get(message.get("sessionId")):
                session.receive(message, len(self._buffer))
            self._buffer.clear()
        self._buffer += rest

    def connection_lost(self, exc: Exception | None) -> None:
        while self._sessions:
            self._sessions.popitem()[1].close()

    def _on_detached(self, event: Json) -> None:
        if session := self._sessions.pop(event["sessionId"], None):
            session.close()
