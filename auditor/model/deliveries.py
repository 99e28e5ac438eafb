"""Deliveries, and what the dashboard and the commands show about them."""

from datetime import datetime
from typing import Literal

from auditor.model.base import Data
from auditor.model.events import Event, Suppression

DeliveryStatus = Literal["pending", "delivered", "failed"]
UnsentReason = Suppression | Literal["muted", "filtered", "no-receivers", "opening-not-sent", "thinned", "not-recorded"]


class Delivery(Data):
    """One event on its way to one receiver."""

    id: int
    receiver: str
    event: Event
    queued_at: datetime
    """The deliveries of one sweep share it."""
    status: DeliveryStatus = "pending"
    error: str | None = None
    attempts: int = 0
    first_tried_at: datetime | None = None
    next_at: datetime | None = None
    asked_to_wait: bool = False
    """The receiver chose `next_at`, with Retry-After."""
    ends_incident: bool = False
    """It does not send its event. It ends the incident that the event opened on a pager."""
    opening_status: DeliveryStatus | None = None
    """For a resolve or a recovery, the status of the alert that it ends."""

    @property
    def is_resolve(self) -> bool:
        return self.ends_incident or self.event.type == "finding.resolved"

    @property
    def lacks_opening(self) -> bool:
        return self.is_resolve and self.opening_status in ("pending", "failed")


class SendOutcome(Data):
    """The result of "send again". A delivery that is still pending did not get through, and will be tried again."""

    status: DeliveryStatus | Literal["already-delivered"]
    receiver: str
    error: str | None = None


class FailingReceiver(Data):
    receiver: str
    since: datetime
    """The first failed attempt after its last success."""
    error: str
    pending: int
    failed: int
    stopped: bool
    """It said that it has gone, and is sent nothing until one of its deliveries is sent again."""
