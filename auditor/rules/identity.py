"""Recognising a finding whose subject, rule or severity has changed."""

import re
from collections import Counter
from collections.abc import Iterable

from auditor.model.report import Finding, Severity
from auditor.model.state import OpenFinding
from auditor.web.urls import is_web, origin_of, path_of, without_version

_SUCCESSORS = {
    "page-unreachable": ("page-blocked",),
    "page-blocked": ("page-unreachable",),
    "token-expiring": ("token-expired",),
    "call-slow": ("call-failed", "call-refused"),
    "call-failed": ("call-refused",),
}
_EXPLAINED_BETTER_BY = {
    "token-wrong-origin": "document-sandboxed",
    "frame-token-missing": "document-sandboxed",
    "script-failed": "address-refused",
    "script-threw": "address-refused",
    "no-tools": "tool-aborted",
    "script-blocked": "no-tools",
}


def succeeds(new: Finding, old: Finding) -> bool:
    """Whether the fault of `old` has got worse, or has gone out of sight behind `new`."""
    if new.subject != old.subject or new.severity is Severity.INFO:
        return False
    return new.severity.rank > old.severity.rank if new.rule == old.rule else new.rule in _SUCCESSORS.get(old.rule, ())


def restates(new: OpenFinding, old: OpenFinding) -> bool:
    """Whether `new` is the fault of `old` with a better diagnosis, as after an upgrade."""
    is_milder = new.rule == old.rule == "registration-failed" and new.severity.rank < old.severity.rank
    if new.severity is Severity.INFO or not (is_milder or new.rule == _EXPLAINED_BETTER_BY.get(old.rule)):
        return False
    has_other_tools = bool(new.tools and old.tools) and set(new.tools).isdisjoint(old.tools)
    return not has_other_tools and not set(new.pages).isdisjoint(old.pages)


def fault_id(rule: str, subject: str) -> str:
    """What stays the same when a finding's severity changes, or a version or hash in the URLs of its subject."""
    return " ".join([rule, *(_without_numbers(word) if is_web(word) else word for word in subject.split(" "))])


def identity(finding: Finding, subject: str | None = None) -> str:
    return f"{finding.severity} {fault_id(finding.rule, finding.subject if subject is None else subject)}"


def by_identity(findings: Iterable[Finding]) -> dict[str, Finding]:
    """For the findings of one page. Those that have the same identity are numbered."""
    numbered, seen = {}, Counter[str]()
    for finding in findings:
        key = identity(finding)
        seen[key] += 1
        numbered[f"{key} {seen[key]}"] = finding
    return numbered


def _without_numbers(url: str) -> str:
    return origin_of(url) + re.sub(r"[\d*]+", "*", path_of(without_version(url)))
