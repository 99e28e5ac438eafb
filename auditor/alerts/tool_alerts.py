"""Queueing changes of tools. A receiver that was sent a tool's loss is also sent its recovery."""

from collections.abc import Sequence
from datetime import datetime

from sqlite_utils import Database

from auditor.alerts import incidents
from auditor.alerts.receivers import FORMATS
from auditor.alerts.routing import receivers_of
from auditor.config import Config, Webhook
from auditor.model.deliveries import UnsentReason
from auditor.model.events import Event, Impact, ToolChange, ToolsChanged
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

    queued: dict[str, incidents.Queued] = {}
    for hook in config.webhooks:
        if chosen := _changes_for(hook, config, event, unmuted, _tools_lost_at(hook.receiver, losses)):
            payload = None if chosen == changes else _with_only(event, chosen).data
            sent = queued[hook.receiver] = incidents.queue(db, hook, event, number, now, payload)
            for change in chosen:
                if change.kind == "removed":
                    openings.add(db, number, sent.delivery, "loss", change.tool, list(map(str, change.pages)))

    pagers = incidents.pagers(db)
    incidents.end(db, [loss for loss in losses if loss.receiver in pagers], now)
    for receiver in {loss.receiver for loss in losses} - pagers - {hook.receiver for hook in config.webhooks}:
        # It has left the config, and the recovery waits for the receiver that takes its place.
        back = _with_only(event, [added[tool] for tool in sorted(_tools_lost_at(receiver, losses))])
        queued[receiver] = incidents.Queued(outbox.add_delivery(db, number, receiver, now, back.data))
    for loss in losses:
        if loss.receiver not in pagers:
            openings.close(db, loss, queued[loss.receiver].delivery if loss.receiver in queued else None)
    return incidents.unsent_reason(queued.values()) if queued or unmuted else "muted"


def _tools_lost_at(receiver: str, losses: Sequence[Opening]) -> set[str]:
    return {loss.key for loss in losses if loss.receiver == receiver}


def _changes_for(
    hook: Webhook, config: Config, event: Event, unmuted: set[str], recovered: set[str]
) -> list[ToolChange]:
    """The changes that this receiver is sent. `unmuted` and `recovered` are names of tools."""
    assert isinstance(event.data, ToolsChanged)
    receiver_format = FORMATS[hook.format]
    if recovered and not receiver_format.tracks_incidents and receiver_format.takes_type(hook, "tools.changed"):
        return [change for change in event.data.changes if change.tool in unmuted or change.tool in recovered]
    # On a pager, a tool that is back as it was ends an incident, and must not open another.
    chosen = [
        change
        for change in event.data.changes
        if change.tool in unmuted and not (change.tool in recovered and change.impact is Impact.INFO)
    ]
    return chosen if chosen and hook in receivers_of(_with_only(event, chosen), config) else []


def _with_only(event: Event, changes: Sequence[ToolChange]) -> Event:
    return event.with_data(
        changes=list(changes), cause=next((change.cause for change in changes if change.cause), None)
    )
