"""Empties the outbox: at least once, in order for each receiver, and no receiver waits for another."""

import asyncio
import logging
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager
from datetime import timedelta

from auditor.alerts import finding_alerts, joining, retries
from auditor.alerts.errors import DeliveryError
from auditor.alerts.resending import NO_OPENING, resend
from auditor.alerts.routing import pagers
from auditor.alerts.transport import deliver
from auditor.config import Config, Webhook
from auditor.model.base import utcnow
from auditor.model.deliveries import Delivery, SendOutcome
from auditor.store import Store, StoreError, mutes, openings, outbox, receivers

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_STALE_INCIDENT_POLL_SECONDS = 10
# Slack takes one message a second.
MESSAGE_GAP_SECONDS = 1.0
_JOINING_WAIT = timedelta(seconds=20)
_MAX_JOINED = 5000
_REMOVED = "not sent: the receiver is no longer in the config"


class Sender:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self.config = store, config
        self._last_sent: dict[str, float] = {}

    async def flush(self) -> None:
        """Tries each receiver's pending deliveries now, unless that receiver has asked us to wait."""
        await self._queue_after_mutes()
        await self._end_stale_incidents()
        await asyncio.gather(*(self._send_pending(hook, skip_backoff=True) for hook in self.config.webhooks))

    async def serve(self, more_to_come: Callable[[], bool]) -> None:
        """While other sweeps are running, a message waits a little, so that theirs can be joined with it."""
        sending: dict[str, asyncio.Task[None]] = {}
        next_stale_check = time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    await self._queue_after_mutes()
                    if time.monotonic() >= next_stale_check:
                        next_stale_check = time.monotonic() + _STALE_INCIDENT_POLL_SECONDS
                        await self._end_stale_incidents()
                    due = await self._store.read(outbox.due_receivers, utcnow())
                except StoreError as error:
                    log.error("The outbox cannot be read: %s", error)
                    due = []
                for receiver in due:
                    if receiver not in sending or sending[receiver].done():
                        sending[receiver] = tasks.create_task(self._serve_one(receiver, more_to_come))
                await asyncio.sleep(_POLL_SECONDS)

    async def send_again(self, delivery_id: int, *, even_if_delivered: bool = True) -> SendOutcome | None:
        """Tries any delivery at once, whatever its backoff or mute. None if no delivery has this ID."""
        delivery = await self._store.read(outbox.find_delivery, delivery_id)
        if delivery is None:
            return None
        hook = self._hook(delivery.receiver)
        if hook is None:
            return SendOutcome(status="failed", receiver=delivery.receiver, error=_REMOVED)
        async with self._lock(hook):
            return await resend(self._store, hook, delivery, self._attempt, even_if_delivered=even_if_delivered)

    def _lock(self, hook: Webhook) -> AbstractAsyncContextManager[object]:
        return self._store.locks.hold(f"receiver {hook.receiver}")

    def _hook(self, receiver: str) -> Webhook | None:
        return next((hook for hook in self.config.webhooks if hook.receiver == receiver), None)

    async def _queue_after_mutes(self) -> None:
        # Reading first keeps the writer free, because there is seldom anything to do.
        if await self._store.read(mutes.released_openings, utcnow()):
            await self._store.write(finding_alerts.queue_after_mutes, self.config, utcnow())

    async def _end_stale_incidents(self) -> None:
        if await self._store.read(openings.without_finding, pagers(self.config)):
            await self._store.write(finding_alerts.end_stale_incidents, self.config, utcnow())

    async def _serve_one(self, receiver: str, more_to_come: Callable[[], bool]) -> None:
        try:
            if hook := self._hook(receiver):
                await self._send_pending(hook, skip_backoff=False, more_to_come=more_to_come)
            else:
                await self._store.write(outbox.fail_pending, receiver, _REMOVED)
        except (StoreError, OSError) as error:
            # What was sent but not recorded is sent again under the same ID, so we must not retry at once.
            log.error("A delivery to %s could not be recorded: %s", receiver, error)
            await asyncio.sleep(60)

    async def _send_pending(
        self, hook: Webhook, *, skip_backoff: bool, more_to_come: Callable[[], bool] = lambda: False
    ) -> None:
        while True:
            # The wait is outside the lock, so that "send again" gets a turn during a long backlog.
            await self._wait_for_gap(hook)
            async with self._lock(hook):
                message = await self._next_message(hook)
                if not message or _must_wait(hook, message, skip_backoff=skip_backoff, more_to_come=more_to_come()):
                    return
                if not await self._attempt(hook, message):
                    return

    async def _next_message(self, hook: Webhook) -> list[Delivery]:
        """Also marks as failed the deliveries that may not be sent."""
        if reason := await self._store.read(receivers.why_stopped, hook.receiver, hook.url_hash):
            await self._store.write(outbox.fail_pending, hook.receiver, f"not sent: an earlier attempt got {reason}")
            return []
        limit = _MAX_JOINED if hook.is_for_people else 1
        while pending := await self._store.read(outbox.sendable, hook.receiver, utcnow(), limit):
            message = joining.next_message(pending)
            without_opening = [each.id for each in message if each.is_resolve and each.opening_status == "failed"]
            if not without_opening:
                return message
            await self._store.write(outbox.fail, without_opening, NO_OPENING)
        return []

    async def _wait_for_gap(self, hook: Webhook) -> None:
        if hook.is_for_people and hook.receiver in self._last_sent:
            await asyncio.sleep(self._last_sent[hook.receiver] + MESSAGE_GAP_SECONDS - time.monotonic())

    async def _attempt(self, hook: Webhook, message: Sequence[Delivery]) -> bool:
        """Returns whether the next message may be tried."""
        events = [delivery.event for delivery in message]
        await self._wait_for_gap(hook)
        try:
            await deliver(hook, events, self.config, ends_incident=message[0].ends_incident)
        except DeliveryError as error:
            will_retry = await self._store.write(retries.record_failure, hook, message, error, utcnow())
            failed = "failed" if will_retry else "failed, and will not be tried again"
            log.warning("Delivery %s to %s %s: %s", message[0].id, hook.receiver, failed, error)
            return not will_retry
        finally:
            self._last_sent[hook.receiver] = time.monotonic()
        await self._store.write(retries.record_success, hook, message, utcnow())
        types = dict.fromkeys(event.type for event in events)
        log.info("Delivered %s to %s", ", ".join(types), hook.receiver)
        return True


def _must_wait(hook: Webhook, message: Sequence[Delivery], *, skip_backoff: bool, more_to_come: bool) -> bool:
    first, now = message[0], utcnow()
    if first.next_at and first.next_at > now and (first.asked_to_wait or not skip_backoff):
        return True
    is_recent = now - first.queued_at < _JOINING_WAIT
    return hook.is_for_people and more_to_come and is_recent and joining.can_be_joined(message)
