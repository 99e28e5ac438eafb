"""A small picture of what a visitor sees."""

import asyncio
import contextlib

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.tab.tab import Tab

_SECONDS = 5
_WIDTHS = (640, 320, 160)


async def screenshot(tab: Tab) -> str | None:
    """A JPEG in base64, at the largest width that fits the limit. A page that cannot be drawn has none."""
    with contextlib.suppress(Error, TimeoutError):
        async with asyncio.timeout(_SECONDS):
            view = (await tab.send("Page.getLayoutMetrics"))["cssVisualViewport"]
            area = {
                "x": view["pageX"],
                "y": view["pageY"],
                "width": view["clientWidth"],
                "height": view["clientHeight"],
            }
            for width in _WIDTHS:
                clip = area | {"scale": min(width / max(area["width"], 1), 1)}
                picture = str((await tab.send("Page.captureScreenshot", format="jpeg", quality=50, clip=clip))["data"])
                if len(picture) * 3 / 4 <= limits.SCREENSHOT_BYTES:
                    return picture
    return None
