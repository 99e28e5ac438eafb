"""A page's requests, from CDP's Network events: what is still open, and what the documents and scripts were."""

import time
from collections import Counter
from dataclasses import dataclass, field

from auditor.collect import limits
from auditor.model.base import Json
from auditor.web.urls import is_web, without_query

DATA_KINDS = ("XHR", "Fetch", "EventSource")
# No script hears when these end.
_UNHEARD_KINDS = ("Ping", "Prefetch", "Preflight", "CSPViolationReport", "Manifest", "Other")
_NO_CONNECTION = "ERR_SOCKS_CONNECTION_FAILED"
_SAME_BATCH_SECONDS = 1
_POLL_AFTER_SAME, _POLL_AFTER_SIMILAR = 2, 10


@dataclass
class Request:
    id: str
    url: str
    kind: str
    frame_id: str
    loader_id: str
    is_poll: bool = False
    """It repeats an earlier request or is a stream of events, so its end is not worth waiting for."""
    started_at: float = field(default_factory=time.monotonic)
    moved_up_at: float = 0
    status: int | None = None
    mime_type: str = ""
    headers: dict[str, str] = field(default_factory=dict)
    failure: str | None = None
    hash: str | None = None
    loaded_by: str | None = None
    """For a script: the script that asked for it. An inline one has its document's URL."""
    is_import: bool = False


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
        self.last_document: dict[str, Document] = {}
        """By frame ID."""
        self.scripts: dict[str, Request] = {}
        self.style_sheets: dict[str, Request] = {}
        self.failed_scripts: dict[str, Request] = {}
        self.sockets: set[str] = set()
        self.maybe_unconnected: dict[str, str] = {}
        """The kinds of the requests for which the gate made no connection, and of all sockets, by URL."""
        self.request_count = self.finished_count = self.poll_count = 0
        self.has_fetched_data = False
        self.first_status: int | None = None
        """Of the page's first HTTP answer, which may be a redirect."""
        self._repeats: Counter[object] = Counter()

    def on_request(self, event: Json) -> None:
        self.request_count += 1
        sent, kind = event["request"], event.get("type", "Other")
        # A worker's script has no loader, and its end is not reported to the page's session.
        if kind in _UNHEARD_KINDS or not is_web(sent["url"]) or not event["loaderId"]:
            return
        if self.request_count > limits.REQUESTS:
            return
        request = Request(event["requestId"], sent["url"], kind, event.get("frameId", ""), event["loaderId"])
        if kind == "Document":
            document = self.documents.setdefault(request.loader_id, Document(request.url))
            document.url = request.url
            self.first_status = self.first_status or event.get("redirectResponse", {}).get("status")
            self.last_document[request.frame_id] = document
            if header := _headers(event.get("redirectResponse", {})).get("origin-trial"):
                document.redirect_tokens.append(header)
        elif kind == "Script" and request.id in self.open:
            # After a redirect, a stack trace still has the URL that the page asked for.
            return
        elif kind == "Script":
            request.loaded_by, request.is_import = _loader(event.get("initiator", {}))
        else:
            request.is_poll = self._is_repeat(sent)
        self.has_fetched_data |= kind in DATA_KINDS
        self.poll_count += kind in DATA_KINDS and self._repeats[without_query(request.url)] > 1
        self.open[request.id] = request

    def on_response(self, event: Json) -> None:
        request, response = self.open.get(event["requestId"]), event["response"]
        if request is None:
            return
        request.status, request.mime_type = response["status"], response.get("mimeType", "")
        request.is_poll |= request.mime_type == "text/event-stream"
        if request.kind == "Document":
            self.first_status = self.first_status or response["status"]
            document = self.documents[request.loader_id]
            document.status, document.headers = response["status"], _headers(response)
        elif request.kind in ("Script", "Stylesheet"):
            request.headers = _headers(response)
            if request.kind == "Script" and response["status"] >= 400:
                self._fail(self._end(event), f"it answered HTTP {response['status']}")

    def on_finished(self, event: Json) -> None:
        request = self._end(event)
        if request and request.kind == "Stylesheet":
            self.style_sheets[request.id] = request
        elif request and request.kind == "Script":
            self.scripts[request.id] = request
            for other in self.open.values():
                if other.kind == "Script" and other.started_at > request.started_at - _SAME_BATCH_SECONDS:
                    other.moved_up_at = time.monotonic()

    def on_failed(self, event: Json) -> None:
        request = self._end(event)
        if request and event.get("errorText") == f"net::{_NO_CONNECTION}":
            self.maybe_unconnected[request.url] = request.kind
        if request and request.kind == "Script" and (reason := _failure_reason(event, request)):
            self._fail(request, reason)

    def on_socket_opened(self, event: Json) -> None:
        self.has_fetched_data = True
        self.sockets.add(event["requestId"])
        if len(self.maybe_unconnected) < limits.REQUESTS:
            self.maybe_unconnected[event["url"]] = "WebSocket"

    def on_socket_closed(self, event: Json) -> None:
        self.sockets.discard(event["requestId"])

    def seconds_stalled(self, request: Request) -> float:
        """A script may only be waiting in line, so its time starts again when one that was asked for earlier ends."""
        return time.monotonic() - max(request.started_at, request.moved_up_at)

    def forget(self, frame_id: str | None, keep_loader: str = "") -> None:
        """Drops the requests of a document that has gone, or of all frames. Their end is never reported."""

        def kept(requests: dict[str, Request]) -> dict[str, Request]:
            return {
                key: request
                for key, request in requests.items()
                if request.loader_id == keep_loader or frame_id not in (None, request.frame_id)
            }

        self.open, self.scripts, self.failed_scripts = kept(self.open), kept(self.scripts), kept(self.failed_scripts)
        self.style_sheets = kept(self.style_sheets)
        if frame_id is None:
            self.sockets.clear()
            self._repeats.clear()

    def _end(self, event: Json) -> Request | None:
        request = self.open.pop(event["requestId"], None)
        self.finished_count += request is not None and not request.is_poll
        return request

    def _fail(self, request: Request | None, reason: str) -> None:
        if request:
            request.failure = reason
            self.failed_scripts[request.url] = request

    def _is_repeat(self, sent: Json) -> bool:
        same, similar = (sent["url"], hash(sent.get("postData"))), without_query(sent["url"])
        self._repeats.update([same, similar])
        return self._repeats[same] > _POLL_AFTER_SAME or self._repeats[similar] > _POLL_AFTER_SIMILAR


def _loader(initiator: Json) -> tuple[str | None, bool]:
    """Only a static import names the script that made it. Any other request from a script has the top of a stack."""
    if initiator.get("type") != "script":
        return None, False
    frames = [initiator, *initiator.get("stack", {}).get("callFrames", [])]
    return next((frame["url"] for frame in frames if frame.get("url")), None), "url" in initiator


def _failure_reason(event: Json, request: Request) -> str | None:
    """None if the request was only cancelled."""
    blocked, code = event.get("blockedReason"), event.get("errorText", "").removeprefix("net::")
    if cors := event.get("corsErrorStatus"):
        return f"CORS blocked it ({cors.get('corsError')})"
    if blocked == "csp":
        return "the Content-Security-Policy blocks it"
    if blocked == "content-type" or code == "ERR_BLOCKED_BY_ORB":
        return "its answer was an error or had the wrong Content-Type, so the browser blocked it"
    if blocked:
        return f"the browser blocked it ({blocked})"
    if event.get("canceled"):
        return wrong_type(request)
    return "its server gave no answer" if code == _NO_CONNECTION else f"the request failed ({code})"


def wrong_type(script: Request) -> str | None:
    is_wrong = script.status and not script.mime_type.endswith(("javascript", "ecmascript", "json", "css", "wasm"))
    return f"its Content-Type is {script.mime_type or 'missing'}, not JavaScript" if is_wrong else None


def _headers(response: Json) -> dict[str, str]:
    return {name.lower(): value for name, value in response.get("headers", {}).items()}
