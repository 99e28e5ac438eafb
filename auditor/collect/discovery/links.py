"""Which links are pages worth watching. Pure."""

import contextlib
import re
import zlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from urllib.parse import unquote, urlsplit
from xml.parsers import expat

from bs4 import BeautifulSoup
from bs4.filter import SoupStrainer

from auditor.collect import limits
from auditor.parsing.urls import origin_of, resolve

_TRACKING = re.compile(
    r"(?i)utm_\w+|(?:[gdf]b?cl|mscl?k|msclk|ycl|ttcl|twcl|igsh)id|[gw]braid|mc_[ce]id|_g[al]|_hs\w+|srsltid|ref"
)
_PAGE_ENDINGS = ("html", "htm", "xhtml", "php", "asp", "aspx", "jsp", "cfm", "shtml")
_ACTING = re.compile(
    r"(?i)(?<![a-z])(?:(?:log|sign)[-_ ]?(?:out|off)|unsubscribe|add[-_]?to[-_]?(?:cart|basket|wishlist))(?![a-z])"
    r"|/(?:delete|remove|destroy|cancel|add|clear|empty|confirm|approve|revoke|toggle|vote|like|follow|reset)(?:[/.?]|$)"
    r"|/(?:delete|remove|destroy|cancel)[-_](?:account|item|order|user|all)\b"
    r"|[?&](?:action|do|cmd|op|delete|remove\w*|\w*nonce|\w*token|csrf\w*)="
)
_ACTING_LABEL = re.compile(r"(?i)(?:log|sign)[- ]?(?:out|off)|delete|remove|unsubscribe|add to (?:cart|basket)")
_LOCALE = re.compile(r"[a-z]{2}(?:-[a-zA-Z]{2})?")


def page_url(base: str, reference: str) -> str | None:
    """The clean URL of a same-origin link, unless it leads to a file or does something."""
    url = resolve(base, reference)
    if url is None or origin_of(url) != origin_of(base) or len(url) > 2000:
        return None
    parts = urlsplit(url)
    query = "&".join(
        pair for pair in parts.query.split("&") if pair and not _TRACKING.fullmatch(pair.partition("=")[0])
    )
    rest = (parts.path or "/") + (f"?{query}" if query else "")
    ending = re.search(r"\.([a-z][a-z0-9]{1,4}|7z|webmanifest)$", parts.path.lower())
    if (ending and ending[1] not in _PAGE_ENDINGS) or _ACTING.search(unquote(rest)) or rest.startswith("/cdn-cgi/"):
        return None
    return origin_of(base) + rest


def links_in(base: str, html: bytes) -> list[str]:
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


def read_sitemap(body: bytes) -> tuple[list[str], list[str], bool]:
    """The pages and the further sitemaps that one lists, and whether it was whole within the limit."""
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, limits.SITEMAP_BYTES + 1)
        except zlib.error:
            return [], [], True
    found: dict[str, list[str]] = {"url": [], "sitemap": []}
    path: list[str] = []
    text: list[str] = []

    def start(name: str, _: object) -> None:
        path.append(name.rpartition(":")[2])
        text.clear()

    def end(_: str) -> None:
        if path.pop() == "loc" and path and path[-1] in found:
            found[path[-1]].append("".join(text).strip())

    def refuse_entities(*_: object) -> None:
        raise expat.ExpatError

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text.append
    parser.EntityDeclHandler = refuse_entities
    # What came before a fault still counts.
    with contextlib.suppress(expat.ExpatError, ValueError, LookupError):
        parser.Parse(body.lstrip(), True)
    return found["url"][: limits.CANDIDATE_PAGES], found["sitemap"], len(body) <= limits.SITEMAP_BYTES


def kind_of(url: str) -> tuple[str, ...]:
    """What pages of one template share: /products/udon and /de/products/soba are of one kind."""
    parts = urlsplit(url)
    segments = [segment for segment in parts.path.split("/") if segment]
    if segments and _LOCALE.fullmatch(segments[0]):
        segments = segments[1:]
    head = re.sub(r".*\d.*", "#", segments[0]) if segments else ""
    return (head, *("*" for _ in segments[1:]))


def choose(candidates: Iterable[str], kept: Sequence[str], listed: Sequence[str], most: int) -> list[str]:
    """Keeps what was chosen, then takes turns among the kinds, so that each is seen before any is seen twice."""
    chosen, taken = list(kept[:most]), {url.rstrip("/") for url in (*kept, *listed)}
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
        for place, url in enumerate(urls[:most])
    ]
    return chosen + [url for *_, url in sorted(turns)[: most - len(chosen)]]
