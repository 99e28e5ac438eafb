"""The changes in the audits of a site's pages."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from auditor.model.events import AuditChange, BrowserChange, PageRatio, Ratio, RatioChanged
from auditor.model.page_key import PageKey
from auditor.model.report import Agentic, Outcome, Report, Severity


class Flip(NamedTuple):
    page: PageKey
    audit: str
    before: Outcome
    after: Outcome


def audit_flips(key: PageKey, before: Report, after: Report) -> list[Flip]:
    """The audits that came to pass or fail, or ceased to."""
    # The WebMCP audits come and go with the tools, and that is an event already.
    tools_came_or_went = before.api != after.api or bool(before.tools) != bool(after.tools)
    return [
        Flip(key, audit, was, outcome)
        for audit, outcome in after.agentic.audits.items()
        if (was := before.agentic.audits.get(audit, outcome)) != outcome and {was, outcome} & {"pass", "fail"}
        if not (tools_came_or_went and audit.startswith("webmcp-"))
    ]


def ratio_changed(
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
