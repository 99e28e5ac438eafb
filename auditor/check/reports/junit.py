"""JUnit XML: a suite for each page, with a test case for each rule and one for the baseline."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.check.plan import Plan
from auditor.check.reports.result import CheckResult
from auditor.check.reports.wording import by_rule
from auditor.config import ConfigError
from auditor.model.events import Impact, ToolChange
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Report, Severity
from auditor.rules import RULES, Rule, Topic
from auditor.text.sentences import printable

_RULES_OF_CALLS = ("call-failed", "call-slow", "call-refused", "read-only-writes")
_BASELINE = "baseline"
_BASELINE_FIX = "Fix: Restore the tool. If the change is intended, save the baseline again with --save-baseline."


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Literal["passed", "failure", "skipped"] = "passed"
    message: str = ""
    details: Sequence[str] = ()


def write_junit(path: Path, result: CheckResult, threshold: Severity | None, plan: Plan) -> None:
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(junit_report(result, threshold, plan))
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None


def junit_report(result: CheckResult, threshold: Severity | None, plan: Plan) -> bytes:
    """Findings fail from `threshold` up. Without one, the command always exits 0, and errors still fail here."""
    threshold = threshold or Severity.ERROR
    cases = {report.key: list(_rule_cases(report, threshold, plan)) for report in result.reports}
    for page, case in _baseline_cases(result, threshold):
        cases.setdefault(page, []).append(case)
    seconds = {report.key: report.seconds for report in result.reports}
    root = Element("testsuites", _counts([case for each in cases.values() for case in each]), name="webmcp-auditor")
    for page, page_cases in cases.items():
        name = _xml_text(str(page))
        suite = SubElement(root, "testsuite", _counts(page_cases), name=name, time=f"{seconds.get(page, 0):.3f}")
        suite.extend(_element(case, name) for case in page_cases)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _rule_cases(report: Report, threshold: Severity, plan: Plan) -> Iterator[Case]:
    """One case for each rule, whatever the number of findings: GitLab shows only the first case of a name."""
    found = by_rule(report.findings)
    for rule in RULES.values():
        if rule.id in found:
            yield _finding_case(rule.id, found[rule.id], threshold)
        elif rule.topic is not Topic.HISTORY:
            reason = _why_not_checked(rule, report, plan)
            yield Case(rule.id, "skipped", reason) if reason else Case(rule.id)


def _finding_case(name: str, findings: list[Finding], threshold: Severity) -> Case:
    details = [line for each in findings for line in (f"{each.severity}: {each.message}", f"Fix: {each.fix}")]
    if failing := [each.message for each in findings if each.severity.rank >= threshold.rank]:
        return Case(name, "failure", " ".join(failing), details)
    return Case(name, details=details)


def _why_not_checked(rule: Rule, report: Report, plan: Plan) -> str | None:
    if rule.id in plan.ignores_on(report.url).rules:
        return "The config ignores this rule."
    if not report.loaded:
        return "The page gave no verdict."
    if report.forced and rule.topic is Topic.TOKENS:
        return "WebMCP was forced on, so tokens were not checked."
    if rule.id in _RULES_OF_CALLS and not report.calls:
        return "No tool was called."
    if rule.id == "breaks-in-next-browser" and not plan.config.browser.next:
        return "No next browser is set."
    return None


def _baseline_cases(result: CheckResult, threshold: Severity) -> Iterator[tuple[PageKey, Case]]:
    comparison = result.comparison
    if comparison is None:
        return
    changes = defaultdict(list)
    for change in comparison.changes:
        for page in change.pages:
            changes[page].append(change)
    new_pages = set(comparison.not_in_baseline)
    for report in result.reports:
        if report.key in new_pages:
            yield report.key, Case(_BASELINE, "skipped", "The page is not in the baseline.")
        elif report.loaded:
            yield report.key, _change_case(changes[report.key])
    # These are warnings, so they fail when other warnings do.
    outcome: Literal["failure", "skipped"] = "skipped" if threshold is Severity.ERROR else "failure"
    for page in comparison.not_checked:
        yield page, Case(_BASELINE, outcome, "This page of the baseline was not compared.")
    if comparison.unknown_tools:
        message = f"These tools of the baseline were not compared: {', '.join(comparison.unknown_tools)}."
        yield result.reports[0].key, Case(f"{_BASELINE}-unknown-tools", outcome, message)


def _change_case(changes: list[ToolChange]) -> Case:
    details = [f"{change.impact}: {change.tool} {change.kind}: {change.summary}" for change in changes]
    if breaking := [f"{each.tool} {each.kind}: {each.summary}" for each in changes if each.impact is Impact.BREAKING]:
        return Case(_BASELINE, "failure", " ".join(breaking), [*details, _BASELINE_FIX])
    return Case(_BASELINE, details=details)


def _counts(cases: Sequence[Case]) -> dict[str, str]:
    outcomes = Counter(case.outcome for case in cases)
    counts = {"tests": len(cases), "failures": outcomes["failure"], "errors": 0, "skipped": outcomes["skipped"]}
    return {name: str(number) for name, number in counts.items()}


def _element(case: Case, page: str) -> Element:
    element = Element("testcase", classname=page, name=case.name)
    details = "\n".join(map(_xml_text, case.details))
    if case.outcome == "failure":
        SubElement(element, "failure", message=_xml_text(case.message), type=case.name).text = details
    elif case.outcome == "skipped":
        SubElement(element, "skipped", message=_xml_text(case.message))
    elif details:
        SubElement(element, "system-out").text = details
    return element


def _xml_text(text: str) -> str:
    """XML forbids control characters, which `printable` spells out, and these two noncharacters."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
