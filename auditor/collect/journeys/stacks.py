"""Finding the call that started a request, from the request's async stack.

Chromium follows a stack through `await`, promises, timers, animation frames, XHR and IndexedDB events, and messages to
a frame, a port or a worker. It does not follow one into code that was already waiting, such as a loop over a queue.
"""

import contextlib
import re
from typing import Literal

from playwright.async_api import Error

from auditor.collect.browser.connection import Session
from auditor.model.base import Json

Sender = int | Literal["page", "unknown"]
"""The index of the step that started a request, or the page itself."""

_MARKER = re.compile(r"webmcpAuditorCall(\d{1,6})")
_MAX_ASYNC_STEPS = 256
# Chromium cuts a stack at this length, and the marker is at its far end.
_MAX_FRAMES = 200


def marker(index: int) -> str:
    """The name of the function in which mark_calls.js runs a call."""
    return f"webmcpAuditorCall{index}"


class Stacks:
    def __init__(self) -> None:
        self._sessions: dict[str, Session] = {}
        self._parent_frames: dict[str, str] = {}
        self._of_frames: dict[str, Json | None] = {}
        """What has added each frame, or has last given it a document."""

    async def record(self, session: Session) -> None:
        """Turns async stacks on in a page or a worker."""
        debugger = await session.send("Debugger.enable", {"maxScriptsCacheSize": 0})
        self._sessions[debugger["debuggerId"]] = session
        # A `debugger` statement must not stop the page.
        await session.send("Debugger.setBreakpointsActive", {"active": False})
        with contextlib.suppress(Error):
            await session.send("Debugger.resume")
        await session.send("Debugger.setAsyncCallStackDepth", {"maxDepth": _MAX_ASYNC_STEPS})

    def on_frame_attached(self, event: Json) -> None:
        self._parent_frames[event["frameId"]] = event["parentFrameId"]
        self.on_frame_loading(event["frameId"], event.get("stack"))

    def on_frame_loading(self, frame_id: str, stack: Json | None) -> None:
        self._of_frames[frame_id] = stack or self._of_frames.get(frame_id)

    async def opener_of(self, frame_id: str) -> Sender:
        """The step that has opened this frame, or one around it. No stack leads from a frame's own code to there."""
        while frame_id:
            if isinstance(sender := await self.sender_of(self._of_frames.get(frame_id)), int):
                return sender
            frame_id = self._parent_frames.get(frame_id, "")
        return "page"

    async def sender_of(self, stack: Json | None) -> Sender:
        is_whole = True
        for _ in range(_MAX_ASYNC_STEPS):
            if stack is None:
                return "page" if is_whole else "unknown"
            for frame in stack["callFrames"]:
                if match := _MARKER.fullmatch(frame["functionName"]):
                    return int(match[1])
            is_whole = is_whole and len(stack["callFrames"]) < _MAX_FRAMES
            try:
                stack = await self._parent(stack)
            except Error:
                break
        return "unknown"

    async def _parent(self, stack: Json) -> Json | None:
        """Across a message, the stack has only the ID of its parent."""
        if "parentId" not in stack:
            return stack.get("parent")
        # The page's debugger, which is the first, has a new ID in each process that the page moves to.
        session = self._sessions.get(stack["parentId"]["debuggerId"]) or next(iter(self._sessions.values()))
        parent: Json = (await session.send("Debugger.getStackTrace", {"stackTraceId": stack["parentId"]}))["stackTrace"]
        return parent
