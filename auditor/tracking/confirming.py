"""Whether a visit shows a change, and what two visits agree on."""

from typing import get_args

from auditor.config import Site
from auditor.diff.tools import by_name, page_changes
from auditor.model.events import Impact, ToolChange
from auditor.model.report import Finding, Report, Severity
from auditor.model.screens import on_screens
from auditor.model.state import PageState
from auditor.model.tools import Screen
from auditor.tracking.backoff import asks_to_wait
from auditor.tracking.identity import by_identity
from auditor.tracking.noise import fields
from auditor.tracking.noise.edits import Field
from auditor.tracking.unknowns import rebuilt, with_unknowns

_MISSING = "missing"


def needs_confirming(site: Site, stored: PageState, visit: Report, noise: fields.Records) -> bool:
    if not visit.loaded:
        return stored.outage is None and not asks_to_wait(visit)
    if stored.report is None:
        # A baseline that has a fault is visited again too.
        return visit.has(Severity.ERROR) or not visit.complete or not (visit.tools or stored.discovered)
    known, seen = stored.report, with_unknowns(stored, visit, site.devices)
    return (
        _warnings_and_errors(known).keys() != _warnings_and_errors(seen).keys()
        or known.agentic.audits != seen.agentic.audits
        or not all(fields.only_noise(noise, change) for change in tool_changes(site, known, seen))
    )


def tool_changes(site: Site, old: Report, new: Report) -> list[ToolChange]:
    return page_changes(on_screens(old.tools, site.devices), new.tools, site.ignores, {})


def agreed(site: Site, known: Report, first: Report, second: Report) -> Report:
    """The second visit, without the changes that the first does not show."""
    before, earlier, tools = by_name(on_screens(known.tools, site.devices)), by_name(first.tools), by_name(second.tools)
    in_first = {change.tool: _changed_fields(change) for change in tool_changes(site, known, first)}
    for change in tool_changes(site, known, second):
        name, once, twice = change.tool, in_first.get(change.tool, set()), _changed_fields(change)
        if not once & twice:
            tools[name] = before.get(name, [])
        elif once < twice or (_MISSING in once and _shows_more(first, second, name)):
            tools[name] = earlier.get(name, [])
    audits = {
        audit: was if (was := known.agentic.audits.get(audit, outcome)) == first.agentic.audits.get(audit) else outcome
        for audit, outcome in second.agentic.audits.items()
    }
    return rebuilt(second, tools, _agreed_findings(known, first, second), audits, known)


def _changed_fields(change: ToolChange) -> set[str]:
    """A visit that sees only one screen cannot tell a removal from a loss on that screen, so those two agree."""
    if change.kind != "changed":
        return {_MISSING if change.kind == "removed" else change.kind}
    changed = set()
    for each in change.differences:
        if each.keyword == "devices" and each.impact is Impact.BREAKING:
            changed.add(_MISSING)
        else:
            screens = [each.screen] if each.screen else get_args(Screen)
            changed |= {f"{Field.of(change.tool, each).subject} on a {screen}" for screen in screens}
    return changed


def _shows_more(first: Report, second: Report, name: str) -> bool:
    """Whether the first visit judged more screens than the second, or still saw a tool that the second lacks."""
    seen = {tool.name for tool in on_screens(first.tools, first.devices)} - {tool.name for tool in second.tools}
    return set(first.devices) > set(second.devices) or name in seen


def _warnings_and_errors(report: Report) -> dict[str, Finding]:
    return by_identity(finding for finding in report.findings if finding.severity is not Severity.INFO)


def _agreed_findings(known: Report, first: Report, second: Report) -> list[Finding]:
    was, once, twice = map(_warnings_and_errors, (known, first, second))
    confirmed = [finding for key, finding in twice.items() if key in was or key in once]
    not_yet_gone = [finding for key, finding in was.items() if key in once and key not in twice]
    infos = [finding for finding in second.findings if finding.severity is Severity.INFO]
    return sorted([*confirmed, *not_yet_gone, *infos], key=lambda finding: -finding.severity.rank)
