"""The probe of one site: reads its pages, frames and scripts, and says when it needs a sweep."""

import asyncio
import contextlib
import math
import time
from collections.abc import AsyncIterator, Collection
from datetime import datetime

from auditor.config import Site
from auditor.model.base import utcnow
from auditor.model.probe import ProbeState, Resource
from auditor.model.state import SiteState
from auditor.service.inspector import all_of
from auditor.service.probe.fetcher import Fetcher, Response
from auditor.store import Store
from auditor.store.probe import load_probe_state, save_probe_state
from auditor.store.state import load_state
from auditor.tracking.probe import history
from auditor.tracking.probe.detector import Detector, Reason
from auditor.tracking.probe.targets import Targets

# Longer than a second, so that a timestamp differs in the second reading.
RECHECK_SECONDS = 1.25
MAX_SHARED_AGE_SECONDS = 12.0
"""For how long one site's reading of a script serves other sites."""
_MAX_SWEEP_DELAY_SECONDS = 5
# A TLS handshake costs more than a request, so a few requests take turns on one connection.
_URLS_PER_CONNECTION = 8


class SiteProbe:
    def __init__(self, site: Site, store: Store, fetcher: Fetcher, turns: asyncio.Semaphore) -> None:
        """`turns` limits how many sites are read at once."""
        self.site, self._key = site, site.key
        self.probed_at: datetime | None = None
        self.refusal: str | None = None
        """Why a page cannot be read that the browser could load."""
        self.gets_no_answer = False
        self._store, self._fetcher, self._turns = store, fetcher, turns
        self._detector = Detector(Targets(), ProbeState())
        self._is_loaded = False
        self._responses: dict[Resource, Response] = {}
        self._probes = 0
        self._read_at = -math.inf
        """On the monotonic clock. No reading from before then is used, so that none counts twice."""
        self._sweep_lock = asyncio.Lock()
        self._sweep_started_at: datetime | None = None
        self._sweeps = 0

    async def reason_to_sweep(self, *, may_follow_up: bool = True) -> Reason | None:
        """Probes the site once, as the screen whose turn it is."""
        await self._load()
        detector, sweeps = self._detector, self._sweeps
        if self._sweep_started_at or detector.targets.swept_at is None or self._is_site_paused():
            return None
        self._probes += 1
        screens = sorted(set(self.site.devices))
        due = [each for each in detector.targets.resources if each.screen == screens[self._probes % len(screens)]]
        unknown = [each for each in due if not detector.knows(each)]
        max_age = min(MAX_SHARED_AGE_SECONDS, self.site.probe.total_seconds() / 2 if self.site.probe else 0)
        async with self._turns:
            if sweeps == self._sweeps and await self._read(due, max_age, self._probes):
                self.probed_at = utcnow()
        await self._read_again(detector.to_read_again(utcnow()), RECHECK_SECONDS, sweeps)
        await self._read_again(detector.maybe_restarting(), history.RESTART_TIME.total_seconds(), sweeps)
        if sweeps != self._sweeps:
            return None
        if any(map(detector.knows, unknown)):
            await self._save()
        return detector.reason_to_sweep(utcnow(), may_follow_up=may_follow_up)

    @contextlib.asynccontextmanager
    async def during_sweep(self) -> AsyncIterator[None]:
        """Reads the site as it is at the start of a sweep, and pauses the probe until the sweep ends."""
        await self._load()
        # A cancelled sweep may still be ending when the next one starts.
        async with self._sweep_lock:
            self._sweep_started_at = utcnow()
            self._sweeps += 1
            try:
                if not self._is_site_paused():
                    await self._read_quickly(self._detector.targets.resources)
                yield
            finally:
                self._sweep_started_at = None

    def sees_new_mix(self) -> bool:
        """Whether versions come in turn that no sweep has looked into."""
        return self._detector.has_new_mix(utcnow())

    async def read_new_resources(self, state: SiteState) -> None:
        """Reads the scripts that a sweep has just found, before the sweep is stored."""
        if self.site.has_session:
            # The sweep may have renewed an expired login. Then the reading from its start is that of a login page.
            self._detector.forget_new_statuses()
        await self._read_quickly([each for each in self._targets_of(state).resources if not self._detector.knows(each)])

    async def note_sweep(self, state: SiteState, *, has_visited: bool, alerted: bool) -> None:
        assert self._sweep_started_at
        targets = self._targets_of(state)
        if not has_visited:
            self._detector.targets = targets
            return
        self._detector.note_sweep(targets, self._sweep_started_at, utcnow(), alerted=alerted)
        self._responses = {each: self._responses[each] for each in targets.resources if each in self._responses}
        self._note_problems()
        await self._save()

    def _targets_of(self, state: SiteState) -> Targets:
        return Targets.of(self.site, state, self._detector.resources)

    async def _load(self) -> None:
        if self._is_loaded:
            return
        stored = await self._store.read(load_probe_state, self._key)
        state = await self._store.read(load_state, self._key)
        if not self._is_loaded:
            targets = Targets.of(self.site, state, [each.resource for each in stored.resources])
            self._detector, self._is_loaded = Detector(targets, stored), True

    async def _save(self) -> None:
        await self._store.write(save_probe_state, self._key, self._detector.to_state())

    def _is_site_paused(self) -> bool:
        not_before = self._detector.targets.not_before
        return not_before is not None and not_before > utcnow()

    async def _read_again(self, resources: Collection[Resource], seconds: float, sweeps: int) -> None:
        if resources and sweeps == self._sweeps:
            await asyncio.sleep(seconds)
            async with self._turns:
                if sweeps == self._sweeps:
                    await self._read(resources, RECHECK_SECONDS / 8)

    async def _read_quickly(self, resources: Collection[Resource]) -> None:
        """Nothing here may hold up or fail a sweep. A later probe reads what is missing, or reports the fault."""
        with contextlib.suppress(Exception):
            async with asyncio.timeout(_MAX_SWEEP_DELAY_SECONDS):
                await self._read(resources, 0)

    async def _read(self, resources: Collection[Resource], max_age: float, probe_number: int | None = None) -> bool:
        """Returns whether anything gave a reading. One that ends after a sweep has started is dropped."""
        since, sweeps = max(time.monotonic() - max_age, self._read_at), self._sweeps
        pauses, now = self._detector.targets.page_pauses, utcnow()
        waiting = (each for each in resources if pauses.get(each.url, now) <= now)

        async def read_in_turn() -> bool:
            has_read = False
            for resource in waiting:
                response = self._response_for(resource)
                if await self._fetcher.refresh(self._key, response, since, probe_number) and sweeps == self._sweeps:
                    self._detector.add_reading(resource, response.digests, utcnow())
                    has_read = True
            return has_read

        # We start no more requests than may run at once, so that none is queued when a host asks us to wait.
        connections = min(math.ceil(len(resources) / _URLS_PER_CONNECTION), self._fetcher.per_host)
        try:
            return any(await all_of(read_in_turn() for _ in range(connections)))
        finally:
            self._read_at = time.monotonic()
            self._note_problems()

    def _response_for(self, resource: Resource) -> Response:
        if resource not in self._responses:
            self._responses[resource] = self._fetcher.response_for(self.site, resource)
        return self._responses[resource]

    def _note_problems(self) -> None:
        targets = self._detector.targets
        pages = [self._responses[each] for each in targets.pages if each in self._responses]
        problems = (each.problem for each in pages if each.resource.url in targets.loaded_pages)
        self.refusal = next(filter(None, problems), None)
        self.gets_no_answer = bool(pages) and not any(each.answered for each in pages)
