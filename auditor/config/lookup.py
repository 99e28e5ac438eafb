"""Finding the site or the tag that a person typed."""

from collections.abc import Collection, Sequence

from auditor.config import Config, ConfigError, Site
from auditor.config.values import suggestion
from auditor.text.sentences import listing
from auditor.web.urls import normalize_url, site_key


def find_site(typed: str, sites: Sequence[Site], not_found: str) -> Site:
    """One of these sites, by its name or its URL."""
    by_key = {site.key: site for site in sites}
    return by_key[find_site_key(typed, sites, by_key, not_found)]


def find_site_key(typed: str, configured: Sequence[Site], known_keys: Collection[str], not_found: str) -> str:
    """One of `known_keys`, by its URL or by its name in the config. `not_found` ends the sentence of the error."""
    named = [site.key for site in configured if site.name and _folded(site.name) == _folded(typed)]
    if len(named) > 1:
        raise ConfigError(f"Several sites are named {typed!r}. Give the URL of one: {listing(named)}.")
    if named and named[0] in known_keys:
        return named[0]
    if named:
        raise ConfigError(f"{named[0]} {not_found}.")
    similar_name = suggestion(_folded(typed), [_folded(site.name) for site in configured if site.name])
    try:
        keys = _possible_keys(typed)
    except ValueError as error:
        raise ConfigError(f"No site has that name{similar_name}" if similar_name else str(error)) from None
    for key in keys:
        if key in known_keys:
            return key
    raise ConfigError(f"{keys[0]} {not_found}{similar_name or suggestion(keys[0], known_keys) or '.'}")


def find_tag(typed: str, config: Config) -> str:
    tag, known = typed.strip().lower(), {tag for site in config.sites for tag in site.tags}
    if tag not in known:
        raise ConfigError(f"No site has the tag {tag!r}{suggestion(tag, known) or '.'}")
    return tag


def _possible_keys(typed: str) -> list[str]:
    """The most likely one first. An address without a scheme may mean either scheme."""
    key = site_key(normalize_url(typed))
    if "://" in typed:
        return [key]
    address = key.partition("://")[2]
    return [key, f"http://{address}", f"https://{address}"]


def _folded(name: str) -> str:
    return " ".join(name.split()).casefold()
