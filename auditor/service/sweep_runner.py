"""Runs a few sweeps at once, and records a sweep that could not be made as a monitor fault."""

import asyncio
from datetime import datetime

from auditor.config import Site
from auditor.model.base import AuditorError
from auditor.service import faults
from auditor.service.inspector import Inspector
from auditor.service.sweep import Sweeper, Swept
from auditor.store import Store, StoreError


class SweepRunner:
    def __init__(self, store: Store, inspector: Inspector, at_once: int) -> None:
        self._store, self._inspector = store, inspector
        self._slots = asyncio.Semaphore(at_once)
        self.sweeper = Sweeper(store, inspector)

    async def sweep(self, site: Site, unless_since: datetime | None = None) -> Swept:
        async with self._slots:
            try:
                return await self.sweeper.sweep(site, unless_since)
            except StoreError:
                raise
            except AuditorError as error:
                await self._store.write(faults.note_fault, self._inspector.config, "collector", str(error))
                raise
