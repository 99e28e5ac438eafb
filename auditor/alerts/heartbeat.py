"""Calls an outside service to show that the monitor is alive and on time."""

import logging
from datetime import timedelta

from yarl import URL

from auditor.alerts.errors import DeliveryError
from auditor.alerts.http import request
from auditor.config import Config
from auditor.model.base import utcnow
from auditor.store import Store, sites, state, writes

log = logging.getLogger(__name__)

INTERVAL = timedelta(minutes=1)


async def beat(store: Store, config: Config) -> None:
    """At most once a minute, and only while no site is overdue and the monitor has no fault of its own."""
    if config.heartbeat_url is None:
        return
    counts = await store.read(sites.count_by_state, utcnow())
    faults = await store.read(state.findings_of, None)
    nothing_swept_yet = counts["pending"] == sum(counts.values())
    if faults or counts["stale"] or nothing_swept_yet:
        return
    now = utcnow()
    if await store.write(writes.claim_heartbeat, now, now - INTERVAL):
        try:
            await request("GET", URL(config.heartbeat_url.reveal()), config)
        except DeliveryError as error:
            log.warning("The heartbeat failed: %s", error)
