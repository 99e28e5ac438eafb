"""Filling in what a visit could not see, from what is known of the page."""

from collections.abc import Collection, Mapping, Sequence

from auditor.diff.registrations import on_screens
from auditor.diff.tools import by_name
from auditor.model.report import Agentic, Finding, Outcome, Report
from auditor.model.state import PageState
from auditor.model.tools import Device, Tool
from auditor.rules import RULES, Topic
from auditor.tracking.causes import loss_errors
from auditor.tracking.identity import identity

_JUDGED_WITHOUT_TOOLS = (Topic.TOKENS, Topic.LOADING)
_ACCESSIBILITY = "agent-accessibility-tree"


def with_unknowns(stored: PageState, visit: Report, screens: Collection[Device]) -> Report:
    """`screens` are those that the config names now."""
    known = stored.report
    if known is None:
        return visit
    missing_screens = {screen for screen in stored.screens if screen in screens and screen not in visit.devices}
    # A screen that keeps failing must not hide a loss for ever.
    judge_by_others = any(screen in screens and screen not in known.devices for screen in stored.screens)
    tools, kept = by_name(visit.tools), set[str]()
    for name, old in by_name(on_screens(known.tools, screens)).items():
        seen = tools.get(name, [])
        was_visible = on_screens(old, visit.devices)
        is_cut_off = not visit.complete and _registrations(seen) < _registrations(was_visible)
        if is_cut_off or name in visit.unknown_tools or any(tool.truncated for tool in seen):
            tools[name] = old
            kept.add(name)
        elif (unseen := on_screens(old, missing_screens)) and (seen or not (was_visible and judge_by_others)):
            if len(old) == len(seen) == 1 and was_visible:
                tools[name] = [_also_on_screens_of(seen[0], unseen[0])]
            else:
                tools[name] = seen + unseen
                kept.add(name)
    for name, unseen in by_name(on_screens((each.tool for each in stored.lost), missing_screens)).items():
        if len(tools.get(name, [])) == 1:
            tools[name] = [_also_on_screens_of(tools[name][0], unseen[0])]
    findings = visit.findings + _unknown_findings(known, visit, kept, bool(missing_screens))
    audits = _audits(known, visit, is_phone_missing="phone" in missing_screens)
    return rebuilt(visit, tools, findings, audits, known)


def rebuilt(
    report: Report,
    tools: Mapping[str, Sequence[Tool]],
    findings: list[Finding],
    audits: dict[str, Outcome],
    known: Report,
) -> Report:
    """An audit that does not have the outcome that it has in `report` takes its details from `known`."""
    details = {}
    for audit, outcome in audits.items():
        source = report.agentic if report.agentic.audits.get(audit) == outcome else known.agentic
        if audit in source.details:
            details[audit] = source.details[audit]
    flat = [tool for name in sorted(tools) for tool in tools[name]]
    return report.model_copy(update={"tools": flat, "findings": findings, "agentic": Agentic.of(audits, details)})


def _also_on_screens_of(seen: Tool, unseen: Tool) -> Tool:
    """A tool that was the same on all screens is taken to have changed, or returned, on all of them."""
    return seen.model_copy(update={"devices": sorted({*seen.devices, *unseen.devices})})


def _registrations(tools: Sequence[Tool]) -> int:
    return sum(len(tool.devices) for tool in tools)


def _unknown_findings(known: Report, visit: Report, kept_tools: set[str], is_screen_missing: bool) -> list[Finding]:
    """The known findings of which this visit cannot show whether they are fixed."""
    seen_rules = {finding.rule for finding in visit.findings}
    seen = {identity(finding) for finding in visit.findings}
    hides_all_tools = not visit.tools and bool(loss_errors(visit.findings))

    def is_unknown(finding: Finding) -> bool:
        rule = RULES[finding.rule]
        if kept_tools.intersection(finding.tools) or (is_screen_missing and rule.topic is Topic.FRAMES):
            return identity(finding) not in seen
        needs_tools = rule.id == "host-uncovered" or not (rule.topic in _JUDGED_WITHOUT_TOOLS or rule.last_resort)
        return rule.id not in seen_rules and (not visit.complete or (hides_all_tools and needs_tools))

    return [finding for finding in known.findings if finding.rule in RULES and is_unknown(finding)]


def _audits(known: Report, visit: Report, *, is_phone_missing: bool) -> dict[str, Outcome]:
    """The ratio is the phone's. The accessibility audit is not applicable only where it did not finish."""
    if is_phone_missing or not visit.complete:
        return known.agentic.audits
    if visit.agentic.audits.get(_ACCESSIBILITY) == "not-applicable" and _ACCESSIBILITY in known.agentic.audits:
        return visit.agentic.audits | {_ACCESSIBILITY: known.agentic.audits[_ACCESSIBILITY]}
    return visit.agentic.audits
