"""From a site's old state and the visits of a sweep, to its new state and the events between the two."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime

from auditor.config import Site
from auditor.model.events import BrowserChange, Event, Impact, Resolution, ToolsChanged
from auditor.model.page_key import PageKey
from auditor.model.state import OpenFinding, PageState, SiblingState, SiteState
from auditor.rules.across_pages import with_site_fixes
from auditor.rules.history import TOOL_LOST
from auditor.rules.identity import fault_id
from auditor.tracking import actions, discovery, sibling_host
from auditor.tracking.availability import is_available
from auditor.tracking.backoff import site_pause
from auditor.tracking.changes import SweepChanges, sweep_changes
from auditor.tracking.comparison import PageComparison
from auditor.tracking.endings import Endings
from auditor.tracking.events import finding_event
from auditor.tracking.findings import Openings
from auditor.tracking.losses import with_losses
from auditor.tracking.noise import fields
from auditor.tracking.noise.damper import Damper
from auditor.tracking.noise.memory import Clock
from auditor.tracking.pages import PageReview
from auditor.tracking.raised import Raised, raised_findings
from auditor.tracking.ratio import ratio_events
from auditor.tracking.visits import PageVisits


@dataclass(frozen=True)
class Observed:
    """A sweep's pages, before anything is concluded for the site."""

    site: Site
    clock: Clock
    old: SiteState
    visits: Sequence[PageVisits]
    pages: dict[PageKey, PageState]
    sibling: SiblingState
    compared: dict[PageKey, PageComparison]


@dataclass(frozen=True)
class SweepOutcome:
    state: SiteState
    events: list[Event]
    resolutions: dict[str, Resolution]
    """How each finding ended, by its key."""
    changed_tools: set[tuple[PageKey, str]]
    """Any other tool that has a new version differs only in noise, or in what the config ignores."""
    available: bool | None


def observe_pages(site: Site, old: SiteState, visits: Sequence[PageVisits], now: datetime) -> Observed:
    clock = Clock(old.sweeps + 1, now)
    reviews = {
        page.key: PageReview(site, old.pages.get(page.key, PageState()), page, old.field_noise, clock)
        for page in visits
        if page.reports or page.key in old.pages
    }
    pages = {key: discovery.as_gone(r.page) if discovery.is_dropped(r.page) else r.page for key, r in reviews.items()}
    # Discovery gives up a page by itself only if it may no longer visit it. With a lower `discover`, a person did.
    has_room = sum(page.discovered for page in visits) < site.discover
    for key, page in old.pages.items():
        if key not in pages and page.discovered and (has_room or (page.is_gone and site.discover)):
            pages[key] = discovery.as_gone(page)
    checks = [report for page in visits for job, report in page.visits if job.sibling_host and not job.sample]
    sibling = sibling_host.checked(old.sibling, checks)
    pages = _with_site_facts(site, pages, sibling)
    on_site, compared = {tool.name for page in pages.values() for tool in page.tools}, {}
    for key, page in pages.items():
        was = old.pages.get(key, PageState())
        if was.report and page.report and (page.is_gone or page.screens != was.screens):
            screens = reviews[key].screens.values() if key in reviews else ()
            pairs = [screen.pair_of_loads for screen in screens if screen.pair_of_loads]
            compared[key] = PageComparison(site, was, page, was.report, page.report, pairs, on_site)
    return Observed(site, clock, old, visits, pages, sibling, compared)


def advance(observed: Observed, *, suspects_own_network: bool) -> SweepOutcome:
    """While our own network is under suspicion, no outage is counted or sent."""
    site, clock, old, compared = observed.site, observed.clock, observed.old, observed.compared
    damper, browser = Damper(old.flips, clock), _browser_change(compared)
    changes = sweep_changes(old, observed.pages, compared, site.ignores, damper, clock)
    pages = with_losses(site, observed.pages, compared, changes, clock.now)
    if suspects_own_network:
        pages = {key: page.model_copy(update={"failures": 0}) for key, page in pages.items()}
    visited = {page.key: pages[page.key] for page in observed.visits if page.reports}
    state = old.model_copy(
        update={
            "sweeps": clock.sweep,
            "swept_at": clock.now,
            "not_before": site_pause(pages, [report for page in observed.visits for report in page.reports]),
            "pages": {key: _without_ended_faults(page) for key, page in pages.items()},
            "sibling": observed.sibling,
            "dropped_pages": discovery.dropped_pages(old, visited, clock.sweep),
            "plans": {name: until for name, until in old.plans.items() if clock.now <= until},
            "field_noise": changes.field_noise,
        }
    )
    accepted = _accepted_now(site, old, changes, clock.now)
    state = actions.with_accepted(site, state, accepted)
    tool_events = list(_tool_events(site, changes, clock.now, browser))
    ratios = ratio_events(site, pages, compared, browser, damper, clock.now)

    noise = [*damper.findings(), *fields.findings(changes.field_noise, site.ignores)]
    raised = raised_findings(site, state, counts_outages=not suspects_own_network)
    raised += [Raised(finding, []) for finding in noise if not site.ignores.has_finding(finding)]
    openings = Openings(old, state.pages, changes.held_back, damper, clock.now)
    findings, opened = openings.announce(raised)
    events = [finding_event("finding.opened", site.key, f, clock.now, browser, suppressed=why) for f, why in opened]
    state = state.model_copy(update={"findings": findings})

    broken = {each.tool for found in changes.real.values() for each in found if each.impact is Impact.BREAKING}
    endings = Endings(site, old, state, {name for names in accepted.values() for name in names}, broken, damper)
    endings.run()
    events += [
        finding_event("finding.resolved", site.key, finding, clock.now, browser, resolution=resolution, suppressed=why)
        for finding, resolution, why in endings.events
    ]
    # An ending can be the flip that makes a warning noise.
    learned = [each for each in damper.findings() if each not in noise and not site.ignores.has_finding(each)]
    findings += [OpenFinding(**dict(each), since=clock.now) for each in learned]
    ended = {"findings": findings, "hidden_findings": endings.hidden, "flips": damper.records()}
    state = state.model_copy(update=ended)
    changed_tools = {(key, change.tool) for key, found in changes.real.items() for change in found}
    available = None if suspects_own_network else is_available(state)
    return SweepOutcome(state, tool_events + events + ratios, endings.resolutions, changed_tools, available)


def _with_site_facts(site: Site, pages: Mapping[PageKey, PageState], sibling: SiblingState) -> dict[PageKey, PageState]:
    """The first listed page shows the sibling host, and each page gets the fixes that the others suggest."""
    reports = {key: sibling_host.without_sibling(page.report) for key, page in pages.items() if page.report}
    if first := next((key for key in site.targets if key in reports), None):
        reports[first] = sibling_host.with_sibling(reports[first], sibling)
    fixed = {key: with_site_fixes(report, list(reports.values())) for key, report in reports.items()}
    return {key: page.model_copy(update={"report": fixed.get(key)}) for key, page in pages.items()}


def _without_ended_faults(page: PageState) -> PageState:
    """An accepted fault that has ended is an error again if it comes back."""
    faults = {fault_id(each.rule, each.subject) for each in page.report.findings} if page.report else set()
    accepted = {fault: names for fault, names in page.accepted.items() if fault in faults}
    return page.model_copy(update={"accepted": accepted})


def _accepted_now(site: Site, old: SiteState, changes: SweepChanges, now: datetime) -> dict[PageKey, set[str]]:
    """The losses that were planned, and those that have been open for `accept_after`."""
    accepted = defaultdict(set)
    for key, name in changes.planned:
        accepted[key].add(name)
    for finding in old.findings:
        if finding.rule == TOOL_LOST.id and site.accept_after is not None and now - finding.since >= site.accept_after:
            for key in finding.pages:
                accepted[key].add(finding.subject)
    return accepted


def _browser_change(compared: Mapping[PageKey, PageComparison]) -> BrowserChange | None:
    for page in compared.values():
        if page.before.browser != page.after.browser:
            return BrowserChange(before=page.before.browser, after=page.after.browser)
    return None


def _tool_events(site: Site, changes: SweepChanges, now: datetime, browser: BrowserChange | None) -> Iterator[Event]:
    for why, entries in changes.entries.items():
        if entries:
            cause = next((change.cause for change in entries if change.cause), None)
            payload = ToolsChanged(site=site.key, cause=cause, changes=entries, browser_changed=browser)
            yield Event.of("tools.changed", now, payload, why)
