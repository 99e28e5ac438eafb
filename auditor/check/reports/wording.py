"""The words and groupings that the reports share."""

from collections import defaultdict
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from auditor.model.calls import CallResult
from auditor.model.journeys import StepResult
from auditor.model.report import Finding, Report, Severity
from auditor.model.tools import Tool
from auditor.text.sentences import count, listing
from auditor.text.tools import traits

FORCED_NOTICE = "WebMCP was forced on: tokens were not checked, and a visitor may get none of these tools."
UNKNOWN_TOOLS_NOTE = "Neither registered nor lost: a script was still loading when the visit ended."
PASTE_NOTE = "To test more tools, add these blocks to the site in your config, and check their input:"
_AUDIENCES = {"chrome": "Chrome", "edge": "Edge", "chatgpt": "ChatGPT"}
_SIGNS = {"yes": "✓", "no": "✗", "unknown": "?"}
# outcome -> (its level, its words). The finding on a call has the details.
_CALL_OUTCOMES = {
    "ok": ("ok", "works"),
    "slow": ("warning", "works, but slowly"),
    "failed": ("error", "failed"),
    "unexpected": ("error", "returned an unexpected result"),
    "blocked": ("error", "tried to write, and was stopped"),
    "missing": ("error", "not called"),
    "refused": ("warning", "not called"),
}
_STEP_OUTCOMES = {
    "ok": ("ok", "done"),
    "slow": ("warning", "slow"),
    "failed": ("error", "failed"),
    "skipped": ("skipped", "skipped"),
}


@dataclass(frozen=True)
class Advice:
    """All of one rule's advice for a page."""

    rule: str
    text: str
    fix: str


@dataclass(frozen=True)
class CallLine:
    """A call, or a step of a journey."""

    level: str
    name: str
    text: str


def faults(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if finding.is_fault]


def notes(report: Report) -> list[Finding]:
    return [finding for finding in report.findings if not finding.advice and finding.severity is Severity.INFO]


def advice(report: Report) -> list[Advice]:
    return [_as_one_line(findings) for findings in by_rule(each for each in report.findings if each.advice).values()]


def by_rule(findings: Iterable[Finding]) -> dict[str, list[Finding]]:
    groups = defaultdict(list)
    for finding in findings:
        groups[finding.rule].append(finding)
    return dict(groups)


def level(report: Report) -> str:
    """Advice does not count, since agents lose nothing."""
    if report.has(Severity.ERROR) or not report.loaded:
        return "error"
    return "warning" if faults(report) else "healthy"


def verdict(report: Report) -> str:
    """A tool is said to work only if it was called, and every call succeeded."""
    if not report.loaded:
        return "No verdict"
    if not report.tools:
        if report.dormant_tools:
            return f"{count(len(report.dormant_tools), 'tool')} {'lost' if report.has(Severity.ERROR) else 'dormant'}"
        return "No tools" if report.complete and not report.unknown_tools else "No verdict"
    parts = [f"{count(len(report.tools), 'tool')} registered"]
    called = [call for call in report.calls if call.outcome != "refused"]
    if working := len({call.tool for call in called} - {call.tool for call in called if not call.works}):
        parts.append("1 works" if working == 1 else f"{working} work")
    worst = Severity.ERROR if report.has(Severity.ERROR) else Severity.WARNING
    if number := sum(finding.severity is worst for finding in faults(report)):
        parts.append(count(number, worst))
    return ", ".join(parts)


def labels(tool: Tool, report: Report) -> str:
    is_on_one_screen = len(tool.devices) == 1 and len(report.devices) > 1
    return ", ".join([f"{tool.devices[0]} only", *traits(tool)] if is_on_one_screen else traits(tool))


def audiences(tool: Tool) -> str:
    """A tilde marks what is modelled, not measured."""
    words = []
    for name, seen in tool.seen_by.items():
        tilde = "~" if seen.basis == "modelled" else ""
        words.append(f"{_AUDIENCES[name]} {tilde}{_SIGNS[seen.visible]}")
    return " ".join(words)


def calls_heading(report: Report) -> str:
    return "Steps" if report.journey else "Calls"


def call_lines(report: Report) -> list[CallLine]:
    """A journey's calls are among its steps."""
    return list(map(step_line, report.journey.steps) if report.journey else map(_call_line, report.calls))


def step_line(step: StepResult) -> CallLine:
    step_level, text = _STEP_OUTCOMES[step.outcome]
    if step.seconds is not None:
        text += f" ({step.seconds:g} s)"
    if step.detail:
        text += f": {step.detail}"
    return CallLine(step_level, f"{step.number}. {step}{' (always)' if step.always else ''}", text)


def not_tested(report: Report, quote: Callable[[str], str] = str) -> list[str]:
    """A sentence for each reason why smoke calls left tools out. `quote` is applied to each name and reason."""
    by_reason = defaultdict(list)
    for skipped in report.skipped_calls:
        by_reason[skipped.reason].append(quote(skipped.tool))
    return [
        f"{listing(tools, len(tools))}, {'because' if len(tools) == 1 else 'each because'} {quote(reason)}."
        for reason, tools in by_reason.items()
    ]


def blocks_to_paste(report: Report) -> list[str]:
    """The lines of the `[[sites.calls]]` blocks, with an empty line between two blocks."""
    blocks = [skipped.config.strip() for skipped in report.skipped_calls if skipped.config]
    return "\n\n".join(blocks).split("\n") if blocks else []


def failed_audits(report: Report) -> dict[str, str]:
    """The first detail of each agentic-browsing audit that fails."""
    ratio = report.agentic
    return {audit: ratio.details[audit][0] for audit, outcome in ratio.audits.items() if outcome == "fail"}


def _as_one_line(findings: list[Finding]) -> Advice:
    first = findings[0]
    if len(findings) == 1:
        return Advice(first.rule, first.message, first.fix)
    tools = listing(name for finding in findings for name in finding.tools)
    text = f"{first.title}: {tools or count(len(findings), 'time')}."
    if first.tools and any(finding.fix != first.fix for finding in findings):
        return Advice(first.rule, text, f"For {listing(first.tools)}: {first.fix} See --json for the others.")
    return Advice(first.rule, text, first.fix)


def _call_line(call: CallResult) -> CallLine:
    call_level, text = _CALL_OUTCOMES[call.outcome]
    if call.fault == "unclear":
        call_level, text = "warning", "returned an error"
    if call.outcome in ("missing", "refused"):
        text += f": {call.detail}"
    elif call.seconds is not None:
        text += f" ({call.seconds:g} s)"
    return CallLine(call_level, call.tool if call.number == 1 else f"{call.tool} (call {call.number})", text)
