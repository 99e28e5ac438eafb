"""E-mail, and the other services that the Apprise library reaches. All of it blocks, so it runs on a thread."""

import logging
import re
from collections.abc import Callable

from apprise import Apprise, AppriseResultStatus, NotifyFormat, NotifyType, OverflowMode
from apprise.plugins.email import NotifyEmail

from auditor.alerts.errors import DeliveryError, MessageRefusedError
from auditor.alerts.message import CHAT_LINES, LINK_TEXT, Message
from auditor.config.apprise_url import load_service

log = logging.getLogger(__name__)

_TIMEOUT_SECONDS = 60
_EMAIL_LINES = 60
_TYPES = {
    "breaking": NotifyType.FAILURE,
    "error": NotifyType.FAILURE,
    "review": NotifyType.WARNING,
    "warning": NotifyType.WARNING,
    "resolved": NotifyType.SUCCESS,
    "info": NotifyType.INFO,
}
# The first character of a mention or of a link with its own text, in Slack's or Discord's markup.
_MARKUP = re.compile(r"<(?=[!@#]|\w+:)|@(?=\w)|\](?=\()")
_ZERO_WIDTH_SPACE = "\u200b"
# Apprise says why it failed only in its log, which may hold secrets. So we look for these, and repeat only a number.
_REFUSED = re.compile(r"Socket Exception: \((55[024]), |error=(400|413)\b")
_REASONS = {
    r"Socket Exception: \((53[045]), ": "SMTP {}: the mail server refuses the login",
    r"Socket Exception: .*\(([45]\d\d), b": "SMTP {}",
    r"error=(\d{3})\b": "HTTP {}",
    r"STARTTLS extension not supported": "the mail server offers no TLS",
    r"AUTH extension not supported": "the mail server offers no login on this connection",
    r"\[SSL": "its certificate or TLS is refused",
    r"Connection refused": "it accepts no connection",
    r"Errno -\d|Failed to resolve": "its name does not resolve",
    r"timed out": "it does not answer in time",
    r"no Email recipients": "its URL names no valid recipient",
}


def send(url: str, compose: Callable[[int], Message]) -> None:
    """`compose` makes the message, given the most lines that it may have."""
    service = load_service(url)
    if service is None:
        raise DeliveryError("Apprise cannot use its URL")
    is_email = isinstance(service, NotifyEmail)
    message = compose(_EMAIL_LINES if is_email else CHAT_LINES)
    title, text = message.title, "\n".join(message.lines)
    if not is_email:
        title, text = _without_markup(title), _without_markup(text)
    if service.overflow_mode == OverflowMode.UPSTREAM:
        # By default Apprise sends a message that is too long, and the service refuses it.
        service.overflow_mode = OverflowMode.TRUNCATE

    logging.getLogger("apprise").setLevel(logging.DEBUG)
    with Apprise(service).notify(
        f"{text}\n\n{LINK_TEXT}: {message.link}",
        title,
        notify_type=_TYPES[message.label],
        body_format=NotifyFormat.TEXT,
        timeout=_TIMEOUT_SECONDS,
        log_level=logging.DEBUG,
    ) as result:
        if result:
            return
        if result.status is AppriseResultStatus.TIMEOUT:
            raise DeliveryError(f"no answer within {_TIMEOUT_SECONDS} s")
        entries = [entry.message for entry in result.logs()]
    if not any(entry.startswith("Sent Email to") for entry in entries):
        raise _failure(entries)
    # A retry would send it to the other recipients again, every hour for three days.
    log.warning("An e-mail reached only some of its recipients: %s", _failure(entries))


def _without_markup(text: str) -> str:
    """Apprise passes mentions on to chat services, where a site's text could then notify everyone."""
    return _MARKUP.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text)


def _failure(entries: list[str]) -> DeliveryError:
    # Apprise also logs the message itself, and a site's text must not be mistaken for a reason.
    text = "\n".join(entry for entry in entries if "payload" not in entry.lower())
    if refused := _REFUSED.search(text):
        status = f"SMTP {refused[1]}" if refused[1] else f"HTTP {refused[2]}"
        return MessageRefusedError(f"{status}: the receiver refuses this message")
    for pattern, reason in _REASONS.items():
        if found := re.search(pattern, text):
            return DeliveryError(reason.format(*found.groups()))
    return DeliveryError("Apprise could not send it")
