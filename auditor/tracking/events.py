"""Making the event for a finding."""

from datetime import datetime

from auditor.model.events import BrowserChange, Event, EventType, FindingEvent, Resolution, Suppression
from auditor.model.report import Finding
from auditor.model.state import OpenFinding


def finding_event(
    kind: EventType,
    site: str | None,
    finding: OpenFinding,
    now: datetime,
    browser: BrowserChange | None = None,
    *,
    resolution: Resolution = "fixed",
    suppressed: Suppression | None = None,
) -> Event:
    is_opening = kind == "finding.opened"
    payload = FindingEvent(
        **{field: getattr(finding, field) for field in Finding.model_fields},
        site=site,
        pages=finding.pages,
        reminder_days=finding.reminder_days if is_opening else None,
        resolution=None if is_opening else resolution,
        browser_changed=browser,
    )
    return Event.of(kind, now, payload, suppressed)
