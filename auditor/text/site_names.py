"""A site's address as people write it, and finding a site by what they type or paste."""

import re
import unicodedata
from functools import lru_cache

from yarl import URL

from auditor.web.urls import normalize_url, short_name, without_query, without_version

_CACHED_SITES = 50_000


def readable_url(url: str) -> str:
    """With an international host name in its own letters, and not as `xn--`."""
    return with_readable_host(url, url)


def readable_address(url: str) -> str:
    """Like `readable_url`, but without the scheme that a bare host would get."""
    return with_readable_host(short_name(url), url)


def display_name(url: str, name: str | None = None) -> str:
    """How a site is shown to people: by its name in the config, or else by its address."""
    return name or readable_address(url)


class SiteSearch:
    """Matches a part of a site's name or address, or the whole URL of any page of the site."""

    def __init__(self, typed: str) -> None:
        self._text = _folded(typed.strip())
        self._without_www = re.sub(r"^(https?://)?www\.", "//", self._text)
        try:
            self._address = _bare_address(normalize_url(typed)) if re.search("[./]", typed) else None
        except ValueError:
            self._address = None

    def matches(self, url: str, name: str | None) -> bool:
        searched = _searched_text(url, name)
        if self._text in searched or self._without_www in searched:
            return True
        if self._address is None:
            return False
        address = _bare_address(url)
        return self._address.startswith(address) or address.startswith(self._address)


def searched_address(typed: str) -> str:
    """Events name a script without its version, so a pasted address must lose its own. Other text stays as it is."""
    try:
        has_path = re.search(r"\.\w+(:\d+)?/.", typed)
        return without_version(normalize_url(typed)).partition("://")[2].lower() if has_path else typed.lower()
    except ValueError:
        return typed.lower()


def with_readable_host(text: str, url: str) -> str:
    """The text, with the host of this URL in its own letters wherever it appears."""
    if "xn--" not in url:
        return text
    try:
        parsed = URL(url)
        return text.replace(parsed.raw_host or "", parsed.host or "")
    except ValueError:
        return text


@lru_cache(_CACHED_SITES)
def _searched_text(url: str, name: str | None) -> str:
    return _folded(f"{url}\n{readable_url(url)}\n{name or ''}")


@lru_cache(_CACHED_SITES)
def _bare_address(url: str) -> str:
    """`shop.example/cart/` for `https://www.shop.example/cart?id=1`."""
    return without_query(url).partition("://")[2].removeprefix("www.").rstrip("/").lower() + "/"


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
