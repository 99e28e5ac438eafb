"""When a message about a group is due: the first after the other sites have been swept, and then a rare summary."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from typing import NamedTuple

from sqlite_utils import Database

from auditor.alerts import batching
from auditor.alerts.routing import takes_site
from auditor.config import Config, Webhook
from auditor.model.deliveries import Delivery
from auditor.model.events import Event, FindingEvent
from auditor.model.report import Severity
from auditor.store import groups
from auditor.store.sources import sites_with_source

# The longest that a message waits for the sweeps of the other sites that have its script.
LONGEST_WAIT = timedelta(seconds=60)
# Sweeps that end together, and the sites of one Accept, are stored one after the other.
SETTLING_TIME = timedelta(seconds=2)
# Between these limits, the gap before a summary is as long as the group has been in the news, and so it doubles.
SHORTEST_SUMMARY_GAP, LONGEST_SUMMARY_GAP = timedelta(minutes=30), timedelta(hours=6)


class Wait(NamedTuple):
    earlier_sites: int = 0
    summary_at: datetime | None = None
    """Set if the message is a summary that is not due yet."""
    for_sweeps: bool = False
    """Other sites are about to join it."""


def wait_of(db: Database, config: Config, hook: Webhook, message: Sequence[Delivery], now: datetime) -> Wait:
    events = [delivery.event for delivery in message]
    if not any(event.group for event in events) or any(map(_is_urgent_and_own, events)):
        return Wait()
    sites = {event.site for event in events}
    told = None if all(map(_is_decision, events)) else groups.told(db, hook.receiver, batching.topic(message), sites)
    earlier_sites = told.sites if told else 0
    if any(delivery.attempts for delivery in message):
        return Wait(earlier_sites)
    if told:
        due_at = told.last_at + min(max(told.last_at - told.first_at, SHORTEST_SUMMARY_GAP), LONGEST_SUMMARY_GAP)
        if due_at > now:
            return Wait(earlier_sites, summary_at=due_at)
    if now - message[0].queued_at >= LONGEST_WAIT or not (others := _other_sites(db, config, hook, events)):
        return Wait(earlier_sites)
    more_to_come = not all(map(_is_decision, events)) and groups.any_unswept(db, others, events[0].timestamp)
    return Wait(earlier_sites, for_sweeps=more_to_come or now - message[-1].queued_at < SETTLING_TIME)


def _is_urgent_and_own(event: Event) -> bool:
    """News of one site alone does not wait for the group that it came with."""
    is_error = event.type == "finding.opened" and event.level is Severity.ERROR
    return event.group is None and (is_error or event.type == "tools.changed")


def _is_decision(event: Event) -> bool:
    """A person ended it, so no sweep will add to it."""
    return isinstance(event.data, FindingEvent) and event.data.resolution in ("accepted", "site-removed")


def _other_sites(db: Database, config: Config, hook: Webhook, events: Sequence[Event]) -> list[str]:
    """This receiver's other sites that have the same script, or are in the same group."""
    related = set(groups.sites_in(db, {event.group for event in events if event.group}))
    for source in {source for event in events for source in event.sources}:
        related.update(sites_with_source(db, source))
    others = (related & config.sites_by_key.keys()) - {event.site for event in events}
    return [site for site in others if takes_site(hook, site, config)]
