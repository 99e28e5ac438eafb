"""Runs one probe job: a plain HTTP request like the browser's, and the digests of its answer."""

import asyncio
import hashlib
import re
from collections.abc import Mapping

from auditor.collect.browser.screens import VIEWPORTS
from auditor.collect.network.http import Answer, Credentials, Http
from auditor.collect.probe.markup import relevant_fragments
from auditor.collect.probe.parts import document_parts, header_parts, part_digest, script_parts
from auditor.model.base import digest, utcnow
from auditor.model.evidence import BrowserInfo
from auditor.model.probe import STATUS_PART, UNAVAILABLE, Digests, ProbeJob, Reading, Validators
from auditor.web.retry_after import retry_after
from auditor.web.urls import without_query

_DEFAULT_RETRY_AFTER_SECONDS = 60
_WHILE_RESTARTING = (None, 502, 503, 504)
# A validator is sent back as a header, so it must be one short line.
_VALIDATOR = re.compile(r"[ -~]{1,200}")


async def probe(http: Http, credentials: Credentials, job: ProbeJob, browser: BrowserInfo) -> Reading:
    answer = await http.get(job.resource.url, credentials, headers=_headers(job, browser))
    if answer.ok:
        return await _read_content(answer, job.known)
    if answer.status == 304:
        # Its headers are not compared, because servers leave some out of a 304, and give others a default.
        return Reading(parts=_status_part(answer.url, "ok"))
    problem = f"it answered HTTP {answer.status}" if answer.status else "it did not answer"
    wait = retry_after(answer.headers.get("retry-after"), utcnow())
    if answer.status == 429:
        return Reading(problem=problem, retry_after=wait or _DEFAULT_RETRY_AFTER_SECONDS)
    parts = {STATUS_PART: UNAVAILABLE} if answer.status in _WHILE_RESTARTING else _status_part(answer.url, problem)
    return Reading(parts=parts, problem=problem, answered=answer.status is not None, retry_after=wait)


def _headers(job: ProbeJob, browser: BrowserInfo) -> dict[str, str]:
    """The browser's own, because a CDN may keep a copy for each. The credentials add the language.

    Sec-Fetch-* is left out, because a browser vouches with it for what only a browser can know.
    """
    conditions = {"If-None-Match": job.known.etag, "If-Modified-Since": job.known.last_modified}
    return {
        **VIEWPORTS[job.resource.screen].request_headers(browser.version),
        "Accept": browser.accept if job.resource.kind == "document" else "*/*",
        **{name: value for name, value in conditions.items() if value},
    }


async def _read_content(answer: Answer, known: Validators) -> Reading:
    """Most pages differ on every load, so a page is parsed only if the markup that matters has changed."""
    is_document = "html" in answer.headers.get("content-type", "html").lower()
    fragments = relevant_fragments(answer.text) if is_document else []
    validators = Validators(
        etag=_validator(answer.headers, "etag"),
        last_modified=_validator(answer.headers, "last-modified"),
        content_digest=digest(repr(fragments)) if is_document else hashlib.sha256(answer.body).hexdigest(),
    )
    parts = _status_part(answer.url, "ok") | header_parts(answer.headers)
    is_new = validators.content_digest != known.content_digest
    if is_new and is_document:
        parts |= await asyncio.to_thread(document_parts, answer.url, fragments)
    elif is_new:
        parts |= await asyncio.to_thread(script_parts, answer.text)
    return Reading(parts=parts, whole=is_new, validators=validators)


def _status_part(final_url: str, outcome: str) -> Digests:
    return {STATUS_PART: part_digest([outcome, without_query(final_url)])}


def _validator(headers: Mapping[str, str], name: str) -> str | None:
    value = headers.get(name, "")
    return value if _VALIDATOR.fullmatch(value) else None
