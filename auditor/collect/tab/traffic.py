"""A page's requests, from CDP's Network events: what is still open, and what the documents and scripts were."""

from collections import Counter
from dataclasses import dataclass, field

from auditor.collect import limits
from auditor.model.base import Json
from auditor.parsing.urls import is_web, without_query

_ESSENTIAL = ("Document", "Script")
_AWAITED = (*_ESSENTIAL, "Stylesheet", "XHR", "Fetch")
_POLL_AFTER_SAME, _POLL_AFTER_SIMILAR = 2, 10


@dataclass
class Request:
    url: str
    kind: str
    frame_id: str
    loader_id: str
    waited: float = 0

    @property
    def essential(self) -> bool:
        """A script or a document always ends. Any other request may be a long poll."""
        return self.kind in _ESSENTIAL


@dataclass
class Document:
    url: str
    status: int | None = None
    headers: dict[str, str] = field(default_factory=dict)
    redirect_tokens: list[str] = field(default_factory=list)


class Traffic:
    def __init__(self) -> None:
        self.open: dict[str, Request] = {}
        self.documents: dict[str, Document] = {}
        """By loader ID, which is also the ID of a navigation's request."""
        self.scripts: dict[str, Request] = {}
        self.failed_scripts: list[str] = []
        self.last_document: dict[str, Document] = {}
        self.in_flight: set[str] = set()
        """Of every kind, where `open` has only those worth waiting for."""
        self.requests = self.finished = self.polls = 0
        self._repeats: Counter[object] = Counter()

    def on_request(self, event: Json) -> None:
        self.requests += 1
        self.in_flight.add(event["requestId"])
        sent, kind = event["request"], event.get("type", "")
        # A worker's script has no loader, and its end is not reported to the page's session.
        if kind not in _AWAITED or not is_web(sent["url"]) or not event["loaderId"] or self.requests > limits.REQUESTS:
            return
        request = Request(sent["url"], kind, event.get("frameId", ""), event["loaderId"])
        if kind == "Document":
            document = self.documents.setdefault(request.loader_id, Document(request.url))
            document.url = request.url
            self.last_document[request.frame_id] = document
            if header := _lowered(event.get("redirectResponse", {})).get("origin-trial"):
                document.redirect_tokens.append(header)
        if request.essential or not self._is_polling(sent):
            self.open[event["requestId"]] = request
        else:
            self.polls += 1

    def on_response(self, event: Json) -> None:
        request, response = self.open.get(event["requestId"]), event["response"]
        if request and request.kind == "Document":
            document = self.documents[request.loader_id]
            document.status, document.headers = response["status"], _lowered(response)
        elif request and request.kind == "Script" and response["status"] >= 400:
            self.failed_scripts.append(f"{without_query(request.url)} (HTTP {response['status']})")
            self._end(event)
        elif response["mimeType"] == "text/event-stream":
            self.open.pop(event["requestId"], None)

    def on_finished(self, event: Json) -> None:
        if (request := self._end(event)) and request.kind == "Script":
            self.scripts[event["requestId"]] = request

    def on_failed(self, event: Json) -> None:
        request = self._end(event)
        if request and request.kind == "Script" and not event.get("canceled") and "blockedReason" not in event:
            self.failed_scripts.append(f"{without_query(request.url)} (no answer)")

    def forget(self, frame_id: str | None, keep_loader: str = "") -> None:
        """Drops the requests of a document that has gone, or of all frames. Their end is never reported."""

        def kept(requests: dict[str, Request]) -> dict[str, Request]:
            return {
                key: request
                for key, request in requests.items()
                if request.loader_id == keep_loader or frame_id not in (None, request.frame_id)
            }

        self.open, self.scripts = kept(self.open), kept(self.scripts)
        if frame_id is None:
            self.failed_scripts.clear()
            self._repeats.clear()

    def _end(self, event: Json) -> Request | None:
        self.in_flight.discard(event["requestId"])
        request = self.open.pop(event["requestId"], None)
        self.finished += request is not None
        return request

    def _is_polling(self, sent: Json) -> bool:
        same, similar = (sent["url"], hash(sent.get("postData"))), without_query(sent["url"])
        self._repeats.update([same, similar])
        return self._repeats[same] > _POLL_AFTER_SAME or self._repeats[similar] > _POLL_AFTER_SIMILAR


def _lowered(response: Json) -> dict[str, str]:
    return {name.lower(): value for name, value in response.get("headers", {}).items()}
