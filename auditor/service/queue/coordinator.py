"""The coordinator's side of the queue. A job holds only URLs and names; secrets stay in each worker's config."""

import asyncio
import contextlib
import logging
import time
import uuid
from collections.abc import Awaitable
from typing import Self, cast

import saq
from redis.exceptions import RedisError
from saq.queue.redis import RedisQueue

from auditor.config import Config
from auditor.config.settings import Queue
from auditor.model.base import AuditorError, Data, Json
from auditor.model.evidence import Evidence
from auditor.model.jobs import Discovered, DiscoveryJob, Job
from auditor.model.probe import ProbeJob, Reading
from auditor.text.sentences import span

log = logging.getLogger(__name__)

TOUCH_SECONDS = 5
"""How often a worker reports that it and its jobs are still running."""
SILENCE_SECONDS = 6 * TOUCH_SECONDS
_POLL_SECONDS = 0.2
_JOB_SECONDS = 3600
_ATTEMPTS = 5


class QueueError(AuditorError):
    """No worker can be reached. That says nothing about any site."""


class _PatientQueue(RedisQueue):
    """SAQ's cleanup drops a job that a worker is just taking, and it runs whenever a worker starts."""

    async def sweep(self, lock: int = 60, abort: float = 5.0) -> list[str]:
        """So it runs only if a job looks abandoned twice in a row."""
        if suspects := await self._abandoned():
            await asyncio.sleep(TOUCH_SECONDS)
            if suspects & await self._abandoned():
                return await super().sweep(lock, abort)
        return []

    async def _abandoned(self) -> set[str]:
        taken = await cast(Awaitable[list[bytes]], self.redis.lrange(self._active, 0, -1))
        keys = [self.job_key_from_id(each.decode()) for each in taken]
        jobs = zip(keys, await self.jobs(keys) if keys else [], strict=True)
        return {key for key, job in jobs if job is None or job.status != saq.Status.ACTIVE or job.stuck}


def open_queue(settings: Queue) -> RedisQueue:
    return _PatientQueue.from_url(settings.url.reveal(), name="webmcp-auditor")


async def close_queue(queue: RedisQueue) -> None:
    """SAQ talks to Redis even to disconnect, and Redis may be down."""
    with contextlib.suppress(RedisError, OSError):
        await asyncio.wait_for(queue.disconnect(), TOUCH_SECONDS)


async def count_workers(queue: RedisQueue) -> int:
    try:
        async with asyncio.timeout(TOUCH_SECONDS):
            return len((await queue.info())["workers"])
    except (RedisError, OSError):
        raise QueueError("Redis does not answer at the [queue] url. Start it, or correct the URL.") from None


class QueuedCollector:
    """Redis holds nothing that we could not send again, so it needs no persistence."""

    def __init__(self, settings: Queue) -> None:
        self.capacity, self._wait = settings.in_flight, settings.wait.total_seconds()
        self._queue = open_queue(settings)
        self._waiting: dict[str, asyncio.Future[Json | None]] = {}
        self._last_touched: dict[str, tuple[int, float]] = {}
        self._worker_seen = time.monotonic()

    async def __aenter__(self) -> Self:
        self._watching = asyncio.create_task(self._watch())
        return self

    async def __aexit__(self, *_: object) -> None:
        self._watching.cancel()
        await asyncio.gather(self._watching, close_queue(self._queue), return_exceptions=True)

    def configure(self, config: Config) -> None:
        """Each worker follows its own config."""

    async def collect(self, job: Job) -> Evidence:
        return Evidence(**await self._run("collect", job))

    async def discover(self, job: DiscoveryJob) -> Discovered:
        return Discovered(**await self._run("discover", job))

    async def probe(self, job: ProbeJob) -> Reading:
        return Reading(**await self._run("probe", job))

    async def _run(self, function: str, job: Data) -> Json:
        for _ in range(_ATTEMPTS):
            answer = await self._attempt(function, job)
            if answer and "fault" in answer:
                raise AuditorError(f"A worker says: {answer['fault']}")
            if answer:
                return answer
            if isinstance(job, Job):
                # The lost attempt may have placed its order already.
                job = job.model_copy(update={"may_write": False})
            log.warning("A job was lost with its worker or with Redis, and is queued again.")
        raise QueueError(f"A job was lost {_ATTEMPTS} times. See the workers' logs.")

    async def _attempt(self, function: str, job: Data) -> Json | None:
        """None if the job was lost. We retry it ourselves, as SAQ's retries need another worker and Redis's data."""
        queued = saq.Job(
            function,
            {"job": job.model_dump(mode="json")},
            key=uuid.uuid4().hex,
            timeout=_JOB_SECONDS,
            heartbeat=SILENCE_SECONDS,
            retries=1,
            ttl=60,
        )
        while not await self._enqueue(queued):
            await asyncio.sleep(1)
        answer = self._waiting[queued.key] = asyncio.Future[Json | None]()
        try:
            return await answer
        finally:
            del self._waiting[queued.key]
            self._last_touched.pop(queued.key, None)
            if answer.cancelled() or answer.exception():
                with contextlib.suppress(RedisError, OSError):
                    await asyncio.wait_for(self._queue.abort(queued, "no longer wanted"), 2)

    async def _enqueue(self, job: saq.Job) -> bool:
        if self._has_no_worker:
            raise self._no_worker_error()
        with contextlib.suppress(RedisError, OSError):
            await asyncio.wait_for(self._queue.enqueue(job), TOUCH_SECONDS)
            return True
        return False

    @property
    def _has_no_worker(self) -> bool:
        return time.monotonic() - self._worker_seen > self._wait

    def _no_worker_error(self) -> QueueError:
        return QueueError(
            f"No worker has answered for {span(self._wait)}. Start `auditor worker`, and check that Redis runs."
        )

    async def _watch(self) -> None:
        """Checks all jobs in flight, five times a second."""
        while True:
            with contextlib.suppress(QueueError, RedisError, OSError):
                if time.monotonic() - self._worker_seen > 1 and await count_workers(self._queue):
                    self._worker_seen = time.monotonic()
                keys = list(self._waiting)
                jobs = await asyncio.wait_for(self._queue.jobs(keys), TOUCH_SECONDS) if keys else []
                for key, job in zip(keys, jobs, strict=True):
                    self._check_job(key, job)
            if self._has_no_worker:
                for answer in self._waiting.values():
                    if not answer.done():
                        answer.set_exception(self._no_worker_error())
            await asyncio.sleep(_POLL_SECONDS)

    def _check_job(self, key: str, job: saq.Job | None) -> None:
        answer = self._waiting.get(key)
        if answer is None or answer.done():
            return
        if job and job.status == saq.Status.COMPLETE:
            answer.set_result(job.result)
        elif job is None or job.status in (saq.Status.FAILED, saq.Status.ABORTED) or self._has_timed_out(job):
            answer.set_result(None)

    def _has_timed_out(self, job: saq.Job) -> bool:
        """Whether its worker has stopped reporting. This uses our clock, since a worker's may differ."""
        touched, noticed_at = self._last_touched.get(job.key, (-1, 0.0))
        if job.status == saq.Status.QUEUED or job.touched != touched:
            self._last_touched[job.key] = (job.touched, time.monotonic())
            return False
        return time.monotonic() - noticed_at > SILENCE_SECONDS
