"""The findings that follow from the state of a site's pages: those of their reports, and those of their history."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.config import Site
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Severity
from auditor.model.state import Doubt, LostTool, PageState, SiteState
from auditor.rules.across_screens import join_findings
from auditor.rules.causes import is_explained_by, source_of_finding
from auditor.rules.history import lasting_unknowns, tool_intermittent, tool_lost
from auditor.rules.identity import fault_id
from auditor.tracking.discovery import sole_tools


class Raised(NamedTuple):
    finding: Finding
    pages: Sequence[PageKey]
    is_held: bool = False
    """An outage that has not lasted long enough to be sent."""


def raised_findings(site: Site, state: SiteState, *, counts_outages: bool = True) -> list[Raised]:
    found = [*_losses(site, state.pages), *mix_findings(site, state.pages, state.plans)]
    if not any(state.pages[key].report for key in site.targets if key in state.pages):
        found += [Raised(finding, site.targets[:1]) for finding in state.sibling.findings]
    for key, page in state.pages.items():
        found += [Raised(_unless_accepted(each, page), [key]) for each in page_findings(site, page)]
        outages = [(page.outage, page.failures), *((each.outage, each.failures) for each in page.screens.values())]
        for outage, failures in outages:
            if outage and not page.is_gone and (not page.discovered or sole_tools(key, state.pages)):
                # A discovered page that is not found is about to go, and then its tools are lost.
                has_lasted = counts_outages and failures >= site.outage_after and not page.misses
                # A journey that writes is not tried again, so one failure may be a glitch, or our own restart.
                if has_lasted or not site.writes_on(key):
                    found += [Raised(finding, [key], not has_lasted) for finding in outage.findings]
    return [each for each in found if not site.ignores.has_finding(each.finding)]


def page_findings(site: Site, page: PageState) -> list[Finding]:
    if (report := page.report) is None:
        return []
    tools = [*report.tools, *report.dormant_tools, *(each.tool for each in page.lost)]
    findings = join_findings([*lasting_unknowns(page, report, site.outage_after, site.ignores), *report.findings])
    return [each.model_copy(update={"source": source_of_finding(each, report, tools)}) for each in findings]


def _unless_accepted(finding: Finding, page: PageState) -> Finding:
    """A fault is only information while every tool that it costs is an accepted loss."""
    accepted = page.accepted.get(fault_id(finding.rule, finding.subject))
    if accepted is None or page.report is None:
        return finding
    costs = {*finding.tools, *(each.tool.name for each in page.lost if is_explained_by(each, finding))}
    costs |= {tool.name for tool in page.report.dormant_tools if not finding.tools}
    return finding.model_copy(update={"severity": Severity.INFO}) if costs <= set(accepted) else finding


def _losses(site: Site, pages: Mapping[PageKey, PageState]) -> Iterator[Raised]:
    by_tool: defaultdict[str, list[tuple[PageKey, LostTool]]] = defaultdict(list)
    for key, page in pages.items():
        # The contract's own error says that such a tool is missing.
        contracts = (each for each in (page.report.findings if page.report else []) if each.rule == "contract-broken")
        in_contract = {name for finding in contracts for name in finding.tools} - {tool.name for tool in page.tools}
        for loss in page.lost:
            if loss.cause is None and loss.tool.name not in in_contract:
                by_tool[loss.tool.name].append((key, loss))
    for name, losses in by_tool.items():
        keys = list(dict.fromkeys(key for key, _ in losses))
        is_on_other_screen = any(tool.name == name for page in pages.values() for tool in page.tools)
        yield Raised(tool_lost(site.key, keys, [loss for _, loss in losses], names_screen=is_on_other_screen), keys)


def mix_findings(site: Site, pages: Mapping[PageKey, PageState], planned: Collection[str]) -> Iterator[Raised]:
    """One finding for the tools that fail in the same loads."""
    doubts: defaultdict[str, dict[PageKey, Doubt]] = defaultdict(dict)
    names = defaultdict(set)
    for key, page in pages.items():
        for name, doubt in page.doubts.items():
            is_accepted = doubt.is_accepted or (doubt.is_missing and name in planned)
            if doubt.has_bad_loads and not (is_accepted or site.ignores.has_tool(name)):
                doubts[doubt.subject].setdefault(key, doubt)
                names[doubt.subject].add(name)
    for subject, on_pages in doubts.items():
        yield Raised(tool_intermittent(site.key, sorted(names[subject]), on_pages), list(on_pages))
