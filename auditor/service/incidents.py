"""Accepting lost tools and forgetting noise. Each is one transaction, and does not wait for a running sweep."""

from collections.abc import Sequence

from sqlite_utils import Database

from auditor.alerts.publish import publish
from auditor.alerts.tool_alerts import end_accepted_losses
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.store import Store, writes
from auditor.store.state import load_state
from auditor.tracking import actions


async def accept(store: Store, config: Config, site_key: str, tools: Sequence[str]) -> list[str]:
    """Accepts the loss of these tools, or of all if there are none. Returns the names of those that were lost."""
    return await store.write(_accept, config, site_key, tools)


async def forget_noise(store: Store, config: Config, site_key: str, subject: str) -> bool:
    """Forgets the noise whose finding has this subject. Returns whether there was any."""
    return await store.write(_forget_noise, config, site_key, subject)


def _accept(db: Database, config: Config, site_key: str, tools: Sequence[str]) -> list[str]:
    now = utcnow()
    state, events, accepted = actions.accept(site_key, load_state(db, site_key), tools, now)
    if accepted:
        writes.save_action(db, site_key, state, now)
        publish(db, config, events)
        # A loss that another error explains has no finding of its own, and so no event.
        end_accepted_losses(db, config, site_key, accepted, now)
    return accepted


def _forget_noise(db: Database, config: Config, site_key: str, subject: str) -> bool:
    now = utcnow()
    forgotten = actions.forget_noise(site_key, load_state(db, site_key), subject, now)
    if forgotten:
        state, events = forgotten
        writes.save_action(db, site_key, state, now)
        publish(db, config, events)
    return forgotten is not None
