"""Workflow commands, which GitHub Actions shows as annotations on a run and its pull request."""

from collections import defaultdict
from collections.abc import Iterator
from typing import Literal, NamedTuple

from auditor.check.reports import wording
from auditor.check.reports.result import CheckResult
from auditor.model.events import Impact
from auditor.model.report import Severity
from auditor.text.sentences import listing
from auditor.text.terminal import safe_text

Level = Literal["error", "warning", "notice"]
_CHANGE_LEVELS: dict[Impact, Level] = {Impact.BREAKING: "error", Impact.REVIEW: "warning"}


class Annotation(NamedTuple):
    level: Level
    title: str
    lines: tuple[str, ...]


def annotations(result: CheckResult) -> Iterator[str]:
    """GitHub keeps ten of each level for a step, so what several pages share is one annotation."""
    pages: defaultdict[Annotation, list[str]] = defaultdict(list)
    for annotation, on_pages in _found(result):
        pages[annotation] += on_pages
    for annotation, on_pages in pages.items():
        lines = [*annotation.lines, f"On {listing(on_pages)}"] if on_pages else annotation.lines
        title = _escaped(annotation.title).replace(":", "%3A").replace(",", "%2C")
        yield f"::{annotation.level} title={title}::{'%0A'.join(map(_escaped, lines))}"


def _found(result: CheckResult) -> Iterator[tuple[Annotation, list[str]]]:
    for failure in result.failures():
        yield Annotation("error", failure.title, (failure.text,)), []
    for report in result.reports:
        page = [str(report.key)]
        for finding in wording.faults(report):
            level: Level = "error" if finding.severity is Severity.ERROR else "warning"
            yield Annotation(level, f"{finding.title} ({finding.rule})", (finding.message, f"Fix: {finding.fix}")), page
        for advice in wording.advice(report):
            yield Annotation("notice", f"Advice ({advice.rule})", (advice.text, f"Fix: {advice.fix}")), page
    for change in result.comparison.changes if result.comparison else []:
        title = f"{change.tool} {change.kind} ({change.impact})"
        annotation = Annotation(_CHANGE_LEVELS.get(change.impact, "notice"), title, (change.summary,))
        yield annotation, list(map(str, change.pages))
    for notice in result.notices:
        yield Annotation("warning", "The preview was not fully checked", (notice,)), []


def _escaped(text: str) -> str:
    return safe_text(text).replace("%", "%25")
