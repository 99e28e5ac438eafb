"""A report for a pull request or a CI summary."""

import re
from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

from auditor.check.reports import wording
from auditor.check.reports.result import CheckResult
from auditor.diff.baseline import Comparison
from auditor.model.report import Finding, Report
from auditor.text.sentences import listing
from auditor.text.terminal import safe_text

_MAX_BYTES = 1_000_000
"""GitHub refuses a job summary of more than 1 MiB."""
_CUT_NOTE = (
    "**The rest is left out,** to fit a job summary. The worst pages come first; `--json` and `--junit` have all."
)
_LEVELS = ("error", "warning", "healthy")
_MARKS = {"error": "❌", "warning": "⚠️", "healthy": "✅", "ok": "✅", "skipped": "⏭️"}


def markdown_report(result: CheckResult) -> str:
    whole = "".join(_parts(result, result.reports))
    if len(whole.encode(errors="replace")) <= _MAX_BYTES:
        return whole.strip()
    parts = list(_parts(result, sorted(result.reports, key=lambda report: _LEVELS.index(wording.level(report)))))
    ends = list(accumulate(len(part.encode(errors="replace")) for part in parts))
    return "".join(parts[: bisect_right(ends, _MAX_BYTES)]).strip() + f"\n\n{_CUT_NOTE}"


def _parts(result: CheckResult, reports: Sequence[Report]) -> Iterator[str]:
    """The report may end after any part."""
    for block in _blocks(result, reports):
        yield from (("\n" if place else "\n\n") + line for place, line in enumerate(block))


def _blocks(result: CheckResult, reports: Sequence[Report]) -> Iterator[list[str]]:
    """Blocks are separated by an empty line. Each block is a list of lines."""
    yield ["# WebMCP audit"]
    if any(report.forced for report in reports):
        yield [f"> **Forced mode.** {wording.FORCED_NOTICE}"]
    yield from ([f"> ❌ **Error.** {failure.text}"] for failure in result.failures(_code))
    yield from ([f"> ⚠️ **Warning.** {_code(notice)}"] for notice in result.notices)
    if result.comparison:
        yield from _comparison(result.comparison)
    for report in reports:
        yield from _page(report)
    browsers = listing(report.browser for report in reports)
    yield [f"Measured in Chromium {browsers}. `~` marks what is modelled, not measured."]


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
        for change in sorted(comparison.changes, key=lambda change: -change.impact.rank)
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
    if report.agentic.total:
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
        yield [f"**{wording.calls_heading(report)}**"]
        yield [f"- {_MARKS[call.level]} {_code(call.name)}: {_code(call.text)}" for call in calls]
    if sentences := wording.not_tested(report, _code):
        yield ["**Not tested**"]
        yield [f"- {sentence}" for sentence in sentences]
    if lines := wording.blocks_to_paste(report):
        fence = _fence("".join(lines), 3)
        yield [wording.PASTE_NOTE]
        yield ["\n".join([f"{fence}toml", *map(safe_text, lines), fence])]
