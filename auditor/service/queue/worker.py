"""Takes collection jobs from the queue. It touches no database."""

import asyncio
import contextlib
import logging
from collections.abc import Awaitable

import saq
from redis.exceptions import RedisError
from saq.types import Context

from auditor.collect.collector import Collector
from auditor.config import ConfigError
from auditor.model.base import AuditorError, Data, Json
from auditor.model.jobs import DiscoveryJob, Job
from auditor.model.probe import ProbeJob
from auditor.service.config_file import EDIT_NOT_IN_USE, ConfigFile
from auditor.service.queue.coordinator import TOUCH_SECONDS, close_queue, open_queue

log = logging.getLogger(__name__)


class _Worker(saq.Worker[Context]):
    SIGNALS = []  # The command handles signals itself.

    async def process(self) -> bool:
        """SAQ asks again at once when Redis is down, which would be a busy loop."""
        try:
            await self.queue.count("active")
        except (RedisError, OSError):
            await asyncio.sleep(1)
            return False
        return await super().process()


async def work(file: ConfigFile) -> None:
    """Runs until it is cancelled."""
    assert file.config.queue
    queue = open_queue(file.config.queue)
    async with Collector(file.config) as collector:

        async def collect(context: Context, *, job: Json) -> Json:
            # SAQ queues a job again when its worker is stopped, whatever `retries` says.
            again = {"may_write": False} if context["job"].attempts > 1 else {}
            return await _answer(context, collector.collect(Job.model_validate(job | again)))

        async def discover(context: Context, *, job: Json) -> Json:
            return await _answer(context, collector.discover(DiscoveryJob(**job)))

        async def probe(context: Context, *, job: Json) -> Json:
            return await _answer(context, collector.probe(ProbeJob(**job)))

        log.info("Ready, with Chromium %s", (await collector.browser()).version)
        worker = _Worker(
            queue,
            [("collect", collect), ("discover", discover), ("probe", probe)],
            concurrency=collector.capacity,
            timers={"worker_info": TOUCH_SECONDS, "schedule": 1, "sweep": 60, "abort": 1},
            dequeue_timeout=1,
        )
        following = asyncio.create_task(_follow_config(file, collector))
        try:
            await worker.start()
        finally:
            following.cancel()
            await close_queue(queue)


async def _answer(context: Context, work: Awaitable[Data]) -> Json:
    touching = asyncio.create_task(_keep_job_alive(context["job"]))
    try:
        return (await work).model_dump(mode="json")
    except AuditorError as error:
        return {"fault": str(error)}
    except Exception as error:
        # SAQ would put the traceback in Redis, and that might quote a secret.
        log.exception("A job crashed")
        return {"fault": f"a job crashed with {type(error).__name__}; see that worker's log."}
    finally:
        touching.cancel()


async def _keep_job_alive(job: saq.Job) -> None:
    while True:
        await asyncio.sleep(TOUCH_SECONDS)
        with contextlib.suppress(RedisError, OSError):
            await job.update()


async def _follow_config(file: ConfigFile, collector: Collector) -> None:
    async for edit in file.edits():
        if isinstance(edit, ConfigError):
            log.error("%s %s", EDIT_NOT_IN_USE, edit)
            continue
        try:
            collector.configure(edit)
        except Exception as error:
            # The text of an unexpected exception may quote a secret.
            reason = error if isinstance(error, AuditorError | OSError) else type(error).__name__
            log.error("%s %s", EDIT_NOT_IN_USE, reason)
