"""Queueing changes of tools. A receiver that was sent a tool's loss is also sent its recovery."""

from collections.abc import Collection, Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts.routing import pagers, receivers_of, takes_type
from auditor.config import Config, Webhook
from auditor.model.deliveries import UnsentReason
from auditor.model.events import Event, Impact, ToolChange, ToolsChanged
from auditor.model.page_key import PageKey
from auditor.store import mutes, openings, outbox
from auditor.store.openings import Opening


def queue_changes(db: Database, config: Config, event: Event, number: int, now: datetime) -> UnsentReason | None:
    assert isinstance(event.data, ToolsChanged)
    changes = event.data.changes
    site_mutes = mutes.of_site(db, event.site, now)
    unmuted = {change.tool for change in changes if not site_mutes.covers_change(change)}
    added = {change.tool: change for change in changes if change.kind == "added"}
    losses = openings.find(db, event.site, "loss", added)
    for loss in losses:
        if still_missing := sorted(set(loss.pages) - {str(page) for page in added[loss.key].pages}):
            openings.split_off(db, loss, still_missing)

    deliveries: dict[str, int] = {}
    for hook in config.webhooks:
        recovered = {loss.key for loss in losses if loss.receiver == hook.receiver}
        if chosen := _changes_for(hook, config, event, unmuted, recovered):
            payload = None if chosen == changes else _with_only(event.data, chosen)
            deliveries[hook.receiver] = outbox.add_delivery(db, number, hook.receiver, now, payload)
            for change in chosen:
                if change.kind == "removed":
                    openings.add(db, deliveries[hook.receiver], "loss", change.tool, list(map(str, change.pages)))

    for loss in losses:
        ended_by = _end_incident(db, loss, now) if loss.receiver in pagers(config) else deliveries.get(loss.receiver)
        openings.close(db, loss, ended_by)
    if deliveries:
        return None
    return "filtered" if unmuted else "muted"


def end_accepted_losses(db: Database, config: Config, site: str | None, tools: Sequence[str], now: datetime) -> None:
    """A removal that paged as a change would otherwise stay open for ever, since the tool will not come back."""
    for loss in openings.find(db, site, "loss", tools):
        if loss.receiver in pagers(config):
            openings.close(db, loss, _end_incident(db, loss, now))


def end_settled_losses(
    db: Database, config: Config, site: str, still_lost: Collection[tuple[str, PageKey]], now: datetime
) -> None:
    sql = "SELECT key FROM openings WHERE kind = 'loss' AND closed_by IS NULL"
    paged = {row["key"] for row in db.query(sql)}
    end_accepted_losses(db, config, site, sorted(paged - {tool for tool, _ in still_lost}), now)


def _changes_for(
    hook: Webhook, config: Config, event: Event, unmuted: set[str], recovered: set[str]
) -> list[ToolChange]:
    """The changes that this receiver is sent. `unmuted` and `recovered` are names of tools."""
    assert isinstance(event.data, ToolsChanged)
    if recovered and not hook.is_pager and takes_type(hook, "tools.changed"):
        return [change for change in event.data.changes if change.tool in unmuted or change.tool in recovered]
    # On a pager, a tool that is back as it was ends an incident, and must not open another.
    chosen = [
        change
        for change in event.data.changes
        if change.tool in unmuted and not (change.tool in recovered and change.impact is Impact.INFO)
    ]
    if chosen and hook in receivers_of(event.model_copy(update={"data": _with_only(event.data, chosen)}), config):
        return chosen
    return []


def _with_only(data: ToolsChanged, changes: Sequence[ToolChange]) -> ToolsChanged:
    cause = next((change.cause for change in changes if change.cause), None)
    return data.model_copy(update={"changes": list(changes), "cause": cause})


def _end_incident(db: Database, loss: Opening, now: datetime) -> int | None:
    """A pager has one incident for all the losses of an event, so it ends with the last of them."""
    if not openings.is_last_of_event(db, loss):
        return None
    return outbox.add_delivery(db, loss.event_number, loss.receiver, now, ends_incident=True)
