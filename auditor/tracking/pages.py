"""What one page is now known to be, from its stored state and this sweep's visits."""

from collections.abc import Mapping

from auditor.diff.tools import by_name, tool_change
from auditor.model.policy import Ignores
from auditor.model.report import Agentic, Finding, Report, Severity
from auditor.model.state import PageState
from auditor.model.tools import Tool
from auditor.parsing.urls import origin_of, without_query
from auditor.rules import RULES, Topic

_JUDGED_WITHOUT_TOOLS = (Topic.TOKENS, Topic.LOADING)


def needs_confirming(stored: PageState, report: Report, ignores: Ignores) -> bool:
    if not report.loaded:
        return stored.outage is None and report.http_status != 429 and report.retry_after is None
    if stored.report is None:
        # A baseline with a fault is worth a second look too.
        return report.has(Severity.ERROR) or not report.complete or not (report.tools or stored.discovered)
    known, seen = stored.report, _with_unknowns(stored.report, report)
    return (
        bool(_changed_tools(known, seen, ignores))
        or _noteworthy(known).keys() != _noteworthy(seen).keys()
        or known.agentic.audits != seen.agentic.audits
    )


def observe(stored: PageState, first: Report, second: Report | None, ignores: Ignores) -> PageState:
    """A change counts where neither visit shows what was stored, and then as the later one shows it."""
    last = second or first
    if not last.loaded:
        if first.loaded:
            return stored.model_copy(update={"outage": None, "failures": 0})
        return stored.model_copy(update={"outage": last, "failures": stored.failures + 1})
    if stored.discovered and _leads_elsewhere(stored.report, last):
        return stored.model_copy(update={"moved_away": True})
    report = _with_unknowns(stored.report, last)
    if second and first.loaded and stored.report:
        report = _agreed(stored.report, _with_unknowns(stored.report, first), report, ignores)
    return PageState(report=report, discovered=stored.discovered)


def losses(findings: list[Finding]) -> list[Finding]:
    """The errors that cost a page tools."""
    return [f for f in findings if f.severity is Severity.ERROR and f.rule in RULES and RULES[f.rule].explains_loss]


def _leads_elsewhere(known: Report | None, new: Report) -> bool:
    landed = without_query(new.final_url or "")
    moved = known is not None and landed.rstrip("/") != without_query(known.final_url or "").rstrip("/")
    return moved or origin_of(landed) != origin_of(new.url)


def _noteworthy(report: Report) -> dict[str, Finding]:
    return {finding.key: finding for finding in report.findings if finding.severity is not Severity.INFO}


def _changed_tools(old: Report, new: Report, ignores: Ignores) -> set[str]:
    before, after = by_name(old.tools), by_name(new.tools)
    names = (name for name in before.keys() | after.keys() if not ignores.has_tool(name))
    return {name for name in names if tool_change(before.get(name, []), after.get(name, []), ignores)}


def _with_unknowns(known: Report | None, new: Report) -> Report:
    """Fills in from what is known whatever this visit could not see."""
    if known is None:
        return new
    before, after = by_name(known.tools), by_name(new.tools)
    for name, old in before.items():
        now = after.get(name, [])
        if any(tool.truncated for tool in now) or (len(now) < len(old) and not new.complete):
            after[name] = old
    rules_now = {finding.rule for finding in new.findings}
    # While one fault hides all tools, nothing shows whether the others were mended.
    blind = not new.tools and bool(losses(new.findings))
    unseen = [
        finding
        for finding in known.findings
        if finding.rule not in rules_now and finding.rule in RULES
        if not new.complete or (blind and _needs_tools(finding))
    ]
    audits = new.agentic.audits
    if not new.complete:
        audits = known.agentic.audits
    elif audits.get("agent-accessibility-tree") == "not-applicable":
        audits = audits | {"agent-accessibility-tree": known.agentic.audits["agent-accessibility-tree"]}
    return _rebuilt(new, after, new.findings + unseen, _mixed(known.agentic, new.agentic, audits))


def _needs_tools(finding: Finding) -> bool:
    rule = RULES[finding.rule]
    return finding.rule == "host-uncovered" or not (rule.topic in _JUDGED_WITHOUT_TOOLS or rule.last_resort)


def _agreed(known: Report, first: Report, second: Report, ignores: Ignores) -> Report:
    before, after = by_name(known.tools), by_name(second.tools)
    for name in _changed_tools(known, second, ignores) - _changed_tools(known, first, ignores):
        after[name] = before.get(name, [])
    was, once, twice = _noteworthy(known), _noteworthy(first), _noteworthy(second)
    findings = [f for f in second.findings if f.key not in twice or f.key in was or f.key in once]
    findings += [finding for key, finding in was.items() if key in once and key not in twice]
    audits = {
        audit: first.agentic.audits[audit]
        if first.agentic.audits[audit] == known.agentic.audits.get(audit)
        else outcome
        for audit, outcome in second.agentic.audits.items()
    }
    return _rebuilt(second, after, findings, _mixed(known.agentic, second.agentic, audits))


def _mixed(known: Agentic, new: Agentic, audits: Mapping[str, str]) -> Agentic:
    sources = {audit: new if new.audits.get(audit) == outcome else known for audit, outcome in audits.items()}
    details = {audit: source.details[audit] for audit, source in sources.items() if audit in source.details}
    return Agentic.of({audit: source.audits[audit] for audit, source in sources.items()}, details)


def _rebuilt(report: Report, tools: Mapping[str, list[Tool]], findings: list[Finding], agentic: Agentic) -> Report:
    flat = [tool for name in sorted(tools) for tool in tools[name]]
    return report.model_copy(update={"tools": flat, "findings": findings, "agentic": agentic})
