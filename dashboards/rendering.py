"""Turning a view's data into a page, with the banners and messages that any page may have."""

import asyncio
import re

from auditor.model.base import Json, utcnow
from auditor.model.deliveries import SendOutcome
from auditor.model.status import Status
from auditor.store import outbox
from auditor.store.scope import Scope
from auditor.text.deliveries import describe_outcome
from dashboards.addresses import Address
from dashboards.context import Context
from dashboards.templating import TEMPLATES, warning_days_in
from dashboards.views.deliveries import failing_receivers

# An action sends the browser back with `done` in the query. The text is ours, so a link cannot put words on a page.
_MESSAGES = {
    "accepted": "The loss is accepted, and stays in the history.",
    "accepted-everywhere": "The loss is accepted on every site, and stays in the history.",
    "planned": "The removal is planned.",
    "cancelled": "The plan is cancelled, so a loss of the tool opens an incident again.",
    "nothing-to-accept": "Nothing was accepted, because the tool is no longer lost.",
    "forgotten": "The noise is forgotten. Its next change will be sent.",
    "muted": "The alerts are muted.",
    "unmuted": "The mute has ended.",
}
_NOT_KEPT_IN_LINKS = {"page": "", "done": "", "delivery": ""}


async def render_page(context: Context, template: str, data: Json) -> str:
    config = context.controls.config
    can_act = not (context.is_shared or config.dashboard.read_only)

    def with_query(**changes: object) -> str:
        query = {**context.query, **_NOT_KEPT_IN_LINKS, **changes}
        kept = {name: str(value) for name, value in query.items() if value}
        return f"?{context.request.rel_url.with_query(kept).raw_query_string}"

    values = _base_values(context.address, context.scope) | {
        "now": utcnow(),
        "query": context.query,
        "with_query": with_query,
        "this_page": context.address.route[1:] + with_query(page=context.query.get("page")),
        "can_act": can_act,
        "base_url": config.dashboard.base_url,
        "warning_days": warning_days_in(config),
    }
    if not context.is_shared:
        # These name other sites and receivers, so a client never sees them.
        values |= {"status": await context.controls.status(), "failing_receivers": await failing_receivers(context)}
    if can_act:
        values["message"] = await _message(context)
    return await asyncio.to_thread(TEMPLATES.get_template(template).render, values | data)


def render_error(address: Address, scope: Scope | None, status: int, reason: str) -> str:
    return TEMPLATES.get_template("error.html").render(_base_values(address, scope), code=status, reason=reason)


def _base_values(address: Address, scope: Scope | None) -> Json:
    """What base.html needs."""
    return {
        "root": address.root,
        "section": address.section,
        "shared_tag": scope.tag if scope else None,
        "status": Status(),
        "failing_receivers": [],
        "message": None,
        "now": None,
    }


async def _message(context: Context) -> Json | None:
    """What the action that led here has done."""
    done, delivery_id = context.query.get("done", ""), context.query.get("delivery", "")
    if done in _MESSAGES:
        return {"text": _MESSAGES[done], "tone": "good", "confirm": None}
    if not (done and re.fullmatch("[0-9]{1,18}", delivery_id)):
        return None
    delivery = await context.read(outbox.find_delivery, int(delivery_id))
    if delivery is None:
        return None
    needs_confirming = done == "ask-duplicate" and delivery.status == "delivered"
    status = "already-delivered" if needs_confirming else delivery.outcome.status
    text = describe_outcome(SendOutcome(status=status, receiver=delivery.receiver, error=delivery.error))
    tone = {"already-delivered": "warn", "delivered": "good"}.get(status, "bad")
    return {"text": text, "tone": tone, "confirm": delivery.id if needs_confirming else None}
