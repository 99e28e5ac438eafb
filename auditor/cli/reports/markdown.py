"""A report for a pull request or a CI summary."""

import re
from collections.abc import Iterator, Sequence

from auditor.cli.reports.verdicts import FORCED_NOTICE, audiences, level, verdict
from auditor.diff.baseline import Comparison
from auditor.model.report import Report
from auditor.text import listing, printable

_MARKS = {"error": "❌", "warning": "⚠️", "healthy": "✅"}


def markdown_report(reports: Sequence[Report], comparison: Comparison | None) -> str:
    lines = ["# WebMCP audit", ""]
    if any(report.forced for report in reports):
        lines += [f"> **Forced mode.** {FORCED_NOTICE}", ""]
    if comparison:
        lines += _comparison(comparison)
    for report in reports:
        lines += _page(report)
    browsers = listing(report.browser for report in reports)
    return "\n".join([*lines, f"Measured in Chromium {browsers}. `~` marks what is modelled, not measured."])


def _code(text: str) -> str:
    """In a code span, a site's text can hold no markup, link or mention."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {printable(text)} {fence}" if len(fence) > 1 else f"`{printable(text)}`"


def _comparison(comparison: Comparison) -> Iterator[str]:
    yield from ("## Against the baseline", "")
    for change in comparison.changes:
        yield f"- **{change.impact}**: {_code(change.tool)} {change.kind}: {_code(change.summary)}"
    yield from ["No tool changed."] * (not comparison.changes)
    yield from (f"- Not in the baseline: {_code(str(page))}" for page in comparison.not_in_baseline)
    yield from (f"- Not compared: {_code(str(page))}" for page in comparison.not_checked)
    yield ""


def _page(report: Report) -> Iterator[str]:
    yield from (f"## {_MARKS[level(report)]} {verdict(report)}: {_code(str(report.key))}", "")
    for finding in report.findings:
        yield from (
            f"- **{finding.severity}** {finding.rule}: {_code(finding.message)}",
            f"  - Fix: {_code(finding.fix)}",
        )
    if report.tools:
        yield from ("", "| Tool | Traits | Seen by |", "| --- | --- | --- |")
        for tool in report.tools:
            name = _code(tool.name).replace("|", r"\|")
            yield f"| {name} | {', '.join(tool.traits)} | {_code(audiences(tool))} |"
    if report.loaded:
        ratio = report.agentic
        yield from ("", f"{ratio.passed}/{ratio.total} agentic-browsing audits pass.", "")
        yield from (
            f"- {audit}: {_code(ratio.details[audit][0])}"
            for audit, outcome in ratio.audits.items()
            if outcome == "fail"
        )
    yield ""
