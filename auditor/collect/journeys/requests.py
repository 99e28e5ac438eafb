"""The requests that calls make, and which of them show that a call failed or wrote."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

from auditor.collect.journeys.stacks import Sender
from auditor.text.sentences import clip
from auditor.web.urls import host_of, is_address, is_local, is_web, registrable_domain, without_query

WRITE_METHODS = ("DELETE", "PUT", "PATCH")
# A tool that shows its results still works when a picture among them does not load.
_DATA_TYPES = ("Fetch", "XHR", "Document", "Script", "EventSource", "Ping", "WebSocket")


@dataclass
class Request:
    method: str
    url: str
    type: str
    """CDP's resource type."""
    body_hash: int = 0
    sender: Sender | None = None
    """None while its stack is being read."""
    status: int | None = None
    error: str | None = None
    finished: bool = False

    def __str__(self) -> str:
        """Without the query, which may hold private data."""
        return f"{self.method} {clip(without_query(self.url), 150)}"

    def is_for(self, domains: Collection[str]) -> bool:
        """Whether it asks one of these domains for data or code."""
        return self.type in _DATA_TYPES and registrable_domain(host_of(self.url)) in domains

    def set_unreachable(self) -> None:
        self.error = "could not connect"
        host = host_of(self.url)
        if is_local(host) or is_address(host):
            self.error += " (if that is a private address other than the site's, add it to allow in [network])"

    @property
    def is_write(self) -> bool:
        return self.method.upper() in WRITE_METHODS and is_web(self.url)

    @property
    def is_pending(self) -> bool:
        """A status is enough, since a body may never end. A document must also replace the page."""
        answered = self.status is not None and self.type != "Document"
        return self.type in _DATA_TYPES and not (self.finished or answered)

    @property
    def failure(self) -> str | None:
        if self.status is not None and self.status >= 500:
            return f"answered HTTP {self.status}"
        return self.error


def failures(requests: Sequence[Request], domains: Collection[str]) -> list[str]:
    """A clause for each request to these domains that failed, unless the tool repeated it with success."""
    last_attempts: dict[object, Request] = {}
    for request in requests:
        has_outcome = request.status is not None or request.error is not None
        if has_outcome and request.is_for(domains):
            last_attempts[request.method, request.url, request.body_hash] = request
    return [f"{request} {request.failure}" for request in last_attempts.values() if request.failure]
