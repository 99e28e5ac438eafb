"""The confirmed facts of one screen. What a load could not see stays as it was, and a change counts in two loads."""

from collections.abc import Collection, Mapping, Sequence
from operator import attrgetter

from auditor.diff.tools import by_name, page_changes
from auditor.model.events import ToolChange
from auditor.model.policy import Ignores
from auditor.model.report import Agentic, Finding, Outcome, Report, Severity
from auditor.model.tools import Definition, Tool
from auditor.rules import RULES, Topic
from auditor.rules.identity import by_identity, identity
from auditor.tracking.noise import fields
from auditor.tracking.noise.edits import Field

_JUDGED_WITHOUT_API = (Topic.TOKENS, Topic.LOADING)
_MEASURED_AUDITS = ("agent-accessibility-tree", "cumulative-layout-shift")
"""These are not applicable only where we could not measure them."""
_COMPARED = attrgetter(*Definition.model_fields, "frame", "script", "devices", "desktop_definition")


def tool_changes(old: Sequence[Tool], new: Sequence[Tool], ignores: Ignores) -> list[ToolChange]:
    """On one screen. Equal tools are skipped first, because a page in doubt is compared after each of its loads."""
    before, after = by_name(old), by_name(new)
    equal = {name for name in before if [*map(_COMPARED, before[name])] == [*map(_COMPARED, after.get(name, []))]}
    old, new = ([tool for tool in tools if tool.name not in equal] for tools in (old, new))
    return page_changes(old, new, ignores, {})


def completed(known: Report, load: Report, odd: Collection[str], *, has_lost: bool) -> Report:
    """The load, with what it cannot show taken from `known`.

    `odd` names the tools for which it is a glitch or the other version of a mix. It then says nothing about the page as
    a whole.
    """
    tools, kept = _tools(known, load, odd)
    if odd:
        about_others = (each.model_copy(update={"tools": sorted({*each.tools} - kept)}) for each in load.findings)
        judged = [each for each in about_others if each.tools]
        others = [each for each in known.findings if kept.issuperset(each.tools)]
        return _with_facts(known, tools, others + judged, known.agentic.audits, known)
    seen, seen_rules = set(map(identity, load.findings)), {(each.rule, each.severity) for each in load.findings}
    hides_tools = not (load.api or load.journey) and bool(known.tools or has_lost)

    def is_unknown(finding: Finding) -> bool:
        # A journey that has stopped says nothing about the pages and steps that it did not get through.
        if kept.intersection(finding.tools) or load.has_stopped:
            return identity(finding) not in seen and finding.rule != "journey-failed"
        needs_api = RULES[finding.rule].topic not in _JUDGED_WITHOUT_API
        is_judged = (finding.rule, finding.severity) in seen_rules
        return not is_judged and (not load.complete or (hides_tools and needs_api))

    findings = load.findings + [each for each in known.findings if each.rule in RULES and is_unknown(each)]
    unmeasured = [audit for audit in _MEASURED_AUDITS if load.agentic.audits.get(audit) == "not-applicable"]
    audits = {audit: was for audit, was in known.agentic.audits.items() if audit in unmeasured or not load.complete}
    return _with_facts(load, tools, findings, load.agentic.audits | audits, known)


def differs(known: Report, seen: Report, ignores: Ignores, noise: fields.Records) -> bool:
    """Whether it shows anything that a second load must confirm."""
    return (
        _warnings_and_errors(known).keys() != _warnings_and_errors(seen).keys()
        or known.agentic.audits != seen.agentic.audits
        or not all(fields.only_noise(noise, change) for change in tool_changes(known.tools, seen.tools, ignores))
    )


def agreed(known: Report, first: Report, second: Report, ignores: Ignores) -> Report:
    """The second load, without the changes that the first does not show."""
    before, earlier, tools = by_name(known.tools), by_name(first.tools), by_name(second.tools)
    in_first = {change.tool: _changed_fields(change) for change in tool_changes(known.tools, first.tools, ignores)}
    for change in tool_changes(known.tools, second.tools, ignores):
        name, once, twice = change.tool, in_first.get(change.tool, set()), _changed_fields(change)
        if not once & twice:
            tools[name] = before.get(name, [])
        elif once < twice:
            tools[name] = earlier[name]
    audits = {
        audit: was if (was := known.agentic.audits.get(audit, outcome)) == first.agentic.audits.get(audit) else outcome
        for audit, outcome in second.agentic.audits.items()
    }
    report = _with_facts(second, tools, _agreed_findings(known, first, second), audits, known)
    # The errors of a load that lacks a tool must not count as harmless to that tool.
    lacks_tools = {name for name, each in tools.items() if each} - {tool.name for tool in second.tools}
    return report.model_copy(update={"errors": known.errors}) if lacks_tools else report


def _tools(known: Report, load: Report, odd: Collection[str]) -> tuple[dict[str, list[Tool]], set[str]]:
    """The tools by name, and the names of those that are kept as they were."""
    tools, kept = {name: each for name, each in by_name(load.tools).items() if name not in odd}, set(odd)
    for name, old in by_name(known.tools).items():
        seen = tools.get(name, [])
        is_cut_off = len(seen) < len(old) and (not load.complete or name in load.unknown_tools)
        if name in odd or is_cut_off or any(tool.truncated for tool in seen):
            tools[name] = old
            kept.add(name)
        elif any(tool.schema_unknown for tool in seen):
            schema = {"input_schema": old[0].input_schema, "schema_unknown": old[0].schema_unknown}
            tools[name] = [tool.model_copy(update=schema) if tool.schema_unknown else tool for tool in seen]
    return tools, kept


def _with_facts(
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


def _changed_fields(change: ToolChange) -> set[str]:
    if change.kind != "changed":
        return {change.kind}
    return {Field.of(change.tool, each).subject for each in change.differences}


def _warnings_and_errors(report: Report) -> dict[str, Finding]:
    return by_identity(finding for finding in report.findings if finding.severity is not Severity.INFO)


def _agreed_findings(known: Report, first: Report, second: Report) -> list[Finding]:
    was, once, twice = map(_warnings_and_errors, (known, first, second))
    confirmed = [finding for key, finding in twice.items() if key in was or key in once]
    not_yet_gone = [finding for key, finding in was.items() if key in once and key not in twice]
    infos = [finding for finding in second.findings if finding.severity is Severity.INFO]
    return sorted([*confirmed, *not_yet_gone, *infos], key=lambda finding: -finding.severity.rank)
