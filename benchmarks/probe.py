"""What the probe costs, and how soon it gets a bad deploy to a webhook."""

import asyncio
import contextlib
import secrets
import time
from collections.abc import AsyncIterator
from datetime import timedelta
from pathlib import Path
from string import Template

import psutil
from aiohttp import web

from auditor.config import load_config
from auditor.model.base import utcnow
from auditor.store import Store
from auditor.store.rows import scalar
from auditor.trials.format import issue
from benchmarks.processes import AUDITOR, running, seconds_of
from benchmarks.replay import Replay
from benchmarks.sites import Sites

_PAGE = Template(Path(__file__).with_name("probe.html").read_text("utf-8"))
_SCRIPT = Path(__file__).with_name("probe_tools.js").read_text("utf-8")
_PRODUCTS = "".join(
    f'<li class="product"><a href="/products/{number}"><b>Tea number {number}</b></a> <span>9.90</span></li>\n'
    for number in range(1000)
)
_LISTEN = 'dashboard.listen = "127.0.0.1:0"'
_ALERT_TIMEOUT_SECONDS = 180


class Shops(Sites):
    """Pages of 100 KB that differ on every request, each with a tool script. Nothing has an ETag."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.pages_served = 0
        self.alerts: list[str] = []
        self.scripts: dict[str, str] = {}
        self.tokens: dict[str, str] = {}

    def issue_token(self, origin: str, lifetime: timedelta) -> None:
        self.tokens[origin] = issue(self._key, origin, utcnow() + lifetime)

    async def answer(self, request: web.BaseRequest) -> web.Response:
        origin = str(request.url.origin())
        if request.path == "/webhook":
            self.alerts.append(await request.text())
            return web.Response()
        if request.path == "/tools.js":
            return web.Response(text=self.scripts.get(origin, _SCRIPT), content_type="text/javascript")
        if request.path != "/" or request.host.startswith("www."):
            return await super().answer(request)
        self.pages_served += 1
        if origin not in self.tokens:
            self.issue_token(origin, timedelta(days=90))
        html = _PAGE.substitute(token=self.tokens[origin], nonce=secrets.token_hex(), products=_PRODUCTS)
        return web.Response(text=html, content_type="text/html")

    async def seconds_until_alert(self, *words: str) -> float:
        started = time.monotonic()
        async with asyncio.timeout(_ALERT_TIMEOUT_SECONDS):
            while not any(all(word in alert for word in words) for alert in self.alerts):
                await asyncio.sleep(0.1)
        return time.monotonic() - started


async def probe(sites: Sites) -> AsyncIterator[str]:
    async with _serve_shops(sites.folder) as shops:
        yield await _throughput(shops)
        yield await _time_to_alert(shops)


async def _throughput(shops: Shops) -> str:
    """420 sites every 5 s are 5,040 pages a minute. The CPU time is that of the whole `auditor serve` process."""
    settings = [_LISTEN, 'defaults.cron = "0 0 29 2 *"', 'defaults.probe = "5s"']
    path = shops.config(shops.urls(420), *settings, name="throughput")
    config = load_config(path)
    await (await Replay.of(config)).sweep_all(config)
    async with running(AUDITOR, "serve", "--config", path) as process:
        await asyncio.sleep(20)
        monitor, pages = psutil.Process(process.pid), shops.pages_served
        cpu_seconds = sum(monitor.cpu_times()[:2])
        await asyncio.sleep(60)
        cpu_seconds, pages = sum(monitor.cpu_times()[:2]) - cpu_seconds, shops.pages_served - pages
    return (
        f"{pages:,} pages and their scripts in a minute took {cpu_seconds:.1f} CPU s, "
        f"so one core does {pages * 60 / cpu_seconds:,.0f} pages a minute; {await _deploy_sweeps(path)} sweeps started"
    )


async def _time_to_alert(shops: Shops) -> str:
    urls = shops.urls(100)
    webhooks = f'webhooks = [{{url = "http://127.0.0.1:{shops.port}/webhook"}}]'
    path = shops.config(urls, _LISTEN, 'defaults.every = "6h"', 'defaults.probe = "15s"', webhooks, name="alerts")
    dropping, expiring = (url.removesuffix("/") for url in urls[:2])
    await seconds_of(AUDITOR, "run", "--config", path)
    async with running(AUDITOR, "serve", "--config", path):
        await asyncio.sleep(30)
        shops.scripts[dropping] = _SCRIPT.replace(', "find_help"', "")
        shops.issue_token(expiring, timedelta(days=-1))
        dropped, expired = await asyncio.gather(
            shops.seconds_until_alert(dropping, "find_help", "removed"),
            shops.seconds_until_alert(expiring, "token-expired"),
        )
        await asyncio.sleep(30)
    return (
        f"100 sites probed every 15 s: a dropped tool reached the webhook in {dropped:.0f} s, "
        f"and an expired token in {expired:.0f} s; {await _deploy_sweeps(path)} sweeps started"
    )


async def _deploy_sweeps(config_path: Path) -> int:
    with Store(load_config(config_path).database) as store:
        return int(await store.read(scalar, "SELECT count(*) FROM sweeps WHERE trigger = 'deploy'"))


@contextlib.asynccontextmanager
async def _serve_shops(folder: Path) -> AsyncIterator[Shops]:
    shops = Shops(folder)
    runner = web.ServerRunner(web.Server(shops.answer, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    shops.port = runner.addresses[0][1]
    try:
        yield shops
    finally:
        await runner.cleanup()
