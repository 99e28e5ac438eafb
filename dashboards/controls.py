"""What the dashboard needs from the running monitor, and where a handler finds it."""

from datetime import datetime
from typing import Protocol

from aiohttp import web

from auditor.config import Config
from auditor.model.status import Status
from auditor.store import Store


class Controls(Protocol):
    config: Config

    def check_now(self, site: str) -> None: ...

    async def mute(self, site: str, rule: str, until: datetime | None) -> None: ...

    async def send_again(self, delivery: int) -> bool: ...

    async def status(self) -> Status: ...


STORE = web.AppKey("store", Store)
CONTROLS: web.AppKey[Controls] = web.AppKey("controls")
