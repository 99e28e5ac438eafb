"""The probe of one site: fetches its pages, frames and tool scripts, and says when it needs a sweep."""

import asyncio
import contextlib
import math
from collections.abc import AsyncIterator, Collection
from dataclasses import dataclass, field
from datetime import datetime, timedelta

from auditor.config import Site
from auditor.model.base import utcnow
from auditor.model.probe import Fingerprint, ProbeJob, Reading, Validators
from auditor.model.state import SiteState
from auditor.service.inspector import Inspector, all_of
from auditor.service.sweep.sweeper import SweepResult
from auditor.store import Store
from auditor.store.probe import load_probe_state, save_probe_state
from auditor.store.state import load_state
from auditor.text.sentences import listing
from auditor.tracking.backoff import LONGEST_PAUSE
from auditor.tracking.probe.deploys import DeployDetector, Targets
from auditor.web.urls import host_of

# Longer than a second, so that a timestamp differs in the second reading.
RECHECK_SECONDS = 2.0
_MAX_SWEEP_DELAY_SECONDS = 5
_MAX_FOLLOW_UPS = 3
# A TLS handshake costs more than a request, so a few requests take turns on one connection.
_URLS_PER_CONNECTION = 4
# An ETag does not cover the headers, and a document's tokens and policy are often there.
_CONDITIONAL_DOCUMENT_REQUESTS = 1
# A rollback can bring back an older date, for which many servers answer 304.
_CONDITIONAL_SCRIPT_REQUESTS = 19


@dataclass
class _Resource:
    """What the last requests for one URL have shown."""

    validators: Validators = field(default_factory=Validators)
    conditional_requests_left: int = 0
    has_just_failed: bool = False
    problem: str | None = None
    """Why it cannot be read. One failed request does not count."""

    def validators_for(self, *, conditional: bool) -> Validators:
        if conditional and self.conditional_requests_left > 0:
            return self.validators
        return Validators(body_digest=self.validators.body_digest)

    def note(self, reading: Reading) -> None:
        self.problem = reading.problem if self.has_just_failed or reading.retry_after else None
        self.has_just_failed = reading.problem is not None
        self.conditional_requests_left -= 1
        if reading.validators:
            self.validators = reading.validators
            self.conditional_requests_left = (
                _CONDITIONAL_DOCUMENT_REQUESTS if reading.is_document else _CONDITIONAL_SCRIPT_REQUESTS
            )


class SiteProbe:
    def __init__(self, site: Site, store: Store, inspector: Inspector, paused_hosts: dict[str, datetime]) -> None:
        self.site = site
        self.probed_at: datetime | None = None
        self._store = store
        self._inspector = inspector
        self._paused_hosts = paused_hosts
        """Until when each host has asked us to wait. All sites share this."""
        self._detector = DeployDetector(Targets())
        self._is_loaded = False
        self._resources: dict[str, _Resource] = {}
        self._lock = asyncio.Lock()
        self._sweep_started_at: datetime | None = None
        self._at_sweep_start: dict[str, Fingerprint] = {}
        self._deploy_sweeps_left = 0

    def problems(self, *, only_loaded_pages: bool = False) -> list[str]:
        """Why pages could not be read, optionally only those that the browser could load."""
        targets = self._detector.targets
        pages = targets.loaded_pages if only_loaded_pages else targets.pages
        return [each.problem for url, each in self._resources.items() if each.problem and url in pages]

    async def reason_to_sweep(self, *, may_follow_up: bool = True) -> str | None:
        """Probes the site once."""
        await self._load()
        detector = self._detector
        if self._sweep_started_at or detector.targets.swept_at is None or self._is_site_paused():
            return None
        if await self._read(detector.targets.urls, conditional=True):
            self.probed_at = utcnow()
        reason = "a token has expired" if detector.has_token_expired(utcnow()) else await self._confirmed_change()
        if self._sweep_started_at:
            return None
        if reason:
            self._deploy_sweeps_left = 1 + _MAX_FOLLOW_UPS
        elif may_follow_up and self._deploy_sweeps_left and detector.needs_follow_up(utcnow()):
            return "the last sweep was inconclusive"
        return reason

    @contextlib.asynccontextmanager
    async def during_sweep(self) -> AsyncIterator[None]:
        """Reads the site as it is at the start of a sweep, and pauses the probe until the sweep ends."""
        await self._load()
        # A cancelled sweep may still be ending when the next one starts.
        async with self._lock:
            self._sweep_started_at = utcnow()
            try:
                if not self._is_site_paused():
                    await self._read_quickly(self._detector.targets.urls)
                self._at_sweep_start = dict(self._detector.latest)
                yield
            finally:
                self._sweep_started_at = None

    async def read_new_urls(self, state: SiteState) -> None:
        """Reads the scripts that a sweep has just found, before the sweep is stored."""
        if self.site.has_session:
            # The sweep may have renewed an expired login. Then the reading from its start is that of a login page.
            for url in self._detector.urls_with_new_status():
                self._at_sweep_start.pop(url, None)
        await self._read_quickly([url for url in Targets.of(self.site, state).urls if url not in self._at_sweep_start])

    async def set_baseline(self, swept: SweepResult) -> None:
        assert self._sweep_started_at
        targets = Targets.of(self.site, swept.state)
        if not swept.visits:
            self._detector.targets = targets
            return
        alerted = bool(swept.events)
        self._deploy_sweeps_left = max(self._deploy_sweeps_left - 1, 0) if targets.is_inconclusive else 0
        if swept.trigger == "deploy" and not alerted:
            self._detector.note_needless_sweep(utcnow())
        self._detector.set_baseline(targets, self._at_sweep_start, self._sweep_started_at, alerted=alerted)
        self._resources = {url: self._resources[url] for url in targets.urls if url in self._resources}
        await self._store.write(save_probe_state, self.site.key, self._detector.to_state())

    async def _load(self) -> None:
        if self._is_loaded:
            return
        targets = Targets.of(self.site, await self._store.read(load_state, self.site.key))
        stored = await self._store.read(load_probe_state, self.site.key)
        if not self._is_loaded:
            self._detector, self._is_loaded = DeployDetector.restore(targets, stored), True

    def _is_site_paused(self) -> bool:
        not_before = self._detector.targets.not_before
        return not_before is not None and not_before > utcnow()

    async def _confirmed_change(self) -> str | None:
        """A change counts when a second reading has the same new value, which a nonce or a timestamp never has."""
        first = self._detector.differences(utcnow())
        if not first or self._detector.is_throttled(utcnow()):
            return None
        await asyncio.sleep(RECHECK_SECONDS)
        read = await self._read({part.url for part in first}, conditional=False)
        second = self._detector.differences(utcnow())
        confirmed = sorted(part for part, _ in first.items() & second.items() if part.url in read)
        return f"{listing(part.url for part in confirmed)} changed" if confirmed else None

    async def _read_quickly(self, urls: Collection[str]) -> None:
        """Nothing here may hold up or fail a sweep. A later probe reads what is missing, or reports the fault."""
        with contextlib.suppress(Exception):
            async with asyncio.timeout(_MAX_SWEEP_DELAY_SECONDS):
                await self._read(urls, conditional=False)

    async def _read(self, urls: Collection[str], *, conditional: bool) -> set[str]:
        """Returns the URLs that gave a reading."""
        waiting, read = iter(urls), set[str]()

        async def read_in_turn() -> None:
            for url in waiting:
                if await self._read_one(url, conditional=conditional):
                    read.add(url)

        # We start no more requests than may run at once, so that none is queued when a host asks us to wait.
        connections = min(math.ceil(len(urls) / _URLS_PER_CONNECTION), self._inspector.config.network.per_host)
        await all_of(read_in_turn() for _ in range(connections))
        return read

    async def _read_one(self, url: str, *, conditional: bool) -> bool:
        pauses = (self._paused_hosts.get(host_of(url)), self._detector.targets.page_pauses.get(url))
        if any(until and until > utcnow() for until in pauses):
            return False
        resource = self._resources.setdefault(url, _Resource())
        known = resource.validators_for(conditional=conditional)
        reading = await self._inspector.probe(ProbeJob(site=self.site.key, url=url, known=known))
        resource.note(reading)
        if reading.retry_after:
            self._paused_hosts[host_of(url)] = utcnow() + min(timedelta(seconds=reading.retry_after), LONGEST_PAUSE)
        self._detector.add_reading(url, reading, utcnow())
        return bool(reading.parts)
