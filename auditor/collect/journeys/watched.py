"""What the watch over a page's requests knows of each step, and the small tools that its parts share."""

import asyncio
import contextlib
from collections.abc import Callable, Coroutine
from dataclasses import dataclass, field
from typing import Any

from playwright.async_api import Error

from auditor.collect.browser.connection import Session
from auditor.collect.journeys.requests import Request
from auditor.model.base import Json

_POLL_SECONDS = 0.02


@dataclass
class WatchedStep:
    may_write: bool
    is_form: bool = False
    is_marked: bool = True
    """Its requests can be recognized by their stacks. If not, any request may be the step's."""
    has_left_page: bool = False
    """The top document has been replaced since it began, so what runs now is the next page's own code."""
    started_worker: bool = False
    """A new worker may send requests before we have attached to it."""
    unexplained_writes: list[Request] = field(default_factory=list)
    """Writes that we blocked during the step because we could not tell who sent them."""
    writes_elsewhere: list[Request] = field(default_factory=list)
    """Writes that we blocked in a window or a shared worker that the step has opened."""
    has_too_large_upload: bool = False
    live_origin: str | None = None
    """On a preview, the origin of the live site that we kept the step from reaching."""


class Background:
    """Runs the work that an event's handler cannot wait for."""

    def __init__(self) -> None:
        self.tasks: set[asyncio.Task[None]] = set()

    def start(self, work: Coroutine[Any, Any, object]) -> None:
        async def run() -> None:
            # The request, the worker or the page may have gone.
            with contextlib.suppress(Error):
                await work

        task = asyncio.create_task(run())
        self.tasks.add(task)
        task.add_done_callback(self.tasks.discard)
        task.add_done_callback(lambda _: work.close())


async def wait_until(condition: Callable[[], object], seconds: float | None) -> None:
    """Returns after that time even if the condition is still false."""
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(seconds):
            while not condition():
                await asyncio.sleep(_POLL_SECONDS)


def paused_request(event: Json) -> Request:
    """Of a `Fetch.requestPaused` event."""
    return Request(event["request"]["method"], event["request"]["url"], event["resourceType"])


async def resume(session: Session, event: Json, *, block: bool) -> None:
    if block:
        # An aborted navigation leaves the page as it is, and shows no error page.
        reason = "Aborted" if event["resourceType"] == "Document" else "BlockedByClient"
        await session.send("Fetch.failRequest", {"requestId": event["requestId"], "errorReason": reason})
    else:
        await session.send("Fetch.continueRequest", {"requestId": event["requestId"]})
