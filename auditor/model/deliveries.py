"""Deliveries, and what the dashboard and the commands show about them."""

from datetime import datetime
from typing import Literal

from auditor.model.base import Data
from auditor.model.events import Event, Suppression

DeliveryStatus = Literal["pending", "delivered", "failed"]
UnsentReason = (
    Suppression
    | Literal["muted", "filtered", "no-receivers", "opening-not-sent", "joined", "dropped", "thinned", "not-recorded"]
)


class SendOutcome(Data):
    """The result of "send again". A delivery that is still pending did not get through, and will be tried again."""

    status: DeliveryStatus | Literal["already-delivered"]
    receiver: str
    error: str | None = None


class Delivery(Data):
    """One event on its way to one receiver."""

    id: int
    receiver: str
    event: Event
    queued_at: datetime
    """The deliveries of one sweep share it."""
    status: DeliveryStatus = "pending"
    error: str | None = None
    """Why the latest attempt fell short. A delivered one has it if a duplicate, or some of its targets, failed."""
    attempts: int = 0
    first_tried_at: datetime | None = None
    next_at: datetime | None = None
    asked_to_wait: bool = False
    """The receiver chose `next_at`, with Retry-After."""
    waits_until: datetime | None = None
    """When the summary of its group is due."""
    reached: frozenset[str] = frozenset()
    """The receiver's targets, such as the addresses of an e-mail, that have taken it while others have not."""
    incident: str | None = None
    """The incident that it opens or ends, on a receiver that tracks incidents."""
    ends_incident: bool = False
    """It does not send its event. It ends the incident that the event opened."""
    opening_status: DeliveryStatus | None = None
    """For a resolve or a recovery, the status of the alert that it ends."""

    @property
    def is_resolve(self) -> bool:
        return self.ends_incident or self.event.type == "finding.resolved"

    @property
    def outcome(self) -> SendOutcome:
        """Of its latest attempt."""
        status = "failed" if self.status == "delivered" and self.error else self.status
        return SendOutcome(status=status, receiver=self.receiver, error=self.error)


class KnownReceiver(Data):
    """What is stored of a `[[webhooks]]` table, to recognise the one that takes its place."""

    receiver: str
    format: str
    destination: str
    audience: str
    """Its `sites` and `tags`."""
    filters: str


class FailingReceiver(Data):
    receiver: str
    since: datetime
    """The first failed attempt after its last success."""
    error: str
    pending: int
    failed: int
    stopped: bool = False
    """It said that it has gone, and is sent nothing until one of its deliveries is sent again."""
    removed: bool = False
    """It has left the config, and its alerts wait until they are moved or dropped."""
