"""Finding a site's pages from robots.txt, sitemaps and links."""

import asyncio
from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field

from protego import Protego

from auditor.collect import limits
from auditor.collect.discovery.links import choose, links_in, may_be_a_file, page_url
from auditor.collect.discovery.sitemaps import read_sitemap
from auditor.collect.network.http import ROBOT_NAME, Answer, Credentials, Http
from auditor.config import Site
from auditor.model.jobs import Discovered, DiscoveryJob
from auditor.web.urls import origin_of, resolve, sibling_url

Render = Callable[[str], Awaitable[str]]
"""From a page's URL to the HTML of the links that it has in a browser."""

_ROBOTS_BYTES = 2**20
_HTML_BYTES = 2 * 2**20
_PAGES_READ_FOR_LINKS = 10
_TYPES_CHECKED = 50


async def discover(http: Http, credentials: Credentials, render: Render, site: Site, job: DiscoveryJob) -> Discovered:
    crawl, seconds = _Crawl(http, credentials, render, site, job, chosen=job.keep), 2 * site.timeout.total_seconds()
    try:
        async with asyncio.timeout(seconds):
            await crawl.run()
    except TimeoutError:
        # Following links only adds to the choice, so it may stop anywhere.
        if not crawl.pages_read:
            crawl.cut_short.append(f"finding pages took more than {seconds:.0f} s")
    except _RateLimitError:
        crawl.chosen = job.keep
    return Discovered(urls=crawl.chosen[: site.discover], cut_short=crawl.cut_short)


class _RateLimitError(Exception):
    """The site answered 429."""


@dataclass
class _Crawl:
    http: Http
    credentials: Credentials
    render: Render
    site: Site
    job: DiscoveryJob
    chosen: list[str]
    cut_short: list[str] = field(default_factory=list)
    pages_read: set[str] = field(default_factory=set)
    _is_page: dict[str, bool] = field(default_factory=dict)
    """For the URLs whose ending leaves doubt."""
    _scripts_add_links: bool = True

    async def run(self) -> None:
        site = self.site
        home = await self._get(site.url, _HTML_BYTES)
        base = home.url if origin_of(home.url) == origin_of(sibling_url(site.url) or "") else site.url
        answer = await self._get(f"{origin_of(base)}/robots.txt", _ROBOTS_BYTES)
        # A robots.txt that cannot be read forbids crawling (RFC 9309).
        if answer.status is None or answer.status >= 500:
            return
        robots = await asyncio.to_thread(Protego.parse, answer.text if answer.ok else "")
        avoided = set(self.job.avoid)

        def allowed(urls: Sequence[str]) -> list[str]:
            pages = filter(None, (page_url(base, url) for url in urls[: limits.CANDIDATE_PAGES]))
            return [url for url in pages if url not in avoided and robots.can_fetch(url, ROBOT_NAME)]

        listed = [home.url, *(page.url for page in site.targets if not page.scenario)]
        kept = self.chosen = [url for url in await asyncio.to_thread(allowed, self.job.keep) if url not in listed]
        if len(kept) >= site.discover:
            return
        found = await self._links(home) + await self._sitemap_pages(base, list(robots.sitemaps))
        candidates = await asyncio.to_thread(allowed, found)
        await self._choose(candidates, kept, listed)
        while len(self.chosen) < site.discover and (url := self._next_to_read()):
            self.pages_read.add(url)
            candidates += await asyncio.to_thread(allowed, await self._links(await self._get(url, _HTML_BYTES)))
            await self._choose(candidates, kept, listed)

    def _next_to_read(self) -> str | None:
        unread = (url for url in self.chosen if url not in self.pages_read)
        return next(unread, None) if len(self.pages_read) < _PAGES_READ_FOR_LINKS else None

    async def _choose(self, candidates: list[str], kept: list[str], listed: list[str]) -> None:
        """Only a URL that is chosen is asked for its Content-Type. If it is a file, the choice is made again."""

        def pick() -> list[str]:
            may_check = len(self._is_page) < _TYPES_CHECKED
            usable = [url for url in candidates if self._is_page.get(url, may_check or not may_be_a_file(url))]
            return choose(usable, kept, listed, self.site.discover)

        while True:
            chosen = await asyncio.to_thread(pick)
            doubtful = [url for url in chosen[len(kept) :] if may_be_a_file(url) and url not in self._is_page]
            if not doubtful:
                self.chosen = chosen
                return
            for url in doubtful[: _TYPES_CHECKED - len(self._is_page)]:
                self._is_page[url] = _is_html(await self._get(url, 0))

    async def _links(self, page: Answer) -> list[str]:
        """A page is also rendered, until one shows that the site's scripts add no links."""
        if not _is_html(page):
            return []
        served = await asyncio.to_thread(links_in, page.url, bytes(page.body))
        if not (self._scripts_add_links and b"<script" in page.body.lower()):
            return served
        rendered = await asyncio.to_thread(links_in, page.url, await self.render(page.url))
        self._scripts_add_links = bool(self.pages_read or set(rendered) - set(served))
        return served + rendered

    async def _sitemap_pages(self, base: str, named: list[str]) -> list[str]:
        waiting, read, pages = named or ["/sitemap.xml", "/sitemap.txt"], set[str](), []
        while waiting and len(read) < limits.SITEMAPS:
            url = resolve(base, waiting.pop(0))
            if url is None or url in read:
                continue
            read.add(url)
            answer = await self._get(url, limits.SITEMAP_BYTES)
            if answer.ok:
                sitemap = await asyncio.to_thread(read_sitemap, bytes(answer.body))
                # A share for each, so that one of fifty thousand products leaves room for the others.
                pages += sitemap.pages[: limits.CANDIDATE_PAGES // limits.SITEMAPS]
                waiting += sitemap.sitemaps
                if not sitemap.is_whole and not answer.cut_short:
                    self.cut_short.append(f"{url} unpacks to more than {limits.SITEMAP_BYTES // 2**20} MB")
        return pages

    async def _get(self, url: str, max_bytes: int) -> Answer:
        answer = await self.http.get(url, self.credentials, max_bytes)
        if answer.status == 429:
            raise _RateLimitError
        if answer.is_refused and answer.url != self.site.url:
            self.cut_short.append(f"{answer.url}, where {answer.error}")
        # The start of a page is enough for its links and its type.
        if answer.cut_short and max_bytes in (_ROBOTS_BYTES, limits.SITEMAP_BYTES):
            self.cut_short.append(answer.cut_short)
        return answer


def _is_html(answer: Answer) -> bool:
    return answer.ok and "html" in answer.headers.get("content-type", "").lower()
