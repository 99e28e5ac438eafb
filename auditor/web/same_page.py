"""Whether a redirect stays on one page."""

import re
from locale import locale_alias
from urllib.parse import unquote, urlsplit

_LOCALE = re.compile(r"([a-z]{2})(?:[-_][a-z0-9]{2,4}){0,2}")
_LANGUAGES = {name.partition("_")[0] for name in locale_alias}


def is_same_page(url: str, other: str) -> bool:
    """The scheme, www, a language prefix, letter case, an index file, a trailing slash and the query do not count."""
    return bool(_hosts(url) & _hosts(other) and _paths(url) & _paths(other))


def is_home_page(url: str) -> bool:
    return () in _paths(url)


def _hosts(url: str) -> set[str]:
    host = urlsplit(url).hostname or ""
    label, _, rest = host.partition(".")
    return {host, rest} if label == "www" or _LOCALE.fullmatch(label) else {host}


def _paths(url: str) -> set[tuple[str, ...]]:
    """With and without each prefix that may name a language or a country, as in /ch/fr/cart."""
    path = re.sub(r"/index\.(html?|php)$", "", unquote(urlsplit(url).path).lower())
    segments = tuple(filter(None, path.split("/")))
    paths = {segments}
    for length, segment in enumerate(segments[:2], 1):
        match = _LOCALE.fullmatch(segment)
        # A page of its own may have a name of two letters, as /me has.
        if not match or (len(segments) == 1 and match[1] not in _LANGUAGES):
            break
        paths.add(segments[length:])
    return paths
