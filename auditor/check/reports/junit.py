"""JUnit XML: a suite for each page, with a test case for each rule, each step and the baseline."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from auditor.check.plan import Plan
from auditor.check.reports.result import CheckResult
from auditor.check.reports.wording import by_rule, step_line
from auditor.config.files import file_errors
from auditor.model.events import Impact, ToolChange
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Report, Severity
from auditor.rules import RULES, Rule, Topic
from auditor.text.sentences import printable
from auditor.web.urls import origin_of, path_of, short_name

_RULES_OF_CALLS = ("call-failed", "call-slow", "call-refused", "read-only-writes")
_BASELINE = "baseline"
_BASELINE_FIX = "Fix: Restore the tool. If the change is intended, save the baseline again with --save-baseline."


@dataclass(frozen=True)
class Case:
    name: str
    outcome: Literal["passed", "failure", "skipped"] = "passed"
    message: str = ""
    details: Sequence[str] = ()
    seconds: float = 0


def write_junit(path: Path, result: CheckResult, threshold: Severity | None, plan: Plan) -> None:
    with file_errors(path):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(junit_report(result, threshold, plan))


def junit_report(result: CheckResult, threshold: Severity | None, plan: Plan) -> bytes:
    """Findings fail from `threshold` up. Without one, the command always exits 0, and errors still fail here."""
    threshold = threshold or Severity.ERROR
    cases = {report.key: _page_cases(report, threshold, plan) for report in result.reports}
    for page, case in _baseline_cases(result):
        cases.setdefault(page, []).append(case)
    for failure in result.failures():
        for page in failure.pages:
            cases.setdefault(page, []).append(Case(failure.name, "failure", failure.title, [failure.text]))
    root = Element("testsuites", _counts([case for each in cases.values() for case in each]), name="webmcp-auditor")
    for page, page_cases in cases.items():
        suite = SubElement(root, "testsuite", _counts(page_cases), name=_xml_text(str(page)))
        suite.extend(_element(case, _class_name(page)) for case in page_cases)
    indent(root)
    document: bytes = tostring(root, encoding="utf-8", xml_declaration=True)
    return document + b"\n"


def _page_cases(report: Report, threshold: Severity, plan: Plan) -> list[Case]:
    """GitLab reads times only from cases, so the case for loading the page has the time that no step took."""
    steps = list(_step_cases(report))
    rest = max(report.seconds - sum(step.seconds for step in steps), 0)
    rules = _rule_cases(report, threshold, plan)
    return [*steps, *(replace(case, seconds=rest) if case.name == "page-unreachable" else case for case in rules)]


def _step_cases(report: Report) -> Iterator[Case]:
    """A failed step is no failure where the config ignores the journey's finding."""
    for step in report.journey.steps if report.journey else []:
        case, line = Case(f"step {step.number:02}: {step}", seconds=step.seconds or 0), step_line(step)
        if step.outcome != "ok":
            fails = step.outcome == "failed" and report.has(Severity.ERROR)
            case = replace(case, outcome="failure" if fails else "skipped", message=line.text)
        yield case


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
    return _worth_reading(name, details)


def _worth_reading(name: str, details: list[str]) -> Case:
    """For what does not fail the check. GitLab shows no text of a case that passed, but that of a skipped one."""
    return Case(name, "skipped", details[0], details) if details else Case(name)


def _why_not_checked(rule: Rule, report: Report, plan: Plan) -> str | None:
    if rule.id in plan.ignores_on(report.url).rules:
        return "The config ignores this rule."
    if not report.loaded:
        return "The page gave no verdict."
    if report.forced and rule.topic is Topic.TOKENS:
        return "WebMCP was forced on, so tokens were not checked."
    if rule.id in _RULES_OF_CALLS and not report.calls:
        return "No tool was called."
    if rule.id == "journey-failed" and not report.journey:
        return "It is not a journey."
    if rule.id == "breaks-in-next-browser" and not plan.config.browser.next:
        return "No next browser is set."
    return None


def _baseline_cases(result: CheckResult) -> Iterator[tuple[PageKey, Case]]:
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


def _change_case(changes: list[ToolChange]) -> Case:
    details = [f"{change.impact}: {change.tool} {change.kind}: {change.summary}" for change in changes]
    if breaking := [f"{each.tool} {each.kind}: {each.summary}" for each in changes if each.impact is Impact.BREAKING]:
        return Case(_BASELINE, "failure", " ".join(breaking), [*details, _BASELINE_FIX])
    return _worth_reading(_BASELINE, details)


def _counts(cases: Sequence[Case]) -> dict[str, str]:
    outcomes = Counter(case.outcome for case in cases)
    counts = {"tests": len(cases), "failures": outcomes["failure"], "errors": 0, "skipped": outcomes["skipped"]}
    seconds = sum(case.seconds for case in cases)
    return {name: str(number) for name, number in counts.items()} | {"time": f"{seconds:.3f}"}


def _class_name(page: PageKey) -> str:
    """Jenkins splits it at its last dot into a package and a class. That dot goes between the host and the path."""
    path = str(PageKey(path_of(page.url), page.scenario)).replace(".", "%2E")
    return _xml_text(f"{short_name(origin_of(page.url))}.{path}")


def _element(case: Case, class_name: str) -> Element:
    """GitLab shows the text of a `failure` or `skipped` element, and Jenkins its `message` and the `system-out`."""
    element = Element("testcase", classname=class_name, name=_xml_text(case.name), time=f"{case.seconds:.3f}")
    message, text = _xml_text(case.message), "\n".join(map(_xml_text, case.details or [case.message]))
    if case.outcome == "failure":
        SubElement(element, "failure", message=message, type=_xml_text(case.name)).text = text
    elif case.outcome == "skipped":
        SubElement(element, "skipped", message=message).text = text
        if case.details:
            SubElement(element, "system-out").text = text
    return element


def _xml_text(text: str) -> str:
    """XML forbids control characters, which `printable` spells out, and these two noncharacters."""
    return re.sub("[\ufffe\uffff]", "\ufffd", printable(text))
