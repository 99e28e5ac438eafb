"""Choosing the message that a receiver is sent next."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts.receivers import FORMATS, Batch
from auditor.alerts.replacing import is_current
from auditor.alerts.waiting import Wait, wait_of
from auditor.config import Config, Webhook
from auditor.model.deliveries import Delivery
from auditor.store import outbox, receivers

NO_OPENING = "not sent: the receiver has not got the alert that opened this finding"
REOPENED = "not sent: a later alert has opened this incident again"


@dataclass
class Choice:
    """What to record, and then what to send."""

    batch: Batch | None = None
    unsendable: dict[int, str] = field(default_factory=dict)
    """The deliveries that fail without an attempt, each with the reason."""
    summaries: dict[datetime, list[int]] = field(default_factory=dict)
    """The deliveries that have begun to wait for a summary, by its time."""


def choose(
    db: Database, config: Config, hook: Webhook, now: datetime, *, hurry: bool, tried: Collection[int]
) -> Choice:
    """A process that is about to end is in a `hurry`: it waits for no backoff of ours, and for no other sweep."""
    receiver_format = FORMATS[hook.format]
    if not is_current(db, hook) or outbox.is_backing_off(db, hook.receiver, now, only_if_asked=hurry):
        return Choice()
    pending = outbox.sendable(db, hook.receiver, receiver_format.lookahead)
    if reason := receivers.why_stopped(db, hook.receiver):
        return Choice(unsendable={each.id: f"not sent: an earlier attempt got {reason}" for each in pending})
    if unsendable := {each.id: reason for each in pending if (reason := why_unsendable(db, hook, each))}:
        return Choice(unsendable=unsendable)

    messages = receiver_format.batches(pending)
    # If the outbox holds more than we have read, waiting would hold up the rest.
    may_wait = receiver_format.waits_for_groups and len(pending) < receiver_format.lookahead
    waits = [wait_of(db, config, hook, message, now) if may_wait else Wait() for message in messages]
    choice, only_targets = Choice(), None
    for message, wait, is_due in zip(messages, waits, _due(messages, waits, hurry), strict=True):
        first = message[0]
        if not is_due:
            if wait.summary_at and (ids := [each.id for each in message if each.waits_until != wait.summary_at]):
                choice.summaries.setdefault(wait.summary_at, []).extend(ids)
        elif first.reached and (first.id in tried or _must_rest(first, now, hurry, only_targets)):
            only_targets = first.reached if only_targets is None else only_targets & first.reached
        elif choice.batch is None:
            choice.batch = Batch(message, wait.earlier_sites, only_targets)
    return choice


def record(db: Database, choice: Choice) -> None:
    for delivery, reason in choice.unsendable.items():
        outbox.fail(db, [delivery], reason)
    for until, ids in choice.summaries.items():
        outbox.set_waiting(db, ids, until)


def why_unsendable(db: Database, hook: Webhook, delivery: Delivery) -> str | None:
    if not delivery.is_resolve:
        return None
    if delivery.opening_status == "failed":
        return NO_OPENING
    return REOPENED if FORMATS[hook.format].tracks_incidents and outbox.is_reopened(db, delivery) else None


def _due(messages: Sequence[Sequence[Delivery]], waits: Sequence[Wait], hurry: bool) -> list[bool]:
    """A message stops waiting when a later one about any of its sites is due, so that each site stays in order."""
    due: list[bool] = []
    sites_due: set[str | None] = set()
    for message, wait in zip(reversed(messages), reversed(waits), strict=True):
        sites = {delivery.event.site for delivery in message}
        is_waiting = wait.summary_at or (wait.for_sweeps and not hurry)
        due.append(not is_waiting or not sites.isdisjoint(sites_due))
        if due[-1]:
            sites_due |= sites
    return due[::-1]


def _must_rest(partly_sent: Delivery, now: datetime, hurry: bool, only_targets: frozenset[str] | None) -> bool:
    """Whether its remaining targets are in their backoff, or still wait for an earlier message."""
    if only_targets is not None and only_targets <= partly_sent.reached:
        return True
    return bool(partly_sent.next_at and partly_sent.next_at > now) and (partly_sent.asked_to_wait or not hurry)
