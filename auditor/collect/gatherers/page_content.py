"""Reading a settled page into a `Visit`."""

import asyncio
import contextlib
from itertools import islice

from playwright.async_api import Error

from auditor.collect import limits, scripts
from auditor.collect.gatherers import removed_apis
from auditor.collect.gatherers.frames import Reading, read_frames, response_text
from auditor.collect.tab.registry import well_formed
from auditor.collect.tab.tab import Tab
from auditor.model.evidence import FormIssue, Frame, Landmarks, Script, Visit
from auditor.parsing.urls import origin_of, without_query

_MAX_LISTED = 20


async def read_visit(tab: Tab, shifts_until: float, logged_in: str | None) -> Visit:
    readings, landmarks, issues = await asyncio.gather(
        read_frames(tab, shifts_until),
        tab.run("gatherers/landmarks", logged_in),
        asyncio.gather(*(_form_issue(tab, *issue) for issue in islice(tab.form_issues, _MAX_LISTED))),
    )
    top, *below = (reading.frame for reading in readings)
    return Visit(
        frames=[await _with_polyfill_tools(tab, top), *below],
        landmarks=Landmarks(**landmarks),
        link_header=tab.document.headers.get("link", "") if tab.document else "",
        form_issues=issues,
        scripts=await _scripts(tab, readings),
        script_origins=sorted({origin_of(request.url) for request in tab.traffic.scripts.values()}),
        blocked_scripts=list(tab.blocked_scripts)[:_MAX_LISTED],
        failed_scripts=tab.traffic.failed_scripts[:_MAX_LISTED],
        shifts=[
            shift.model_copy(update={"score": shift.score * reading.share})
            for reading in readings
            for shift in reading.shifts
        ],
        cut_short=[reason for reading in readings for reason in reading.cut_short],
    )


async def _form_issue(tab: Tab, kind: str, node_id: int) -> FormIssue:
    try:
        return FormIssue(kind=kind, element=await tab.run_on(node_id, "gatherers/element"))
    except Error:
        return FormIssue(kind=kind, element="a form in a frame, or one that has gone")


async def _with_polyfill_tools(tab: Tab, top: Frame) -> Frame:
    if top.polyfill and not top.tools:
        with contextlib.suppress(Error, TimeoutError, ValueError):
            names = await asyncio.wait_for(tab.page.evaluate(scripts.called("gatherers/polyfill")), 2)
            return Frame(**dict(top) | {"polyfill_tools": well_formed(names)})
    return top


async def _scripts(tab: Tab, readings: list[Reading]) -> list[Script]:
    registrars = {each.script_url for tools in tab.registry.by_frame.values() for each in tools.values()}
    loaded = sorted(tab.traffic.scripts.items(), key=lambda item: item[1].url not in registrars)
    loaded = loaded[: limits.SCRIPTS_SEARCHED]
    texts = await asyncio.gather(*(_text_if_relevant(tab, request_id) for request_id, _ in loaded))
    found = [(request.url, text) for (_, request), text in zip(loaded, texts, strict=True)]
    found += [(reading.frame.url.partition("#")[0], _inline_scripts(reading.html or "")) for reading in readings]
    return [
        await asyncio.to_thread(removed_apis.scan, without_query(url), text, registers_tools=url in registrars)
        for url, text in found
        if text and "modelContext" in text
    ]


async def _text_if_relevant(tab: Tab, request_id: str) -> str | None:
    """The browser searches, so that only the few scripts that matter cross the pipe."""
    with contextlib.suppress(Error):
        if (await tab.send("Network.searchInResponseBody", requestId=request_id, query="modelContext"))["result"]:
            return await response_text(tab, request_id)
    return None


def _inline_scripts(html: str) -> str:
    """So that an article about WebMCP is not taken for code."""
    return "\n".join(part.partition("</script")[0] for part in html.split("<script")[1:])
