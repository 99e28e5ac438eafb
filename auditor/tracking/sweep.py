"""From a site's old state and the visits of a sweep, to its new state and the events between the two."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from datetime import datetime

from auditor.config import Site
from auditor.model.events import BrowserChange, Event, Resolution, ToolsChanged
from auditor.model.noise import AuditFlips
from auditor.model.page_key import PageKey
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.rules.across_pages import with_site_fixes
from auditor.rules.history import TOOL_LOST
from auditor.tracking import actions, losses, sibling_host
from auditor.tracking.availability import is_available
from auditor.tracking.backoff import site_pause
from auditor.tracking.baseline import NewBaseline
from auditor.tracking.changes import SweepChanges, sweep_changes
from auditor.tracking.comparison import PageComparison
from auditor.tracking.events import finding_event
from auditor.tracking.finding_changes import FindingChanges
from auditor.tracking.findings import SiteFinding, open_findings
from auditor.tracking.noise import audits, fields, flapping, warnings
from auditor.tracking.noise.memory import Clock
from auditor.tracking.pages import PageVisits, dropped_pages, is_dropped, observe
from auditor.tracking.ratio import ratio_changes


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
    reports = [page.report for page in pages.values() if page.report]
    for key, state in pages.items():
        if state.report and state.report is not old.pages.get(key, PageState()).report:
            pages[key] = state.model_copy(update={"report": with_site_fixes(state.report, reports)})
    return Observed(site, clock, old, visits, pages)


def advance(observed: Observed, *, suspects_own_network: bool) -> Advanced:
    """While our own network is under suspicion, no outage is counted or sent."""
    site, clock, old = observed.site, observed.clock, observed.old
    pages = {key: page for key, page in observed.pages.items() if not is_dropped(page)}
    if suspects_own_network:
        pages = {key: page.model_copy(update={"failures": 0}) for key, page in pages.items()}
    loaded = {page.key: page.loaded for page in observed.visits}
    compared = {
        key: PageComparison(site, was, page, was.report, page.report, loaded[key])
        for key, page in pages.items()
        if (was := old.pages.get(key)) and was.report and page.report and page.report is not was.report
    }
    browser = _browser_change(compared)
    changes = sweep_changes(old, compared, site.ignores, clock)
    pages = losses.with_losses(site, old, pages, compared, changes, clock.now)
    audit_flips, ratio_events = ratio_changes(site.key, old.audit_flips, pages, compared, browser, clock)

    of_site = [*losses.findings(site, old, pages, changes.flapping), *_noise_findings(site, changes, audit_flips)]
    tracked = open_findings(old, pages, of_site, clock.now, None if suspects_own_network else site.outage_after)
    findings = FindingChanges(old, pages, site.ignores, clock, NewBaseline(old, pages, compared, changes.to_send))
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
            "audit_flips": audit_flips,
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


def _noise_findings(site: Site, changes: SweepChanges, audit_flips: Mapping[str, AuditFlips]) -> list[SiteFinding]:
    found = [
        *flapping.findings(changes.flapping),
        *fields.findings(changes.field_noise, site.ignores),
        *audits.findings(audit_flips),
    ]
    return [(finding, []) for finding in found]


def _flipping_warning_findings(site: Site, old: SiteState, findings: FindingChanges) -> list[OpenFinding]:
    """These come last, because they depend on how the other findings changed."""
    since = {finding.key: finding.since for finding in old.findings}
    return [
        OpenFinding(**dict(finding), since=since.get(finding.key, findings.clock.now))
        for finding in warnings.findings(findings.flips)
        if finding.rule not in site.ignores.rules
    ]


def _tool_events(site: Site, changes: SweepChanges, now: datetime, browser: BrowserChange | None) -> Iterator[Event]:
    for why, group in ((None, changes.to_send), *changes.suppressed.items()):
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
