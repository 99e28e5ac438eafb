"""Recognising a finding whose subject has changed."""

import re
from collections import Counter
from collections.abc import Iterable

from auditor.model.report import Finding
from auditor.web.urls import is_web, origin_of, path_of, without_version


def identity(finding: Finding, subject: str | None = None) -> str:
    """The finding's key, without the versions and hashes in the URLs of its subject."""
    subject = finding.subject if subject is None else subject
    subject = " ".join(_without_numbers(word) if is_web(word) else word for word in subject.split(" "))
    return f"{finding.rule} {finding.severity} {subject}"


def by_identity(findings: Iterable[Finding]) -> dict[str, Finding]:
    """For the findings of one page. Those that have the same identity are numbered."""
    numbered, seen = {}, Counter[str]()
    for finding in findings:
        key = identity(finding)
        seen[key] += 1
        numbered[f"{key} {seen[key]}"] = finding
    return numbered


def key_before_upgrade(finding: Finding) -> str:
    """The first release had one finding for all frames of an origin, and one for all calls of a tool."""
    first_word, *others = finding.subject.split(" ")
    subject = finding.subject
    if finding.rule == "frame-not-delegated" and others:
        subject = f"{origin_of(first_word)} {others[0]}"
    elif finding.rule in ("call-failed", "call-slow", "call-refused"):
        subject = first_word
    return finding.model_copy(update={"subject": subject}).key


def _without_numbers(url: str) -> str:
    return origin_of(url) + re.sub(r"[\d*]+", "*", path_of(without_version(url)))
