"""Deliveries, and the receivers that they do not reach."""

from typing import get_args

from auditor.model.base import Json
from auditor.model.deliveries import DeliveryStatus, FailingReceiver
from auditor.store import receivers
from auditor.store.deliveries import list_deliveries
from dashboards.context import Context
from dashboards.inputs import choice, paged, paging


async def deliveries(context: Context) -> Json:
    asked, status = paging(context), choice(context, "status", get_args(DeliveryStatus))
    if status == "failed" and not context.address.is_api:
        # A person who looks under Failed also wants those that wait for a receiver that is down.
        status = "failing"
    found = await context.read(list_deliveries, asked, status)
    return {**paged("deliveries", found, asked), "failing_receivers": await failing_receivers(context)}


async def failing_receivers(context: Context) -> list[FailingReceiver]:
    names = [hook.receiver for hook in context.controls.config.webhooks]
    return await context.read(receivers.failing, names)
