"""What a format decides: which events it takes, how it batches and renders them, and whether it tracks incidents."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass

from auditor.alerts import batching
from auditor.alerts.http import post
from auditor.alerts.message import CHAT, Limits, Message, compose
from auditor.config import Config, Webhook
from auditor.model.base import Json
from auditor.model.deliveries import Delivery
from auditor.model.events import Event, EventType
from auditor.model.report import Severity


@dataclass(frozen=True)
class Batch:
    """The deliveries that go out as one message."""

    deliveries: Sequence[Delivery]
    earlier_sites: int = 0
    """For a summary, the number of sites in the group's earlier messages."""
    only_targets: frozenset[str] | None = None
    """Set while an earlier message still waits for some targets. Those must not get this one first."""

    @property
    def first(self) -> Delivery:
        return self.deliveries[0]

    @property
    def ids(self) -> list[int]:
        return [delivery.id for delivery in self.deliveries]

    def message(self, config: Config, limits: Limits = CHAT) -> Message:
        events = [delivery.event for delivery in self.deliveries]
        sites = [config.sites_by_key[event.site] for event in events if event.site in config.sites_by_key]
        names = {site.key: site.name for site in sites if site.name}
        return compose(events, config.dashboard.base_url, names, limits, self.earlier_sites)


class Format(ABC):
    """By default it takes every event, and sends each by itself and at once."""

    lookahead = 1
    """How many pending deliveries `batches` needs to see."""
    gap_seconds = 0.0
    """The least time between two messages."""
    waits_for_groups = False
    tracks_incidents = False
    """Each alert opens an incident there, which stays open until we end it."""

    def takes_type(self, hook: Webhook, event_type: EventType) -> bool:
        return not hook.events or event_type in hook.events

    def min_severity(self, hook: Webhook, event: Event) -> Severity:
        return hook.min_severity

    def incident(self, hook: Webhook, event: Event) -> str | None:
        """The key of the incident that this event opens, if the format tracks incidents."""
        return None

    def batches(self, pending: Sequence[Delivery]) -> list[list[Delivery]]:
        """Divides the deliveries into messages, in the order in which those are sent."""
        return [[delivery] for delivery in pending]

    @abstractmethod
    async def send(self, hook: Webhook, batch: Batch, config: Config) -> None:
        """Makes one attempt, and raises `DeliveryError` if it fails."""

    async def send_sample(self, hook: Webhook, sample: Delivery, config: Config) -> None:
        await self.send(hook, Batch([sample]), config)


class ForPeople(Format):
    """Chat and e-mail: one message for a sweep, and one for all the sites that have the same news."""

    lookahead = 5000
    # Slack takes one message a second.
    gap_seconds = 1.0
    waits_for_groups = True

    def batches(self, pending: Sequence[Delivery]) -> list[list[Delivery]]:
        return batching.by_topic(pending)


class Chat(ForPeople):
    """A chat service that takes JSON at a webhook's URL."""

    @abstractmethod
    def payload(self, message: Message) -> Json:
        """A site's text must stay text in it."""

    async def send(self, hook: Webhook, batch: Batch, config: Config) -> None:
        await post(hook, batch.first.event.id, self.payload(batch.message(config)), config)
