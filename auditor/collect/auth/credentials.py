"""A site's credentials and saved session, which go to that site alone."""

import base64
import json
from typing import Any, cast

from playwright.async_api import StorageState

from auditor.collect.network.http import DEFAULT_LOCALE, Credentials
from auditor.config import ConfigError, Site
from auditor.config.files import read_bytes
from auditor.config.site import Pins, Scenario
from auditor.web.urls import host_of, is_same_site, origin_of, registrable_domain, sibling_url


def credentials_of(site: Site, scenario: str | None = None, session: StorageState | None = None) -> Credentials:
    """The headers, cookies and locale of the site's pages, or of one scenario. The browser and the probe both use it.

    The site's own headers go to its origin alone. Pins, and its Accept-Language, also follow a redirect to HTTPS, or to
    the www or apex host.
    """
    pinned = site.scenario(scenario)
    for_site, site_cookies = _revealed(site)
    for_scenario, cookies = _revealed(pinned or Pins())
    if site.basic_auth:
        pair = f"{site.basic_auth.username.reveal()}:{site.basic_auth.password.reveal()}"
        for_site["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    pins = {name: value for name, value in for_site.items() if name == "accept-language"} | for_scenario
    headers = dict.fromkeys(_own_origins(site, pinned), pins) | {site.origin: for_site | for_scenario}
    locale = (pinned and pinned.locale) or site.locale or DEFAULT_LOCALE
    return Credentials(headers, site_cookies | cookies, locale, session)


def _revealed(pins: Pins) -> tuple[dict[str, str], dict[str, str]]:
    """The headers and the cookies. A Cookie header is taken apart, because the browser writes that one itself."""
    headers = {name.lower(): value.reveal() for name, value in pins.headers.items()}
    pairs = (pair.partition("=") for pair in headers.pop("cookie", "").split(";") if pair.strip())
    cookies = {name.strip(): value.strip() for name, _, value in pairs}
    return headers, cookies | {name: value.reveal().strip() for name, value in pins.cookies.items()}


def _own_origins(site: Site, scenario: Scenario | None) -> set[str]:
    start = site.page_url(scenario.page) if scenario else site.url
    urls = [site.url, *([start] if is_same_site(start, site.url) else [])]
    origins = {origin_of(each) for url in urls for each in (url, sibling_url(url) or url)}
    return origins | {origin.replace("http://", "https://", 1) for origin in origins}


def saved_state(site: Site) -> StorageState | None:
    if site.storage_state is None:
        return None
    try:
        return without_third_parties(json.loads(read_bytes(site.storage_state)), site)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ConfigError(f"{site.storage_state}: not a Playwright storage state") from None


def without_third_parties(state: Any, site: Site) -> StorageState:
    """Without the cookies and storage of third parties, such as the provider that the login went through."""
    domain = registrable_domain(host_of(site.url))
    cookies = [
        {"path": "/", **cookie, "name": str(cookie["name"]), "value": str(cookie["value"])}
        for cookie in state["cookies"]
        if registrable_domain(cookie["domain"].lstrip(".")) == domain
    ]
    origins = [each for each in state.get("origins", []) if registrable_domain(host_of(each["origin"])) == domain]
    return cast(StorageState, {"cookies": cookies, "origins": origins})
