"""The pages of a check, summed up as one row for each site."""

from collections import defaultdict, deque
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, get_args

from auditor.config import Site
from auditor.model.base import Json
from auditor.model.page_key import PageKey
from auditor.model.report import Agentic, Finding, Report
from auditor.model.state import Health

Kind = Literal["unknown", "dormant", "forms", "brochure", "tools"]
"""What a site has for agents. Of two sites in one state, the one whose kind comes first is the worse."""

COLUMNS = (
    "site", "name", "state", "tools", "dormant_tools", "plain_forms", "token_expires", "ratio", "rule", "fix",
    "kind", "message", "passed", "total", "tags",
)  # fmt: skip


@dataclass(frozen=True)
class SurveyedSite:
    site: Site
    reports: Sequence[Report]

    @property
    def state(self) -> Health:
        if not self._loaded:
            return "down"
        if self.worst_fault:
            return "error" if self.worst_fault.severity == "error" else "warning"
        return "healthy"

    @property
    def kind(self) -> Kind:
        if self.tools:
            return "tools"
        if self.dormant_tools:
            return "dormant"
        if not any(report.complete for report in self._loaded):
            return "unknown"
        return "forms" if self.plain_forms else "brochure"

    @cached_property
    def tools(self) -> set[str]:
        return {tool.name for report in self.reports for tool in report.tools}

    @cached_property
    def dormant_tools(self) -> set[str]:
        return {tool.name for report in self.reports for tool in report.dormant_tools}

    @property
    def plain_forms(self) -> int:
        """On the page that has the most, because a form in a site's header is on every page."""
        return max(report.plain_forms for report in self.reports)

    @cached_property
    def worst_fault(self) -> Finding | None:
        faults = (finding for report in self.reports for finding in report.findings if finding.is_fault)
        return max(faults, key=lambda finding: finding.severity.rank, default=None)

    @property
    def ratio(self) -> str | None:
        return f"{audits.passed}/{audits.total}" if (audits := self._worst_audits) else None

    def row(self) -> Json:
        """A site that did not load has empty cells, and not zeros."""
        row: Json = dict.fromkeys(COLUMNS)
        row |= {"site": self.site.key, "name": self.site.name, "tags": ", ".join(self.site.tags)}
        row |= {"state": self.state, "kind": self.kind, "token_expires": self._token_expires, "ratio": self.ratio}
        if self._loaded:
            row |= {"tools": len(self.tools), "dormant_tools": len(self.dormant_tools), "plain_forms": self.plain_forms}
        if self._worst_audits:
            row |= self._worst_audits.model_dump(include={"passed", "total"})
        if self.worst_fault:
            row |= self.worst_fault.model_dump(include={"rule", "message", "fix"})
        return row

    @property
    def _loaded(self) -> list[Report]:
        return [report for report in self.reports if report.loaded]

    @property
    def _worst_audits(self) -> Agentic | None:
        audited = (report.agentic for report in self.reports if report.agentic.total)
        return min(audited, key=lambda audits: audits.passed / audits.total, default=None)

    @property
    def _token_expires(self) -> str | None:
        """When the first working token ends, or else when the last one ended."""
        working = [report.token_expires for report in self.reports if report.token_expires]
        tokens = (token for report in self.reports for token in report.tokens)
        expired = [token.expires for token in tokens if token.status == "expired" and token.expires]
        moment = min(working) if working else max(expired, default=None)
        return f"{moment:%Y-%m-%d}" if moment else None


def ranked(sites: Sequence[Site], reports: Sequence[Report]) -> list[SurveyedSite]:
    """The worst first. In `reports`, a site's discovered pages follow the pages that it lists."""
    listed_by: defaultdict[PageKey, deque[Site]] = defaultdict(deque)
    for site in sites:
        for key in site.targets:
            listed_by[key].append(site)
    by_site, site = defaultdict(list), sites[0]
    for report in reports:
        site = listed_by[report.key].popleft() if listed_by[report.key] else site
        by_site[site.key].append(report)
    return sorted((SurveyedSite(site, by_site[site.key]) for site in sites), key=_rank)


def _rank(each: SurveyedSite) -> tuple[int, ...]:
    return get_args(Health).index(each.state), get_args(Kind).index(each.kind), -len(each.dormant_tools)
