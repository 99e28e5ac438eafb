"""A site's credentials and saved session, which go to that site alone."""

import base64
import json
import re
from typing import Any, cast
from urllib.parse import quote, quote_plus

from playwright.async_api import StorageState

from auditor.collect.network.http import Credentials
from auditor.config import ConfigError, Site
from auditor.config.files import read_bytes
from auditor.config.loading import secrets_in
from auditor.parsing.urls import host_of, is_secure, registrable_domain


def credentials_of(site: Site, state: StorageState | None = None) -> Credentials:
    """The headers for the site's origin. With `state`, its cookies too, for requests outside the browser."""
    headers = {name: value.reveal() for name, value in site.headers.items()}
    if site.basic_auth:
        pair = f"{site.basic_auth.username.reveal()}:{site.basic_auth.password.reveal()}"
        headers["Authorization"] = f"Basic {base64.b64encode(pair.encode()).decode()}"
    cookies = [
        f"{cookie['name']}={cookie['value']}"
        for cookie in (state or {}).get("cookies", [])
        if _reaches(cookie["domain"], host_of(site.url)) and (is_secure(site.url) or not cookie.get("secure"))
    ]
    return Credentials(site.origin, ({"Cookie": "; ".join(cookies)} if cookies else {}) | headers)


def saved_state(site: Site) -> StorageState | None:
    if site.storage_state is None:
        return None
    try:
        return own_part(json.loads(read_bytes(site.storage_state)), site)
    except (ValueError, KeyError, TypeError, AttributeError):
        raise ConfigError(f"{site.storage_state}: not a Playwright storage state") from None


def own_part(state: Any, site: Site) -> StorageState:
    """Without the cookies and storage of third parties, such as the provider that the login went through."""
    own = registrable_domain(host_of(site.url))
    cookies = [
        {"path": "/", **cookie, "name": str(cookie["name"]), "value": str(cookie["value"])}
        for cookie in state["cookies"]
        if registrable_domain(cookie["domain"].lstrip(".")) == own
    ]
    origins = [each for each in state.get("origins", []) if registrable_domain(host_of(each["origin"])) == own]
    return cast(StorageState, {"cookies": cookies, "origins": origins})


def redact(value: Any, site: Site, state: StorageState | None) -> Any:
    """JSON data without the site's secrets, which a page may echo in a URL or a description."""
    pattern = "|".join(map(re.escape, sorted(_spellings(site, state), key=len, reverse=True)))

    def clean(part: Any) -> Any:
        if isinstance(part, dict):
            return {key: clean(child) for key, child in part.items()}
        if isinstance(part, list):
            return [clean(child) for child in part]
        return re.sub(pattern, "[secret]", part) if isinstance(part, str) else part

    return clean(value) if pattern else value


def _spellings(site: Site, state: StorageState | None) -> set[str]:
    """Short values and plain words occur by chance too, and what a scenario types is secret only as a variable."""
    secrets = [secret.reveal() for place, secret in secrets_in(site) if secret.variables or place[0] != "scenarios"]
    secrets += [value.split()[-1] for value in credentials_of(site).headers.values() if value.strip()]
    secrets += [cookie["value"] for cookie in (state or {}).get("cookies", []) if len(cookie["value"]) >= 16]
    public = " ".join(page.url for page in site.targets)
    telling = [text for text in secrets if len(text) >= (16 if text.isalpha() else 8) and text not in public]
    return {spelling for text in telling for spelling in (text, quote(text, safe=""), quote_plus(text))}


def _reaches(domain: str, host: str) -> bool:
    return f".{host}".endswith(domain) if domain.startswith(".") else domain == host
