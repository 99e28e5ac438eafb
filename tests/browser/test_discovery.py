import asyncio
import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from auditor.collect.collector import Collector
from auditor.collect.discovery.links import choose, page_url, read_sitemap
from auditor.model.jobs import DiscoveryJob
from tests.support.kit import SEARCH, enrolled, page, text
from tests.support.product import audit, configured, rules

SHOP = "https://shop.test"


def sitemap(*paths, index=False):
    outer, inner = ("sitemapindex", "sitemap") if index else ("urlset", "url")
    entries = "".join(f"<{inner}><loc> {SHOP}{path} </loc></{inner}>" for path in paths)
    namespace = "http://www.sitemaps.org/schemas/sitemap/0.9"
    return f'<?xml version="1.0"?><{outer} xmlns="{namespace}">{entries}</{outer}>'.encode()


def links(*paths):
    return "".join(f'<a href="{path}">Link</a>' for path in paths)


def discover(web, most, **job):
    async def run():
        async with Collector(configured(web, {"url": SHOP, "discover": most})) as collector:
            return await collector.discover(DiscoveryJob(site=SHOP, **job))

    return [url.removeprefix(SHOP) for url in asyncio.run(run()).urls]


@pytest.mark.parametrize(
    ("link", "path"),
    [
        ("/a?utm_source=x&size=2&gclid=1&fbclid=2#top", "/a?size=2"),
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


@given(st.binary(max_size=20), st.integers(0, 200))
def test_a_broken_sitemap_gives_what_came_before_the_fault(junk, place):
    whole = sitemap("/a", "/b")
    assert len(read_sitemap(whole[:place] + junk)[0]) <= 2
    assert read_sitemap(gzip.compress(whole)[:place] + junk)[1] == []


def test_a_sitemap_defines_no_entities():
    assert read_sitemap(b'<!DOCTYPE x [<!ENTITY a "aaaa">]><urlset><url><loc>&a;</loc></url></urlset>')[0] == []


@given(
    st.permutations([*(f"{SHOP}/products/{n}" for n in range(20)), f"{SHOP}/cart", f"{SHOP}/blog/a", f"{SHOP}/de/cart"])
)
def test_kinds_come_before_more_of_one_in_any_order(candidates):
    assert sorted(choose(candidates, [], [], 3)) == [f"{SHOP}/blog/a", f"{SHOP}/cart", f"{SHOP}/products/0"]


def test_robots_sitemaps_and_links(web):
    web["shop.test"] = page(body=links("/help#faq", "/private/a", "/logout") + '<a href="/bye">Sign out</a>')
    web["shop.test/help"] = page(body=links("/contact"))
    web["shop.test/robots.txt"] = text(f"User-agent: webmcp-auditor\nDisallow: /private\nSitemap: {SHOP}/index.xml")
    web["shop.test/index.xml"] = text(sitemap("/index.xml", "/products.xml.gz", index=True))
    web["shop.test/products.xml.gz"] = text(gzip.compress(sitemap("/products/1", "/products/2", "/private/b")))
    assert sorted(discover(web, 9)) == ["/contact", "/help", "/products/1", "/products/2"]
    assert web.requests("/private") + web.requests("/logout") + web.requests("/bye") == []


def test_the_choice_is_stable_and_still_obeys_robots(web):
    web["shop.test"], kept = page(body=links("/a", "/b", "/gone")), [f"{SHOP}/x/1", f"{SHOP}/y/1"]
    assert discover(web, 2, keep=kept) == ["/x/1", "/y/1"]
    web["shop.test/robots.txt"] = text("User-agent: *\nDisallow: /y")
    assert discover(web, 2, keep=kept, avoid=[f"{SHOP}/a"]) == ["/x/1", "/b"]
    web["shop.test/robots.txt"] = text("", status=500)
    assert discover(web, 5, keep=kept) == ["/x/1", "/y/1"]


def test_discovered_pages_are_audited_gently(web):
    open_now, most = set(), []

    async def counted(request):
        open_now.add(request.path)
        most.append(len(open_now))
        await asyncio.sleep(0.5)
        open_now.discard(request.path)
        return page(body="No token, no tools")

    web["shop.test"] = enrolled(SEARCH + links("/a", "/b", "/c", "/gone"))
    for path in "abc":
        web[f"shop.test/{path}"] = counted
    reports = audit(web, {"url": SHOP, "discover": 4}, network=web.network | {"per_host": 1})
    assert {key: rules(report) for key, report in reports.items()} == {
        f"shop.test{path}": [] for path in ("", "/a", "/b", "/c")
    }
    assert (max(most), len(web.requests("/llms.txt"))) == (1, 1)
