"""Which links are pages, what a sitemap lists, and which pages are chosen."""

import codecs
import gzip
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.collect.discovery.links import choose, links_in, may_be_a_file, page_url
from auditor.collect.discovery.sitemaps import read_sitemap
from tests.support.kit import SHOP, sitemap

PAGES = [f"{SHOP}/a", f"{SHOP}/b"]
RSS = (
    f"<rss><channel><link>{SHOP}/</link>"
    f"<item><link>{SHOP}/a</link></item><item><link><![CDATA[{SHOP}/b]]></link></item></channel></rss>"
)
ATOM = (
    f'<feed xmlns="http://www.w3.org/2005/Atom"><link href="{SHOP}/"/><entry><link href="{SHOP}/a"/>'
    f'<link rel="edit" href="{SHOP}/edit"/></entry><entry><link rel="alternate" href="{SHOP}/b"/></entry></feed>'
)
FORMATS = {
    "xml": sitemap("/a", "/b"),
    "rss": RSS.encode(),
    "atom": ATOM.encode(),
    "text": f"{SHOP}/a\r\n\r\n {SHOP}/b\n".encode(),
}


@pytest.mark.parametrize(
    ("link", "path"),
    [
        ("/a?utm_source=x&size=2&gclid=1&fbclid=2#top", "/a?size=2"),
        ("/docs/next.js", "/docs/next.js"),
        ("/item.do?id=1", "/item.do?id=1"),
        ("#/cart", "/#/cart"),
        ("about.html", "/about.html"),
        ("/blog/how-to-cancel-a-trip", "/blog/how-to-cancel-a-trip"),
        *(
            (link, None)
            for link in (
                "/menu.PDF",
                "/logout",
                "/users/sign_out",
                "/cart/add?id=1",
                "/?add-to-cart=2",
                "/x?action=trash",
            )
        ),
        *(
            (link, None)
            for link in ("//other.test/", "http://shop.test/", "mailto:a@shop.test", "javascript:x()", "http://[")
        ),
    ],
)
def test_which_links_are_pages(link, path):
    assert page_url(f"{SHOP}/", link) == (path and SHOP + path)


@given(st.text())
def test_any_link_stays_on_the_origin(link):
    assert (page_url(f"{SHOP}/", link) or f"{SHOP}/").startswith(f"{SHOP}/")


@pytest.mark.parametrize("path", ["/docs/next.js", "/item.do?id=1", "/people/j.smith"])
def test_an_unusual_ending_leaves_doubt(path):
    assert may_be_a_file(SHOP + path)


@pytest.mark.parametrize("path", ["/", "/about.html", "/releases/1.2", "/a.b/c?file=x.js"])
def test_a_usual_page_leaves_no_doubt(path):
    assert not may_be_a_file(SHOP + path)


@pytest.mark.parametrize("prefix", [b"", codecs.BOM_UTF8, codecs.BOM_UTF8 + b"\r\n"])
@pytest.mark.parametrize("pack", [bytes, gzip.compress])
@pytest.mark.parametrize("name", FORMATS)
def test_every_format_of_sitemap_is_read(name, pack, prefix):
    assert read_sitemap(pack(prefix + FORMATS[name])).pages == PAGES


@given(st.binary(max_size=20), st.integers(0, len(FORMATS["xml"])))
def test_a_broken_sitemap_gives_what_came_before_the_fault(junk, place):
    start = FORMATS["xml"][:place]
    assert read_sitemap(start + b"\0" + junk).pages == PAGES[: start.count(b"</loc>")]


@given(st.binary(max_size=20), st.integers(0, 200))
def test_a_broken_archive_gives_no_page_that_it_does_not_list(junk, place):
    assert set(read_sitemap(gzip.compress(FORMATS["xml"])[:place] + junk).pages) <= set(PAGES)


def test_a_sitemap_defines_no_entities():
    assert read_sitemap(b'<!DOCTYPE x [<!ENTITY a "aaaa">]><urlset><url><loc>&a;</loc></url></urlset>').pages == []


@given(
    st.permutations([*(f"{SHOP}/products/{n}" for n in range(20)), f"{SHOP}/cart", f"{SHOP}/blog/a", f"{SHOP}/de/cart"])
)
def test_kinds_come_before_more_of_one_in_any_order(candidates):
    assert sorted(choose(candidates, [], [], 3)) == [f"{SHOP}/blog/a", f"{SHOP}/cart", f"{SHOP}/products/0"]


@pytest.mark.parametrize("html", [b"", b'<a href="/a">\x81\x8d\xff</a>'])
def test_a_page_that_fits_no_encoding_prints_no_warning(html, caplog):
    links_in("https://shop.test/", html)
    assert caplog.records == []


@pytest.mark.parametrize(
    ("path", "encoding"), [("größe", "latin-1"), ("thé", "utf-8"), ("靴", "shift_jis"), ("شاي", "cp1256")]
)
def test_links_are_read_in_the_pages_own_encoding(path, encoding):
    html = f'<meta charset="{encoding}"><a href="/{path}">a</a>'.encode(encoding)
    assert links_in("https://shop.test/", html) == [f"https://shop.test/{quote(path)}"]
