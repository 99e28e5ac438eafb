"""Changes in the audits of the pass ratio, and audits that keep flipping."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.model.events import AuditChange, BrowserChange, PageRatio, Ratio, RatioChanged
from auditor.model.noise import AuditFlips
from auditor.model.page_key import PageKey
from auditor.model.report import Agentic, Finding, Outcome, Report, Severity
from auditor.rules import Problem
from auditor.rules.history import NOISE_LEARNED
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REMEMBERED_SWEEPS, Clock

SUBJECT_PREFIX = "audit "
EarlierOutcomes = dict[PageKey, dict[str, Outcome]]
"""For each page, the audits that changed, with the outcome that they had."""


class Damped(NamedTuple):
    records: dict[str, AuditFlips]
    to_send: EarlierOutcomes
    suppressed: EarlierOutcomes


def changed_audits(before: Report, after: Report) -> dict[str, Outcome]:
    """The audits that came to pass or fail, or ceased to, with the outcome that they had."""
    # The WebMCP audits come and go with the tools, and that is an event already.
    tools_came_or_went = before.api != after.api or bool(before.tools) != bool(after.tools)
    return {
        audit: was
        for audit, outcome in after.agentic.audits.items()
        if (was := before.agentic.audits.get(audit, outcome)) != outcome and {was, outcome} & {"pass", "fail"}
        if not (tools_came_or_went and audit.startswith("webmcp-"))
    }


def damp(
    known: Mapping[str, AuditFlips],
    changed: EarlierOutcomes,
    disagreeing: Sequence[tuple[PageKey, str]],
    reports: Mapping[PageKey, Report],
    clock: Clock,
) -> Damped:
    """`disagreeing` has the audits that changed and changed back between the visits of this sweep.

    When an audit has stopped flipping, the outcome that it ended with is sent, unless that was sent last.
    """
    records = dict(known)
    to_send: EarlierOutcomes = {}
    suppressed: EarlierOutcomes = {}

    def count(audit: str, flips: int, sent: Mapping[PageKey, Outcome]) -> None:
        before = known.get(audit, AuditFlips())
        sent_so_far = records.get(audit, before).sent
        records[audit] = AuditFlips(count=before.count + flips, changed_in=clock.sweep, sent={**sent_so_far, **sent})

    for page, audit in disagreeing:
        is_known = page in known.get(audit, AuditFlips()).sent
        count(audit, 2, {} if is_known else {page: reports[page].agentic.audits[audit]})
    for page, outcomes in changed.items():
        for audit, was in outcomes.items():
            record = known.get(audit, AuditFlips())
            # Disagreeing visits alone do not silence an audit: its first confirmed change is always sent.
            is_noise = record.count >= CHANGES_TO_LEARN and page in record.sent and record.was_sent
            (suppressed if is_noise else to_send).setdefault(page, {})[audit] = was
            count(audit, 1, {} if is_noise else {page: reports[page].agentic.audits[audit]})
    sent_now = {audit for outcomes in to_send.values() for audit in outcomes}
    for audit, record in list(records.items()):
        was_sent = audit in sent_now or known.get(audit, AuditFlips()).was_sent
        records[audit] = record.model_copy(update={"was_sent": was_sent})
        if not clock.is_recent(record.changed_in):
            del records[audit]
            for page, sent in record.sent.items():
                outcome = reports[page].agentic.audits.get(audit, sent) if page in reports else sent
                if outcome != sent:
                    to_send.setdefault(page, {})[audit] = sent
    return Damped(records, to_send, suppressed)


def ratio_change(
    site: str,
    changed: EarlierOutcomes,
    before: Mapping[PageKey, Report],
    after: Mapping[PageKey, Report],
    browser: BrowserChange | None,
) -> RatioChanged:
    pages = [_page_ratio(key, changed[key], before[key], after[key]) for key in after if key in changed]
    is_worse = any(audit.after == "fail" for page in pages for audit in page.audits)
    return RatioChanged(
        site=site,
        severity=Severity.WARNING if is_worse else Severity.INFO,
        before=pages[0].before,
        after=pages[0].after,
        pages=pages,
        browser_changed=browser,
    )


def findings(records: Mapping[str, AuditFlips]) -> Iterator[Finding]:
    for audit, record in records.items():
        if record.count >= CHANGES_TO_LEARN and record.was_sent:
            message = (
                f"The audit {audit} keeps changing its result, so we no longer send that. We forget this once it has "
                f"not changed for {REMEMBERED_SWEEPS} sweeps, and then send the result that it ended with."
            )
            fix = "Look for what differs from load to load, such as an advert."
            yield NOISE_LEARNED.finding(Problem(message, fix, subject=SUBJECT_PREFIX + audit))


def _page_ratio(key: PageKey, earlier: Mapping[str, Outcome], before: Report, after: Report) -> PageRatio:
    was = Agentic.of({**before.agentic.audits, **earlier}, {})
    now = after.agentic
    return PageRatio(
        page=key,
        before=Ratio(passed=was.passed, total=was.total),
        after=Ratio(passed=now.passed, total=now.total),
        audits=[
            AuditChange(audit=audit, before=outcome, after=now.audits[audit], details=now.details.get(audit, []))
            for audit, outcome in earlier.items()
        ],
    )
