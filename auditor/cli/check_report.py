"""The report for a terminal. Each page has its verdict, then its faults with their fixes, then its facts."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import groupby

from rich.console import RenderableType
from rich.text import Text

from auditor.check.reports import wording
from auditor.check.reports.result import CheckResult
from auditor.cli.output import columns, marked, plain, show, show_changes, show_verbatim
from auditor.diff.baseline import Comparison
from auditor.model.report import Finding, FrameReport, Report
from auditor.text.sentences import count, listing
from auditor.web.urls import without_query

_MAX_TOOLS, _MAX_PER_RULE = 12, 3


def show_result(result: CheckResult) -> None:
    for report in result.reports:
        show(*_page(report), "")
        if lines := wording.blocks_to_paste(report):
            show(columns([[plain(wording.PASTE_NOTE)]], 2), "")
            show_verbatim(lines, 4)
            show("")
    show(_summary(result.reports))
    show_conclusion(result)


def show_call_results(results: Mapping[str, str]) -> None:
    for label, text in results.items():
        show(plain(f"Result of {label}", "bold"))
        show_verbatim([*text.split("\n"), ""], 2)


def show_conclusion(result: CheckResult) -> None:
    """What is said of the check as a whole."""
    if result.comparison:
        _show_comparison(result.comparison)
    show(*failures_and_notices(result))


def failures_and_notices(result: CheckResult) -> list[Text]:
    failures = [marked("error", f"Error: {failure.text}") for failure in result.failures()]
    return [*failures, *(marked("warning", f"Warning: {notice}") for notice in result.notices)]


def _summary(reports: Sequence[Report]) -> Text:
    parts = []
    if len(reports) > 1:
        levels = Counter(map(wording.level, reports))
        parts.append(plain(count(len(reports), "page"), "bold"))
        parts += [marked(name, f"{levels[name]} {name}") for name in ("error", "warning", "healthy") if levels[name]]
    legend = "; ~ is modelled" if any(report.tools for report in reports) else ""
    parts.append(plain(f"Measured in Chromium {listing(report.browser for report in reports)}{legend}.", "dim"))
    return Text("  ").join(parts)


def _show_comparison(comparison: Comparison) -> None:
    show("", plain("Against the baseline" + ("" if comparison.changes else ": no tool changed"), "bold"))
    show_changes(comparison.changes)
    show(*(plain(f"Not in the baseline: {page}", "dim") for page in comparison.not_in_baseline))


def _page(report: Report) -> Iterator[RenderableType]:
    yield Text("  ").join([marked(wording.level(report), wording.verdict(report)), plain(str(report.key), "bold")])
    if report.final_url and report.final_url != report.url:
        yield columns([[plain(f"→ {report.final_url}", "dim")]], 2)
    if report.forced:
        yield columns([[marked("warning", wording.FORCED_NOTICE)]], 2)
    for _, findings in groupby(wording.faults(report), key=lambda finding: (finding.rule, finding.severity)):
        yield from _faults(list(findings))
    if advice := wording.advice(report):
        yield ""
        yield columns(map(_advice, advice), 2)
    if report.loaded:
        yield ""
        yield columns([(plain(name, "bold"), body) for name, body in _facts(report)], 2)


def _faults(findings: list[Finding]) -> Iterator[RenderableType]:
    """Findings of one rule and one severity. A fix that several share is shown once, after them."""
    first, rows = findings[0], []
    for fix, sharing in groupby(findings[:_MAX_PER_RULE], key=lambda finding: finding.fix):
        rows += [[plain(finding.message)] for finding in sharing]
        rows.append([Text.assemble(("Fix: ", "bold green"), plain(fix))])
    if len(findings) > _MAX_PER_RULE:
        rows.append([plain(f"… and {len(findings) - _MAX_PER_RULE} more; see --json.", "dim")])
    yield ""
    yield columns([[marked(first.severity, f"{first.severity} {first.rule}"), plain(first.title, "bold")]], 2)
    yield columns(rows, 4)


def _facts(report: Report) -> Iterator[tuple[str, RenderableType]]:
    yield "Tools", _tools(report)
    if report.dormant_tools:
        yield "Dormant", plain(listing((tool.name for tool in report.dormant_tools), _MAX_TOOLS))
    if report.unknown_tools:
        names = plain(listing(report.unknown_tools, _MAX_TOOLS), "cyan")
        yield "Unknown", columns([[names], [plain(wording.UNKNOWN_TOOLS_NOTE, "dim")]])
    if lines := wording.call_lines(report):
        yield (
            wording.calls_heading(report),
            columns([marked(each.level, each.name), plain(each.text)] for each in lines),
        )
    if sentences := wording.not_tested(report):
        yield "Not tested", columns([plain(sentence)] for sentence in sentences)
    if len(report.devices) == 1:
        yield "Screens", plain(f"judged on a {report.devices[0]} only")
    if frames := [frame for frame in report.frames if frame.api]:
        yield "Frames", columns([_frame(frame)] for frame in frames)
    if report.token_expires:
        yield "Token", plain(f"valid until {report.token_expires:%Y-%m-%d}")
    if report.agentic.total:
        yield "Ratio", _ratio(report)
    if notes := wording.notes(report):
        yield "Notes", columns([plain(finding.message, "dim")] for finding in notes)


def _tools(report: Report) -> RenderableType:
    rows = [
        [plain(tool.name, "cyan"), plain(wording.labels(tool, report), "dim"), plain(wording.audiences(tool), "dim")]
        for tool in report.tools[:_MAX_TOOLS]
    ]
    if len(report.tools) > _MAX_TOOLS:
        rows.append([plain(f"… and {len(report.tools) - _MAX_TOOLS} more", "dim")])
    return columns(rows) if rows else plain("none")


def _frame(frame: FrameReport) -> Text:
    return Text.assemble(marked("ok" if frame.tools_allowed else "fail", ""), " ", plain(without_query(frame.url)))


def _ratio(report: Report) -> RenderableType:
    rows = [[plain(f"{report.agentic.passed}/{report.agentic.total} agentic-browsing audits pass")]]
    for audit, detail in wording.failed_audits(report).items():
        rows.append([Text.assemble(marked("fail", audit), " ", plain(detail))])
    return columns(rows)


def _advice(advice: wording.Advice) -> list[Text]:
    text = Text.assemble(plain(advice.text), " ", plain(f"Fix: {advice.fix}", "dim"))
    return [marked("info", f"advice {advice.rule}"), text]
