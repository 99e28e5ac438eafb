"""The requests of a page whose tools are called, kept up to date from CDP's Network events."""

import time
from collections.abc import Callable
from functools import partial

from auditor.collect import limits
from auditor.collect.journeys.requests import Request
from auditor.model.base import Json

OnNewRequest = Callable[[Request, Json | None], None]
"""Gets a request and the stack that started it."""

_NO_CONNECTION = "could not connect"


class RequestLog:
    def __init__(self, top_frame_id: str) -> None:
        self._top_frame_id = top_frame_id
        self.by_id: dict[str, Request] = {}
        self._server_errors: dict[str, int] = {}

    def handlers(self, on_new: OnNewRequest) -> dict[str, Callable[[Json], None]]:
        """By event name, for the session of a page or of a worker."""
        updates: dict[str, Callable[[Request, Json], None]] = {
            "Network.responseReceived": _on_response,
            "Network.loadingFinished": _on_finished,
            "Network.loadingFailed": self._on_failed,
            "Network.webSocketHandshakeResponseReceived": _on_response,
            "Network.webSocketFrameError": _on_socket_error,
            "Network.webSocketClosed": _on_finished,
        }
        return {
            **{name: partial(self._update, update) for name, update in updates.items()},
            "Network.requestWillBeSent": partial(self._on_request, on_new),
            "Network.webSocketCreated": partial(self._on_socket, on_new),
            "Network.responseReceivedExtraInfo": self._on_raw_response,
        }

    def forget_the_pages_own(self) -> None:
        """Makes room for the requests of a journey's next page."""
        self.by_id = {key: each for key, each in self.by_id.items() if not (each.sender == "page" and each.finished)}

    def _on_request(self, on_new: OnNewRequest, event: Json) -> None:
        sent = event["request"]
        if redirected := self.by_id.get(event["requestId"]):
            redirected.method, redirected.url, redirected.status = sent["method"], sent["url"], None
        else:
            request = Request(sent["method"], sent["url"], event.get("type", ""), body=sent.get("postData", ""))
            request.frame_id = event.get("frameId", "")
            request.is_navigation = request.type == "Document" and request.frame_id == self._top_frame_id
            self._add(request, on_new, event)

    def _on_socket(self, on_new: OnNewRequest, event: Json) -> None:
        self._add(Request("GET", event["url"], "WebSocket"), on_new, event)

    def _add(self, request: Request, on_new: OnNewRequest, event: Json) -> None:
        if len(self.by_id) < limits.REQUESTS:
            self.by_id[event["requestId"]] = request
            on_new(request, event.get("initiator", {}).get("stack"))

    def _update(self, update: Callable[[Request, Json], None], event: Json) -> None:
        if request := self.by_id.get(event["requestId"]):
            update(request, event)

    def _on_raw_response(self, event: Json) -> None:
        """An error page seldom has CORS headers, and then only this event has its status.

        The network process sends it and the page sends the others, so it can come before or after any of them.
        """
        if event["statusCode"] < 500:
            return
        if len(self._server_errors) < limits.REQUESTS:
            self._server_errors[event["requestId"]] = event["statusCode"]
        if request := self.by_id.get(event["requestId"]):
            request.status = event["statusCode"]

    def _on_failed(self, request: Request, event: Json) -> None:
        request.finished = True
        request.status = self._server_errors.get(event["requestId"], request.status)
        # A request that the page cancels is no failure, and neither is the unread body of an answered one.
        if event.get("canceled") or request.status is not None:
            return
        if "corsErrorStatus" in event:
            request.error = "was refused by CORS"
        elif event.get("blockedReason") in ("csp", "mixed-content"):
            request.error = f"was blocked by the browser ({event['blockedReason']})"
        elif "blockedReason" not in event and "ERR_BLOCKED_BY_CLIENT" not in event["errorText"]:
            request.error = _NO_CONNECTION


def _on_response(request: Request, event: Json) -> None:
    request.status, request.answered_at = event["response"]["status"], time.monotonic()
    request.answered_json = event["response"].get("mimeType", "").endswith("json")


def _on_finished(request: Request, _: Json) -> None:
    request.finished = True


def _on_socket_error(request: Request, _: Json) -> None:
    if request.status is None:
        request.error = _NO_CONNECTION
