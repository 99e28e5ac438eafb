"""A real `auditor serve`, and the same monitor in this process without a browser."""

import asyncio
import contextlib
import functools
import inspect
import re
from dataclasses import dataclass
from datetime import timedelta

from auditor.collect.collector import Collector
from auditor.model.base import utcnow
from auditor.model.evidence import BrowserInfo
from auditor.service.config_file import ConfigFile
from auditor.service.monitor import Monitor
from auditor.store import Store
from benchmarks.processes import AUDITOR
from tests.support.kit import PUBLIC_KEY
from tests.support.product import eventually, fetch_json, running, write_config


class Served:
    def __init__(self, process, log):
        self.process, self.log = process, log
        self.url = eventually(self._announced_url)

    def _announced_url(self):
        assert self.process.poll() is None, self.log.read_text()
        found = re.findall(r"The dashboard is at (http://[\d.:]+)", self.log.read_text())
        return found and found[0]

    def api(self, path):
        return fetch_json(f"{self.url}/api/{path}")

    def states(self):
        return {site["slug"].partition("~")[0]: site["state"] for site in self.api("sites")["sites"]}

    def swept(self):
        """Waits until every site has been swept."""
        eventually(lambda: "pending" not in self.states().values())
        return self


def serve_config(folder, **table):
    return write_config(folder, **{"dashboard": {"listen": "127.0.0.1:0"}} | table)


@contextlib.contextmanager
def started(folder, *args, command=AUDITOR, **options):
    log = folder / "serve.log"
    log.unlink(missing_ok=True)
    with running(command, *args, log=log, cwd=folder, **options) as process:
        yield Served(process, log)
    assert "Traceback" not in log.read_text(), log.read_text()


def serving_monitor(folder, *args, **table):
    return started(folder, "serve", "--config", serve_config(folder, **table), *args)


def in_event_loop(test):
    """Runs an async test."""

    @functools.wraps(test)
    def run(*args, **kwargs):
        asyncio.run(test(*args, **kwargs))

    return run


async def until(condition, seconds=60):
    """The deadline only keeps a broken test from hanging."""
    async with asyncio.timeout(seconds):
        while True:
            value = condition()
            if value := (await value if inspect.isawaitable(value) else value):
                return value
            await asyncio.sleep(0.01)


class WrittenCollector(Collector):
    """Visits give written evidence, so no browser starts. Probes are real."""

    def __init__(self, config, evidence):
        super().__init__(config)
        self.evidence, self.jobs = evidence, []

    async def browser(self):
        return BrowserInfo(version="156.0.1")

    async def collect(self, job):
        self.jobs.append(job)
        found = self.evidence(job)
        return await found if inspect.isawaitable(found) else found


@dataclass
class Monitored:
    """A monitor in this process."""

    monitor: Monitor
    store: Store
    collector: WrittenCollector

    async def idle(self):
        async def is_idle():
            return not (await self.monitor.status()).sweeping

        await until(is_idle)

    async def status_with(self, field, text):
        """Waits for a fault or notice with this text, and returns it."""

        async def find():
            return next((each for each in getattr(await self.monitor.status(), field) if text in each), None)

        return await until(find)

    async def column(self, sql):
        return await self.store.read(lambda db: [row[0] for row in db.execute(sql)])

    async def fault_events(self):
        subject = "type || ' ' || json_extract(data, '$.subject')"
        return await self.column(f"SELECT {subject} FROM events WHERE site_id IS NULL ORDER BY number")


@contextlib.asynccontextmanager
async def monitoring(folder, evidence, **table):
    file = ConfigFile(write_config(folder, **{"network": {"trial_keys": [PUBLIC_KEY]}} | table), "server")
    with Store(file.config.database) as store:
        async with WrittenCollector(file.config, evidence) as collector:
            monitor = Monitor(file, store, collector)
            await monitor.start()
            running_monitor = asyncio.create_task(monitor.run())
            try:
                yield Monitored(monitor, store, collector)
                assert not running_monitor.done()
            finally:
                running_monitor.cancel()
                await asyncio.gather(running_monitor, return_exceptions=True)
                await monitor.stop()


def shorten_waits(monkeypatch):
    monkeypatch.setattr("auditor.service.config_file.POLL_SECONDS", 0.02)
    monkeypatch.setattr("auditor.service.schedule.retries.FIRST_RETRY", timedelta(seconds=0.02))
    monkeypatch.setattr("auditor.service.health.POLL_SECONDS", 0.02)
    monkeypatch.setattr("auditor.service.probe.site_probe.RECHECK_SECONDS", 0)
    monkeypatch.setattr("auditor.service.probe.site_probe.MAX_SHARED_AGE_SECONDS", 0)


def far_off_schedule():
    """Sweeps a day apart, the next in half a day, so that none comes due during a test."""
    return {"cron": f"0 {(utcnow().hour + 12) % 24} * * *", "timezone": "UTC"}
