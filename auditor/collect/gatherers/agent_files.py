"""llms.txt and the ARD catalog, found as Lighthouse finds them."""

import re
from collections.abc import Awaitable, Callable

from auditor.collect.network.http import ROBOT_NAME, Answer
from auditor.model.evidence import Fetched
from auditor.model.visit import Visit
from auditor.web.urls import origin_of, resolve

Get = Callable[[str], Awaitable[Answer]]

_HTML = re.compile(r"(?is)\s*(?:<!--.{0,5000}?-->\s*)?<(!doctype\s+html|html)")


async def agent_files(get: Get, visit: Visit) -> tuple[Fetched, Fetched]:
    llms_url = f"{origin_of(visit.top.url)}/llms.txt"
    # One after the other, so that all share a connection.
    llms_txt, catalog = _fetched(llms_url, await get(llms_url)), await _catalog(get, visit)
    return await _noting_catch_all(get, llms_txt), await _noting_catch_all(get, catalog)


async def _noting_catch_all(get: Get, file: Fetched) -> Fetched:
    """The server of a single-page app often answers every path with the app."""
    if not _HTML.match(file.text):
        return file
    other = await get(f"{origin_of(file.url)}/no-such-page-{ROBOT_NAME}")
    return file.model_copy(update={"is_catch_all": other.ok and bool(_HTML.match(other.text))})


async def _catalog(get: Get, visit: Visit) -> Fetched:
    """The first place that has one. If none has, the first that the site pointed to, else the well-known one."""
    page, links = visit.top.url, visit.landmarks.catalog_links
    robots = await get(f"{origin_of(page)}/robots.txt")
    agentmap = re.search(r"(?im)^[ \t]*Agentmap:[ \t]*(\S+)", robots.text) if robots.ok else None
    places = [
        (agentmap and agentmap[1], True),
        (links.get("ard"), True),
        (_linked(visit.link_header, "ard"), True),
        ("/.well-known/ard.json", False),
        (links.get("ai-catalog"), True),
        (_linked(visit.link_header, "ai-catalog"), True),
        ("/.well-known/ai-catalog.json", False),
    ]
    misses = []
    for reference, advertised in places:
        if url := reference and resolve(page, reference):
            found = _fetched(url, await get(url), advertised=advertised)
            if found.status == 200 and found.text:
                return found
            misses.append(found)
    return next((miss for miss in misses if miss.advertised), misses[0])


def _linked(header: str, relation: str) -> str | None:
    for target, parameters in re.findall(r"<([^<>]*)>([^<]*)", header):
        relations = re.search(r'(?i);\s*rel\s*=\s*(?:"([^"]*)"|([^\s;,]+))', parameters)
        if relations and relation in (relations[1] or relations[2] or "").lower().split():
            return str(target)
    return None


def _fetched(url: str, answer: Answer, *, advertised: bool = False) -> Fetched:
    return Fetched(
        url=url,
        status=answer.status,
        content_type=answer.headers.get("content-type", "").encode("ascii", "ignore").decode(),
        text=answer.text if answer.ok else "",
        error=answer.error,
        advertised=advertised,
    )
