"""One attempt to send one message, and the record of it."""

import asyncio
import logging
import time
import traceback

from auditor.alerts import retries
from auditor.alerts.errors import CrashError, DeliveryError, MessageRefusedError
from auditor.alerts.receivers import FORMATS, Batch
from auditor.config import Config, Webhook
from auditor.model.base import utcnow
from auditor.model.deliveries import DeliveryStatus
from auditor.store import Store, StoreError, openings

log = logging.getLogger(__name__)

_RECORD_RETRY_SECONDS = 0.5
_OTHER_ACCOUNT = (
    "not sent: its incident was opened under another routing_key; "
    "resolve it by hand, or put that key back and send this again"
)


class Attempts:
    def __init__(self, store: Store) -> None:
        self._store = store
        self._last_sent: dict[str, float] = {}
        self._by_account: dict[str, Webhook] = {}

    def remember(self, config: Config) -> None:
        """A routing key is a secret and is not stored, so one that has left the config lives only here."""
        self._by_account |= {hook.account: hook for hook in config.webhooks if hook.account}

    async def wait_for_gap(self, hook: Webhook) -> None:
        if hook.receiver in self._last_sent:
            await asyncio.sleep(self._last_sent[hook.receiver] + FORMATS[hook.format].gap_seconds - time.monotonic())

    async def make(self, config: Config, hook: Webhook, batch: Batch, patience: float) -> DeliveryStatus:
        """The caller holds the receiver's lock. `patience` is how many seconds the database may refuse the record."""
        await self.wait_for_gap(hook)
        error = await self._send(config, hook, batch)
        self._last_sent[hook.receiver] = time.monotonic()
        status = await self._record(hook, batch, error, patience)
        if error:
            failed = "failed" if status == "pending" else "failed, and will not be tried again"
            log.warning("Delivery %s to %s %s: %s", batch.first.id, hook.receiver, failed, error)
        else:
            types = dict.fromkeys(delivery.event.type for delivery in batch.deliveries)
            log.info("Delivered %s to %s", ", ".join(types), hook.receiver)
        return status

    async def _send(self, config: Config, hook: Webhook, batch: Batch) -> DeliveryError | None:
        """The end of an incident goes under the account that opened it, and never under another."""
        accounts = await self._store.read(openings.accounts, batch.first.id) if batch.first.is_resolve else []
        known = self._by_account | {hook.account: hook}
        hooks = [known[account] for account in accounts if account in known] if accounts else [hook]
        try:
            for each in hooks:
                await FORMATS[each.format].send(each, batch, config)
        except DeliveryError as error:
            return error
        except Exception as error:
            return crashed(hook, error)
        return MessageRefusedError(_OTHER_ACCOUNT) if len(hooks) < len(accounts) else None

    async def _record(
        self, hook: Webhook, batch: Batch, error: DeliveryError | None, patience: float
    ) -> DeliveryStatus:
        """What was sent and not recorded would be sent again, so this outlasts a disk that is full for a while."""
        now, deadline, is_logged = utcnow(), time.monotonic() + patience, False
        while True:
            try:
                return await self._store.write(retries.record, hook, batch, error, now)
            except StoreError as refusal:
                if time.monotonic() >= deadline:
                    raise
                if not is_logged:
                    log.error("A delivery to %s cannot be recorded yet: %s", hook.receiver, refusal)
                    is_logged = True
            await asyncio.sleep(_RECORD_RETRY_SECONDS)


def crashed(hook: Webhook, error: Exception) -> CrashError:
    """Logs where it happened. The text of an unexpected exception may quote a secret, so that is left out."""
    name, frames = type(error).__name__, "".join(traceback.format_tb(error.__traceback__))
    log.error("Sending to %s crashed with %s:\n%s", hook.receiver, name, frames.rstrip())
    return CrashError(f"sending it crashed with {name}; the log says where")
