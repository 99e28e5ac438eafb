"""Runs one probe job: a plain HTTP request, and the fingerprint of its answer."""

import asyncio
import hashlib
import re
from collections.abc import Mapping

from auditor.collect.network.http import Answer, Credentials, Http
from auditor.collect.probe.parts import document_parts, header_parts, part_digest, script_parts
from auditor.model.base import utcnow
from auditor.model.probe import STATUS_PART, ProbeJob, Reading, Validators
from auditor.web.retry_after import retry_after
from auditor.web.urls import without_query

_DEFAULT_RETRY_AFTER_SECONDS = 60
# A validator is sent back as a header, so it must be one short line.
_VALIDATOR = re.compile(r"[ -~]{1,200}")


async def probe(http: Http, credentials: Credentials, job: ProbeJob) -> Reading:
    answer = await http.get(job.url, credentials, headers=_conditional_headers(job.known))
    if answer.ok:
        return await asyncio.to_thread(_read_content, answer, job.known)
    if answer.status == 304:
        # Its headers are not compared, because servers leave some out of a 304, and give others a default.
        return Reading(parts=_status_part(answer.url, "ok"))
    problem = f"it answered HTTP {answer.status}" if answer.status else "it did not answer"
    wait = retry_after(answer.headers.get("retry-after"), utcnow())
    if answer.status == 429:
        return Reading(problem=problem, retry_after=wait or _DEFAULT_RETRY_AFTER_SECONDS)
    return Reading(parts=_status_part(answer.url, problem), problem=problem, retry_after=wait)


def _conditional_headers(known: Validators) -> dict[str, str]:
    headers = {"If-None-Match": known.etag, "If-Modified-Since": known.last_modified}
    return {name: value for name, value in headers.items() if value}


def _read_content(answer: Answer, known: Validators) -> Reading:
    is_document = "html" in answer.headers.get("content-type", "html").lower()
    validators = Validators(
        etag=_validator(answer.headers, "etag"),
        last_modified=_validator(answer.headers, "last-modified"),
        body_digest=hashlib.sha256(answer.body).hexdigest(),
    )
    parts = _status_part(answer.url, "ok") | header_parts(answer.headers)
    is_new = validators.body_digest != known.body_digest
    if is_new:
        parts |= document_parts(answer.url, answer.text) if is_document else script_parts(answer.text)
    return Reading(parts=parts, whole=is_new, validators=validators, is_document=is_document)


def _status_part(final_url: str, outcome: str) -> dict[str, str]:
    return {STATUS_PART: part_digest([outcome, without_query(final_url)])}


def _validator(headers: Mapping[str, str], name: str) -> str | None:
    value = headers.get(name, "")
    return value if _VALIDATOR.fullmatch(value) else None
