"""The findings that follow from the state of a site's pages: those of their reports, and those of their history."""

import shlex
from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.config import Site
from auditor.diff.tools import by_name
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Report, Severity
from auditor.model.state import Doubt, LostTool, PageState, SiteState
from auditor.rules import RULES, Problem
from auditor.rules.across_screens import join_findings
from auditor.rules.history import TOOL_INTERMITTENT, TOOL_LOST
from auditor.text.sentences import count, listing
from auditor.tracking.causes import source_of_finding, source_of_tool
from auditor.tracking.discovery import sole_tools
from auditor.tracking.identity import fault_id
from auditor.tracking.losses import is_explained_by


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
                found += [Raised(finding, [key], not has_lasted) for finding in outage.findings]
    return [each for each in found if not site.ignores.has_finding(each.finding)]


def page_findings(site: Site, page: PageState) -> list[Finding]:
    if (report := page.report) is None:
        return []
    tools = [*report.tools, *report.dormant_tools, *(each.tool for each in page.lost)]
    findings = join_findings([*_lasting_unknowns(site, page, report), *report.findings])
    return [each.model_copy(update={"source": source_of_finding(each, report, tools)}) for each in findings]


def _unless_accepted(finding: Finding, page: PageState) -> Finding:
    """A fault is only information while every tool that it costs is an accepted loss."""
    accepted = page.accepted.get(fault_id(finding.rule, finding.subject))
    if accepted is None or page.report is None:
        return finding
    costs = {*finding.tools, *(each.tool.name for each in page.lost if is_explained_by(each, finding))}
    costs |= {tool.name for tool in page.report.dormant_tools if not finding.tools}
    return finding.model_copy(update={"severity": Severity.INFO}) if costs <= set(accepted) else finding


def _lasting_unknowns(site: Site, page: PageState, report: Report) -> Iterator[Finding]:
    """Not knowing ends: after `outage_after` sweeps without a verdict on a tool, that is an error."""
    sweeps = {name: each.sweeps for screen in page.screens.values() for name, each in screen.unknown.items()}
    by_script: defaultdict[str | None, list[str]] = defaultdict(list)
    for name, tools in by_name(report.tools).items():
        if sweeps.get(name, 0) >= site.outage_after and not site.ignores.has_tool(name):
            by_script[source_of_tool(tools[0]) if name in report.unknown_tools else None].append(name)
    for script, names in by_script.items():
        since = f"in {count(max(sweeps[name] for name in names), 'sweep')}"
        if script:
            message = f"{script} has not finished loading {since}, so {listing(names)} did not register."
            problem = Problem(message, "Repair the server of that script.", subject=script, tools=names)
            yield RULES["script-failed"].finding(problem)
        else:
            message = f"The visit was cut short {since} in a row, before {listing(names)} had registered."
            fix = "Open the page in a browser. If it is only slow, raise the site's timeout."
            problem = Problem(message, fix, subject="tools", severity=Severity.ERROR, tools=names)
            yield RULES["evidence-cut-short"].finding(problem)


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
        keys, first = list(dict.fromkeys(key for key, _ in losses)), min(losses, key=lambda each: each[1].since)[1]
        screens = {screen for _, loss in losses for screen in loss.tool.devices}
        is_on_other_screen = any(tool.name == name for key in keys for tool in pages[key].tools)
        where = listing(map(str, keys), 3) + (_on_one_screen(screens) if is_on_other_screen else "")
        rename = f" It was probably renamed to {first.renamed_to}." if first.renamed_to else ""
        problem = Problem(
            f"{name} has been gone from {where} since {first.since:%Y-%m-%d %H:%M} UTC.{rename}",
            fix=f"Restore the tool. If it was removed on purpose, {_how_to_accept(site, [name])}",
            subject=name,
            tools=[name],
        )
        more = {"source": source_of_tool(first.tool), "renamed_to": first.renamed_to}
        yield Raised(TOOL_LOST.finding(problem).model_copy(update=more), keys)


def mix_findings(site: Site, pages: Mapping[PageKey, PageState], planned: Collection[str]) -> Iterator[Raised]:
    """One finding for the tools that fail in the same loads. Its share is that of all its pages."""
    groups: defaultdict[str, list[tuple[PageKey, str, Doubt]]] = defaultdict(list)
    for key, page in pages.items():
        for name, doubt in page.doubts.items():
            is_accepted = doubt.is_accepted or (doubt.is_missing and name in planned)
            if doubt.mix and doubt.mix.bad_loads and not (is_accepted or site.ignores.has_tool(name)):
                groups[doubt.subject].append((key, name, doubt))
    for subject, group in groups.items():
        names, first = sorted({name for _, name, _ in group}), group[0][2]
        mixes = {key: doubt.mix for key, _, doubt in reversed(group) if doubt.mix}
        bad, loads = sum(each.bad_loads for each in mixes.values()), sum(each.loads for each in mixes.values())
        screens = sorted({screen for each in mixes.values() for screen in each.devices})
        mix = mixes[group[0][0]].model_copy(update={"bad_loads": bad, "loads": loads, "devices": screens})
        one, many = ("is missing", "are missing") if first.is_missing else ("breaks its callers", "break their callers")
        keys = list(reversed(mixes))
        evidence = f" In a bad load: {mix.evidence}" if mix.evidence else ""
        problem = Problem(
            f"{listing(names)} {many if names[1:] else one} in {bad} of {loads} loads of "
            f"{listing(map(str, keys), 3)}.{evidence}",
            fix="The page is served in several versions. Finish or undo the rollout, or repair the server or cache "
            f"that differs. If it is intended, {_how_to_accept(site, names)}",
            subject=subject,
            tools=names,
        )
        yield Raised(TOOL_INTERMITTENT.finding(problem).model_copy(update={"mix": mix, "source": first.source}), keys)


def _on_one_screen(screens: Collection[str]) -> str:
    return f" on a {listing(screens)}" if len(screens) == 1 else ""


def _how_to_accept(site: Site, names: Sequence[str]) -> str:
    separator = ["--"] if any(name.startswith("-") for name in names) else []
    command = shlex.join(["auditor", "accept", site.key, *separator, *names])
    return f"accept that in the dashboard, or run `{command}`"
