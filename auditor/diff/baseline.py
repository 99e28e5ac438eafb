"""Comparing a check with the tools that were saved from an earlier one."""

from collections.abc import Sequence
from typing import Literal

from pydantic import Field

from auditor.diff.tools import across_pages, page_changes
from auditor.model.base import Data
from auditor.model.events import Impact, ToolChange
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.report import Report
from auditor.model.tools import Tool
from auditor.parsing.urls import origin_of, path_of


class SavedPage(Data):
    url: str
    scenario: str | None = None
    tools: list[Tool]


class Baseline(Data):
    """A part of the report of `check --json`, which can therefore serve as one."""

    version: Literal[1] = Field(alias="schema")
    pages: list[SavedPage]

    @classmethod
    def of(cls, reports: Sequence[Report]) -> "Baseline":
        pages = [SavedPage(url=each.url, scenario=each.scenario, tools=each.tools) for each in reports]
        return cls(schema=1, pages=pages)

    def saved_for(self, report: Report) -> SavedPage | None:
        """The same URL or, for a preview host, the only page with the same path."""
        alike = [
            page for page in self.pages if (path_of(page.url), page.scenario) == (path_of(report.url), report.scenario)
        ]
        return next((page for page in alike if page.url == report.url), alike[0] if len(alike) == 1 else None)


class Comparison(Data):
    changes: list[ToolChange]
    not_in_baseline: list[PageKey]
    not_checked: list[PageKey]

    @property
    def breaks(self) -> bool:
        return any(change.impact is Impact.BREAKING for change in self.changes)


def compare(baseline: Baseline, checked: Sequence[tuple[Report, Ignores]]) -> Comparison:
    changes, new, unused = {}, [], {PageKey(page.url, page.scenario): None for page in baseline.pages}
    for report, ignores in checked:
        saved = baseline.saved_for(report)
        if saved is None:
            new.append(report.key)
        elif report.loaded:
            unused.pop(PageKey(saved.url, saved.scenario), None)
            moved = [_rehosted(tool, origin_of(saved.url), origin_of(report.url)) for tool in saved.tools]
            found = page_changes(moved, report.tools, ignores, {})
            changes[report.key] = [change for change in found if report.complete or change.kind != "removed"]
    return Comparison(changes=across_pages(changes), not_in_baseline=new, not_checked=list(unused))


def _rehosted(tool: Tool, old: str, new: str) -> Tool:
    return tool.model_copy(update={"frame": new + path_of(tool.frame)}) if origin_of(tool.frame) == old else tool
