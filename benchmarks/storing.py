"""What the coordinator does with a visit: its size on disk, and how many it can take in."""

import asyncio
import logging
import time
from collections.abc import AsyncIterator

import psutil
import saq
from saq.types import Context

from auditor.config import load_config
from auditor.model.base import Json
from auditor.model.jobs import Job
from auditor.service.queue.coordinator import close_queue, open_queue
from benchmarks.processes import AUDITOR, free_port, running, succeeded
from benchmarks.replay import Replay
from benchmarks.sites import Sites


async def storage(sites: Sites) -> AsyncIterator[str]:
    config = load_config(sites.config(sites.urls(20)))
    replay = await Replay.of(config)
    await replay.sweep_all(config)
    before = config.database.stat().st_size
    await replay.sweep_all(config, 250)
    yield f"{(config.database.stat().st_size - before) / 5000:.0f} bytes for each of 5,000 unchanged visits"


async def intake(sites: Sites) -> AsyncIterator[str]:
    """Through a real Redis, from a worker that answers at once."""
    logging.getLogger("saq").setLevel(logging.ERROR)  # It warns of its idle tasks when the worker stops.
    port = free_port()
    paths = {
        n: sites.config(sites.urls(n), f'queue.url = "redis://127.0.0.1:{port}"', name=str(n)) for n in (500, 5000)
    }
    config = load_config(paths[500])
    assert config.queue
    replay, queue = await Replay.of(config), open_queue(config.queue)

    async def collect(_: Context, *, job: Json) -> Json:
        return (await replay.collect(Job(**job))).model_dump(mode="json")

    async with running("redis-server", "--bind", "127.0.0.1", "--port", port, "--save", ""):
        await asyncio.sleep(1)
        worker = saq.Worker[Context](queue, [("collect", collect)], concurrency=20, dequeue_timeout=1)
        working = asyncio.create_task(worker.start())
        for number, path in paths.items():
            await replay.sweep_all(load_config(path))
            started, cpu = time.monotonic(), psutil.Process().cpu_times()
            async with running(AUDITOR, "run", "--config", path) as process:
                await succeeded(process)
            seconds, now = time.monotonic() - started, psutil.Process().cpu_times()
            cost = (now.children_user + now.children_system - cpu.children_user - cpu.children_system) / number
            yield f"{number:,} sites: {number / seconds:.0f} pages/s, {cost * 1000:.1f} CPU ms a page"
        yield f"{len(replay.recorded.model_dump_json()) / 1024:.1f} KB of evidence a page"
        await worker.stop()
        await asyncio.gather(working, close_queue(queue), return_exceptions=True)
