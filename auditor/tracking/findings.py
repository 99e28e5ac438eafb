"""The open findings of a site, and which of their comings and goings are news."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime

from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.report import Finding, Severity
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.rules import RULES

REMINDER_DAYS = (14, 7, 1)


def open_findings(
    known: Sequence[OpenFinding],
    pages: Mapping[PageKey, PageState],
    of_site: Sequence[Finding],
    now: datetime,
    outage_after: int | None,
) -> list[OpenFinding]:
    """One for each fault, with the pages that have it. With no `outage_after`, every new outage is held."""
    before = {finding.key: finding for finding in known}
    found = {finding.key: finding for finding in of_site}
    firm: defaultdict[str, list[PageKey]] = defaultdict(list)
    held: defaultdict[str, list[PageKey]] = defaultdict(list)
    for key, page in pages.items():
        for finding in page.report.findings if page.report else []:
            found.setdefault(finding.key, finding)
            firm[finding.key].append(key)
        for finding in page.outage.findings if page.outage and not page.discovered else []:
            was = before.get(finding.key)
            lasted = outage_after is not None and page.failures >= outage_after
            if not firm.get(finding.key):
                found[finding.key] = finding
            (firm if lasted or (was and not was.held and key in was.pages) else held)[finding.key].append(key)
    current = [
        OpenFinding(
            **dict(finding),
            pages=firm[key] or held[key],
            since=before[key].since if key in before else now,
            held=bool(held[key]) and not firm[key],
            reminder_days=_reminder(finding, now),
        )
        for key, finding in found.items()
    ]
    return sorted(current, key=lambda finding: (-finding.severity.rank, finding.rule, finding.subject))


def opened(old: SiteState, new: SiteState) -> Iterator[OpenFinding]:
    before = {finding.key: finding for finding in old.findings if not finding.held}
    for finding in new.findings:
        was = before.get(finding.key)
        if was:
            nearer = finding.reminder_days and finding.reminder_days < (was.reminder_days or REMINDER_DAYS[0] + 1)
            spread = finding.severity is Severity.ERROR and set(finding.pages) & old.pages.keys() - set(was.pages)
            if nearer or (spread and not finding.held):
                yield finding
        elif not (finding.held or finding.severity is Severity.INFO):
            # A page's first sweep sets its baseline. Of that, only errors and reminders are told.
            baseline = finding.pages and not any(key in old.pages and old.pages[key].report for key in finding.pages)
            if not baseline or finding.severity is Severity.ERROR or finding.expires:
                yield finding


def resolved(old: SiteState, new: SiteState, ignores: Ignores) -> Iterator[OpenFinding]:
    """Only what was mended: not what got worse, is now ignored, or left with its page or its tool."""
    still_open = {finding.key for finding in new.findings}
    for finding in old.findings:
        if finding.key in still_open or finding.held or finding.severity is Severity.INFO:
            continue
        ignored = finding.rule in ignores.rules or finding.subject in ignores.paths or finding.rule not in RULES
        ignored = ignored or (bool(finding.tools) and all(map(ignores.has_tool, finding.tools)))
        page_left = finding.pages and not any(key in new.pages for key in finding.pages)
        tool_left = bool(finding.pages and finding.tools) and finding.severity is Severity.WARNING
        tool_left = tool_left and not new.tool_names & set(finding.tools)
        if not (ignored or page_left or tool_left or any(_supersedes(other, finding) for other in new.findings)):
            yield finding


def _supersedes(new: OpenFinding, old: OpenFinding) -> bool:
    if {old.rule, new.rule} == {"page-unreachable", "page-blocked"}:
        return new.subject == old.subject
    if new.subject == old.subject and (old.rule, new.rule) == ("token-expiring", "token-expired"):
        return new.severity is not Severity.INFO
    return (new.rule, new.subject) == (old.rule, old.subject) and new.severity.rank > old.severity.rank


def _reminder(finding: Finding, now: datetime) -> int | None:
    if finding.expires is None:
        return None
    days_left = (finding.expires - now).total_seconds() / 86400
    return min((days for days in REMINDER_DAYS if days_left <= days), default=None)
