"""Sending one delivery at once, because a person asked for it."""

import time
from collections.abc import Awaitable, Callable, Sequence

from auditor.alerts import joining
from auditor.config import Webhook
from auditor.model.deliveries import Delivery, SendOutcome
from auditor.store import Store, outbox

NO_OPENING = "not sent: the receiver has not got the alert that opened this finding"
# The person is waiting, so the site's earlier alerts get only this long to go first.
_CATCH_UP_SECONDS = 10

Attempt = Callable[[Webhook, Sequence[Delivery]], Awaitable[bool]]
"""Tries one message, and returns whether the next may be tried."""


async def resend(
    store: Store, hook: Webhook, delivery: Delivery, attempt: Attempt, *, even_if_delivered: bool
) -> SendOutcome:
    """The caller holds the receiver's lock."""
    # The outbox may have sent it while the caller waited for the lock.
    delivery = await _reread(store, delivery)
    if delivery.status == "delivered" and not even_if_delivered:
        return SendOutcome(status="already-delivered", receiver=hook.receiver)
    await store.write(outbox.send_again, [delivery.id], [hook.receiver] if hook.is_pager else [])
    await _send_out_of_turn(store, hook, await _reread(store, delivery), attempt)

    delivery = await _reread(store, delivery)
    if delivery.status == "delivered":
        await store.write(outbox.end_backoff, hook.receiver)
        return SendOutcome(status="delivered", receiver=hook.receiver)
    error = NO_OPENING if delivery.lacks_opening else delivery.error
    return SendOutcome(status=delivery.status, receiver=hook.receiver, error=error)


async def _send_out_of_turn(store: Store, hook: Webhook, delivery: Delivery, attempt: Attempt) -> None:
    """The earlier alerts of its site go first if they can, so that the receiver reads them in order."""
    pending = await store.read(outbox.pending_of_site, hook.receiver, delivery.event.site)
    if not delivery.lacks_opening:
        held = await store.read(outbox.held_ids, [each.id for each in pending if each.id != delivery.id])
        pending = [each for each in pending if each.id not in held]
    messages = joining.by_sweep(pending) if hook.is_for_people else [[each] for each in pending]

    deadline = time.monotonic() + _CATCH_UP_SECONDS
    getting_through = True
    for message in messages:
        ready = [each for each in message if not (await _reread(store, each)).lacks_opening]
        if delivery in message:
            if delivery in ready:
                await attempt(hook, ready)
            return
        if ready and getting_through and time.monotonic() < deadline:
            getting_through = await attempt(hook, ready)


async def _reread(store: Store, delivery: Delivery) -> Delivery:
    return await store.read(outbox.find_delivery, delivery.id) or delivery
