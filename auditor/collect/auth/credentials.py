"""A site's credentials and saved session, which go to that site alone."""

import base64
import json
import re
from collections.abc import Iterator
from typing import Any, cast
from urllib.parse import quote, quote_plus

from playwright.async_api import StorageState

from auditor.collect.network.http import DEFAULT_LOCALE, Credentials
from auditor.config import ConfigError, Site
from auditor.config.files import read_bytes
from auditor.config.loading import secrets_in
from auditor.config.site import Pins, Scenario
from auditor.web.public_headers import is_public_header
from auditor.web.urls import host_of, is_same_site, origin_of, registrable_domain, sibling_url


def credentials_of(site: Site, scenario: str | None = None, session: StorageState | None = None) -> Credentials:
    """The headers, cookies and locale of the site's pages, or of one scenario. The browser and the probe both use it.

    The site's own headers go to its origin alone. Pins also follow a redirect to HTTPS, or to the www or apex host.
    """
    pinned = site.scenario(scenario)
    for_site, site_cookies = _revealed(site)
    for_scenario, cookies = _revealed(pinned or Pins())
    if site.basic_auth:
        pair = f"{site.basic_auth.username.reveal()}:{site.basic_auth.password.reveal()}"
        for_site["authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    headers = dict.fromkeys(_own_origins(site, pinned), for_scenario) | {site.origin: for_site | for_scenario}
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


def redact(value: Any, site: Site, state: StorageState | None) -> Any:
    """JSON data without the site's secrets, which a page may echo in a URL or a description."""
    pattern = "|".join(map(re.escape, sorted(_spellings(site, state), key=len, reverse=True)))

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {clean(key): clean(child) for key, child in part.items()}
        if isinstance(part, list):
            return [clean(child) for child in part]
        return re.sub(pattern, "[secret]", part) if isinstance(part, str) else part

    return clean(value) if pattern else value


def _spellings(site: Site, state: StorageState | None) -> set[str]:
    """Each secret, as it is and as a URL would hold it."""
    page_urls = " ".join(page.url for page in site.targets)
    distinctive = [text for text in _secrets(site, state) if _is_distinctive(text) and text not in page_urls]
    return {spelling for text in distinctive for spelling in (text, quote(text, safe=""), quote_plus(text))}


def _secrets(site: Site, state: StorageState | None) -> Iterator[str]:
    for place, secret in secrets_in(site):
        # What a scenario types is secret only if it comes from a variable.
        if secret.variables or place[0] not in ("scenarios", "headers", "cookies"):
            yield secret.reveal()
    for name, value in credentials_of(site).headers[site.origin].items():
        if value.strip() and not is_public_header(name, value):
            yield value
            # The token of "Bearer TOKEN".
            yield value.split()[-1]
    yield from (value.reveal() for pins in (site, *site.scenarios) for value in pins.secret_pins.values())
    yield from (cookie["value"] for cookie in (state or {}).get("cookies", []) if len(cookie["value"]) >= 16)


def _is_distinctive(text: str) -> bool:
    """Short values and plain words also occur by chance."""
    return len(text) >= (16 if text.isalpha() else 8)
