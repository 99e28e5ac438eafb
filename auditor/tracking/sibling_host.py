"""The www or apex host. One page checks it in each sweep, and what that finds belongs to the site."""

from collections.abc import Iterable, Sequence

from auditor.model.report import Finding, Report, Severity
from auditor.model.state import SiblingState


def checked(known: SiblingState, reports: Sequence[Report]) -> SiblingState:
    """The state after these checks. A change counts in two. A visit that failed counts only if none loaded."""
    for report in [each for each in reports if each.loaded] or [each for each in reports if each.hosts[1:]]:
        findings = [each for each in report.findings if _is_about_sibling(each, report)]
        if report.loaded and not report.api:
            # Without the API on the page itself, the rules do not judge the other host.
            findings += [each for each in known.findings if each.rule == "host-uncovered"]
        if (keys := _keys(findings)) in (_keys(known.findings), known.unconfirmed):
            known = SiblingState(host=next(iter(report.hosts[1:]), None), findings=findings)
        else:
            known = known.model_copy(update={"unconfirmed": keys})
    return known


def without_sibling(report: Report) -> Report:
    findings = [each for each in report.findings if not _is_about_sibling(each, report)]
    return report.model_copy(update={"hosts": report.hosts[:1], "findings": findings})


def with_sibling(report: Report, sibling: SiblingState) -> Report:
    hosts = [*report.hosts, sibling.host] if sibling.host else report.hosts
    return report.model_copy(update={"hosts": hosts, "findings": [*report.findings, *sibling.findings]})


def _is_about_sibling(finding: Finding, report: Report) -> bool:
    is_its_token = finding.rule == "token-expiring" and finding.subject.partition(" ")[0] in (
        host.origin for host in report.hosts[1:]
    )
    return is_its_token or finding.rule == "host-uncovered"


def _keys(findings: Iterable[Finding]) -> list[str]:
    return sorted(finding.key for finding in findings if finding.severity is not Severity.INFO)
