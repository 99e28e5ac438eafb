"""What a user can ask of the running monitor."""

from collections.abc import Sequence
from datetime import datetime

from auditor.alerts.sender import Sender
from auditor.config import Config
from auditor.model.deliveries import SendOutcome
from auditor.service import incidents, shared_losses
from auditor.service.schedule.schedule import Schedule
from auditor.store import Store, mutes


class Actions:
    def __init__(self, config: Config, store: Store, schedule: Schedule, sender: Sender) -> None:
        self.config = config
        """The config in force. It differs from the file after a broken edit, and in keys that need a restart."""
        self._store, self._schedule, self._sender = store, schedule, sender

    async def check_now(self, site: str) -> None:
        await self._schedule.check_now(site)

    async def accept(self, site: str, tools: Sequence[str], until: datetime | None = None) -> list[str]:
        return await incidents.accept(self._store, self.config, site, tools, until)

    async def accept_group(self, group: str) -> dict[str, list[str]]:
        return await shared_losses.accept_group(self._store, self.config, group)

    async def cancel_plan(self, site: str, tool: str) -> bool:
        return await incidents.cancel_plan(self._store, self.config, site, tool)

    async def forget_noise(self, site: str, subject: str) -> bool:
        return await incidents.forget_noise(self._store, self.config, site, subject)

    async def mute(self, site: str, rule: str, until: datetime | None) -> None:
        await self._store.write(mutes.set_mute, site, rule, until)

    async def send_again(self, delivery: int, *, even_if_delivered: bool = True) -> SendOutcome | None:
        return await self._sender.send_again(delivery, even_if_delivered=even_if_delivered)
