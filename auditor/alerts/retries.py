"""Recording an attempt, and when to make the next."""

from datetime import datetime, timedelta

from sqlite_utils import Database

from auditor.alerts import batching
from auditor.alerts.errors import CrashError, DeliveryError, MessageRefusedError, ReceiverGoneError
from auditor.alerts.receivers import FORMATS, Batch
from auditor.config import Webhook
from auditor.model.deliveries import Delivery, DeliveryStatus
from auditor.store import openings, outbox, receivers

_GIVE_UP_AFTER = timedelta(days=3)
_FIRST_WAIT_SECONDS = 5
_MAX_WAIT_SECONDS = 3600
# A message that makes us crash will probably do so again, and must not hold up the next for days.
_MAX_CRASHES = 3


def next_attempt(delivery: Delivery, error: DeliveryError, now: datetime) -> datetime | None:
    """None if the delivery is not to be tried again."""
    if isinstance(error, MessageRefusedError | ReceiverGoneError):
        return None
    if isinstance(error, CrashError) and delivery.attempts + 1 >= _MAX_CRASHES:
        return None
    if delivery.first_tried_at and now - delivery.first_tried_at >= _GIVE_UP_AFTER:
        return None
    if error.wait is not None:
        return now + timedelta(seconds=max(error.wait, 1))
    return now + timedelta(seconds=min(_FIRST_WAIT_SECONDS * 2**delivery.attempts, _MAX_WAIT_SECONDS))


def record(db: Database, hook: Webhook, batch: Batch, error: DeliveryError | None, now: datetime) -> DeliveryStatus:
    """Returns the status that the deliveries now have."""
    if error is None:
        _record_delivery(db, hook, batch, now)
        receivers.note_success(db, hook.receiver)
        return "delivered"
    if batch.first.status == "delivered":
        outbox.note_error(db, batch.first.id, f"the duplicate failed: {error}", attempted=True)
        return "delivered"

    receivers.note_failure(db, hook.receiver, str(error), now)
    if isinstance(error, ReceiverGoneError):
        receivers.stop(db, hook.receiver)
    next_at, reached = next_attempt(batch.first, error, now), error.reached | batch.first.reached
    if reached and next_at is None:
        _record_delivery(db, hook, batch, now, str(error))
        return "delivered"
    status: DeliveryStatus = "pending" if next_at else "failed"
    asked = error.wait is not None
    outbox.record_attempt(db, batch.ids, now, status, str(error), next_at=next_at, asked_to_wait=asked, reached=reached)
    return status


def _record_delivery(db: Database, hook: Webhook, batch: Batch, now: datetime, error: str | None = None) -> None:
    is_news = batch.first.status != "delivered" and any(delivery.event.group for delivery in batch.deliveries)
    topic = batching.topic(batch.deliveries) if is_news and FORMATS[hook.format].waits_for_groups else None
    outbox.record_attempt(db, batch.ids, now, "delivered", error, topic=topic)
    if hook.account:
        openings.set_account(db, batch.ids, hook.account)
