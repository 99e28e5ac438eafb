"""Logins from the steps in the config. A session lives in memory only."""

import asyncio
import contextlib
from collections import defaultdict
from dataclasses import dataclass

from playwright.async_api import Error, StorageState

from auditor.collect import limits
from auditor.collect.auth.credentials import credentials_of, saved_state, without_third_parties
from auditor.collect.browser.browser_set import BrowserKind, BrowserSet
from auditor.collect.journeys.actions import StepError
from auditor.collect.journeys.runner import CALL_SHIMS, run_steps
from auditor.collect.tab.clock import PageClock
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import CutShortError, Waiter, WaitPolicy
from auditor.config import ConfigError, Site
from auditor.config.site import Login
from auditor.config.steps import has_calls
from auditor.model.visit import Failure

_AFTER_CLICK_SECONDS = 0.25


@dataclass(frozen=True)
class LoginSession:
    state: StorageState | None = None
    failure: Failure | None = None
    batch: str | None = None
    """The batch of jobs in which we logged in. One attempt for each keeps a wrong password from locking the account."""


class Sessions:
    def __init__(self) -> None:
        self._known: dict[str, LoginSession] = {}
        self._locks: defaultdict[str, asyncio.Lock] = defaultdict(asyncio.Lock)

    def forget(self) -> None:
        self._known.clear()

    def known(self, site: Site) -> LoginSession:
        try:
            return self._known.get(site.key) or LoginSession(saved_state(site))
        except ConfigError as error:
            return LoginSession(failure=Failure(kind="login", reason=f"its saved login is unusable ({error})"))

    async def current(self, site: Site, browsers: BrowserSet, batch: str) -> LoginSession:
        session = self.known(site)
        return await self.renewed(site, browsers, batch) if session.state is None else session

    async def renewed(self, site: Site, browsers: BrowserSet, batch: str) -> LoginSession:
        if site.login:
            async with self._locks[site.key]:
                if self.known(site).batch != batch:
                    self._known[site.key] = await _log_in(site, site.login, browsers, batch)
        return self.known(site)


async def _log_in(site: Site, login: Login, browsers: BrowserSet, batch: str) -> LoginSession:
    seconds = site.timeout.total_seconds()
    shims = CALL_SHIMS if has_calls(login.steps) else ()
    # The steps were written for one screen: the phone's, unless the site is not visited on it.
    async with browsers.profile(BrowserKind(scripted=True), max(site.devices), credentials_of(site)) as profile:
        try:
            async with asyncio.timeout(2 * seconds):
                tab = await Tab.open(profile, credentials_of(site), shims, gets_input=True)
                if not login.steps[0].goto:
                    await tab.page.goto(site.url)
                await run_steps(tab, site, login.steps, login.origins)
                await _until_ready(tab, WaitPolicy(seconds / 2))
                return LoginSession(
                    without_third_parties(await tab.page.context.storage_state(indexed_db=True), site), batch=batch
                )
        except (StepError, Error, TimeoutError) as error:
            why = str(error) if isinstance(error, StepError) else "its page did not load"
    await browsers.check_network(BrowserKind(scripted=True))
    return LoginSession(failure=Failure(kind="login", reason=f"the login failed: {why}"), batch=batch)


async def _until_ready(tab: Tab, policy: WaitPolicy) -> None:
    """The last click may still be on its way, and may end the document that we wait in."""
    clock = PageClock(tab)
    with contextlib.suppress(CutShortError):
        for _ in range(limits.NAVIGATIONS):
            await asyncio.sleep(_AFTER_CLICK_SECONDS)
            if await tab.within_document(Waiter(tab, policy, clock).until_ready(for_layout_shifts=True)):
                return
