"""Deliveries, and the receivers that they do not reach."""

from typing import get_args

from auditor.model.base import Json
from auditor.model.deliveries import DeliveryStatus, FailingReceiver
from auditor.store import history, outbox, receivers
from dashboards.context import Context
from dashboards.inputs import choice, paged, paging


async def deliveries(context: Context) -> Json:
    asked, status = paging(context), choice(context, "status", get_args(DeliveryStatus))
    if status == "failed" and not context.address.is_api:
        # A person who looks under Failed also wants those that wait for a receiver that is down.
        status = "failing"
    found = await context.read(history.list_deliveries, asked, status)
    await mark_held(context, found.items)
    return {**paged("deliveries", found, asked), "failing_receivers": await failing_receivers(context)}


async def failing_receivers(context: Context) -> list[FailingReceiver]:
    names = [hook.receiver for hook in context.controls.config.webhooks]
    return await context.read(receivers.failing, names) if names else []


async def mark_held(context: Context, rows: list[Json]) -> None:
    """Adds `held` to each delivery: whether it waits for a mute to end."""
    pending = [row["id"] for row in rows if row["status"] == "pending"]
    held = await context.read(outbox.held_ids, pending) if pending else set()
    for row in rows:
        row["held"] = row["id"] in held
