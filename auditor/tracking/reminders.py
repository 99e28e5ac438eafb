"""Reminders that a token will expire. Pages may have tokens with different dates, and each date has its own."""

from collections.abc import Iterator, Mapping
from datetime import datetime

from auditor.model.page_key import PageKey
from auditor.model.report import Finding
from auditor.model.state import OpenFinding, PageState, SiteState

REMINDER_DAYS = (14, 7, 1)


def reminder_days(finding: Finding, now: datetime) -> int | None:
    """The latest of the reminders that are due by now."""
    if finding.expires is None:
        return None
    days_left = (finding.expires - now).total_seconds() / 86400
    return min((days for days in REMINDER_DAYS if days_left <= days), default=None)


def due_reminders(
    finding: OpenFinding, old: SiteState, pages: Mapping[PageKey, PageState], now: datetime
) -> Iterator[OpenFinding]:
    """The finding once for each of its dates that is new or has reached a reminder, the earliest first."""
    before, after = _by_page(finding, old.pages), _by_page(finding, pages)
    for expires in sorted({each.expires for each in after.values() if each.expires}):
        on_pages = [key for key, each in after.items() if each.expires == expires]
        earlier = [each for key, each in before.items() if key in on_pages or each.expires == expires]
        reached = {reminder_days(each, old.swept_at or now) for each in earlier}
        days = reminder_days(after[on_pages[0]], now)
        if not earlier or (days and all(each is None or days < each for each in reached)):
            yield finding.model_copy(update={**dict(after[on_pages[0]]), "pages": on_pages, "reminder_days": days})


def _by_page(finding: OpenFinding, pages: Mapping[PageKey, PageState]) -> dict[PageKey, Finding]:
    return {
        key: each
        for key, page in pages.items()
        for each in (page.report.findings if page.report else [])
        if each.key == finding.key
    }
