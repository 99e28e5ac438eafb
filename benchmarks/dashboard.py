"""How fast the dashboard answers with 10 sites, and with 1,000 sites and a million visits."""

import asyncio
import contextlib
import sqlite3
import time
from collections.abc import AsyncIterator, Callable
from statistics import quantiles

import aiohttp

from auditor.config import Config, load_config
from auditor.model.base import utcnow
from auditor.store import Store, shares
from auditor.web.dashboard_paths import site_path, tool_path
from benchmarks.processes import AUDITOR, free_port, running
from benchmarks.replay import Replay
from benchmarks.sites import Sites
from dashboards.addresses import share_path

# Different words, because a changing number would be learned as noise.
_WORDINGS = ("Looks through", "Searches", "Browses", "Scans", "Reads", "Explores")
_VISITS_PER_SITE = 1000
_HOURS = "WITH RECURSIVE hours(ago) AS (SELECT 1 UNION ALL SELECT ago + 1 FROM hours WHERE ago < ?)"


async def latency(sites: Sites) -> AsyncIterator[str]:
    few, many = [await _percentiles(sites, number) for number in (10, 1000)]
    for name in few:
        yield f"{name}: {few[name]:.1f} ms, then {many[name]:.1f} ms: {many[name] / few[name]:.1f} times"


async def _percentiles(sites: Sites, number: int) -> dict[str, float]:
    port = free_port()
    settings = [f"dashboard.listen = {port}", 'defaults.cron = "0 0 29 2 *"', 'defaults.tags = "shops"']
    settings.append(f'webhooks = [{{url = "http://127.0.0.1:{sites.port}/"}}]')
    path = sites.config(sites.urls(number), *settings, name=str(number))
    config = load_config(path)
    event = await _fill(config)
    with Store(config.database) as store:
        link = share_path(await store.write(shares.create_share, "shops", utcnow()))
    site = config.sites[-1].key
    pages = {"overview": "", "search": "?q=site9.localhost&tag=shops", "site": site_path(site)}
    pages |= {
        "tool": tool_path(site, "find_help"),
        "change": f"changes/{event}",
        "changes of a tag": "changes?tag=shops",
    }
    pages |= {"shared overview": link, "shared site": link + site_path(site), "shared changes": f"{link}changes"}
    pages |= {name: name for name in ("changes", "tokens", "deliveries", "rules", "healthz", "metrics")}
    async with (
        running(AUDITOR, "serve", "--config", path),
        aiohttp.ClientSession(f"http://127.0.0.1:{port}/", raise_for_status=True) as session,
    ):
        await asyncio.sleep(10)
        times = {name: await _95th_percentile(session, page) for name, page in pages.items()}
        times["metrics after sweeps"] = await _95th_percentile(session, "metrics", lambda: _change_some_sites(config))
        return times


def _change_some_sites(config: Config) -> None:
    """As many as hourly sweeps of 1,000 sites change between two scrapes that are 15 seconds apart."""
    with contextlib.closing(sqlite3.connect(config.database)) as db, db:
        db.execute(
            "UPDATE sites SET swept_at = swept_at + 1 WHERE id IN (SELECT id FROM sites ORDER BY random() LIMIT 4)"
        )


async def _fill(config: Config) -> str:
    """Real sweeps in which every tool changes, then copies of the last for each hour before. Returns an event's ID."""
    replay = await Replay.of(config)
    for wording in _WORDINGS:
        replay.description = wording
        await replay.sweep_all(config)
    with contextlib.closing(sqlite3.connect(config.database)) as db, db:
        db.execute("UPDATE deliveries SET status = 'delivered', attempts = 1")
        for table, owner, rest in (
            ("visits", "page_id", "status, tools, passed, total, milliseconds, browser"),
            ("sweeps", "site_id", "health, available, tools, passed, total"),
        ):
            last = f"SELECT {owner}, max(at) AS at, {rest} FROM {table} GROUP BY 1"
            copies = f"SELECT {owner}, at - ago * 3600000, {rest} FROM ({last}), hours"
            db.execute(f"{_HOURS} INSERT INTO {table} ({owner}, at, {rest}) {copies}", [_VISITS_PER_SITE])
        return str(db.execute("SELECT id FROM events").fetchone()[0])


async def _95th_percentile(
    session: aiohttp.ClientSession, page: str, before_each: Callable[[], None] = lambda: None
) -> float:
    milliseconds = []
    for _ in range(100):
        before_each()
        started = time.monotonic()
        async with session.get(page) as answer:
            await answer.read()
        milliseconds.append((time.monotonic() - started) * 1000)
    return quantiles(milliseconds, n=20)[-1]
