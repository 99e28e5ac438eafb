"""Finding pages on real servers."""

import asyncio
import gzip

from auditor.collect.collector import Collector
from auditor.model.jobs import DiscoveryJob
from tests.support.kit import SEARCH, SHOP, enrolled, js, later, page, script, sitemap, text
from tests.support.product import audit, configured, rules


def links(*paths):
    return "".join(f'<a href="{path}">Link</a>' for path in paths)


def discover(web, most, **job):
    async def run():
        async with Collector(configured(web, {"url": SHOP, "discover": most})) as collector:
            return await collector.discover(DiscoveryJob(site=SHOP, **job))

    return [url.removeprefix(SHOP) for url in asyncio.run(run()).urls]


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
    assert max(most) == 1
    assert len(web.requests("/llms.txt")) == 1


def test_links_of_a_single_page_app_are_found(web):
    routes = {"/": links("/cart", "#/help") + '<a href="/bye">Sign out</a>', "/cart": links("/cart/saved")}
    web["shop.test/*"] = page(
        body=script(f"routes={routes!r}") + later(200, "document.body.innerHTML=routes[location.pathname]??''")
    )
    assert sorted(discover(web, 3)) == ["/#/help", "/cart", "/cart/saved"]
    assert web.requests("/bye") == []


def test_a_doubtful_ending_is_decided_by_content_type(web):
    web["shop.test"] = page(body=links("/app.js", "/docs/next.js", "/item.do", "/menu.pdf"))
    web["shop.test/app.js"], web["shop.test/docs/next.js"], web["shop.test/item.do"] = (
        js(""),
        page(body=""),
        page(body=""),
    )
    assert sorted(discover(web, 2)) == ["/docs/next.js", "/item.do"]
    assert web.requests("/menu.pdf") == []
