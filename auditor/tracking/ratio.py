"""The `ratio.changed` events of a sweep."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from datetime import datetime
from typing import NamedTuple, cast

from auditor.config import Site
from auditor.model.events import AuditChange, BrowserChange, Event, PageRatio, Ratio, RatioChanged, Suppression
from auditor.model.page_key import PageKey
from auditor.model.report import Agentic, Outcome, Report, Severity
from auditor.model.state import PageState
from auditor.tracking.comparison import PageComparison
from auditor.tracking.noise.damper import AUDIT, Damper


class Flip(NamedTuple):
    page: PageKey
    audit: str
    before: Outcome
    after: Outcome


def ratio_events(
    site: Site,
    pages: Mapping[PageKey, PageState],
    compared: Mapping[PageKey, PageComparison],
    browser: BrowserChange | None,
    damper: Damper,
    now: datetime,
) -> list[Event]:
    groups: defaultdict[Suppression | None, list[Flip]] = defaultdict(list)
    for key, page in compared.items():
        confirmed = _flips(key, page.before, page.after)
        # The ratio is the phone's if there is one, so it is a first sweep when that screen comes or goes.
        if page.old.known_screens[-1:] != page.new.known_screens[-1:] or site.ignores.only_used:
            groups["unused" if site.ignores.only_used else "baseline"] += confirmed
            continue
        for flip in confirmed:
            is_held = damper.holds_back(AUDIT + flip.audit, str(key), flip.after)
            groups["noise" if is_held else None].append(flip)
        in_one_load = {flip.audit for known, first, _ in page.pairs_of_loads for flip in _flips(key, known, first)}
        for audit in 2 * sorted(in_one_load - {flip.audit for flip in confirmed}):
            # It flipped there and back within the sweep.
            damper.holds_back(AUDIT + audit, str(key), None)
    for subject, place, flips in damper.held_back():
        if subject.startswith(AUDIT) and not damper.is_active(flips):
            outcomes = cast("tuple[Outcome, Outcome]", (flips.told, flips.state))
            groups[None].append(Flip(PageKey.parse(place), subject.removeprefix(AUDIT), *outcomes))
    for flip in groups[None]:
        damper.tell(AUDIT + flip.audit, str(flip.page), flip.after)
    after = {key: page.report.agentic for key, page in pages.items() if page.report}
    before = after | {key: page.before.agentic for key, page in compared.items()}
    return [
        Event.of("ratio.changed", now, _payload(site.key, flips, before, after, browser), suppressed)
        for suppressed, flips in groups.items()
        if any(flip.page in after for flip in flips)
    ]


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
