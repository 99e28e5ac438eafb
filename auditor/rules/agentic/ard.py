"""The audit of an Agentic Resource Discovery catalog."""

import json
import re
from collections.abc import Callable, Iterator
from datetime import datetime
from typing import Any

from auditor.model.evidence import Fetched
from auditor.rules.agentic.result import NOT_APPLICABLE, Result, answered_by_catch_all, pass_unless

_URN_PART = r"(?:[\w.~!$&'()*+,;=@/-]|%[0-9A-Fa-f]{2})+"


def _is_text(value: Any) -> bool:
    return isinstance(value, str)


def _is_nonempty_text(value: Any) -> bool:
    return _is_text(value) and value != ""


def _is_list_of_texts(value: Any) -> bool:
    return isinstance(value, list) and all(map(_is_text, value))


def _is_urn(value: Any) -> bool:
    return _is_text(value) and bool(
        re.fullmatch(rf"urn:air:[A-Za-z0-9.-]+:{_URN_PART}(?::{_URN_PART})?", value, re.ASCII)
    )


def _is_uri(value: Any) -> bool:
    return _is_text(value) and bool(
        re.fullmatch(r"[A-Za-z][A-Za-z0-9+.-]*:[\w.~!$&'()*+,;=:@/?#%\[\]-]+", value, re.ASCII)
    )


def _is_time_with_zone(value: Any) -> bool:
    try:
        return datetime.fromisoformat(value.upper()).tzinfo is not None
    except (ValueError, AttributeError):
        return False


def _is_flat_object(value: Any) -> bool:
    return isinstance(value, dict) and not any(isinstance(each, dict | list) for each in value.values())


def _is_trust_manifest(value: Any) -> bool:
    return value is None or (isinstance(value, dict) and _is_nonempty_text(value.get("identity")))


_REQUIRED = ("identifier", "displayName", "type")
_FIELDS: dict[str, tuple[Callable[[Any], bool], str]] = {
    "identifier": (_is_urn, "like urn:air:PUBLISHER:NAME"),
    "displayName": (_is_nonempty_text, "text"),
    "type": (_is_nonempty_text, "a media type"),
    "url": (_is_uri, "an absolute URL"),
    "data": (lambda value: isinstance(value, dict), "an object"),
    "@context": (lambda value: isinstance(value, dict | list) or _is_uri(value), "a URL, an object or a list"),
    "updatedAt": (_is_time_with_zone, "a date and time with a zone"),
    "metadata": (_is_flat_object, "an object of plain values"),
    **dict.fromkeys(("trustManifest", "TrustManifest"), (_is_trust_manifest, "an object with an identity")),
    **dict.fromkeys(("@id", "description", "version"), (_is_text, "text")),
    **dict.fromkeys(("representativeQueries", "capabilities", "tags"), (_is_list_of_texts, "a list of texts")),
}


def ard_schema(file: Fetched | None) -> Result:
    if file is None or (file.status and 400 <= file.status < 500 and not file.advertised):
        return NOT_APPLICABLE
    if file.is_catch_all:
        return answered_by_catch_all(file)
    return pass_unless(f"{file.url}: {fault}." for fault in _faults(file))


def _faults(file: Fetched) -> Iterator[str]:
    if file.status != 200:
        yield f"could not be read: {file.error or f'HTTP {file.status}'}"
        return
    try:
        catalog = json.loads(file.text)
    except (ValueError, RecursionError) as error:
        yield f"line {getattr(error, 'lineno', 1)} is not JSON"
        return
    if not (isinstance(catalog, dict) and isinstance(catalog.get("entries"), list)):
        yield "entries must be a list"
        return
    for index, entry in enumerate(catalog["entries"]):
        fields = entry if isinstance(entry, dict) else {}
        yield from (f"entries[{index}] lacks {name}" for name in _REQUIRED if name not in fields)
        if ("url" in fields) == ("data" in fields):
            yield f"entries[{index}] needs exactly one of url and data"
        for name, (is_valid, wanted) in _FIELDS.items():
            if name in fields and not is_valid(fields[name]):
                yield f"entries[{index}].{name} must be {wanted}"
