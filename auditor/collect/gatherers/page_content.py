"""Reading a page into a `Visit`."""

import asyncio
import contextlib
from collections import defaultdict
from collections.abc import Sequence

from playwright.async_api import Error

from auditor.collect import limits, scripts
from auditor.collect.gatherers import removed_apis
from auditor.collect.gatherers.frames import FrameContent, read_frames
from auditor.collect.gatherers.page_errors import page_errors
from auditor.collect.gatherers.scripts_on_the_way import scripts_on_the_way
from auditor.collect.tab.registry import well_formed
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.traffic import Request
from auditor.model.page_facts import Script
from auditor.model.visit import FormIssue, Frame, Landmarks, Visit
from auditor.web.urls import origin_of, without_query

_MAX_ISSUES_OF_A_KIND = 10


async def read_visit(
    tab: Tab,
    shifts_until: float | None,
    logged_in: str | None,
    overdue_scripts: Sequence[Request],
    known_scripts: list[Script] | None,
) -> tuple[Visit, str | None]:
    """Also returns the top document's HTML, as it was served."""
    nodes_by_issue = defaultdict(list)
    for kind, node_id in tab.form_issues:
        nodes_by_issue[kind].append(node_id)
    listed = [(kind, node) for kind, nodes in nodes_by_issue.items() for node in nodes[:_MAX_ISSUES_OF_A_KIND]]
    contents, landmarks, issues = await asyncio.gather(
        read_frames(tab, shifts_until or 0),
        tab.run("gatherers/landmarks", logged_in),
        asyncio.gather(*(_form_issue(tab, *issue) for issue in listed)),
    )
    frames = [content.frame for content in contents]
    shifts = [
        shift.model_copy(update={"score": shift.score * content.share})
        for content in contents
        for shift in content.shifts
    ]
    visit = Visit(
        frames=[await _with_polyfill_tools(tab, frames[0]), *frames[1:]],
        landmarks=Landmarks(**landmarks),
        link_header=tab.document.headers.get("link", "") if tab.document else "",
        form_issues=issues,
        form_issue_counts={kind: len(nodes) for kind, nodes in nodes_by_issue.items()},
        scripts=await _scripts(tab, contents) if known_scripts is None else known_scripts,
        scripts_on_the_way=scripts_on_the_way(tab, contents),
        script_origins=sorted({origin_of(request.url) for request in tab.traffic.scripts.values()}),
        errors=await page_errors(tab, frames, overdue_scripts),
        shifts=None if shifts_until is None else shifts,
        has_open_requests=any(not request.is_poll for request in tab.traffic.open.values()),
        cut_short=[reason for content in contents for reason in content.cut_short],
    )
    return visit, contents[0].html


async def _form_issue(tab: Tab, kind: str, node_id: int) -> FormIssue:
    try:
        return FormIssue(kind=kind, element=await tab.run_on(node_id, "gatherers/element"))
    except Error:
        return FormIssue(kind=kind, element="a form in a frame, or one that has gone")


async def _with_polyfill_tools(tab: Tab, top: Frame) -> Frame:
    if top.polyfill and not top.tools:
        with contextlib.suppress(Error, TimeoutError, ValueError):
            question = f"({scripts.source('gatherers/polyfill')})()"
            asking = tab.send("Runtime.evaluate", expression=question, awaitPromise=True, returnByValue=True)
            names = (await asyncio.wait_for(asking, 2))["result"].get("value")
            return Frame(**dict(top) | {"polyfill_tools": well_formed(names)})
    return top


async def _scripts(tab: Tab, contents: list[FrameContent]) -> list[Script]:
    registrars = {tool.script for content in contents for tool in content.frame.tools}
    loaded = sorted(tab.traffic.scripts.items(), key=lambda item: item[1].url not in registrars)
    loaded = loaded[: limits.SCRIPTS_SEARCHED]
    texts = await asyncio.gather(*(_text_if_relevant(tab, request_id) for request_id, _ in loaded))
    found = [(request.url, text) for (_, request), text in zip(loaded, texts, strict=True)]
    found += [(content.frame.url.partition("#")[0], _inline_scripts(content.html or "")) for content in contents]
    return [
        await asyncio.to_thread(removed_apis.scan, without_query(url), text, registers_tools=url in registrars)
        for url, text in found
        if text and "modelContext" in text
    ]


async def _text_if_relevant(tab: Tab, request_id: str) -> str | None:
    """The browser searches, so that only the few scripts that matter cross the pipe."""
    with contextlib.suppress(Error):
        if (await tab.send("Network.searchInResponseBody", requestId=request_id, query="modelContext"))["result"]:
            return await tab.response_text(request_id)
    return None


def _inline_scripts(html: str) -> str:
    """So that an article about WebMCP is not taken for code."""
    return "\n".join(part.partition("</script")[0] for part in html.split("<script")[1:])
