"""Sending one delivery at once, because a person asked for it."""

import time
from collections.abc import Awaitable, Callable

from auditor.alerts.choosing import NO_OPENING, why_unsendable
from auditor.alerts.receivers import FORMATS, Batch
from auditor.config import Webhook
from auditor.model.base import utcnow
from auditor.model.deliveries import Delivery, DeliveryStatus, SendOutcome
from auditor.store import Store, outbox

# The person is waiting, so the site's earlier alerts get only this long to go first.
_CATCH_UP_SECONDS = 10

Attempt = Callable[[Batch], Awaitable[DeliveryStatus]]


async def resend(
    store: Store, hook: Webhook, delivery: Delivery, attempt: Attempt, *, even_if_delivered: bool
) -> SendOutcome:
    """The caller holds the receiver's lock."""
    # The outbox may have sent it while the caller waited for the lock.
    delivery = await _reread(store, delivery)
    if delivery.status != "delivered":
        await store.write(outbox.queue_again, [delivery.id])
        await _send_out_of_turn(store, hook, delivery, attempt)
    elif even_if_delivered:
        await _send_duplicate(store, hook, delivery, attempt)
    else:
        return SendOutcome(status="already-delivered", receiver=hook.receiver)
    outcome = (await _reread(store, delivery)).outcome
    if outcome.status == "delivered":
        await store.write(outbox.end_backoff, hook.receiver)
    return outcome


async def _send_duplicate(store: Store, hook: Webhook, delivery: Delivery, attempt: Attempt) -> None:
    """It has one attempt, and stays delivered whatever comes of that."""
    if reason := await store.read(why_unsendable, hook, delivery):
        await store.write(outbox.note_error, delivery.id, reason)
        return
    if FORMATS[hook.format].tracks_incidents and not delivery.is_resolve:
        latest = await store.read(outbox.latest_of_incident, hook.receiver, delivery.incident)
        if latest and latest.is_resolve and latest.status == "delivered":
            # The duplicate opens an incident that has ended, so that must end again.
            await store.write(outbox.add_copy, latest.id, utcnow())
    await attempt(Batch([delivery]))


async def _send_out_of_turn(store: Store, hook: Webhook, delivery: Delivery, attempt: Attempt) -> None:
    """The earlier alerts of its site go first if they can, so that the receiver reads them in order."""
    pending = await store.read(outbox.pending_with, delivery)
    deadline, getting_through = time.monotonic() + _CATCH_UP_SECONDS, True
    for message in FORMATS[hook.format].batches(pending):
        is_asked_for = any(each.id == delivery.id for each in message)
        if is_asked_for or (getting_through and time.monotonic() < deadline):
            ready = [each for each in message if await _is_ready(store, hook, each, delivery)]
            getting_through = not ready or await attempt(Batch(ready)) != "pending"
        if is_asked_for:
            return


async def _is_ready(store: Store, hook: Webhook, delivery: Delivery, asked_for: Delivery) -> bool:
    """A resolve is never sent without its opening. The one that was asked for then says why it was not sent."""
    if not delivery.is_resolve:
        return True
    delivery = await _reread(store, delivery)
    if reason := await store.read(why_unsendable, hook, delivery):
        await store.write(outbox.fail, [delivery.id], reason)
    elif delivery.opening_status == "pending" and delivery.id == asked_for.id:
        await store.write(outbox.note_error, delivery.id, NO_OPENING)
    return reason is None and delivery.opening_status != "pending"


async def _reread(store: Store, delivery: Delivery) -> Delivery:
    return await store.read(outbox.find_delivery, delivery.id) or delivery
