"""The cleanup of a real Redis queue, which runs whenever a worker starts."""

import asyncio

import pytest
import saq

from auditor.config.settings import Queue
from auditor.service.queue.coordinator import close_queue, open_queue
from tests.support.cluster import Cluster
from tests.support.monitor import in_event_loop


@pytest.mark.parametrize(("is_started", "status"), [(True, saq.Status.ACTIVE), (False, saq.Status.ABORTED)])
@in_event_loop
async def test_a_job_that_was_taken_is_dropped_only_if_it_is_never_started(
    web, tmp_path, monkeypatch, is_started, status
):
    monkeypatch.setattr("auditor.service.queue.coordinator.TOUCH_SECONDS", 1.5)
    cluster = Cluster(web, tmp_path)
    with cluster.processes:
        cluster.redis()
        queue = open_queue(Queue(**cluster.queue))
        await queue.enqueue(saq.Job("collect", retries=0))
        job = await queue.dequeue(1)
        cleanup = asyncio.create_task(queue.sweep(abort=0.01))
        await asyncio.sleep(0.1)
        if is_started:
            await job.update(status=saq.Status.ACTIVE, started=saq.utils.now())
        assert bool(await cleanup) != is_started
        assert (await queue.job(job.key)).status == status
        await close_queue(queue)
