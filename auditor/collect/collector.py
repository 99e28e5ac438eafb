"""Runs collection jobs in this process."""

import contextlib
import logging
from typing import Self

from auditor.collect.auth.credentials import credentials_of
from auditor.collect.auth.sessions import Sessions
from auditor.collect.browser.browser_set import BrowserKind
from auditor.collect.browser.engine import BrowserLostError
from auditor.collect.browser.executable import BrowserError
from auditor.collect.browser.pool import Pool
from auditor.collect.browser.slots import Slots
from auditor.collect.browsing import Browsing
from auditor.collect.network.gate import Gate
from auditor.collect.network.http import Http
from auditor.collect.next_browser import NextBrowser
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
    def __init__(self, config: Config) -> None:
        self._config = config
        self.capacity = config.browser.concurrency
        self._slots = Slots(self.capacity)
        self._sessions = Sessions()
        self._resources = contextlib.AsyncExitStack()

    async def __aenter__(self) -> Self:
        self._gate = await self._resources.enter_async_context(Gate(self._config))
        self._http = await self._resources.enter_async_context(Http(self._gate))
        self._pool = Pool(self._config, self._gate.browser_url)
        self._next_pool = Pool(self._config, self._gate.browser_url, is_next=True)
        self._resources.push_async_callback(self._pool.close)
        self._resources.push_async_callback(self._next_pool.close)
        self._choose_next_browser()
        return self

    async def __aexit__(self, *_: object) -> None:
        await self._resources.aclose()

    def configure(self, config: Config) -> None:
        self._config = config
        self._gate.configure(config)
        self._pool.configure(config)
        self._next_pool.configure(config)
        self._choose_next_browser()
        self._sessions.forget()

    def _choose_next_browser(self) -> None:
        path = self._config.browser.next
        self._next_browser = NextBrowser(self._next_pool, path) if path else None

    async def browser(self) -> BrowserInfo:
        """Starts the browser, and raises if it can give no verdict."""
        with self._pool.lease() as browsers:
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
        keys = Keyring.of(network.trial_keys, network.edge_key)
        for _ in range(_ATTEMPTS):
            with self._pool.lease() as browsers:
                browsing = Browsing(job, site, browsers, self._gate, self._http, self._slots)
                try:
                    return await PageCollection(browsing, self._sessions, keys, self._next_browser).evidence()
                except BrowserLostError:
                    log.warning("The browser died or hung during the visit to %s; starting another.", job.url)
        raise BrowserError(
            f"Our browser died or hung {_ATTEMPTS} times during the visit to {job.url}. Check its memory."
        )

    async def discover(self, job: DiscoveryJob) -> Discovered:
        # Imported here, because its parsers are slow to load and a plain check needs none.
        from auditor.collect.discovery.crawl import discover

        site = self._site(job.site)
        with self._pool.lease() as browsers:
            page = Job(site=site.key, url=site.url, forced=site.force)
            browsing = Browsing(page, site, browsers, self._gate, self._http, self._slots)
            try:
                browsing.session = await self._sessions.current(site, browsers, job.batch)
                return await discover(self._http, browsing.credentials, browsing.rendered_links, site, job)
            except BrowserLostError:
                return Discovered(urls=job.keep)

    async def probe(self, job: ProbeJob) -> Reading:
        site = self._site(job.site)
        session = self._sessions.known(site)
        if site.login and session.state is None and session.failure is None:
            with self._pool.lease() as browsers, contextlib.suppress(BrowserLostError):
                session = await self._sessions.current(site, browsers, "probe")
        if site.has_session and session.state is None:
            # Only a sweep tries a failed login again, so that a wrong password does not lock the account.
            return Reading(problem="we are not logged in")
        return await probe(self._http, credentials_of(site, None, session.state), job)

    def _site(self, name: str) -> Site:
        if name not in self._config.sites_by_key:
            raise AuditorError(f"{name} is not in this worker's config. Give workers the coordinator's sites.")
        return self._config.sites_by_key[name]
