"""The visits of one page in one sweep, and the loads that they consist of."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from auditor.model.jobs import Job
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.screens import on_screens
from auditor.model.tools import Screen
from auditor.tracking.sibling_host import without_sibling


class Visited(NamedTuple):
    job: Job
    report: Report


class Load(NamedTuple):
    """One load of a page. It has a report for each screen that it holds for."""

    is_sample: bool
    reports: dict[Screen, Report]
    is_outage: bool = False
    """No screen of its visit loaded."""


@dataclass(frozen=True)
class PageVisits:
    """A page that had to wait has none."""

    key: PageKey
    discovered: bool
    visits: Sequence[Visited] = ()
    changed_pages: Mapping[str, int] = field(default_factory=dict)
    """On how many of the site's pages each tool came, went or broke in this sweep's first visits."""

    @property
    def reports(self) -> list[Report]:
        """Without the samples."""
        return [report for job, report in self.visits if not job.sample]

    def loads(self, screens: Collection[Screen]) -> list[Load]:
        loads = []
        for job, report in self.visits:
            for load in report.loads or [report]:
                shown = load.devices if report.loaded else [job.sample] if job.sample else screens
                reports = {each: _on_screen(load, each) for each in shown if each in screens}
                loads.append(Load(bool(job.sample), reports, not report.loaded))
        return loads


def _on_screen(load: Report, screen: Screen) -> Report:
    tools = {"tools": on_screens(load.tools, [screen]), "dormant_tools": on_screens(load.dormant_tools, [screen])}
    return without_sibling(load).model_copy(
        update=tools | {"devices": [screen], "screenshot": None, "cache": None, "loads": []}
    )
