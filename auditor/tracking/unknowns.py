"""Filling in what a visit could not see, from what is known of the page."""

from collections.abc import Collection, Mapping, Sequence

from auditor.diff.tools import by_name
from auditor.model.evidence import PageError
from auditor.model.report import Agentic, Finding, FrameReport, Outcome, Report
from auditor.model.screens import also_on_screens_of, joined_tool, on_screens
from auditor.model.state import PageState
from auditor.model.tools import Screen, Tool
from auditor.rules import RULES, Topic
from auditor.rules.registry import loss_errors
from auditor.tracking.identity import identity
from auditor.web.urls import without_version

_JUDGED_WITHOUT_TOOLS = (Topic.TOKENS, Topic.LOADING)
_FILE_AUDITS = ("llms-txt", "ard-schema")
_MEASURED_AUDITS = ("agent-accessibility-tree", "cumulative-layout-shift")
"""These are not applicable only where we could not measure them."""


def with_unknowns(stored: PageState, visit: Report, screens: Collection[Screen]) -> Report:
    """`screens` are those that the config names now."""
    known = stored.report
    if known is None:
        return visit
    missing_screens = _missing_screens(stored, visit, screens)
    tools, kept_tools = _tools(stored, known, visit, screens)
    elsewhere = _absences(stored, visit, screens).keys()
    findings = visit.findings + _unknown_findings(known, visit, kept_tools, elsewhere)
    audits = _audits(known, visit, is_phone_missing="phone" in screens and "phone" not in visit.devices)
    report = rebuilt(visit, tools, findings, audits, known)
    if not missing_screens:
        return report
    frames = [frame for frame in known.frames if _key(frame) in elsewhere]
    dates = [
        visit.token_expires,
        *(each.expires for f in frames for each in f.tokens.values() if each.status == "valid"),
    ]
    dormant = {tool.name for tool in visit.dormant_tools}
    return report.model_copy(
        update={
            "frames": visit.frames + frames,
            "token_expires": min(filter(None, dates), default=None),
            "errors": visit.errors + [error for error in known.errors if _key(error) in elsewhere],
            "dormant_tools": visit.dormant_tools
            + [tool for tool in on_screens(known.dormant_tools, missing_screens) if tool.name not in dormant],
        }
    )


def absences_to_keep(stored: PageState, visit: Report, screens: Collection[Screen]) -> dict[str, list[Screen]]:
    """For the next sweep: the screens that are known to lack a finding, a frame, an error or a tool."""
    missing_screens = _missing_screens(stored, visit, screens)
    if stored.report is None or not missing_screens:
        return {}
    absent_on, known = _absences(stored, visit, screens), _keys(stored.report)
    for key in sorted(_keys(visit)):
        # What is new was not on the missing screen when that was last judged.
        if lacking := missing_screens.intersection(stored.absent_on.get(key, [])) if key in known else missing_screens:
            absent_on[key] = sorted(lacking)
    left = by_name(on_screens(stored.tools, visit.devices)).keys() - by_name(visit.tools) - {*visit.unknown_tools}
    return absent_on | {_tool_key(name): visit.devices for name in sorted(left) if visit.complete}


def _absences(stored: PageState, visit: Report, screens: Collection[Screen]) -> dict[str, list[Screen]]:
    """The findings, frames and errors that this visit lacks and another screen may still have.

    A report does not say which screen has them. So each is listed with the screens that are known to lack it, and it
    is gone once all of them do.
    """
    missing_screens = _missing_screens(stored, visit, screens)
    if stored.report is None or not missing_screens:
        return {}
    seen = _keys(visit)
    lacking = {key: {*stored.absent_on.get(key, []), *visit.devices} for key in _keys(stored.report) - seen}
    return {key: sorted(lack) for key, lack in sorted(lacking.items()) if missing_screens - lack}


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


def _missing_screens(stored: PageState, visit: Report, screens: Collection[Screen]) -> set[Screen]:
    return {screen for screen in stored.screens if screen in screens and screen not in visit.devices}


def _keys(report: Report) -> set[str]:
    return {*map(_key, report.findings), *map(_key, report.frames), *map(_key, report.errors)}


def _key(item: Finding | FrameReport | PageError) -> str:
    if isinstance(item, Finding):
        return identity(item)
    return without_version(item.url) if isinstance(item, FrameReport) else item.key


def _tool_key(name: str) -> str:
    return f"tool {name}"


def _tools(
    stored: PageState, known: Report, visit: Report, screens: Collection[Screen]
) -> tuple[dict[str, list[Tool]], set[str]]:
    """The tools by name, and the names of those that are kept as they were on some screen."""
    missing_screens = _missing_screens(stored, visit, screens)
    # If the last sweep lacked a screen too, we judge by the others. A screen that keeps failing must not hide a loss.
    judge_by_others = bool(_missing_screens(stored, known, screens))
    tools, kept = by_name(visit.tools), set[str]()
    for name, old in by_name(on_screens(known.tools, screens)).items():
        seen, was_visible = tools.get(name, []), on_screens(old, visit.devices)
        unseen = on_screens(old, missing_screens) if missing_screens else []
        has_just_left = stored.absent_on.get(_tool_key(name)) == visit.devices and visit.complete
        is_cut_off = not visit.complete and _registrations(seen) < _registrations(was_visible)
        if is_cut_off or name in visit.unknown_tools or any(tool.truncated for tool in seen):
            tools[name] = old
            kept.add(name)
        elif unseen and was_visible and len(old) == len(seen) == 1:
            tools[name] = [_with_unseen_screen(seen[0], unseen[0], was_alike=not old[0].desktop_definition)]
        elif unseen and (seen or not (has_just_left or (was_visible and judge_by_others))):
            tools[name] = seen + unseen
            kept.add(name)
    for name, lost in by_name(each.tool for each in stored.lost).items():
        if (unseen := on_screens(lost, missing_screens)) and len(tools.get(name, [])) == 1:
            was_alike = not lost[0].desktop_definition
            tools[name] = [_with_unseen_screen(tools[name][0], unseen[0], was_alike=was_alike)]
    return tools, kept


def _with_unseen_screen(seen: Tool, unseen: Tool, *, was_alike: bool) -> Tool:
    """A tool that was the same on all screens is taken to have changed, or returned, on all of them."""
    if was_alike:
        return also_on_screens_of(seen, unseen)
    return joined_tool(seen, unseen) if "phone" in seen.devices else joined_tool(unseen, seen)


def _registrations(tools: Sequence[Tool]) -> int:
    return sum(len(tool.devices) or 1 for tool in tools)


def _unknown_findings(known: Report, visit: Report, kept_tools: set[str], elsewhere: Collection[str]) -> list[Finding]:
    """The known findings of which this visit cannot show whether they are fixed."""
    seen_rules = {finding.rule for finding in visit.findings}
    seen, seen_tools = set(map(identity, visit.findings)), {tool.name for tool in visit.tools}
    hides_all_tools = not visit.tools and bool(loss_errors(visit.findings))

    def is_unknown(finding: Finding) -> bool:
        rule = RULES[finding.rule]
        if kept_tools.intersection(finding.tools):
            return identity(finding) not in seen
        # A tool that we saw is judged, and so is the page's own token. Anything else may be on the other screen.
        is_judged = seen_tools.intersection(finding.tools) or (
            rule.topic in _JUDGED_WITHOUT_TOOLS and not finding.party
        )
        if identity(finding) in elsewhere and not is_judged:
            return True
        needs_tools = rule.id == "host-uncovered" or not (rule.topic in _JUDGED_WITHOUT_TOOLS or rule.last_resort)
        return rule.id not in seen_rules and (not visit.complete or (hides_all_tools and needs_tools))

    return [finding for finding in known.findings if finding.rule in RULES and is_unknown(finding)]


def _audits(known: Report, visit: Report, *, is_phone_missing: bool) -> dict[str, Outcome]:
    """The audits of the page itself are the phone's."""
    if not visit.complete:
        return known.agentic.audits
    if is_phone_missing:
        return known.agentic.audits | {
            audit: now for audit, now in visit.agentic.audits.items() if audit in _FILE_AUDITS
        }
    unmeasured = [audit for audit in _MEASURED_AUDITS if visit.agentic.audits.get(audit) == "not-applicable"]
    return visit.agentic.audits | {audit: was for audit, was in known.agentic.audits.items() if audit in unmeasured}
