"""The requests that calls make, and which of them show that a call failed or wrote."""

import re
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from urllib.parse import unquote_plus

from auditor.collect.journeys.stacks import Sender
from auditor.config.placeholders import as_text
from auditor.web.urls import (
    host_of,
    is_web,
    origin_of,
    path_of,
    registrable_domain,
    without_query,
)

GONE_STATUSES = (404, 410)
WRITE_METHODS = ("DELETE", "PUT", "PATCH")
# A tool that shows its results still works when a picture among them does not load.
_DATA_TYPES = ("Fetch", "XHR", "Document", "Script", "EventSource", "Ping", "WebSocket")


@dataclass
class Request:
    method: str
    url: str
    type: str
    """CDP's resource type."""
    sender: Sender | None = None
    """None while its stack is being read."""
    status: int | None = None
    error: str | None = None
    finished: bool = False
    body: str = ""
    """Empty if it is longer than the browser reports."""
    frame_id: str = ""
    is_navigation: bool = False
    """It loads the top document."""
    answered_json: bool = False
    sent_at: float = field(default_factory=time.monotonic)
    answered_at: float = float("inf")

    def is_for(self, domains: Collection[str]) -> bool:
        """Whether it asks one of these domains for data or code, or takes the visitor to another page."""
        return self.is_navigation or (self.type in _DATA_TYPES and registrable_domain(host_of(self.url)) in domains)

    def asks_for(self, arguments: object) -> bool:
        """Whether a 404 may only mean that the thing which the call's input names does not exist.

        With the input in the path, it may. With the input elsewhere, the endpoint is fixed, and is alive only if it
        has answered in JSON.
        """
        values = set(filter(None, map(_as_words, _leaves(arguments))))
        path = path_of(without_query(self.url))
        sent = f"{path_of(self.url)} {self.body}" if self.answered_json or self.is_navigation else path
        return any(f" {value} " in f" {_as_words(unquote_plus(sent))} " for value in values)

    def reaches(self, live_origins: Collection[str]) -> bool:
        """Whether it would open a page of the live site, or could change that site."""
        only_reads = self.method.upper() in ("GET", "HEAD") and self.type != "Document"
        return origin_of(self.url) in live_origins and not only_reads

    @property
    def is_write(self) -> bool:
        return self.method.upper() in WRITE_METHODS and is_web(self.url)

    @property
    def is_pending(self) -> bool:
        """A status is enough, since a body may never end. A document must also replace the page."""
        answered = self.status is not None and self.type != "Document"
        return self.type in _DATA_TYPES and not (self.finished or answered)


def _leaves(value: object) -> list[str]:
    if isinstance(value, dict | list):
        return [leaf for child in (value.values() if isinstance(value, dict) else value) for leaf in _leaves(child)]
    return [as_text(value)]


def _as_words(text: str) -> str:
    """So that "Green Tea" is found in /teas/green-tea."""
    return " ".join(re.findall(r"[^\W_]+", text.casefold()))


def failures(requests: Sequence[Request], domains: Collection[str], arguments: object) -> list[tuple[Request, str]]:
    """Each request to these domains that failed, with a clause that says how. One that was repeated counts once."""
    last_attempts: dict[object, Request] = {}
    for request in requests:
        has_outcome = request.status is not None or request.error is not None
        if has_outcome and request.is_for(domains):
            last_attempts[request.method, request.url, request.body] = request
    found = []
    for request in last_attempts.values():
        if (request.status or 0) >= 500 or _is_dead_endpoint(request, requests, arguments):
            found.append((request, f"answered HTTP {request.status}"))
        elif request.error:
            found.append((request, request.error))
    return found


def _is_dead_endpoint(request: Request, all_requests: Sequence[Request], arguments: object) -> bool:
    if request.status not in GONE_STATUSES or request.type == "Ping" or request.asks_for(arguments):
        return False
    # A tool may try one address, and fall back on another.
    return not any(
        (later.method, later.type) == (request.method, request.type)
        and host_of(later.url) == host_of(request.url)
        and later.sent_at > request.answered_at
        and (later.status or 400) < 400
        for later in all_requests
    )
