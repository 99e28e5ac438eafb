"""Reading a sitemap: XML, an RSS or Atom feed, or text with a URL on each line. Pure."""

import codecs
import contextlib
import zlib
from dataclasses import dataclass, field
from xml.parsers import expat

from auditor.collect import limits
from auditor.web.urls import is_web


@dataclass
class Sitemap:
    pages: list[str] = field(default_factory=list)
    sitemaps: list[str] = field(default_factory=list)
    is_whole: bool = True
    """It unpacks to no more than the limit."""


def read_sitemap(body: bytes) -> Sitemap:
    if body.startswith(b"\x1f\x8b"):
        try:
            body = zlib.decompressobj(wbits=31).decompress(body, limits.SITEMAP_BYTES + 1)
        except zlib.error:
            return Sitemap()
    content = body.removeprefix(codecs.BOM_UTF8).lstrip()
    found = _from_text(content) if content.startswith(b"http") else _from_xml(content)
    return Sitemap(found.pages[: limits.CANDIDATE_PAGES], found.sitemaps, len(body) <= limits.SITEMAP_BYTES)


def _from_text(content: bytes) -> Sitemap:
    return Sitemap(list(filter(is_web, map(str.strip, content.decode(errors="replace").splitlines()))))


def _from_xml(content: bytes) -> Sitemap:
    found = Sitemap()
    lists = {("url", "loc"): found.pages, ("item", "link"): found.pages, ("sitemap", "loc"): found.sitemaps}
    path = [""]
    text: list[str] = []

    def start(name: str, attributes: dict[str, str]) -> None:
        path.append(name.rpartition(":")[2])
        text.clear()
        if path[-2:] == ["entry", "link"] and attributes.get("rel", "alternate") == "alternate":
            found.pages.append(attributes.get("href", ""))

    def end(_: str) -> None:
        name = path.pop()
        if (path[-1], name) in lists and (url := "".join(text).strip()):
            lists[path[-1], name].append(url)

    def refuse_entities(*_: object) -> None:
        raise expat.ExpatError

    parser = expat.ParserCreate()
    parser.StartElementHandler, parser.EndElementHandler, parser.CharacterDataHandler = start, end, text.append
    parser.EntityDeclHandler = refuse_entities
    # What came before a fault still counts.
    with contextlib.suppress(expat.ExpatError, ValueError, LookupError):
        parser.Parse(content, True)
    return found
