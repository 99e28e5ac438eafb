"""Recognising a finding whose subject has changed."""

import re
from collections import Counter
from collections.abc import Iterable

from auditor.model.report import Finding
from auditor.web.urls import is_web, origin_of, path_of, without_version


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
