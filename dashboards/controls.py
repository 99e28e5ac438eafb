"""What the dashboard needs from the running monitor."""

from collections.abc import Sequence
from datetime import datetime
from typing import Protocol

from auditor.config import Config
from auditor.model.deliveries import SendOutcome
from auditor.model.status import Status


class Controls(Protocol):
    config: Config

    async def check_now(self, site: str) -> None: ...

    async def mute(self, site: str, rule: str, until: datetime | None) -> None: ...

    async def accept(self, site: str, tools: Sequence[str], until: datetime | None = None) -> list[str]: ...

    async def accept_group(self, group: str) -> dict[str, list[str]]: ...

    async def cancel_plan(self, site: str, tool: str) -> bool: ...

    async def forget_noise(self, site: str, subject: str) -> bool: ...

    async def send_again(self, delivery: int, *, even_if_delivered: bool) -> SendOutcome | None: ...

    async def status(self) -> Status: ...
