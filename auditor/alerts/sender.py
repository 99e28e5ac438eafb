"""Empties the outbox: at least once, in order for each site and receiver, and no receiver waits for another."""

import asyncio
import logging
import math
import time
from contextlib import AbstractAsyncContextManager
from functools import partial

from auditor.alerts import choosing, finding_alerts, incidents, replacing
from auditor.alerts.attempts import Attempts, crashed
from auditor.alerts.resending import resend
from auditor.config import Config, Webhook
from auditor.model.base import utcnow
from auditor.model.deliveries import SendOutcome
from auditor.store import Store, StoreError, mutes, outbox
from auditor.text.deliveries import describe_removal

log = logging.getLogger(__name__)

_POLL_SECONDS = 0.5
_OUTLIVED_POLL_SECONDS = 10
_REST_AFTER_STORE_ERROR_SECONDS = 1
_REST_AFTER_CRASH_SECONDS = 30
# How long a command, or a person at the dashboard, waits for the database to take the record of an attempt.
_PATIENCE_SECONDS = 15


class Sender:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self.config = store, config
        self._attempts = Attempts(store)
        self._warned_of: set[str] = set()

    async def flush(self) -> None:
        """Tries each receiver's pending deliveries now, unless it has asked us to wait or their summary is not due."""
        await self._prepare()
        await self._end_outlived_incidents()
        hooks = self.config.webhooks
        results = await asyncio.gather(
            *(self._send_pending(hook, hurry=True) for hook in hooks), return_exceptions=True
        )
        for hook, result in zip(hooks, results, strict=True):
            if isinstance(result, StoreError | OSError):
                raise result
            if isinstance(result, Exception):
                crashed(hook, result)

    async def serve(self) -> None:
        sending: dict[str, asyncio.Task[None]] = {}
        next_outlived_check = time.monotonic()
        async with asyncio.TaskGroup() as tasks:
            while True:
                try:
                    await self._prepare()
                    if time.monotonic() >= next_outlived_check:
                        next_outlived_check = time.monotonic() + _OUTLIVED_POLL_SECONDS
                        await self._end_outlived_incidents()
                    due = await self._store.read(outbox.due_receivers, utcnow())
                except StoreError as error:
                    log.error("The outbox cannot be used: %s", error)
                    due = set()
                    await asyncio.sleep(_REST_AFTER_STORE_ERROR_SECONDS)
                for hook in self.config.webhooks:
                    if hook.receiver in due and (hook.receiver not in sending or sending[hook.receiver].done()):
                        sending[hook.receiver] = tasks.create_task(self._serve_one(hook))
                await asyncio.sleep(_POLL_SECONDS)

    async def send_again(self, delivery_id: int, *, even_if_delivered: bool = True) -> SendOutcome | None:
        """Tries any delivery at once, whatever its backoff or mute. None if no delivery has this ID."""
        await self._prepare()
        delivery = await self._store.read(outbox.find_delivery, delivery_id)
        if delivery is None:
            return None
        hook = next((hook for hook in self.config.webhooks if hook.receiver == delivery.receiver), None)
        if hook is None:
            error = f"not sent: {describe_removal(delivery.receiver)}"
            await self._store.write(outbox.note_error, delivery.id, error)
            return SendOutcome(status="failed", receiver=delivery.receiver, error=error)
        attempt = partial(self._attempts.make, self.config, hook, patience=_PATIENCE_SECONDS)
        async with self._lock(hook):
            return await resend(self._store, hook, delivery, attempt, even_if_delivered=even_if_delivered)

    def _lock(self, hook: Webhook) -> AbstractAsyncContextManager[object]:
        return self._store.locks.hold(f"receiver {hook.receiver}")

    async def _prepare(self) -> None:
        """Reading first keeps the writer free, because there is seldom anything to do."""
        config = self.config
        self._attempts.remember(config)
        if await self._store.read(replacing.is_out_of_date, config):
            await self._store.write(replacing.follow_config, config)
        removed = await self._store.read(replacing.removed, config)
        for receiver in sorted(removed - self._warned_of):
            log.warning("Alerts wait for %s, but %s.", receiver, describe_removal(receiver))
        self._warned_of = removed
        if await self._store.read(mutes.released_openings, utcnow()):
            await self._store.write(finding_alerts.queue_after_mutes, config, utcnow())

    async def _end_outlived_incidents(self) -> None:
        if await self._store.read(incidents.outlived):
            await self._store.write(incidents.end_outlived, utcnow())

    async def _serve_one(self, hook: Webhook) -> None:
        try:
            await self._send_pending(hook, hurry=False)
        except (StoreError, OSError) as error:
            log.error("The outbox of %s cannot be used: %s", hook.receiver, error)
            await asyncio.sleep(_REST_AFTER_STORE_ERROR_SECONDS)
        except Exception as error:
            crashed(hook, error)
            await asyncio.sleep(_REST_AFTER_CRASH_SECONDS)

    async def _send_pending(self, hook: Webhook, *, hurry: bool) -> None:
        tried: set[int] = set()
        while hook in (config := self.config).webhooks:
            # The wait is outside the lock, so that "send again" gets a turn during a long backlog.
            await self._attempts.wait_for_gap(hook)
            async with self._lock(hook):
                choice = await self._store.read(choosing.choose, config, hook, utcnow(), hurry=hurry, tried=tried)
                if choice.unsendable or choice.summaries:
                    await self._store.write(choosing.record, choice)
                if choice.unsendable:
                    continue
                if choice.batch is None or choice.batch.first.id in tried:
                    return
                await self._attempts.make(config, hook, choice.batch, _PATIENCE_SECONDS if hurry else math.inf)
                tried.update(choice.batch.ids)
