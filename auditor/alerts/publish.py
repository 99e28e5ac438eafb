"""Storing events, and queueing each for the receivers that want it."""

from collections.abc import Sequence

from sqlite_utils import Database

from auditor.alerts.routing import receivers_of
from auditor.config import Config
from auditor.model.events import Event
from auditor.store import outbox


def publish(db: Database, config: Config, events: Sequence[Event]) -> None:
    for event in events:
        outbox.add_event(db, event, receivers_of(event, config))
