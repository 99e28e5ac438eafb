"""Service workers that only pass a page's own requests on to the network.

Under such a worker the page gets what a first visit gets. So once a returning visit has shown that, another would show
nothing new until the worker's code or the page's changes.
"""

import asyncio
from collections.abc import Set
from dataclasses import dataclass, field

from auditor.collect import limits
from auditor.collect.tab.tab import Tab
from auditor.model.base import Json
from auditor.model.cache import Fingerprint

_FETCHED_BY_WORKER = ("network", "http-cache")


@dataclass(frozen=True)
class PageWithWorker:
    worker_code: str
    """A hash of the worker's scripts."""
    page: Fingerprint
    tool_names: Set[str]

    def covers(self, other: "PageWithWorker") -> bool:
        is_same_code = other.worker_code == self.worker_code and other.page.has_code_of(self.page)
        return is_same_code and other.tool_names <= self.tool_names


@dataclass
class PassingWorkers:
    """What the screens of one page have shown so far."""

    known: list[PageWithWorker] = field(default_factory=list)
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    """One screen returns at a time, since its result may spare the other's load."""


class RequestLedger:
    """Compares what the pages of one profile have asked for with what their workers have."""

    def __init__(self) -> None:
        self._by_page: set[str] = set()
        self._documents: set[str] = set()
        self._by_worker: set[str] = set()
        self._by_worker_as_data: set[str] = set()
        self._has_own_document = False
        self.worker_scripts: set[str] = set()
        """The worker may ask for these, since they are in the hash of its code."""

    def watch(self, tab: Tab) -> None:
        tab.on("Network.requestWillBeSent", self.on_page_request)
        tab.on("Network.responseReceived", self.on_page_response)

    def on_page_request(self, event: Json) -> None:
        if len(self._by_page) < limits.REQUESTS:
            self._by_page.add(event["request"]["url"])
            if event.get("type") == "Document":
                self._documents.add(event["request"]["url"])

    def on_page_response(self, event: Json) -> None:
        response = event["response"]
        if event["type"] == "Document" and response.get("fromServiceWorker"):
            self._has_own_document |= response.get("serviceWorkerResponseSource") not in _FETCHED_BY_WORKER

    def on_worker_request(self, request: Json) -> None:
        # One more than the page may have, so that a worker past the limit never looks as if it only passed on.
        if len(self._by_worker) <= limits.REQUESTS:
            self._by_worker.add(request["url"])
            accept = next((value for name, value in request["headers"].items() if name.lower() == "accept"), "")
            if "text/html" not in accept:
                self._by_worker_as_data.add(request["url"])

    @property
    def is_only_passed_on(self) -> bool:
        """A document must also be asked for as one, because some servers send their token only then."""
        its_own = self._by_worker - self._by_page - self.worker_scripts
        return not (its_own or self._by_worker_as_data & self._documents or self._has_own_document)
