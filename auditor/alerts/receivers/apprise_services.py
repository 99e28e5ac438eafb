"""E-mail, and the other services that the Apprise library reaches."""

import asyncio
from concurrent.futures import ThreadPoolExecutor

from auditor.alerts.receivers.base import Batch, ForPeople
from auditor.config import Config, Webhook


class AppriseServices(ForPeople):
    async def send(self, hook: Webhook, batch: Batch, config: Config) -> None:
        # Apprise blocks. On a thread of its own, a service that hangs takes none that others need.
        thread = ThreadPoolExecutor(1, "apprise")
        try:
            await asyncio.get_running_loop().run_in_executor(thread, _send, hook, batch, config)
        finally:
            thread.shutdown(wait=False)


def _send(hook: Webhook, batch: Batch, config: Config) -> None:
    # Imported here, because Apprise is slow to load and most configs do not use it.
    from auditor.alerts.receivers import apprise_client

    apprise_client.send(hook, batch, config)
