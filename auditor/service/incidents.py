"""What people do about incidents and noise. Each is one transaction, and does not wait for a running sweep."""

from collections.abc import Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts.publish import publish_for_site
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.rules.history import TOOL_LOST
from auditor.store import Store, writes
from auditor.store.state import load_state
from auditor.tracking import actions


async def accept(
    store: Store, config: Config, site_key: str, tools: Sequence[str], until: datetime | None = None
) -> list[str]:
    """Accepts the loss of these tools, or with none each `tool-lost`. Returns the names of those that were missing.

    With `until`, a loss of these tools that comes before that time is accepted too.
    """
    return await store.write(_accept, config, site_key, tools, until)


async def cancel_plan(store: Store, config: Config, site_key: str, tool: str) -> bool:
    """Returns whether the tool's loss had been accepted ahead."""
    return await store.write(_cancel_plan, config, site_key, tool)


async def forget_noise(store: Store, config: Config, site_key: str, subject: str) -> bool:
    """Forgets the noise whose finding has this subject. Returns whether there was any."""
    return await store.write(_forget_noise, config, site_key, subject)


def end_incidents_of_removed_sites(db: Database, config: Config) -> None:
    for site_key in writes.removed_sites(db):
        now = utcnow()
        state, events = actions.remove_site(site_key, load_state(db, site_key), now)
        writes.save_action(db, site_key, state, "site-removed", now)
        publish_for_site(db, config, site_key, events, ())


def _accept(db: Database, config: Config, site_key: str, tools: Sequence[str], until: datetime | None) -> list[str]:
    if (site := config.sites_by_key.get(site_key)) is None:
        return []
    old = load_state(db, site_key)
    missing = set().union(*actions.missing_tools(old).values())
    accepted = missing.intersection(tools or (each.subject for each in old.findings if each.rule == TOOL_LOST.id))
    if accepted or until:
        plans = dict.fromkeys(tools, until) if until else {}
        state, events = actions.accept(site, old, accepted, utcnow())
        _save(db, config, site_key, actions.Action(state.model_copy(update={"plans": old.plans | plans}), events))
    return sorted(accepted)


def _cancel_plan(db: Database, config: Config, site_key: str, tool: str) -> bool:
    old = load_state(db, site_key)
    if is_planned := tool in old.plans:
        plans = {name: until for name, until in old.plans.items() if name != tool}
        _save(db, config, site_key, actions.Action(old.model_copy(update={"plans": plans}), []))
    return is_planned


def _forget_noise(db: Database, config: Config, site_key: str, subject: str) -> bool:
    if action := actions.forget_noise(site_key, load_state(db, site_key), subject, utcnow()):
        _save(db, config, site_key, action)
    return action is not None


def _save(db: Database, config: Config, site_key: str, action: actions.Action) -> None:
    writes.save_action(db, site_key, action.state, "accepted", utcnow())
    publish_for_site(db, config, site_key, action.events, action.state.lost_tools)
