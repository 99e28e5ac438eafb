"""Which links are pages worth watching. Pure."""

import logging
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import unquote, urlsplit

from bs4 import BeautifulSoup
from bs4.filter import SoupStrainer

from auditor.web.urls import origin_of, resolve

# It warns of an empty page, and of one whose bytes fit no encoding. Neither is anything that the user can mend.
logging.getLogger("bs4.dammit").setLevel(logging.ERROR)

_TRACKING = re.compile(
    r"(?i)utm_\w+|(?:[gdf]b?cl|mscl?k|msclk|ycl|ttcl|twcl|igsh)id|[gw]braid|mc_[ce]id|_g[al]|_hs\w+|srsltid|ref"
)
_PAGE_ENDINGS = ("html", "htm", "xhtml", "php", "asp", "aspx", "jsp", "cfm", "shtml")
_FILE_ENDINGS = re.compile(
    r"pdf|docx?|xlsx?|pptx?|od[tsp]|epub|csv|ics|zip|t?gz|bz2|xz|tar|rar|7z|dmg|exe|msi|apk|deb|rpm|iso|wasm|webmanifest"
    r"|png|jpe?g|gif|webp|avif|svg|ico|bmp|tiff?|mp[34]|m4[av]|mov|avi|webm|ogg|wav|flac|woff2?|[ot]tf"
)
_ACTING = re.compile(
    r"(?i)(?<![a-z])(?:(?:log|sign)[-_ ]?(?:out|off)|abmelden|ausloggen|d[eé]connexion|cerrar[-_]sesi[oó]n"
    r"|unsubscribe|add[-_]?to[-_]?(?:cart|basket|wishlist))(?![a-z])"
    r"|/(?:delete|remove|destroy|cancel|add|clear|empty|confirm|approve|revoke|toggle|vote|like|follow|reset)(?:[/.?]|$)"
    r"|/(?:delete|remove|destroy|cancel)[-_](?:account|item|order|user|all)\b"
    r"|[?&](?:action|do|cmd|op|delete|remove\w*|\w*nonce|\w*token|csrf\w*)="
)
_ACTING_LABEL = re.compile(r"(?i)(?:log|sign)[- ]?(?:out|off)|delete|remove|unsubscribe|add to (?:cart|basket)")
_LOCALE = re.compile(r"[a-z]{2}(?:-[a-zA-Z]{2})?")


def page_url(base: str, reference: str) -> str | None:
    """The clean URL of a same-origin link, unless it plainly leads to a file or does something."""
    url = resolve(base, reference)
    if url is None or origin_of(url) != origin_of(base) or len(url) > 2000:
        return None
    parts = urlsplit(url)
    query = "&".join(
        pair for pair in parts.query.split("&") if pair and not _TRACKING.fullmatch(pair.partition("=")[0])
    )
    rest = (parts.path or "/") + (f"?{query}" if query else "")
    if parts.fragment.startswith(("/", "!/")) and parts.fragment.strip("!/"):
        rest += f"#{parts.fragment}"  # A route of a single-page app.
    if _FILE_ENDINGS.fullmatch(_ending(url)) or _ACTING.search(unquote(rest)) or rest.startswith("/cdn-cgi/"):
        return None
    return origin_of(base) + rest


def may_be_a_file(url: str) -> bool:
    """Whether only its Content-Type can tell, as for /docs/next.js and /item.do."""
    return _ending(url) not in ("", *_PAGE_ENDINGS)


def _ending(url: str) -> str:
    ending = re.search(r"\.([a-z][a-z0-9]{0,10}|7z)$", urlsplit(url).path.lower())
    return ending[1] if ending else ""


def links_in(base: str, html: bytes | str) -> list[str]:
    soup = BeautifulSoup(html, "html.parser", parse_only=SoupStrainer(["a", "base"]))
    declared = soup.find("base", href=True)
    root = (declared and resolve(base, str(declared["href"]))) or base
    anchors = (
        anchor
        for anchor in soup.find_all("a", href=True)
        if not {"download", "data-method", "data-turbo-method"} & anchor.attrs.keys()
        and "nofollow" not in anchor.get_attribute_list("rel")
        and not _ACTING_LABEL.fullmatch(anchor.get_text().strip())
    )
    return [url for anchor in anchors if (url := resolve(root, str(anchor["href"])))]


def kind_of(url: str) -> tuple[str, ...]:
    """What pages of one template share: /products/udon and /de/products/soba are of one kind."""
    parts = urlsplit(url)
    segments = [segment for segment in f"{parts.path}/{parts.fragment.lstrip('!')}".split("/") if segment]
    if segments and _LOCALE.fullmatch(segments[0]):
        segments = segments[1:]
    head = re.sub(r".*\d.*", "#", segments[0]) if segments else ""
    return (head, *("*" for _ in segments[1:]))


def choose(candidates: Iterable[str], kept: Sequence[str], listed: Sequence[str], limit: int) -> list[str]:
    """Keeps what was chosen, then takes turns among the kinds, so that each is seen before any is seen twice."""
    chosen, taken = list(kept[:limit]), {url.rstrip("/") for url in (*kept, *listed)}
    waiting: defaultdict[tuple[str, ...], list[str]] = defaultdict(list)
    for url in sorted(set(candidates), key=lambda url: ("?" in url, len(url), url)):
        if url.rstrip("/") not in taken:
            taken.add(url.rstrip("/"))
            waiting[kind_of(url)].append(url)
    seen = Counter(map(kind_of, (*chosen, *listed)))
    # A kind with many pages is a template, which matters more than a lone page.
    turns = [
        (seen[kind] + place, -len(urls), len(kind), url)
        for kind, urls in waiting.items()
        for place, url in enumerate(urls[:limit])
    ]
    return chosen + [url for *_, url in sorted(turns)[: limit - len(chosen)]]
