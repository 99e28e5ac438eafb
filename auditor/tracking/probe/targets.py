"""What the last sweep of a site says that the probe should watch."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from typing import Literal, Self

from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.model.probe import Resource
from auditor.model.report import Report
from auditor.model.state import PageState, SiteState
from auditor.model.tools import Tool
from auditor.trials.format import FEATURE
from auditor.web.urls import is_web, without_query, without_version

MAX_SOURCES = 50
"""How many scripts and frames of one site are watched."""

_Source = tuple[str, Literal["document", "script"]]


@dataclass(frozen=True)
class Targets:
    pages: Sequence[Resource] = ()
    sources: Sequence[Resource] = ()
    """The frames that tools came from, and the scripts on the way to them."""
    loaded_pages: Collection[str] = ()
    pages_with_inline_callers: Collection[str] = ()
    """Those on which an inline script loaded or called a script with tools."""
    token_expiries: Collection[datetime] = ()
    swept_at: datetime | None = None
    not_before: datetime | None = None
    page_pauses: Mapping[str, datetime] = field(default_factory=dict)
    is_inconclusive: bool = False
    """A page was not visited, or showed a change or an outage that needs another sweep before it is sent."""

    @classmethod
    def of(cls, site: Site, state: SiteState, earlier: Sequence[Resource] = ()) -> Self:
        """A broken script hides those that it would have loaded, so `earlier` ones stay while a tool is lost."""
        screens = sorted(set(site.devices))
        pages = dict.fromkeys((key.url, "document", _pinned_scenario(site, key)) for key in site.targets)
        listed = {key: state.pages[key] for key in site.targets if key in state.pages}
        found = [
            (url, kind, _pinned_scenario(site, key))
            for sources_of in (_sources_of_tools, _scripts_on_the_way)
            for key, page in listed.items()
            for url, kind in _fetchable(page, sources_of(page))
        ]
        if any(page.lost for page in listed.values()):
            current = {without_version(url) for url, _, _ in found}
            found += [
                (each.url, each.kind, each.scenario)
                for each in earlier
                if each.kind == "script" and without_version(each.url) not in current
                if each.scenario is None or site.scenario(each.scenario)
            ]
        sources = [each for each in dict.fromkeys(found) if each not in pages][:MAX_SOURCES]
        return cls(
            pages=[Resource(url, "document", screen, scenario) for url, _, scenario in pages for screen in screens],
            sources=[Resource(url, kind, screen, scenario) for url, kind, scenario in sources for screen in screens],
            loaded_pages={key.url for key, page in listed.items() if page.report and not page.outage},
            pages_with_inline_callers={
                key.url
                for key, page in listed.items()
                if _top_documents(page) & {without_query(url) for url, _ in _scripts_on_the_way(page)}
            },
            token_expiries={expiry for report in state.reports for expiry in _token_expiries(report)},
            swept_at=state.swept_at,
            not_before=state.not_before,
            page_pauses={key.url: page.not_before for key, page in listed.items() if page.not_before},
            is_inconclusive=any(
                page.visited_in < state.sweeps or page.pending or 0 < page.failures < site.outage_after
                for page in listed.values()
            ),
        )

    @property
    def resources(self) -> list[Resource]:
        return [*self.pages, *self.sources]


def sources_of_site(state: SiteState) -> set[str]:
    """The address, without its version, of each script and frame that the site's tools depend on."""
    return {
        without_version(url)
        for page in state.pages.values()
        for url, _ in _fetchable(page, [*_sources_of_tools(page), *_scripts_on_the_way(page)])
    }


def _pinned_scenario(site: Site, key: PageKey) -> str | None:
    """A scenario without pins gets what its page gets."""
    scenario = site.scenario(key.scenario)
    return scenario.name if scenario and (scenario.headers or scenario.cookies or scenario.locale) else None


def _tools_of(page: PageState) -> list[Tool]:
    """Also lost and dormant tools, so that a fix is noticed as soon as a fault."""
    return [*page.tools, *(page.report.dormant_tools if page.report else []), *(lost.tool for lost in page.lost)]


def _sources_of_tools(page: PageState) -> Iterator[_Source]:
    for tool in _tools_of(page):
        frame = tool.frame.partition("#")[0]
        if not tool.in_top_frame:
            yield frame, "document"
        # An inline script has the URL of its document.
        if tool.script and tool.script != frame:
            yield tool.script, "script"
    if page.report and (page.lost or not page.tools):
        yield from ((error.url.partition("#")[0], "script") for error in page.report.errors)


def _scripts_on_the_way(page: PageState) -> Iterator[_Source]:
    return ((url, "script") for url in (page.report.scripts_on_the_way if page.report else []))


def _fetchable(page: PageState, sources: Iterable[_Source]) -> list[_Source]:
    """Not the page itself, and no URL from which a journey's captured value was taken out."""
    top = _top_documents(page)
    return [(url, kind) for url, kind in sources if is_web(url) and "{{" not in url and without_query(url) not in top]


def _top_documents(page: PageState) -> set[str]:
    urls = [tool.frame for tool in _tools_of(page) if tool.in_top_frame]
    return set(map(without_query, [*urls, *([page.report.final_url or page.report.url] if page.report else [])]))


def _token_expiries(report: Report) -> list[datetime]:
    tokens = [*report.tokens]
    tokens += [token for frame in report.frames for token in frame.tokens.values()]
    tokens += [token for host in report.hosts for token in host.tokens.values()]
    return [token.expires for token in tokens if token.expires and token.status == "valid" and token.feature == FEATURE]
