"""Why Apprise could not send a message. It returns only False, so we watch its HTTP answers and its log."""

import contextlib
import logging
import re
from collections.abc import Iterator
from contextvars import ContextVar
from dataclasses import dataclass, field

import requests

from auditor.alerts.errors import DeliveryError, MessageRefusedError
from auditor.alerts.http import error_for

# The log may hold secrets and a site's text, so we look for these in one kind of line, and repeat only a number.
_SOCKET_ERROR = "Socket Exception: "
_SMTP_REPLY = re.compile(r"\(([45]\d\d), b")
_REASONS = {
    r"STARTTLS extension not supported": "the mail server offers no TLS",
    r"AUTH extension not supported": "the mail server offers no login on this connection",
    r"\[SSL": "its certificate or TLS is refused",
    r"Connection refused": "it accepts no connection",
    r"Errno -\d|Failed to resolve": "its name does not resolve",
    r"timed out": "it does not answer in time",
}
_STOPPED = "stopped by webmcp-auditor"


@dataclass(frozen=True)
class Failure:
    """Of one target."""

    error: DeliveryError
    is_final: bool = False
    """Another attempt will not help this target."""


@dataclass
class _Attempt:
    follows_redirects: bool
    failures: list[Failure] = field(default_factory=list)


_attempt: ContextVar[_Attempt] = ContextVar("apprise_attempt")


@contextlib.contextmanager
def watching(*, follows_redirects: bool) -> Iterator[list[Failure]]:
    """Collects the failures of what Apprise sends on this thread."""
    attempt = _Attempt(follows_redirects)
    token = _attempt.set(attempt)
    try:
        yield attempt.failures
    finally:
        _attempt.reset(token)


def _note_answer(answer: requests.Response, **_: object) -> None:
    attempt, status = _attempt.get(None), answer.status_code
    if attempt is None or status < 300 or (answer.is_redirect and attempt.follows_redirects):
        return
    error = error_for(status, answer.headers.get("Retry-After"))
    attempt.failures.append(Failure(error, is_final=type(error) is not DeliveryError))
    if status < 400 or status == 429:
        # Some plugins would take a redirect for a success, and some would sleep until they may send again.
        raise requests.RequestException(_STOPPED)


class _LogReader(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        attempt, line = _attempt.get(None), record.getMessage()
        if attempt is None or _STOPPED in line:
            return
        if line.startswith(_SOCKET_ERROR):
            attempt.failures.append(_socket_failure(line.removeprefix(_SOCKET_ERROR)))
        elif line.startswith("There are no Email recipients"):
            attempt.failures.append(Failure(DeliveryError("its URL names no valid recipient")))


def _socket_failure(text: str) -> Failure:
    if reply := _SMTP_REPLY.search(text):
        code = reply[1]
        if code in ("530", "534", "535"):
            return Failure(DeliveryError(f"SMTP {code}: the mail server refuses the login"))
        # The refusal of a recipient starts with its address, and that of the message with the code.
        if reply.start() == 0 and code in ("550", "552", "554"):
            return Failure(MessageRefusedError(f"SMTP {code}: the receiver refuses this message"), is_final=True)
        return Failure(DeliveryError(f"SMTP {code}"), is_final=code.startswith("5"))
    reasons = (reason for pattern, reason in _REASONS.items() if re.search(pattern, text))
    return Failure(DeliveryError(next(reasons, "the connection broke")))


# Apprise's plugins each make their own session, and offer no hook. Nothing else of ours uses requests.
vars(requests.sessions)["default_hooks"] = lambda: {"response": [_note_answer]}
logging.getLogger("apprise").setLevel(logging.DEBUG)
logging.getLogger("apprise").addHandler(_LogReader())
