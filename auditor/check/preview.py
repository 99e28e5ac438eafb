"""A configured site, moved to the origin of its preview."""

import re
from collections.abc import Iterable
from dataclasses import dataclass

from auditor.config.site import Site
from auditor.config.steps import Step
from auditor.model.page_key import PageKey
from auditor.web.urls import origin_of, path_of, resolve, sibling_url

_NO_CREDENTIALS: dict[str, object] = {"headers": {}, "basic_auth": None, "storage_state": None, "login": None}


@dataclass(frozen=True)
class Preview:
    site: Site
    left_out: dict[PageKey, str]
    """The site's pages and scenarios that do not run on the preview, each with the reason."""


def with_twins(origins: Iterable[str]) -> frozenset[str]:
    """With the origins that usually serve the same site: the www or apex host, and the other scheme."""
    hosts = {origin_of(url).partition("://")[2] for origin in origins for url in (origin, sibling_url(origin)) if url}
    return frozenset(f"{scheme}://{host}" for scheme in ("http", "https") for host in hosts)


def preview_of(site: Site, origin: str, *, send_credentials: bool) -> Preview:
    """Pages on other origins are left out, so that checking a preview makes no call on a live host."""
    site_origins = {site.origin, origin_of(sibling_url(site.url) or site.url)}

    def moved(page: str) -> str:
        url = site.page_url(page)
        return origin + path_of(url) if origin_of(url) in site_origins else url

    def moved_goto(address: str) -> str:
        """As text, because it may hold a captured value. A relative address needs no change."""
        start = re.match(r"\s*(https?:)?//[^/?#{]*", address, re.IGNORECASE)
        is_own = start and origin_of(resolve(site.url, start[0]) or "") in site_origins
        return origin + address[start.end() :] if start and is_own else address

    def moved_steps(steps: list[Step]) -> list[Step]:
        return [step.model_copy(update={"goto": moved_goto(step.goto)}) if step.goto else step for step in steps]

    left_out = {}
    for key in site.targets:
        if origin_of(key.url) not in site_origins:
            left_out[key] = "it is on another origin than its site"
        elif not send_credentials and (scenario := site.scenario(key.scenario)) and scenario.has_secrets:
            left_out[key] = "it uses a secret, which needs --send-credentials"

    changes: dict[str, object] = {
        "url": moved(site.url),
        "pages": [moved(key.url) for key in site.targets if key not in left_out and not key.scenario],
        "scenarios": [
            scenario.model_copy(update={"page": moved(scenario.page), "steps": moved_steps(scenario.steps)})
            for scenario in site.scenarios
            if PageKey(site.page_url(scenario.page), scenario.name) not in left_out
        ],
    }
    for name, entries in (("expect", site.expect), ("calls", site.calls)):
        changes[name] = [
            entry.model_copy(update={"page": moved(key.url)})
            for entry in entries
            if (key := site.key_of(entry)) not in left_out
        ]
    if not send_credentials:
        changes |= _NO_CREDENTIALS
        changes["cookies"] = {name: value for name, value in site.cookies.items() if name not in site.secret_pins}
    elif site.login:
        origins = [moved(url) for url in site.login.origins]
        changes["login"] = site.login.model_copy(update={"steps": moved_steps(site.login.steps), "origins": origins})
    return Preview(site.model_copy(update=changes), left_out)
