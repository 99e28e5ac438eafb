"""Empties the outbox: at least once, in order for each receiver, and no receiver waits for another."""

import asyncio
import logging
from collections.abc import Callable
from datetime import datetime, timedelta

from auditor.alerts.routing import joined_with_first
from auditor.alerts.transport import DeliveryError, MessageRefusedError, ReceiverGoneError, deliver
from auditor.config import Config, Webhook
from auditor.model.base import utcnow
from auditor.store import Store, StoreError, outbox
from auditor.store.outbox import Delivery

log = logging.getLogger(__name__)

GIVE_UP_AFTER = timedelta(days=3)
_FIRST_WAIT, _LONGEST_WAIT = 5, 3600
_POLL_SECONDS = 0.5
_CHAT_GAP_SECONDS = 1
_JOINING_WAIT = timedelta(seconds=20)
_STOPPED = "not sent: the receiver answered 410 earlier"
_REMOVED = "not sent: the receiver is no longer in the config"


def next_attempt(delivery: Delivery, error: DeliveryError, now: datetime) -> datetime | None:
    """None once it is no use trying again."""
    tried_enough = now - (delivery.first_tried_at or now) >= GIVE_UP_AFTER
    if tried_enough or isinstance(error, MessageRefusedError | ReceiverGoneError):
        return None
    backoff = min(_FIRST_WAIT * 2 ** min(delivery.attempts, 20), _LONGEST_WAIT)
    return now + timedelta(seconds=backoff if error.wait is None else max(error.wait, 1))


class Sender:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self.config = store, config

    async def flush(self) -> None:
        """Tries each receiver's pending deliveries now, unless that receiver has asked us to wait."""
        await asyncio.gather(*(self._drain(hook, eager=True) for hook in self.config.webhooks))

    async def serve(self, more_to_come: Callable[[], bool]) -> None:
        """While other sweeps are under way, a chat message waits a little for others to join it."""
        draining: dict[str, asyncio.Task[None]] = {}
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    due = await self._store.read(outbox.due_receivers, utcnow())
                except StoreError as error:
                    log.error("The outbox cannot be read: %s", error)
                    due = []
                for receiver in due:
                    if receiver not in draining or draining[receiver].done():
                        draining[receiver] = tasks.create_task(self._serve_one(receiver, more_to_come))
                await asyncio.sleep(_POLL_SECONDS)

    async def _serve_one(self, receiver: str, more_to_come: Callable[[], bool]) -> None:
        try:
            if hook := next((hook for hook in self.config.webhooks if hook.receiver == receiver), None):
                await self._drain(hook, eager=False, more_to_come=more_to_come)
            else:
                await self._store.write(outbox.fail_pending, receiver, _REMOVED)
        except (StoreError, OSError) as error:
            # What was sent but not recorded goes again under the same ID, so this must not spin.
            log.error("A delivery to %s could not be recorded: %s", receiver, error)
            await asyncio.sleep(60)

    async def _drain(self, hook: Webhook, *, eager: bool, more_to_come: Callable[[], bool] = bool) -> None:
        is_chat = hook.format != "json"
        async with self._store.locks.hold(f"receiver {hook.receiver}"):
            while pending := await self._store.read(outbox.pending, hook.receiver, look_ahead=is_chat):
                first, now = pending[0], utcnow()
                if await self._store.read(outbox.is_stopped, hook.receiver):
                    await self._store.write(outbox.fail_pending, hook.receiver, _STOPPED)
                    return
                backing_off = first.next_at and first.next_at > now and (first.asked_to_wait or not eager)
                joinable = (
                    is_chat and first.event.type == "tools.changed" and now - first.event.timestamp < _JOINING_WAIT
                )
                if (
                    backing_off
                    or (joinable and more_to_come())
                    or not await self._attempt(hook, joined_with_first(pending))
                ):
                    return
                await asyncio.sleep(_CHAT_GAP_SECONDS if is_chat else 0)

    async def _attempt(self, hook: Webhook, batch: list[Delivery]) -> bool:
        """Whether the way is clear for the next."""
        ids = [delivery.id for delivery in batch]
        try:
            await deliver(hook, [delivery.event for delivery in batch], self.config)
        except DeliveryError as error:
            again = next_attempt(batch[0], error, utcnow())
            log.warning("Delivery %s to %s failed%s: %s", ids[0], hook.receiver, "" if again else " for good", error)
            if isinstance(error, ReceiverGoneError):
                await self._store.write(outbox.stop_receiver, hook.receiver)
            asked = error.wait is not None
            await self._store.write(outbox.record_attempt, ids, utcnow(), str(error), again, asked_to_wait=asked)
            return again is None
        await self._store.write(outbox.record_attempt, ids, utcnow(), None)
        log.info("Delivered %s to %s", batch[0].event.type, hook.receiver)
        return True
