"""URLs as people type them, their origins, and their sibling hosts."""

import ipaddress
import re
from functools import cache, lru_cache
from urllib.parse import urlsplit

from publicsuffixlist import PublicSuffixList
from yarl import URL

from auditor.text.sentences import clip

# A content hash between separators, as in main-4f9c2a1b.js and index-BxKpQwRt.js, or any run with a digit.
_VERSION_PART = re.compile(
    r"(?<=[-.])(?=[\w-]*[A-Z\d])[\w-]{8}(?=\.\w+$)|[A-Za-z]*\d[A-Za-z\d]{5,}|\d+(?:\.\d+)+|(?<=/v)\d+(?=/)"
)
_HOST_NAME = re.compile(r"[a-z0-9_-]{1,63}(\.[a-z0-9_-]{1,63})*\.?")


def normalize_url(typed: str) -> str:
    """The URL that a person means by a bare host, any letter case or an international name."""
    text = typed.strip()
    # What comes before an @ may be a password.
    refusal = f"{clip(re.sub(r'(?s)^.*@', '…@', text), 80)!r} is not a web address; write it like https://shop.example"
    try:
        url = URL(text if re.match(r"[A-Za-z][\w+.-]*://", text) else f"//{text}")
        host = url.raw_host or ""
    except ValueError:
        raise ValueError(refusal) from None
    if url.user or url.password:
        raise ValueError("a web address may not hold a user name or password; use basic_auth in the config")
    if url.scheme not in ("", "http", "https") or not (is_address(host) or _HOST_NAME.fullmatch(host)):
        raise ValueError(refusal)
    url = url.with_scheme(url.scheme or ("http" if is_local(host) else "https"))
    return str(url.with_path(url.raw_path, encoded=True, keep_query=True, keep_fragment=True))


def site_key(url: str) -> str:
    """A site's identity: its URL, without the slash of a bare origin."""
    return origin_of(url) if url == origin_of(url) + "/" else url


def short_name(url: str) -> str:
    """Without the scheme that a bare host would get."""
    return site_key(url).removeprefix("http://" if is_local(host_of(url)) else "https://")


def origin_of(url: str) -> str:
    """The origin of an http(s) URL. Any other URL, such as about:blank, is returned as it is."""
    try:
        return str(URL(url).origin()) if is_web(url) else url
    except ValueError:
        return url


def host_of(url: str) -> str:
    try:
        return urlsplit(url).hostname or ""
    except ValueError:
        return ""


def path_of(url: str) -> str:
    """All that follows the origin."""
    return url.removeprefix(origin_of(url))


def without_query(url: str) -> str:
    return re.split(r"[?#]", url, maxsplit=1)[0]


def resolve(base: str, reference: str) -> str | None:
    """The http(s) URL that a link on `base` leads to."""
    try:
        url = URL(base).join(URL(reference.strip()))
        return str(url) if url.scheme in ("http", "https") and url.host else None
    except ValueError:
        return None


def is_web(url: str) -> bool:
    return url.startswith(("http://", "https://"))


def is_address(host: str) -> bool:
    try:
        ipaddress.ip_address(host)
    except ValueError:
        return False
    return True


def is_local(host: str) -> bool:
    """Whether browsers trust this host without TLS."""
    if is_address(host):
        return ipaddress.ip_address(host).is_loopback
    return host == "localhost" or host.endswith(".localhost")


def is_secure(url: str) -> bool:
    return url.startswith("https://") or is_local(host_of(url))


@cache
def _suffixes(*, only_icann: bool = False) -> PublicSuffixList:
    return PublicSuffixList(only_icann=only_icann)


@lru_cache(maxsize=4096)
def registrable_domain(host: str) -> str:
    """`shop.co.uk` for `www.shop.co.uk`. An address or a lone name is returned as it is."""
    return host if is_address(host) else str(_suffixes().privatesuffix(host) or host)


def is_same_site(url: str, other: str) -> bool:
    host, other_host = host_of(url), host_of(other)
    # The list of suffixes is slow to read, and most checks never need it.
    return host == other_host or registrable_domain(host) == registrable_domain(other_host)


def sibling_url(url: str) -> str | None:
    """The same page on www for an apex host, or on the apex for www.

    A name that a platform gives out, such as someone.github.io, has no sibling.
    """
    host = host_of(url)
    apex = None if is_address(host) or "." not in host else _suffixes().privatesuffix(host)
    siblings = {apex: f"www.{apex}", f"www.{apex}": apex} if apex else {}
    if host not in siblings or _suffixes(only_icann=True).privatesuffix(host) != apex:
        return None
    return str(URL(url).with_host(siblings[host]).with_fragment(None))


def without_version(url: str) -> str:
    """What stays the same from one deploy to the next: without the query, content hashes and version numbers."""
    return origin_of(url) + _VERSION_PART.sub("*", without_query(path_of(url)))


def same_resource(url: str, other: str) -> bool:
    return without_version(url) == without_version(other)
