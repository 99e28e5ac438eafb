"""A login by a person, in a visible browser."""

import contextlib
from functools import partial

from playwright.async_api import Error, StorageState

from auditor.collect.auth.credentials import credentials_of, without_third_parties
from auditor.collect.browser.executable import start_browser
from auditor.collect.browser.flags import flags
from auditor.collect.browser.scripted import ScriptedBrowser, ScriptedProfile
from auditor.collect.network.addresses import may_use_loopback
from auditor.collect.network.gate import Gate
from auditor.collect.tab.navigation import NoVerdictError, load
from auditor.collect.tab.tab import Tab
from auditor.config import Config, Site
from auditor.model.base import AuditorError


async def record_login(config: Config, site: Site, browser_path: str | None) -> StorageState:
    """The site's own part of the browser's state, once the person has closed the window."""
    async with Gate(config, allows_loopback=may_use_loopback(site)) as gate, contextlib.AsyncExitStack() as resources:
        launch = partial(ScriptedBrowser.launch, args=flags(config, gate.browser_url), headless=False)
        browser = await start_browser(browser_path, launch, visible=True)
        resources.push_async_callback(browser.close)
        context = await browser.browser.new_context(no_viewport=True)
        tab = await Tab.open(ScriptedProfile(context, allows_popups=True), credentials_of(site), gets_input=True)
        try:
            await load(tab, gate, site.url)
        except NoVerdictError as error:
            if error.failure.kind == "unreachable":
                raise AuditorError(f"{site.url} did not load: {error.failure.reason}.") from None
        with contextlib.suppress(Error):
            await tab.page.wait_for_event("close", timeout=0)
        try:
            return without_third_parties(await context.storage_state(indexed_db=True), site)
        except Error:
            raise AuditorError("The browser quit before its session was read. Close only the window.") from None
