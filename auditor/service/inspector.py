"""Runs a job and judges its evidence, within the limits on how many jobs run at once."""

import asyncio
from collections import defaultdict
from collections.abc import AsyncIterator, Awaitable, Callable, Iterable, Iterator, Sequence
from contextlib import asynccontextmanager, contextmanager
from dataclasses import dataclass, replace
from typing import TypeVar

from auditor.collect.priority import Turns, join_line
from auditor.config import Config, Site
from auditor.model.jobs import Discovered, DiscoveryJob, ExpectedTool, Job
from auditor.model.page_key import PageKey
from auditor.model.probe import ProbeJob, Reading
from auditor.model.report import Report
from auditor.rules import judge
from auditor.service.collectors import CollectorProtocol
from auditor.web.urls import host_of

T = TypeVar("T")


@dataclass(frozen=True)
class Assignment:
    """A job, with what is needed to judge its evidence."""

    site: Site
    job: Job
    discovered: bool
    cut_short: Sequence[str]
    """The limits that discovery ran into, to be reported with this page."""

    def changed(self, **fields: object) -> "Assignment":
        return replace(self, job=self.job.model_copy(update=fields))


class Inspector:
    def __init__(self, config: Config, collector: CollectorProtocol) -> None:
        self.config, self._collector = config, collector
        # There are more jobs than visits, so that first visits, which may wait long, start before short later ones.
        self._jobs = Turns(collector.capacity * 3)
        self._hosts: defaultdict[str, Turns] = defaultdict(lambda: Turns(self.config.network.per_host))
        self.allows_spare_turn: Callable[[str], bool] = lambda _site: True
        """Whether a site's sweep may go on loading a page in doubt. The monitor's schedule decides."""
        self._begun: dict[str, set[PageKey]] = {}
        """By site: the pages that have had a job since the site's last whole sweep."""

    def configure(self, config: Config) -> None:
        if config.network.per_host != self.config.network.per_host:
            self._hosts.clear()
        self.config = config
        self._collector.configure(config)

    @asynccontextmanager
    async def turn(self, url: str) -> AsyncIterator[None]:
        """Waits until a job on this URL's host may run."""
        async with self._hosts[host_of(url)].take(), self._jobs.take():
            yield

    @asynccontextmanager
    async def spare_turn(self, page: Assignment) -> AsyncIterator[bool]:
        """A turn for one more load of a page in doubt, behind all work that has begun.

        It gives False if too many sites are in doubt. The page is then not loaded, and its site is swept again later.
        """
        if not self.allows_spare_turn(page.site.key):
            yield False
            return
        with join_line():
            async with self.turn(page.job.url):
                yield True

    @contextmanager
    def attempt(self, site: Site) -> Iterator[None]:
        """One attempt at a sweep. If it fails, the next attempt repeats no write that this one may have made."""
        begun = self._begun.setdefault(site.key, set())
        try:
            yield
        except asyncio.CancelledError:
            begun.clear()
            raise
        begun.clear()

    async def assign(self, site: Site, search: DiscoveryJob) -> list[Assignment]:
        """The site's listed pages and scenarios, then its discovered pages. The first also checks the sibling host."""
        found = Discovered(urls=[])
        if site.discover:
            async with self.turn(site.url):
                found = await self._collector.discover(search)
        jobs = [
            Job(
                site=site.key,
                url=key.url,
                scenario=key.scenario,
                batch=search.batch,
                sibling_host=index == 0,
                forced=site.force,
            )
            for index, key in enumerate([*site.targets, *map(PageKey, found.urls)])
        ]
        listed_count = len(site.targets)
        return [
            Assignment(site, job, discovered=index >= listed_count, cut_short=found.cut_short if index == 0 else [])
            for index, job in enumerate(jobs)
        ]

    async def inspect(self, page: Assignment) -> Report:
        """The caller must hold `turn`."""
        if (begun := self._begun.get(page.job.site)) is not None:
            page = page.changed(may_write=False) if page.job.key in begun else page
            begun.add(page.job.key)
        evidence = await self._collector.collect(_with_contract(page.job, page.site))
        evidence = evidence.model_copy(update={"cut_short": [*evidence.cut_short, *page.cut_short]})
        policy = self.config.policy(page.site, page.job.key, discovered=page.discovered)
        return await asyncio.to_thread(judge, evidence, policy)

    async def probe(self, job: ProbeJob) -> Reading:
        async with self._hosts[host_of(job.resource.url)].take():
            return await self._collector.probe(job)


def _with_contract(job: Job, site: Site) -> Job:
    """The tools that the config names are expected too. An ignored tool is not waited for."""
    named = [entry.tool for entry in site.expectations_on(job.key)] + [call.tool for call in site.calls_on(job.key)]
    known = [tool for tool in job.expected if tool.name in named or not site.ignores.has_tool(tool.name)]
    others = dict.fromkeys(name for name in named if name not in {tool.name for tool in known})
    return job.model_copy(update={"expected": [*known, *(ExpectedTool(name=name) for name in others)]})


async def all_of(work: Iterable[Awaitable[T]]) -> list[T]:
    """Like gather, but the first failure cancels the rest."""
    tasks = [asyncio.ensure_future(each) for each in work]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
