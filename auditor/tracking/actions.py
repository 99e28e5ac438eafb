"""What a person can change in a site's state: accept a loss, plan one, forget noise, or stop watching the site."""

from collections.abc import Collection, Iterable, Mapping
from datetime import datetime
from typing import NamedTuple

from auditor.config import Site
from auditor.model.events import Event, Resolution
from auditor.model.page_key import PageKey
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.model.tools import Definition, Tool
from auditor.rules.causes import is_explained_by
from auditor.rules.history import NOISE_RULES
from auditor.rules.identity import fault_id
from auditor.rules.registry import loss_errors
from auditor.tracking.discovery import sole_tools
from auditor.tracking.events import finding_event
from auditor.tracking.findings import open_findings
from auditor.tracking.noise import damper, fields
from auditor.tracking.raised import page_findings, raised_findings

_MAX_FORMER_TOOLS, _MAX_FORMER_DEFINITIONS = 500, 5


class Action(NamedTuple):
    state: SiteState
    events: list[Event]


def missing_tools(state: SiteState) -> dict[PageKey, set[str]]:
    """What can be accepted on each page: the tools that are lost, fail in some loads, or get no verdict."""
    return {
        key: {each.tool.name for each in page.lost}
        | {name for name, doubt in page.doubts.items() if doubt.has_bad_loads and not doubt.is_accepted}
        | _without_verdict(key, state)
        for key, page in state.pages.items()
    }


def accept(site: Site, old: SiteState, names: Collection[str], now: datetime) -> Action:
    """Ends at once each finding that was open only for these tools."""
    missing = {key: tools.intersection(names) for key, tools in missing_tools(old).items()}
    state = with_accepted(site, old, missing)
    before, after = (
        {each.key: each for each, _ in open_findings(old, raised_findings(site, one), now)} for one in (old, state)
    )
    faults = {fault for page in state.pages.values() for fault in page.accepted}
    ended = [each for each in old.findings if each.key in before and each.key not in after]
    ended += [each for each in old.hidden_findings if fault_id(each.rule, each.subject) in faults]
    findings = [
        each.model_copy(update={"pages": after[each.key].pages}) if each.key in after else each
        for each in old.findings
        if each not in ended
    ]
    hidden = [each for each in old.hidden_findings if each not in ended]
    state = state.model_copy(update={"findings": findings, "hidden_findings": hidden})
    return Action(state, _resolved(site.key, ended, "accepted", now))


def with_accepted(site: Site, state: SiteState, names: Mapping[PageKey, Collection[str]]) -> SiteState:
    """The state in which nobody misses these tools on these pages any more. Its findings are not touched."""
    pages, gone = dict(state.pages), list[Tool]()
    for key, page in state.pages.items():
        if accepted := set(names.get(key, ())):
            unknown = accepted & _without_verdict(key, state)
            gone += [each.tool for each in page.lost if each.tool.name in accepted]
            gone += [tool for tool in page.tools if tool.name in unknown]
            pages[key] = _without_tools(_page_with_accepted(site, page, accepted), unknown)
    former: dict[str, list[Definition]] = {}
    for tool in {tool.version: tool for tool in gone}.values():
        former[tool.name] = [*former.get(tool.name, []), tool.definition][-_MAX_FORMER_DEFINITIONS:]
    pages = {key: page for key, page in pages.items() if page.lost or not page.is_gone}
    former = dict(list((state.former_tools | former).items())[-_MAX_FORMER_TOOLS:])
    return state.model_copy(update={"pages": pages, "former_tools": former})


def forget_noise(site: str, old: SiteState, subject: str, now: datetime) -> Action | None:
    """None if no noise has this subject."""
    finding = next((each for each in old.findings if each.rule in NOISE_RULES and each.subject == subject), None)
    if finding is None:
        return None
    update = {
        "findings": [each for each in old.findings if each is not finding],
        "flips": damper.forget(old.flips, subject),
        "field_noise": fields.forget(old.field_noise, subject),
    }
    return Action(old.model_copy(update=update), _resolved(site, [finding], "accepted", now))


def remove_site(site: str, old: SiteState, now: datetime) -> Action:
    """Its pages keep their state, so that what is still wrong opens again if the site comes back."""
    events = _resolved(site, [*old.findings, *old.hidden_findings], "site-removed", now)
    return Action(old.model_copy(update={"findings": [], "hidden_findings": []}), events)


def _resolved(site: str, findings: Iterable[OpenFinding], resolution: Resolution, now: datetime) -> list[Event]:
    announced = {finding.key: finding for finding in findings if finding.announced}
    return [finding_event("finding.resolved", site, each, now, resolution=resolution) for each in announced.values()]


def _without_verdict(key: PageKey, state: SiteState) -> set[str]:
    page = state.pages[key]
    unknown = {name for screen in page.screens.values() for name in screen.unknown}
    return unknown | sole_tools(key, state.pages) if page.discovered and page.outage else unknown


def _page_with_accepted(site: Site, page: PageState, names: set[str]) -> PageState:
    faults = dict(page.accepted)
    for error in loss_errors(page_findings(site, page)):
        costs = {*error.tools, *(each.tool.name for each in page.lost if is_explained_by(each, error))}
        if costs & names:
            fault = fault_id(error.rule, error.subject)
            faults[fault] = sorted({*faults.get(fault, []), *(costs & names)})
    doubts = {
        name: doubt.model_copy(update={"is_accepted": True}) if name in names and doubt.mix else doubt
        for name, doubt in page.doubts.items()
    }
    lost = [each for each in page.lost if each.tool.name not in names]
    return page.model_copy(update={"accepted": faults, "doubts": doubts, "lost": lost})


def _without_tools(page: PageState, names: Collection[str]) -> PageState:
    screens = {}
    for screen, state in page.screens.items():
        tools = [tool for tool in state.report.tools if tool.name not in names] if state.report else []
        unknown = {name: each for name, each in state.unknown.items() if name not in names}
        report = state.report and state.report.model_copy(update={"tools": tools})
        screens[screen] = state.model_copy(update={"report": report, "unknown": unknown})
    report = page.report and page.report.model_copy(update={"tools": [t for t in page.tools if t.name not in names]})
    return page.model_copy(update={"screens": screens, "report": report})
