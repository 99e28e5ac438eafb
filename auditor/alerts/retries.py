"""Recording an attempt, and when to make the next."""

from collections.abc import Sequence
from datetime import datetime, timedelta

from sqlite_utils import Database

from auditor.alerts.errors import DeliveryError, MessageRefusedError, ReceiverGoneError
from auditor.config import Webhook
from auditor.model.deliveries import Delivery
from auditor.store import outbox, receivers

_GIVE_UP_AFTER = timedelta(days=3)
_FIRST_WAIT_SECONDS = 5
_MAX_WAIT_SECONDS = 3600


def next_attempt(delivery: Delivery, error: DeliveryError, now: datetime) -> datetime | None:
    """None if the delivery is not to be tried again."""
    if isinstance(error, MessageRefusedError | ReceiverGoneError):
        return None
    if delivery.first_tried_at and now - delivery.first_tried_at >= _GIVE_UP_AFTER:
        return None
    if error.wait is not None:
        return now + timedelta(seconds=max(error.wait, 1))
    return now + timedelta(seconds=min(_FIRST_WAIT_SECONDS * 2**delivery.attempts, _MAX_WAIT_SECONDS))


def record_success(db: Database, hook: Webhook, message: Sequence[Delivery], now: datetime) -> None:
    outbox.record_attempt(db, [delivery.id for delivery in message], now, None)
    receivers.note_success(db, hook.receiver)


def record_failure(
    db: Database, hook: Webhook, message: Sequence[Delivery], error: DeliveryError, now: datetime
) -> bool:
    """Returns whether the message will be tried again."""
    next_at = next_attempt(message[0], error, now)
    ids = [delivery.id for delivery in message]
    outbox.record_attempt(db, ids, now, str(error), next_at, asked_to_wait=error.wait is not None)
    receivers.note_failure(db, hook.receiver, str(error), now)
    if isinstance(error, ReceiverGoneError):
        receivers.stop(db, hook.receiver, hook.url_hash)
    return next_at is not None
