"""A report that a person takes in at a glance: the verdict, what is wrong, the fix, the tools, the ratio."""

from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.text import Text

from auditor.cli.output import columns, marked, plain, show
from auditor.cli.reports.verdicts import FORCED_NOTICE, audiences, level, verdict
from auditor.model.report import Finding, Report, Severity
from auditor.parsing.urls import without_query
from auditor.text import count, listing

_MAX_TOOLS, _MAX_PER_RULE = 12, 3


def show_reports(reports: Sequence[Report]) -> None:
    for report in reports:
        show(*_report(report), "")
    levels = Counter(map(level, reports))
    parts = [marked(name, f"{levels[name]} {name}") for name in ("error", "warning", "healthy") if levels[name]]
    summary = [plain(count(len(reports), "page"), "bold"), *parts] if len(reports) > 1 else []
    legend = "; ~ is modelled" * any(report.tools for report in reports)
    method = f"Measured in Chromium {listing(report.browser for report in reports)}{legend}."
    show(Text("  ").join([*summary, plain(method, "dim")]))


def _report(report: Report) -> Iterator[RenderableType]:
    yield Text("  ").join([marked(level(report), verdict(report)), plain(str(report.key), "bold")])
    if report.final_url and report.final_url != report.url:
        yield columns([[plain(f"→ {report.final_url}", "dim")]], 2)
    if report.forced:
        yield columns([[marked("warning", FORCED_NOTICE)]], 2)
    for _, alike in groupby(report.findings, key=lambda finding: (finding.rule, finding.severity)):
        yield from _findings(list(alike))
    if report.loaded:
        yield ""
        yield columns([(plain(name, "bold"), body) for name, body in _facts(report)], 2)


def _findings(alike: list[Finding]) -> Iterator[RenderableType]:
    first = alike[0]
    if first.severity is Severity.INFO:
        return
    rows = [[plain(finding.message)] for finding in alike[:_MAX_PER_RULE]]
    if len(alike) > _MAX_PER_RULE:
        rows.append([plain(f"… and {len(alike) - _MAX_PER_RULE} more; see --json.", "dim")])
    fixes = dict.fromkeys(finding.fix for finding in alike[:_MAX_PER_RULE])
    yield ""
    yield columns([[marked(first.severity, f"{first.severity} {first.rule}")]], 2)
    yield columns(rows + [[Text.assemble(("Fix: ", "bold green"), plain(fix))] for fix in fixes], 4)


def _facts(report: Report) -> Iterator[tuple[str, RenderableType]]:
    rows = [
        [plain(tool.name, "cyan"), plain(", ".join(tool.traits), "dim"), plain(audiences(tool), "dim")]
        for tool in report.tools[:_MAX_TOOLS]
    ]
    if len(report.tools) > _MAX_TOOLS:
        rows.append([plain(f"… and {len(report.tools) - _MAX_TOOLS} more", "dim")])
    yield "Tools", columns(rows) if rows else plain("none")
    if report.dormant_tools:
        yield "Dormant", plain(listing((tool.name for tool in report.dormant_tools), _MAX_TOOLS))
    if frames := [frame for frame in report.frames if frame.api]:
        marks = (marked("ok" if frame.tools_allowed else "fail", "") for frame in frames)
        yield (
            "Frames",
            columns([mark + plain(f" {without_query(frame.url)}")] for mark, frame in zip(marks, frames, strict=True)),
        )
    if report.calls:
        yield "Calls", plain(", ".join(f"{call.tool} {call.outcome}" for call in report.calls))
    if report.token_expires:
        yield "Token", plain(f"valid until {report.token_expires:%Y-%m-%d}")
    ratio = report.agentic
    failed = [audit for audit, outcome in ratio.audits.items() if outcome == "fail"]
    lines = [
        [marked("fail", audit) + Text.assemble(" ", plain(ratio.details[audit][0], "not bold default"))]
        for audit in failed
    ]
    yield "Ratio", columns([[plain(f"{ratio.passed}/{ratio.total} agentic-browsing audits pass")], *lines])
    if notes := [finding for finding in report.findings if finding.severity is Severity.INFO]:
        yield "Notes", columns([plain(finding.message, "dim")] for finding in notes)
