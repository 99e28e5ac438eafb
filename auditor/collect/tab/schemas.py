"""The input schemas that CDP leaves out.

Chromium sends none if a schema's only characters beyond ASCII are Latin-1, or if it is nested very deep.
"""

import asyncio
import contextlib
import secrets

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.tab import Tab

_SECONDS = 8


async def read_missing_schemas(tab: Tab, clock: PageClock) -> None:
    """Completes the tab's registry from the page's own `getTools()`. What that does not give stays unknown."""
    # In Chromium 151, a `getTools()` that finds no tool makes later ones hang.
    frame_ids = [frame_id for frame_id in tab.registry.by_frame if tab.registry.without_schema(frame_id)]
    if frame_ids:
        await clock.running(_read_frames(tab, frame_ids))


async def _read_frames(tab: Tab, frame_ids: list[str]) -> None:
    with contextlib.suppress(TimeoutError):
        async with asyncio.timeout(_SECONDS):
            await asyncio.gather(*(_read_frame(tab, frame_id) for frame_id in frame_ids))


async def _read_frame(tab: Tab, frame_id: str) -> None:
    with contextlib.suppress(Error):
        # A new world, because ours lacks the API if a script added the token after that world was made.
        world = await tab.send("Page.createIsolatedWorld", frameId=frame_id, worldName=secrets.token_hex(8))
        arguments = (tab.registry.without_schema(frame_id), limits.TOOL_BYTES)
        for name, text in await tab.run_in(world["executionContextId"], "tab/list_schemas", *arguments):
            tab.registry.add_schema(frame_id, name, text)
