"""From a site's old state and the visits of a sweep, to its new state and the events between the two."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from auditor.config import Site
from auditor.model.events import BrowserChange, Event, Resolution, Suppression, ToolChange, ToolsChanged
from auditor.model.page_key import PageKey
from auditor.model.report import Report
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.rules.history import TOOL_LOST
from auditor.tracking import actions, audits, losses, sibling_host
from auditor.tracking.availability import is_available
from auditor.tracking.backoff import site_pause
from auditor.tracking.changes import SweepChanges, sweep_changes
from auditor.tracking.comparison import PageComparison
from auditor.tracking.confirming import tool_changes
from auditor.tracking.events import finding_event
from auditor.tracking.finding_changes import FindingChanges, flipping_warnings
from auditor.tracking.findings import SiteFinding, open_findings
from auditor.tracking.noise import fields, flapping
from auditor.tracking.noise.memory import Clock
from auditor.tracking.pages import PageVisits, dropped_pages, is_dropped, observe
from auditor.tracking.unknowns import with_unknowns


@dataclass(frozen=True)
class Observed:
    """A sweep's pages, before anything is concluded for the site."""

    site: Site
    clock: Clock
    old: SiteState
    visits: Sequence[PageVisits]
    pages: dict[PageKey, PageState]


@dataclass(frozen=True)
class Advanced:
    state: SiteState
    events: list[Event]
    resolutions: dict[str, Resolution]
    """How each finding ended, by its key."""
    changed_tools: set[tuple[PageKey, str]]
    """Any other tool that has a new version differs only in noise, or in what the config ignores."""
    available: bool | None


def observe_pages(site: Site, old: SiteState, visits: Sequence[PageVisits], now: datetime) -> Observed:
    clock = Clock(old.sweeps + 1, now)
    for page in visits:
        if page.checked_sibling_host and page.loaded:
            old = sibling_host.handed_to(old, page.key)
    pages = {
        page.key: observe(site, old.pages.get(page.key, PageState()), page, old.field_noise, clock)
        for page in visits
        if page.reports or page.key in old.pages
    }
    return Observed(site, clock, old, visits, pages)


def advance(observed: Observed, *, suspects_own_network: bool) -> Advanced:
    """While our own network is under suspicion, no outage is counted or sent."""
    site, clock, old = observed.site, observed.clock, observed.old
    pages = {key: page for key, page in observed.pages.items() if not is_dropped(page)}
    if suspects_own_network:
        pages = {key: page.model_copy(update={"failures": 0}) for key, page in pages.items()}
    compared = {
        key: PageComparison(site, was, page, was.report, page.report)
        for key, page in pages.items()
        if (was := old.pages.get(key)) and was.report and page.report and page.report is not was.report
    }
    browser = _browser_change(compared)
    changes = sweep_changes(old, compared, list(_field_disagreements(observed, compared)), clock)
    pages = losses.with_losses(site, old, pages, compared, changes, clock.now)
    damped_audits, ratio_events = _audit_changes(observed, pages, compared, browser)

    of_site = [*losses.findings(site, old, pages, changes.flapping), *_noise_findings(site, changes, damped_audits)]
    tracked = open_findings(old, pages, of_site, clock.now, None if suspects_own_network else site.outage_after)
    findings = FindingChanges(old, pages, site.ignores, clock, _sees_more_on(old, pages, compared), changes.to_send)
    findings.run([each for each in tracked if each.finding.rule not in site.ignores.rules])

    state = old.model_copy(
        update={
            "sweeps": clock.sweep,
            "swept_at": clock.now,
            "not_before": site_pause(pages, [report for page in observed.visits for report in page.reports]),
            "pages": pages,
            "dropped_pages": dropped_pages(old, observed.pages, clock),
            "findings": findings.open + _flipping_warning_findings(site, old, findings),
            "hidden_findings": findings.hidden,
            "flapping": changes.flapping,
            "field_noise": changes.field_noise,
            "audit_flips": damped_audits.records,
            "warning_flips": findings.flips,
        }
    )
    events = list(_tool_events(site, changes, clock.now, browser))
    events += [
        finding_event(kind, site.key, finding, clock.now, browser, resolution=resolution, suppressed=suppressed)
        for kind, finding, suppressed, resolution in findings.changes
    ]
    changed_tools = {(key, change.tool) for key, found in changes.real.items() for change in found}
    advanced = _with_old_losses_accepted(
        site, Advanced(state, events + ratio_events, findings.resolutions, changed_tools, None), clock.now
    )
    return replace(advanced, available=None if suspects_own_network else is_available(advanced.state))


def _browser_change(compared: Mapping[PageKey, PageComparison]) -> BrowserChange | None:
    for page in compared.values():
        if page.before.browser != page.after.browser:
            return BrowserChange(before=page.before.browser, after=page.after.browser)
    return None


def _visit_pairs(
    observed: Observed, compared: Mapping[PageKey, PageComparison]
) -> Iterator[tuple[PageKey, Report, Report, Report]]:
    """For each page that was visited twice: what was stored, the first visit, and the second."""
    for visits in observed.visits:
        if (page := compared.get(visits.key)) and len(visits.loaded) >= 2:
            first, second = (with_unknowns(page.old, each, page.site.devices) for each in visits.loaded[-2:])
            yield visits.key, page.before, first, second


def _field_disagreements(
    observed: Observed, compared: Mapping[PageKey, PageComparison]
) -> Iterator[fields.Disagreement]:
    site = observed.site
    for _, stored, first, second in _visit_pairs(observed, compared):
        if between := tool_changes(site, first, second):
            yield from fields.disagreements(tool_changes(site, stored, first), between)


def _audit_changes(
    observed: Observed,
    pages: Mapping[PageKey, PageState],
    compared: Mapping[PageKey, PageComparison],
    browser: BrowserChange | None,
) -> tuple[audits.Damped, list[Event]]:
    changed: audits.EarlierOutcomes = {}
    baseline: audits.EarlierOutcomes = {}
    for key, page in compared.items():
        if outcomes := audits.changed_audits(page.before, page.after):
            # The ratio is the phone's if there is one, so it has a new baseline when that screen comes or goes.
            is_other_screen = ("phone" in page.old.screens) != ("phone" in page.new.screens)
            (baseline if page.old.upgraded or is_other_screen else changed)[key] = outcomes
    disagreeing = [
        (key, audit)
        for key, stored, first, second in _visit_pairs(observed, compared)
        for audit in audits.changed_audits(stored, first).keys() - audits.changed_audits(stored, second).keys()
        if audit in compared[key].after.agentic.audits
    ]
    after = {key: page.report for key, page in pages.items() if page.report}
    before = after | {key: page.before for key, page in compared.items()}
    damped = audits.damp(observed.old.audit_flips, changed, disagreeing, after, observed.clock)
    groups: dict[Suppression | None, audits.EarlierOutcomes] = {
        None: damped.to_send,
        "noise": damped.suppressed,
        "baseline": baseline,
    }
    events = [
        Event.of(
            "ratio.changed",
            observed.clock.now,
            audits.ratio_change(observed.site.key, group, before, after, browser),
            why,
        )
        for why, group in groups.items()
        if group
    ]
    return damped, events


def _noise_findings(site: Site, changes: SweepChanges, damped_audits: audits.Damped) -> list[SiteFinding]:
    found = [
        *flapping.findings(changes.flapping, site.ignores),
        *fields.findings(changes.field_noise, site.ignores),
        *audits.findings(damped_audits.records),
    ]
    return [(finding, []) for finding in found]


def _flipping_warning_findings(site: Site, old: SiteState, findings: FindingChanges) -> list[OpenFinding]:
    """These come last, because they depend on how the other findings changed."""
    since = {finding.key: finding.since for finding in old.findings}
    return [
        OpenFinding(**dict(finding), since=since.get(finding.key, findings.clock.now))
        for finding in flipping_warnings(findings.flips)
        if finding.rule not in site.ignores.rules
    ]


def _sees_more_on(
    old: SiteState, pages: Mapping[PageKey, PageState], compared: Mapping[PageKey, PageComparison]
) -> set[PageKey]:
    """An upgrade also discovers pages that were there before."""
    keys = {key for key, page in compared.items() if page.sees_more}
    if old.reports and all(page.upgraded for page in old.pages.values() if page.report):
        keys |= {key for key, page in pages.items() if page.discovered and key not in old.pages}
    return keys


def _tool_events(site: Site, changes: SweepChanges, now: datetime, browser: BrowserChange | None) -> Iterator[Event]:
    groups: dict[Suppression | None, list[ToolChange]] = {None: changes.to_send}
    for why, group in (groups | dict(changes.suppressed.items())).items():
        if group:
            cause = next((change.cause for change in group if change.cause), None)
            payload = ToolsChanged(site=site.key, cause=cause, changes=group, browser_changed=browser)
            yield Event.of("tools.changed", now, payload, why)


def _with_old_losses_accepted(site: Site, advanced: Advanced, now: datetime) -> Advanced:
    if site.accept_after is None:
        return advanced
    due = [
        each for each in advanced.state.findings if each.rule == TOOL_LOST.id and now - each.since >= site.accept_after
    ]
    if not due:
        return advanced
    state, events, _ = actions.accept(site.key, advanced.state, [each.subject for each in due], now)
    resolutions: dict[str, Resolution] = {each.key: "accepted" for each in due}
    resolutions |= advanced.resolutions
    return replace(advanced, state=state, events=advanced.events + events, resolutions=resolutions)
