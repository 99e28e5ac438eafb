"""Finding a site's pages from robots.txt, sitemaps and links."""

import asyncio
from collections.abc import Callable
from dataclasses import dataclass, field

from protego import Protego

from auditor.collect import limits
from auditor.collect.discovery.links import choose, links_in, page_url, read_sitemap
from auditor.collect.network.http import ROBOT_NAME, Answer, Credentials, Http
from auditor.config import Site
from auditor.model.jobs import Discovered, DiscoveryJob
from auditor.parsing.urls import origin_of, resolve, sibling_url

_ROBOTS_BYTES = 2**20
_HTML_BYTES = 2 * 2**20
_PAGES_READ_FOR_LINKS = 10


async def discover(http: Http, credentials: Credentials, site: Site, job: DiscoveryJob) -> Discovered:
    crawl = _Crawl(http, credentials)
    try:
        async with asyncio.timeout(2 * site.timeout.total_seconds()):
            urls = await crawl.pages(site, job)
    except TimeoutError:
        urls = job.keep
        crawl.cut_short.append(f"finding pages took more than {2 * site.timeout.total_seconds():.0f} s")
    except _SlowDownError:
        urls = job.keep
    return Discovered(urls=urls[: site.discover], cut_short=crawl.cut_short)


class _SlowDownError(Exception):
    """The site answered 429."""


@dataclass
class _Crawl:
    http: Http
    credentials: Credentials
    cut_short: list[str] = field(default_factory=list)

    async def pages(self, site: Site, job: DiscoveryJob) -> list[str]:
        home = await self._get(site.url, _HTML_BYTES)
        moved_to_sibling = origin_of(home.url) == origin_of(sibling_url(site.url) or "")
        base = home.url if moved_to_sibling else site.url
        answer = await self._get(f"{origin_of(base)}/robots.txt", _ROBOTS_BYTES)
        # A robots.txt that cannot be read forbids crawling (RFC 9309).
        if answer.status is None or answer.status >= 500:
            return job.keep
        robots = await asyncio.to_thread(Protego.parse, answer.text if answer.ok else "")
        avoided = set(job.avoid)

        def allowed(urls: list[str]) -> list[str]:
            pages = filter(None, (page_url(base, url) for url in urls[: limits.CANDIDATE_PAGES]))
            return [url for url in pages if url not in avoided and robots.can_fetch(url, ROBOT_NAME)]

        listed = [home.url, *(page.url for page in site.targets if not page.scenario)]
        kept = [url for url in allowed(job.keep) if url not in listed]
        if len(kept) >= site.discover:
            return kept
        found = await self._links(home) + await self._sitemap_pages(base, list(robots.sitemaps))
        candidates = await asyncio.to_thread(allowed, found)
        return await self._fill(lambda urls: choose(urls, kept, listed, site.discover), candidates, allowed, site)

    async def _fill(
        self,
        pick: Callable[[list[str]], list[str]],
        candidates: list[str],
        allowed: Callable[[list[str]], list[str]],
        site: Site,
    ) -> list[str]:
        """Follows links further for as long as there are too few pages."""
        chosen, read = await asyncio.to_thread(pick, candidates), set[str]()
        while len(chosen) < site.discover and len(read) < _PAGES_READ_FOR_LINKS:
            url = next((url for url in chosen if url not in read), None)
            if url is None:
                break
            read.add(url)
            candidates += allowed(await self._links(await self._get(url, _HTML_BYTES)))
            chosen = pick(candidates)
        return chosen

    async def _links(self, page: Answer) -> list[str]:
        is_html = page.ok and "html" in page.headers.get("content-type", "")
        return await asyncio.to_thread(links_in, page.url, bytes(page.body)) if is_html else []

    async def _sitemap_pages(self, base: str, named: list[str]) -> list[str]:
        waiting, read, pages = named or ["/sitemap.xml"], set[str](), []
        while waiting and len(read) < limits.SITEMAPS:
            url = resolve(base, waiting.pop(0))
            if url is None or url in read:
                continue
            read.add(url)
            answer = await self._get(url, limits.SITEMAP_BYTES)
            if answer.ok:
                listed, sitemaps, whole = await asyncio.to_thread(read_sitemap, bytes(answer.body))
                # A share for each, so that one of fifty thousand products leaves room for the others.
                pages += listed[: limits.CANDIDATE_PAGES // limits.SITEMAPS]
                waiting += sitemaps
                if not whole and not answer.cut_short:
                    self.cut_short.append(f"{url} unpacks to more than {limits.SITEMAP_BYTES // 2**20} MB")
        return pages

    async def _get(self, url: str, most_bytes: int) -> Answer:
        answer = await self.http.get(url, self.credentials, most_bytes)
        if answer.status == 429:
            raise _SlowDownError
        if answer.cut_short and most_bytes != _HTML_BYTES:
            self.cut_short.append(answer.cut_short)
        return answer
