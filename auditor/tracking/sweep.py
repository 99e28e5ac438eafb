"""From a site's old state and its pages as they are now, to its new state and the events between the two."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import datetime, timedelta

from auditor.diff.tools import across_pages, page_changes
from auditor.model.events import (
    AuditChange,
    BrowserChange,
    Event,
    EventType,
    FindingEvent,
    PageRatio,
    Ratio,
    RatioChanged,
    ToolChange,
    ToolsChanged,
)
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.report import Finding, Report, Severity
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.tracking import findings, noise
from auditor.tracking.pages import losses

_GONE = (404, 410)
_MAX_REMEMBERED = 1000
_FAILURES_BEFORE_DROPPING = 5

Pair = tuple[Report, Report]


def advance(
    site: str,
    old: SiteState,
    pages: Mapping[PageKey, PageState],
    now: datetime,
    ignores: Ignores,
    outage_after: int | None,
) -> tuple[SiteState, list[Event]]:
    """`outage_after` is None while our own network is under suspicion, and then no outage is told."""
    gone = [key for key, page in pages.items() if _has_gone(page)]
    pages = {key: page for key, page in pages.items() if key not in gone}
    if outage_after is None:
        pages = {key: page.model_copy(update={"failures": 0}) for key, page in pages.items()}
    pairs = {
        key: (before, page.report)
        for key, page in pages.items()
        if page.report and key in old.pages and (before := old.pages[key].report) and before is not page.report
    }
    sweep = old.sweeps + 1
    changes = across_pages(
        {key: page_changes(was.tools, now_.tools, ignores, old.lost) for key, (was, now_) in pairs.items()}
    )
    causes = {change.tool: cause for change in changes if (cause := _cause(change, pairs))}
    flapping, changes = noise.damp_flapping(old.flapping, changes, causes, sweep)
    enum_changes = noise.count_enum_changes(old.enum_changes, changes, sweep)
    of_site = [each for each in noise.noise_findings(flapping, enum_changes, ignores) if each.rule not in ignores.rules]
    waits = [page.outage.retry_after for page in pages.values() if page.outage and page.outage.retry_after]
    current = findings.open_findings(old.findings, pages, of_site, now, outage_after)
    new = SiteState(
        sweeps=sweep,
        swept_at=now,
        not_before=now + timedelta(seconds=max(waits)) if waits else None,
        pages=pages,
        findings=[finding for finding in current if finding.rule not in ignores.rules],
        lost=_lost(old.lost, list(pairs.values())),
        flapping=flapping,
        enum_changes=enum_changes,
        gone_pages=[*old.gone_pages, *map(str, gone)][-_MAX_REMEMBERED:],
    )
    browser = next(
        (BrowserChange(before=a.browser, after=b.browser) for a, b in pairs.values() if a.browser != b.browser), None
    )
    events = []
    if changes:
        told = ToolsChanged(
            site=site, cause=next(iter(causes.values()), None), changes=changes, browser_changed=browser
        )
        events.append(Event.of("tools.changed", now, told))
    events += [finding_event("finding.opened", site, each, now, browser) for each in findings.opened(old, new)]
    events += [
        finding_event("finding.resolved", site, each, now, browser) for each in findings.resolved(old, new, ignores)
    ]
    if ratios := list(_ratio_changes(pairs)):
        worse = any(audit.after == "fail" for page in ratios for audit in page.audits)
        severity, first = Severity.WARNING if worse else Severity.INFO, ratios[0]
        moved = RatioChanged(
            site=site, severity=severity, before=first.before, after=first.after, pages=ratios, browser_changed=browser
        )
        events.append(Event.of("ratio.changed", now, moved))
    return new, events


def finding_event(
    kind: EventType, site: str | None, finding: OpenFinding, now: datetime, browser: BrowserChange | None = None
) -> Event:
    news = FindingEvent(
        **{field: getattr(finding, field) for field in Finding.model_fields},
        site=site,
        pages=finding.pages,
        reminder_days=finding.reminder_days if kind == "finding.opened" else None,
        browser_changed=browser,
    )
    return Event.of(kind, now, news)


def _has_gone(page: PageState) -> bool:
    """A discovered page may go as it came, without a word."""
    outage = page.outage if page.discovered else None
    if outage is None or outage.http_status == 429:
        return page.moved_away
    never_loaded = page.report is None and page.failures >= _FAILURES_BEFORE_DROPPING
    return outage.http_status in _GONE or never_loaded


def _cause(change: ToolChange, pairs: Mapping[PageKey, Pair]) -> str | None:
    """The error that came as the tool went, or that went as the tool came."""
    for before, after in (pairs[page] for page in change.pages):
        without, faulty = (after, before) if change.kind == "added" else (before, after)
        for finding in losses(faulty.findings):
            is_new = finding.key not in {each.key for each in without.findings}
            if change.tool in finding.tools or (is_new and not finding.tools and change.kind != "changed"):
                return finding.rule
    return None


def _lost(known: Mapping[str, list[str]], pairs: Sequence[Pair]) -> dict[str, list[str]]:
    lost = dict(known)
    for before, after in pairs:
        present = {tool.name for tool in after.tools}
        for tool in before.tools:
            if tool.name not in present:
                lost[tool.name] = list(dict.fromkeys([*lost.pop(tool.name, []), tool.version]))[-10:]
    return dict(list(lost.items())[-_MAX_REMEMBERED:])


def _ratio_changes(pairs: Mapping[PageKey, Pair]) -> Iterator[PageRatio]:
    for key, (before, after) in pairs.items():
        # The WebMCP audits come and go with the tools, and that is told already.
        tools_told = before.api != after.api or bool(before.tools) != bool(after.tools)
        audits = [
            AuditChange(audit=audit, before=was, after=outcome, details=after.agentic.details.get(audit, []))
            for audit, outcome in after.agentic.audits.items()
            if (was := before.agentic.audits.get(audit, outcome)) != outcome and {was, outcome} & {"pass", "fail"}
            if not (tools_told and audit.startswith("webmcp-"))
        ]
        if audits:
            old, new = (Ratio(passed=each.agentic.passed, total=each.agentic.total) for each in (before, after))
            yield PageRatio(page=key, before=old, after=new, audits=audits)
