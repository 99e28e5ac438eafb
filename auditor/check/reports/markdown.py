"""A report for a pull request or a CI summary."""

import re
from collections.abc import Iterator

from auditor.check.reports import wording
from auditor.check.reports.result import CheckResult
from auditor.diff.baseline import Comparison
from auditor.model.report import Finding, Report
from auditor.text.sentences import listing
from auditor.text.terminal import safe_text

_MARKS = {"error": "❌", "warning": "⚠️", "healthy": "✅", "ok": "✅"}


def markdown_report(result: CheckResult) -> str:
    """Blocks are separated by an empty line. Each block is a list of lines."""
    blocks = [["# WebMCP audit"]]
    if any(report.forced for report in result.reports):
        blocks.append([f"> **Forced mode.** {wording.FORCED_NOTICE}"])
    warnings = [*result.baseline_warnings(_code), *map(_code, result.notices)]
    blocks += [[f"> ⚠️ **Warning.** {warning}"] for warning in warnings]
    if result.comparison:
        blocks += _comparison(result.comparison)
    for report in result.reports:
        blocks += _page(report)
    browsers = listing(report.browser for report in result.reports)
    blocks.append([f"Measured in Chromium {browsers}. `~` marks what is modelled, not measured."])
    return "\n\n".join("\n".join(block) for block in blocks if block)


def _code(text: str) -> str:
    """In a code span, a site's text can hold no markup, link or mention."""
    fence = _fence(text, 1)
    return f"{fence} {safe_text(text)} {fence}" if len(fence) > 1 else f"`{safe_text(text)}`"


def _fence(text: str, shortest: int) -> str:
    """More backticks than the text has in a row."""
    longest = max(map(len, re.findall("`+", text)), default=0)
    return "`" * max(longest + 1, shortest)


def _comparison(comparison: Comparison) -> Iterator[list[str]]:
    yield ["## Against the baseline"]
    changes = [
        f"- **{change.impact}**: {_code(change.tool)} {change.kind}: {_code(change.summary)}"
        for change in comparison.changes
    ]
    yield changes or ["No tool changed."]
    yield [f"- Not in the baseline: {_code(str(page))}" for page in comparison.not_in_baseline]


def _page(report: Report) -> Iterator[list[str]]:
    yield [f"## {_MARKS[wording.level(report)]} {wording.verdict(report)}: {_code(str(report.key))}"]
    faults = [line for finding in wording.faults(report) for line in _fault(finding)]
    advice = [f"- **advice** {each.rule}: {_code(each.text)} Fix: {_code(each.fix)}" for each in wording.advice(report)]
    notes = [
        f"- **info** {finding.rule}: {_code(finding.message)} Fix: {_code(finding.fix)}"
        for finding in wording.notes(report)
    ]
    yield faults + advice + notes
    yield _tools(report)
    if report.unknown_tools:
        yield [f"**Unknown:** {listing(map(_code, report.unknown_tools))}. {wording.UNKNOWN_TOOLS_NOTE}"]
    if len(report.devices) == 1:
        yield [f"Judged on a {report.devices[0]} only."]
    yield from _calls(report)
    if report.loaded:
        yield [f"{report.agentic.passed}/{report.agentic.total} agentic-browsing audits pass."]
        yield [f"- {audit}: {_code(detail)}" for audit, detail in wording.failed_audits(report).items()]


def _fault(finding: Finding) -> list[str]:
    return [
        f"- **{finding.severity}** {finding.rule}: **{finding.title}.** {_code(finding.message)}",
        f"  - Fix: {_code(finding.fix)}",
    ]


def _tools(report: Report) -> list[str]:
    rows = []
    for tool in report.tools:
        name = _code(tool.name).replace("|", r"\|")
        rows.append(f"| {name} | {wording.labels(tool, report)} | {_code(wording.audiences(tool))} |")
    return ["| Tool | Traits | Seen by |", "| --- | --- | --- |", *rows] if rows else []


def _calls(report: Report) -> Iterator[list[str]]:
    if calls := wording.call_lines(report):
        yield ["**Calls**"]
        yield [f"- {_MARKS[call.level]} {_code(call.tool)}: {_code(call.text)}" for call in calls]
    if sentences := wording.not_tested(report, _code):
        yield ["**Not tested**"]
        yield [f"- {sentence}" for sentence in sentences]
    if lines := wording.blocks_to_paste(report):
        fence = _fence("".join(lines), 3)
        yield [wording.PASTE_NOTE]
        yield [f"{fence}toml", *map(safe_text, lines), fence]
