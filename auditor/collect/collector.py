"""Runs collection jobs in this process."""

import contextlib
import logging
from collections.abc import Callable
from typing import Self

from auditor.collect.auth.credentials import credentials_of
from auditor.collect.auth.sessions import Sessions
from auditor.collect.browser.browser_set import BrowserKind
from auditor.collect.browser.engine import BrowserLostError
from auditor.collect.browser.executable import BrowserError
from auditor.collect.browser.slots import Slots
from auditor.collect.browsing import Browsing
from auditor.collect.journeys.attempt import CallLog
from auditor.collect.lane import Lane
from auditor.collect.network.addresses import may_use_loopback
from auditor.collect.page import PageCollection
from auditor.collect.probe.fetch import probe
from auditor.config import Config, Site
from auditor.model.base import AuditorError
from auditor.model.evidence import BrowserInfo, Evidence
from auditor.model.jobs import Discovered, DiscoveryJob, Job
from auditor.model.probe import ProbeJob, Reading
from auditor.trials.keys import Keyring

log = logging.getLogger(__name__)

_ATTEMPTS = 3


class Collector:
    def __init__(self, config: Config, on_result: Callable[[str, str], object] | None = None) -> None:
        """`on_result` gets a label and the text of each call's result."""
        self._config, self._on_result = config, on_result
        self.capacity = config.browser.concurrency
        self._slots = Slots(self.capacity)
        self._sessions = Sessions()
        self._probed_as: BrowserInfo | None = None
        """The browser whose headers the probe sends."""
        self._resources = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._general, self._local = [
            await self._resources.enter_async_context(Lane(self._config, allows_loopback=each))
            for each in (False, True)
        ]
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def configure(self, config: Config) -> None:
        self._config, self._probed_as = config, None
        self._general.configure(config)
        self._local.configure(config)
        self._sessions.forget()

    async def browser(self) -> BrowserInfo:
        """Starts the browser, and raises if it can give no verdict."""
        lane = self._lane(self._config.sites[0]) if self._config.sites else self._general
        with lane.pool.lease() as browsers:
            try:
                return await browsers.info(BrowserKind())
            except BrowserLostError:
                raise BrowserError("Our browser died on an empty page. Check its memory, and reinstall it.") from None

    async def collect(self, job: Job) -> Evidence:
        site, network = self._site(job.site), self._config.network
        if job.scenario and not site.scenario(job.scenario):
            raise AuditorError(
                f"The scenario {job.scenario} is not in this worker's config. Give workers the coordinator's sites."
            )
        keys, lane = Keyring.of(network.trial_keys, network.edge_key), self._lane(site)
        call_log = CallLog(self._on_result)
        for _ in range(_ATTEMPTS):
            with lane.pool.lease() as browsers:
                browsing = Browsing(job, site, browsers, lane.gate, lane.http, self._slots, call_log=call_log)
                try:
                    return await PageCollection(browsing, self._sessions, keys, lane.next_browser).evidence()
                except BrowserLostError:
                    log.warning("The browser died or hung during the visit to %s; starting another.", job.url)
        raise BrowserError(
            f"Our browser died or hung {_ATTEMPTS} times during the visit to {job.url}. Check its memory."
        )

    async def discover(self, job: DiscoveryJob) -> Discovered:
        # Imported here, because its parsers are slow to load and a plain check needs none.
        from auditor.collect.discovery.crawl import discover

        site = self._site(job.site)
        lane = self._lane(site)
        with lane.pool.lease() as browsers:
            page = Job(site=site.key, url=site.url, forced=site.force)
            browsing = Browsing(page, site, browsers, lane.gate, lane.http, self._slots)
            try:
                browsing.session = await self._sessions.current(site, browsers, job.batch)
                return await discover(lane.http, browsing.credentials, browsing.rendered_links, site, job)
            except BrowserLostError:
                return Discovered(urls=job.keep)

    async def probe(self, job: ProbeJob) -> Reading:
        site = self._site(job.site)
        lane = self._lane(site)
        session = self._sessions.known(site)
        if site.login and session.state is None and session.failure is None:
            with lane.pool.lease() as browsers, contextlib.suppress(BrowserLostError):
                session = await self._sessions.current(site, browsers, "probe")
        if site.has_session and session.state is None:
            # Only a sweep tries a failed login again, so that a wrong password does not lock the account.
            return Reading(problem="we are not logged in")
        self._probed_as = self._probed_as or await self.browser()
        credentials = credentials_of(site, job.resource.scenario, session.state)
        return await probe(lane.http, credentials, job, self._probed_as)

    def _lane(self, site: Site) -> Lane:
        return self._local if may_use_loopback(site) else self._general

    def _site(self, name: str) -> Site:
        if name not in self._config.sites_by_key:
            raise AuditorError(f"{name} is not in this worker's config. Give workers the coordinator's sites.")
        return self._config.sites_by_key[name]
