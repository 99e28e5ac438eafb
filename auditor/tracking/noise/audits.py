"""Audits that keep flipping, as when an advert sometimes fails the accessibility audit."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from auditor.model.noise import AuditFlips
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Outcome
from auditor.rules import Problem
from auditor.rules.history import NOISE_LEARNED
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, REMEMBERED_SWEEPS, Clock

SUBJECT_PREFIX = "audit "


class Flip(NamedTuple):
    page: PageKey
    audit: str
    before: Outcome
    after: Outcome


class Damped(NamedTuple):
    records: dict[str, AuditFlips]
    to_send: list[Flip]
    suppressed: list[Flip]


def damp(
    known: Mapping[str, AuditFlips],
    confirmed: Sequence[Flip],
    reverted: Sequence[Flip],
    outcomes: Mapping[PageKey, Mapping[str, Outcome]],
    clock: Clock,
) -> Damped:
    """`reverted` has the flips that a first visit showed and the second did not. Each counts as two.

    When an audit has stopped flipping, the outcome that it ended with is sent, unless that was sent last.
    """
    suppressed = [flip for flip in confirmed if _is_noise(known.get(flip.audit), flip)]
    to_send = [flip for flip in confirmed if flip not in suppressed]
    records = dict(known)
    for audit in {flip.audit for flip in (*confirmed, *reverted)}:
        was = known.get(audit, AuditFlips())
        reverted_on = {flip.page: flip.before for flip in reverted if flip.audit == audit}
        sent_on = {flip.page: flip.after for flip in to_send if flip.audit == audit}
        records[audit] = AuditFlips(
            count=was.count + (2 if reverted_on else 1),
            changed_in=clock.sweep,
            sent=reverted_on | was.sent | sent_on,
            was_sent=was.was_sent or bool(sent_on),
        )
    for audit in [audit for audit, record in records.items() if not clock.is_recent(record.changed_in)]:
        for page, sent in records.pop(audit).sent.items():
            if (outcome := outcomes.get(page, {}).get(audit, sent)) != sent:
                to_send.append(Flip(page, audit, sent, outcome))
    return Damped(records, to_send, suppressed)


def findings(records: Mapping[str, AuditFlips]) -> Iterator[Finding]:
    for audit in sorted(audit for audit, record in records.items() if _is_learned(record)):
        message = (
            f"The audit {audit} keeps changing its result, so we no longer send that. We forget this once it has "
            f"not changed for {REMEMBERED_SWEEPS} sweeps, and then send the result that it ended with."
        )
        fix = "Look for what differs from load to load, such as an advert."
        yield NOISE_LEARNED.finding(Problem(message, fix, subject=SUBJECT_PREFIX + audit))


def _is_learned(record: AuditFlips) -> bool:
    """Visits that disagree do not silence an audit by themselves: its first confirmed change is always sent."""
    return record.count >= CHANGES_TO_LEARN and record.was_sent


def _is_noise(record: AuditFlips | None, flip: Flip) -> bool:
    return record is not None and _is_learned(record) and flip.page in record.sent
