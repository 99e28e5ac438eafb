"""Comparing a check with the tools that were saved from an earlier one."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from functools import cached_property
from typing import Annotated, Literal

from pydantic import AfterValidator, Field

from auditor.diff.old_baselines import as_first_release_saw
from auditor.diff.tools import across_pages, page_changes
from auditor.model.base import Data
from auditor.model.events import Impact, ToolChange
from auditor.model.jobs import ExpectedTool
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.report import Report
from auditor.model.screens import on_screens
from auditor.model.tools import Screen, Tool
from auditor.web.urls import host_of, normalize_url, origin_of, path_of, registrable_domain


class SavedPage(Data):
    url: Annotated[str, AfterValidator(normalize_url)]
    scenario: str | None = None
    devices: list[Screen] = []
    """The screens that were visited. Empty if it was saved by the first release, which did not record them."""
    tools: list[Tool]

    @property
    def key(self) -> PageKey:
        return PageKey(self.url, self.scenario)

    @property
    def origins(self) -> set[str]:
        """The origin of its URL, and the one that it redirected to."""
        return {origin_of(self.url), *(origin_of(tool.frame) for tool in self.tools if tool.in_top_frame)}

    def moved_to(self, origin: str) -> "SavedPage":
        """The same page as another origin would serve it."""
        if origin == origin_of(self.url):
            return self
        tools = _moved(self.tools, self.origins, origin)
        return self.model_copy(update={"url": origin + path_of(self.url), "tools": tools})


class Baseline(Data):
    """A part of the report of `check --json`, which can therefore serve as one."""

    version: Literal[1] = Field(alias="schema")
    pages: list[SavedPage]

    @classmethod
    def of(cls, reports: Sequence[Report], origin: str | None = None) -> "Baseline":
        """With `origin`, the pages of a preview are saved as that origin's."""
        pages = [
            SavedPage(url=report.url, scenario=report.scenario, devices=report.devices, tools=report.tools)
            for report in reports
        ]
        return cls(schema=1, pages=[page.moved_to(origin) for page in pages] if origin else pages)

    def saved_for(self, key: PageKey, checked_origins: Collection[str]) -> SavedPage | None:
        """The page with the same URL or, for a preview host, the only page with the same path.

        A host is no preview of a site that is itself being checked.
        """
        by_url = self._pages_by_path.get((path_of(key.url), key.scenario), {})
        if key.url in by_url or len(by_url) != 1:
            return by_url.get(key.url)
        return next((page for url, page in by_url.items() if origin_of(url) not in checked_origins), None)

    def expected_on(self, key: PageKey, ignores: Ignores, checked_origins: Collection[str]) -> list[ExpectedTool]:
        """The tools that a visit of this page should wait for."""
        saved = self.saved_for(key, checked_origins)
        tools = saved.moved_to(origin_of(key.url)).tools if saved else []
        return [ExpectedTool.of(tool) for tool in tools if not ignores.has_tool(tool.name)]

    @cached_property
    def _pages_by_path(self) -> dict[tuple[str, str | None], dict[str, SavedPage]]:
        pages: defaultdict[tuple[str, str | None], dict[str, SavedPage]] = defaultdict(dict)
        for page in self.pages:
            pages[path_of(page.url), page.scenario][page.url] = page
        return dict(pages)


class Comparison(Data):
    changes: list[ToolChange]
    not_in_baseline: list[PageKey]
    not_checked: list[PageKey]
    unknown_tools: list[str] = []
    """Saved tools that were not seen, on a visit that could not prove that they are gone, or whose schema was
    not read."""

    @property
    def breaks(self) -> bool:
        return any(change.impact is Impact.BREAKING for change in self.changes)


def compare(baseline: Baseline, checked: Sequence[tuple[Report, Ignores]]) -> Comparison:
    changes: dict[PageKey, list[ToolChange]] = {}
    new_pages, compared, unknown = [], set(), set()
    origins = {origin_of(report.url) for report, _ in checked}
    for report, ignores in checked:
        saved = baseline.saved_for(report.key, origins)
        if saved is None:
            new_pages.append(report.key)
        elif report.loaded:
            compared.add(saved.key)
            uncertain = _uncertain_tools(saved, report)
            unknown |= {name for name in uncertain | _unread_tools(saved, report) if not ignores.has_tool(name)}
            old, new = _on_one_host(saved, report)
            if saved.devices:
                old, new = _on_shared_screens(old, new, _screens(saved) & _screens(report))
            else:
                new = as_first_release_saw(new, old, _screens(report))
            changes[report.key] = page_changes([tool for tool in old if tool.name not in uncertain], new, ignores, {})
    return Comparison(
        changes=across_pages(changes),
        not_in_baseline=new_pages,
        not_checked=list(dict.fromkeys(page.key for page in baseline.pages if page.key not in compared)),
        unknown_tools=sorted(unknown),
    )


def _screens(page: SavedPage | Report) -> set[Screen]:
    return set(page.devices or ["phone"])


def _uncertain_tools(saved: SavedPage, report: Report) -> set[str]:
    """The saved tools that are missing, but that this visit cannot prove to be gone."""
    missing = _names(saved.tools) - _names(report.tools)
    if not report.complete:
        return missing
    on_visited_screens = _names(on_screens(saved.tools, _screens(report)))
    return {name for name in missing if name in report.unknown_tools or name not in on_visited_screens}


def _unread_tools(saved: SavedPage, report: Report) -> set[str]:
    """The tools whose saved schema this visit has nothing to compare with."""
    unread = _names(tool for tool in report.tools if tool.schema_unknown or tool.truncated)
    return unread & _names(tool for tool in saved.tools if tool.input_schema is not None)


def _on_one_host(saved: SavedPage, report: Report) -> tuple[list[Tool], list[Tool]]:
    """The old and the new tools. On a preview, the saved site's frames and scripts count as the preview's."""
    if origin_of(saved.url) == origin_of(report.url):
        return saved.tools, report.tools
    preview, origins = origin_of(report.final_url or report.url), saved.origins
    domains = {registrable_domain(host_of(origin)) for origin in origins}

    def rehosted(tools: list[Tool]) -> list[Tool]:
        # A script on cdn.shop.example is the shop's, though its domain is not the preview's.
        return [
            tool.model_copy(update={"script": preview + path_of(tool.script)})
            if tool.script and registrable_domain(host_of(tool.script)) in domains
            else tool
            for tool in _moved(tools, origins, preview)
        ]

    return rehosted(saved.tools), rehosted(report.tools)


def _on_shared_screens(old: list[Tool], new: list[Tool], shared: set[Screen]) -> tuple[list[Tool], list[Tool]]:
    """A screen that only one side visited shows no change."""
    shared_old, shared_new = on_screens(old, shared), on_screens(new, shared)
    on_both_sides = _names(old) & _names(new)
    # A saved tool of a screen that was not visited is still compared by its definition.
    elsewhere = on_both_sides - _names(shared_old)
    shared_old += [tool.model_copy(update={"devices": []}) for tool in old if tool.name in elsewhere]
    # A tool that left the shared screen for another has changed, and is not removed.
    moved = on_both_sides - _names(shared_new)
    shared_new += [tool for tool in new if tool.name in moved]
    return shared_old, shared_new


def _names(tools: Iterable[Tool]) -> set[str]:
    return {tool.name for tool in tools}


def _moved(tools: Iterable[Tool], old_origins: Collection[str], new_origin: str) -> list[Tool]:
    def move(url: str | None) -> str | None:
        return new_origin + path_of(url) if url and origin_of(url) in old_origins else url

    return [tool.model_copy(update={"frame": move(tool.frame), "script": move(tool.script)}) for tool in tools]
