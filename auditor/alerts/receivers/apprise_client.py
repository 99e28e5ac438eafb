"""One attempt through Apprise, held to the delivery contract of the other formats.

One URL may have several targets, such as the addresses of an e-mail. Each takes a message once, and in order.
"""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence

from apprise import NotifyBase, NotifyFormat, NotifyType, OverflowMode
from apprise.conversion import convert_between
from apprise.plugins.email import NotifyEmail

from auditor.alerts.errors import DeliveryError, MessageRefusedError
from auditor.alerts.message import CHAT, EMAIL, LINK_TEXT, Message
from auditor.alerts.receivers.apprise_failures import Failure, watching
from auditor.alerts.receivers.base import Batch
from auditor.config import Config, Webhook
from auditor.config.apprise_url import load_service
from auditor.model.base import digest
from auditor.text.sentences import clip

# Apprise waits 4 seconds, and a receiver that answered later would be sent the message again.
_TIMEOUT_SECONDS = 30.0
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
# For the markup and line breaks between the title, the text and the link.
_JOINT_CHARACTERS = 30
# A service that takes fewer characters, such as SMS, gets the link without its label.
_SHORT_MESSAGE = 300


class _Targets:
    """Stands in for Apprise's own record of the targets that have a message, which lasts only for one call."""

    def __init__(self, batch: Batch) -> None:
        self._before, self._only = batch.first.reached, batch.only_targets
        self._tried, self._accepted = Counter[str](), Counter[str]()
        self.some_must_wait = False

    def is_delivered(self, key: object, per_message: bool = False) -> bool:
        """Apprise asks before it sends to a target. It also asks about the whole message, and about its icon."""
        if type(key) is object or per_message:
            return False
        target = digest(repr(key), 8)
        if target in self._before:
            return True
        if self._only is not None and target not in self._only:
            self.some_must_wait = True
            return True
        self._tried[target] += 1
        return False

    def mark_delivered(self, key: object, per_message: bool = False) -> None:
        if type(key) is not object and not per_message:
            self._accepted[digest(repr(key), 8)] += 1

    @property
    def reached(self) -> frozenset[str]:
        """With `overflow=split`, a target must have taken every piece."""
        return self._before | {target for target, times in self._accepted.items() if times >= self._tried[target]}


def send(hook: Webhook, batch: Batch, config: Config) -> None:
    service, targets = load_service(hook.url.reveal()), _Targets(batch)
    if service is None:
        raise DeliveryError("Apprise cannot use its URL")
    vars(service).update(is_delivered=targets.is_delivered, mark_delivered=targets.mark_delivered)
    service.socket_read_timeout = max(service.socket_read_timeout, _TIMEOUT_SECONDS)
    service.socket_connect_timeout = max(service.socket_connect_timeout, _TIMEOUT_SECONDS)
    if isinstance(service, NotifyEmail):
        _address_each_copy(service)
        message = batch.message(config, EMAIL)
    else:
        message = _without_markup(batch.message(config, CHAT))
    title, body = _fitted(service, message)

    with watching(follows_redirects=service.redirects) as failures:
        sent = service.notify(body=body, title=title, notify_type=_TYPES[message.label], body_format=NotifyFormat.TEXT)
    if not sent or targets.some_must_wait:
        error = _error([] if sent else failures or [Failure(DeliveryError("Apprise could not send it"))], targets)
        error.reached = targets.reached
        raise error


def _error(failures: Sequence[Failure], targets: _Targets) -> DeliveryError:
    """The message is tried again as long as any target may still take it."""
    if not targets.reached and failures:
        errors = [failure.error for failure in failures]
        return max(errors, key=lambda error: (type(error) is DeliveryError, error.wait or 0))
    if temporary := [failure.error for failure in failures if not failure.is_final]:
        error = max(temporary, key=lambda error: error.wait or 0)
        return DeliveryError(f"it has reached only some of its recipients: {error}", error.wait)
    if targets.some_must_wait:
        return DeliveryError("some of its recipients are still waiting for an earlier message")
    return MessageRefusedError(f"it has reached only some of its recipients: {failures[0].error}")


def _address_each_copy(service: NotifyEmail) -> None:
    """Apprise adds `cc` and `bcc` to the e-mail of every `to`, so one of them could not be tried again by itself."""
    addressed = {address for _, address in service.targets}
    service.targets += [(False, address) for address in sorted((service.cc | service.bcc) - addressed)]
    service.cc, service.bcc = set(), set()


def _without_markup(message: Message) -> Message:
    """Apprise passes mentions on to chat services, where a site's text could then notify everyone."""
    title, *lines = (_MARKUP.sub(rf"\g<0>{_ZERO_WIDTH_SPACE}", text) for text in (message.title, *message.lines))
    return Message(title, lines, message.label, message.link)


def _fitted(service: NotifyBase, message: Message) -> tuple[str, str]:
    """A title and a body within the service's limits. Apprise would cut the end off, and the link with it."""
    line_break = " " if service.body_max_line_count > 0 else "\n"
    title, text = message.title, line_break.join(message.lines)
    link = message.link if service.body_maxlen < _SHORT_MESSAGE else f"{LINK_TEXT}: {message.link}"
    if service.overflow_mode != OverflowMode.SPLIT:
        service.overflow_mode = OverflowMode.TRUNCATE
        room = service.body_maxlen - service.overflow_buffer - _JOINT_CHARACTERS - _size(service, link)
        if service.title_maxlen <= 0 or service.overflow_amalgamate_title:
            title = _clipped(service, title, room)
            room -= _size(service, title)
        if service.overflow_amalgamate_title:
            room -= service.overflow_max_display_count_width
        text = _clipped(service, text, room)
    return title, (2 * line_break).join(filter(None, [text, link]))


def _clipped(service: NotifyBase, text: str, room: int) -> str:
    length = bisect_right(range(1, len(text) + 1), room, key=lambda length: _size(service, clip(text, length)))
    return clip(text, length) if length else ""


def _size(service: NotifyBase, text: str) -> int:
    """Escaping for HTML or Markdown makes a text longer."""
    markup = service.resolve_format(NotifyFormat.TEXT)
    converted = convert_between(NotifyFormat.TEXT, markup, text)  # type: ignore[no-untyped-call]
    return max(len(converted), len(service.dialect_convert(converted, markup)))
