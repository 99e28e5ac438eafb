"""Whether a page provably does the same on both screens, so that its second load can be skipped."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field

from auditor.collect.gatherers.fingerprint import DECIDING_HEADERS
from auditor.collect.network.http import Answer
from auditor.collect.tab.activity import Activity
from auditor.collect.tab.tab import Tab

_MAX_SCRIPTS = 5
# Tests for a property, which watch_activity.js cannot see.
_TOUCH_TEST = re.compile(r"ontouch|TouchEvent|orientation")
_COMPARED_HEADERS = (*DECIDING_HEADERS, "content-security-policy")
_POSSIBLE_NONCE = re.compile(r"([A-Za-z0-9+/_-]{12,})")

Get = Callable[[str], Awaitable[Answer]]


@dataclass(frozen=True)
class Resource:
    """A document or a script, as one screen got it."""

    asked_url: str
    url: str
    text: str
    headers: dict[str, str] = field(default_factory=dict)


def may_use_screen(tab: Tab, activity: Activity) -> bool:
    """It has looked at the screen, or runs or fetches more than we can compare."""
    traffic = tab.traffic
    runs_more = tab.frame_ids or tab.floods or traffic.has_fetched_data or len(traffic.scripts) > _MAX_SCRIPTS
    return bool(runs_more or traffic.failed_scripts or activity.signs & {"screen", "worker", "socket", "background"})


async def resources(tab: Tab, asked_url: str, html: str | None) -> list[Resource] | None:
    """All the code of a page that has not used the screen. None if that code may still depend on it."""
    scripts = list(tab.traffic.scripts.values())
    texts = await asyncio.gather(*(tab.response_text(script.id) for script in scripts))
    if html is None or tab.document is None or tab.navigations > 1 or tab.traffic.open or None in texts:
        return None
    found = [Resource(asked_url, tab.document.url, html, tab.document.headers)]
    found += [Resource(each.url, each.url, text or "", each.headers) for each, text in zip(scripts, texts, strict=True)]
    return None if any(_TOUCH_TEST.search(each.text) for each in found) else found


async def are_served_alike(found: list[Resource], get_for_this_screen: Get, get_for_other_screen: Get) -> bool:
    """A server can tell the screens apart by their headers. Values that are new in every answer do not count."""
    for resource in found:
        seen, other = _pieces(resource), await get_for_other_screen(resource.asked_url)
        if not other.ok or len(seen) != len(theirs := _pieces(other)) or seen[::2] != theirs[::2]:
            return False
        if seen != theirs:
            again = _pieces(await get_for_this_screen(resource.asked_url))
            # Three different values are a nonce or a CSRF token. Two may be two screens, or two versions.
            if len(again) != len(seen) or any(len(set(each)) == 2 for each in zip(seen, theirs, again, strict=True)):
                return False
    return True


def _pieces(answer: Resource | Answer) -> list[str]:
    """All that is compared, split so that every second piece may be a random value."""
    headers = [answer.headers.get(name, "") for name in _COMPARED_HEADERS]
    return _POSSIBLE_NONCE.split("\n".join([answer.url, *headers, answer.text]))
