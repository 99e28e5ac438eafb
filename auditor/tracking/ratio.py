"""The `ratio.changed` events of a sweep."""

from collections.abc import Mapping, Sequence

from auditor.model.events import AuditChange, BrowserChange, Event, PageRatio, Ratio, RatioChanged, Suppression
from auditor.model.noise import AuditFlips
from auditor.model.page_key import PageKey
from auditor.model.report import Agentic, Report, Severity
from auditor.model.state import PageState
from auditor.tracking.comparison import PageComparison
from auditor.tracking.noise.audits import Flip, damp
from auditor.tracking.noise.memory import Clock


def ratio_changes(
    site: str,
    known: Mapping[str, AuditFlips],
    pages: Mapping[PageKey, PageState],
    compared: Mapping[PageKey, PageComparison],
    browser: BrowserChange | None,
    clock: Clock,
) -> tuple[dict[str, AuditFlips], list[Event]]:
    """The new record of flips, and the events."""
    confirmed, reverted, baseline = list[Flip](), list[Flip](), list[Flip]()
    for key, page in compared.items():
        # The ratio is the phone's if there is one, so it has a new baseline when that screen comes or goes.
        is_other_screen = ("phone" in page.old.screens) != ("phone" in page.new.screens)
        flips = _flips(key, page.before, page.after)
        if page.old.upgraded or is_other_screen:
            baseline += flips
            continue
        confirmed += flips
        if page.both_visits:
            flipped = {flip.audit for flip in flips}
            reverted += [flip for flip in _flips(key, page.before, page.both_visits[0]) if flip.audit not in flipped]
    after = {key: page.report.agentic for key, page in pages.items() if page.report}
    before = after | {key: page.before.agentic for key, page in compared.items()}
    damped = damp(known, confirmed, reverted, {key: each.audits for key, each in after.items()}, clock)
    groups: dict[Suppression | None, list[Flip]] = {
        None: damped.to_send,
        "noise": damped.suppressed,
        "baseline": baseline,
    }
    events = [
        Event.of("ratio.changed", clock.now, _payload(site, flips, before, after, browser), suppressed)
        for suppressed, flips in groups.items()
        if flips
    ]
    return damped.records, events


def _flips(key: PageKey, before: Report, after: Report) -> list[Flip]:
    """The audits that came to pass or fail, or ceased to."""
    # The WebMCP audits come and go with the tools, and that is an event already.
    tools_came_or_went = before.api != after.api or bool(before.tools) != bool(after.tools)
    return [
        Flip(key, audit, was, outcome)
        for audit, outcome in after.agentic.audits.items()
        if (was := before.agentic.audits.get(audit, outcome)) != outcome and {was, outcome} & {"pass", "fail"}
        if not (tools_came_or_went and audit.startswith("webmcp-"))
    ]


def _payload(
    site: str,
    flips: Sequence[Flip],
    before: Mapping[PageKey, Agentic],
    after: Mapping[PageKey, Agentic],
    browser: BrowserChange | None,
) -> RatioChanged:
    pages = [
        _page_ratio(key, on_page, before[key], after[key])
        for key in after
        if (on_page := [flip for flip in flips if flip.page == key])
    ]
    severity = Severity.WARNING if any(flip.after == "fail" for flip in flips) else Severity.INFO
    return RatioChanged(
        site=site, severity=severity, before=pages[0].before, after=pages[0].after, pages=pages, browser_changed=browser
    )


def _page_ratio(key: PageKey, flips: Sequence[Flip], before: Agentic, after: Agentic) -> PageRatio:
    # A flip that is sent late is older than the page's previous report.
    was = Agentic.of(before.audits | {flip.audit: flip.before for flip in flips}, {})
    return PageRatio(
        page=key,
        before=Ratio(passed=was.passed, total=was.total),
        after=Ratio(passed=after.passed, total=after.total),
        audits=[
            AuditChange(
                audit=flip.audit, before=flip.before, after=flip.after, details=after.details.get(flip.audit, [])
            )
            for flip in flips
        ],
    )
