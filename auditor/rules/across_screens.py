"""The reports of a page's screens as one report."""

from collections.abc import Iterable, Mapping, Sequence
from functools import reduce

from auditor.model.journeys import worst_run
from auditor.model.report import Agentic, Finding, Report
from auditor.model.screens import join_screens
from auditor.model.tools import Screen
from auditor.rules.registry import RULES
from auditor.web.urls import without_query

_FILE_AUDITS = ("llms-txt", "ard-schema")


def join_reports(reports: Sequence[Report]) -> Report:
    """What cannot be joined, such as the tokens and the ratio, is that of the first."""
    if len(reports) == 1:
        return reports[0]
    phone_first = sorted(reports, key=lambda report: report.devices, reverse=True)
    frames = list(reports[0].frames)
    for report in reports[1:]:
        known = {without_query(frame.url) for frame in frames}
        frames += [frame for frame in report.frames if without_query(frame.url) not in known]
    return reports[0].model_copy(
        update={
            "complete": all(report.complete for report in reports),
            "devices": sorted(screen for report in reports for screen in report.devices),
            "unknown_tools": sorted({name for report in reports for name in report.unknown_tools}),
            "token_expires": min(filter(None, (report.token_expires for report in reports)), default=None),
            "tools": reduce(join_screens, (report.tools for report in phone_first)),
            "dormant_tools": reduce(join_screens, (report.dormant_tools for report in phone_first)),
            "plain_forms": max(report.plain_forms for report in reports),
            "journey": worst_run(report.journey for report in reports),
            "frames": frames,
            "scripts_on_the_way": list(dict.fromkeys(url for report in reports for url in report.scripts_on_the_way)),
            "errors": list({error.key: error for report in reports for error in report.errors}.values()),
            "findings": join_findings(finding for report in phone_first for finding in report.findings),
        }
    )


def join_latest_reports(reports: Mapping[Screen, Report]) -> Report | None:
    """For screens that were last seen in different sweeps. The audits of the page itself are the phone's."""
    if not reports:
        return None
    phone_first = [reports[screen] for screen in sorted(reports, reverse=True)]
    latest = join_reports(sorted(phone_first, key=lambda report: report.checked_at, reverse=True))
    sources = {audit: latest if audit in _FILE_AUDITS else phone_first[0] for audit in phone_first[0].agentic.audits}
    agentic = Agentic.of(
        {audit: each.agentic.audits[audit] for audit, each in sources.items() if audit in each.agentic.audits},
        {audit: each.agentic.details[audit] for audit, each in sources.items() if audit in each.agentic.details},
    )
    return latest.model_copy(update={"agentic": agentic})


def join_findings(findings: Iterable[Finding]) -> list[Finding]:
    """One for each fault, the worst first. A failed script that costs tools on one screen is an error."""
    joined: dict[str, Finding] = {}
    for finding in sorted(findings, key=lambda finding: -finding.severity.rank):
        has_one_severity = finding.rule in RULES and RULES[finding.rule].last_resort
        key = f"{finding.rule} {finding.subject}" if has_one_severity else finding.key
        first = joined.setdefault(key, finding)
        if first.tools != finding.tools:
            joined[key] = first.model_copy(update={"tools": sorted({*first.tools, *finding.tools})})
    return list(joined.values())
