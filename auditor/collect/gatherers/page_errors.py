"""A page's uncaught exceptions, and its scripts that did not load."""

import asyncio
import contextlib
import re
import time
from collections.abc import Sequence
from typing import Literal

from playwright.async_api import Error

from auditor.collect import limits
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.traffic import Request, wrong_type
from auditor.model.base import Json, digest
from auditor.model.visit import Frame, PageError
from auditor.text.sentences import clip
from auditor.web.urls import is_same_site, is_web, without_query, without_version

_MAX_EXCEPTIONS_READ, _MESSAGE_CHARACTERS = 200, 300
_STACK_CHARACTERS = 5000
# Numbers, IDs, URLs and minified names differ from one load or build to the next.
_VARYING_WORD = re.compile(r"https?://\S+|\w*\d\w*|(?<![\w$])[\w$]{1,2}(?![\w$])")


async def page_errors(tab: Tab, frames: Sequence[Frame], overdue: Sequence[Request]) -> list[PageError]:
    """Of the top document and the frames with the API; the site's own first. `overdue` scripts are still loading."""
    urls = {frame.id: frame.url for frame in frames if frame.parent_id is None or frame.api}
    thrown = await _exceptions(tab, urls)
    failed = {
        request.url: request.failure for request in tab.traffic.failed_scripts.values() if request.frame_id in urls
    }
    for request in overdue:
        if request.frame_id in urls:
            failed[request.url] = f"it was still loading after {time.monotonic() - request.started_at:.0f} s"
    failed = await _refused_scripts(tab, list(urls), thrown) | failed
    refusals = [refusal.message for frame in frames for refusal in frame.refusals]
    errors = [_error("script", url, reason or "") for url, reason in failed.items()]
    # An exception that only repeats a refusal or a failed script is no fault of its own.
    errors += [
        _error("exception", url, message)
        for url, message in thrown
        if url not in failed and not any(text in message for text in (*refusals, *failed) if text)
    ]
    distinct = {error.key: error for error in errors}
    return sorted(distinct.values(), key=lambda error: not is_same_site(error.url, tab.url))[: limits.ERRORS]


def _error(kind: Literal["exception", "script"], url: str, message: str) -> PageError:
    url, message = clip(without_query(url), limits.ERROR_URL_CHARACTERS), clip(message, _MESSAGE_CHARACTERS)
    identity = without_version(url) if kind == "script" else _VARYING_WORD.sub("*", message)
    return PageError(kind=kind, url=url, message=message, signature=digest(f"{kind} {identity}", 12))


async def _exceptions(tab: Tab, frame_urls: dict[str, str]) -> list[tuple[str, str]]:
    """Each with its script's URL. The browser keeps a bounded list, and sends it when we enable the Runtime domain."""
    thrown: dict[int, Json] = {}
    frame_of_context: dict[int, str] = {}

    def on_context(event: Json) -> None:
        frame_of_context[event["context"]["id"]] = event["context"].get("auxData", {}).get("frameId", "")

    def on_exception(event: Json) -> None:
        if len(thrown) < _MAX_EXCEPTIONS_READ:
            thrown[event["exceptionDetails"]["exceptionId"]] = event["exceptionDetails"]

    tab.on("Runtime.executionContextCreated", on_context)
    tab.on("Runtime.exceptionThrown", on_exception)
    tab.on("Runtime.exceptionRevoked", lambda event: thrown.pop(event["exceptionId"], None))
    await asyncio.gather(tab.send("Runtime.enable"), tab.send("Runtime.disable"))
    in_frames = [(frame_of_context.get(each.get("executionContextId", 0), ""), each) for each in thrown.values()]
    for frame_id in frame_urls:
        with contextlib.suppress(Error):
            shortened = await tab.run("gatherers/long_exceptions", tab.channel, frame_id=frame_id)
            in_frames += [(frame_id, details) for details in shortened]
    found = []
    for frame_id, details in in_frames:
        # A page aborts its own requests and registrations on purpose.
        if frame_id in frame_urls and not (message := _message(details)).startswith("AbortError"):
            found.append((_script_of(details) or frame_urls[frame_id], message))
    return found


def _message(details: Json) -> str:
    exception = details.get("exception", {})
    text = str(exception.get("description") or exception.get("value") or details.get("text", ""))
    return text[: 10 * _MESSAGE_CHARACTERS].partition("\n")[0]


def _script_of(details: Json) -> str | None:
    """From the exception's stack, since the browser's own answer may be one of our wrappers."""
    stack = str(details.get("exception", {}).get("description", ""))[-_STACK_CHARACTERS:]
    callers = re.findall(r"(?m)^ +at .*?(https?://\S+?):\d+:\d+\)?$", stack)
    return next(filter(is_web, (*callers, details.get("url", ""))), None)


async def _refused_scripts(
    tab: Tab, frame_ids: Sequence[str], thrown: Sequence[tuple[str, str]]
) -> dict[str, str | None]:
    """The scripts that arrived, and that the browser did not run."""
    loaded = [request for request in tab.traffic.scripts.values() if request.frame_id in frame_ids]
    elements: dict[str, bool] = {}
    for frame_id in frame_ids if loaded else []:
        with contextlib.suppress(Error):
            failed = await tab.run("gatherers/failed_scripts", tab.channel, frame_id=frame_id)
            elements |= {each["url"]: each["hasIntegrity"] for each in failed}
    refused: dict[str, str | None] = {}
    for request in loaded[: limits.SCRIPTS_SEARCHED]:
        # A classic script runs under most types, so a wrong type alone is no failure.
        is_named = request.url in elements or any(request.url in message for _, message in thrown)
        if wrong_type(request) and (is_named or await _is_html(tab, request)):
            refused[request.url] = wrong_type(request)
        elif elements.get(request.url):
            refused[request.url] = "it does not match its integrity attribute"
    return refused


async def _is_html(tab: Tab, script: Request) -> bool:
    return bool(re.match(r"\s*<(?!!--)", await tab.response_text(script.id) or ""))
