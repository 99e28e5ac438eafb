"""What the probe costs, and how soon it gets a bad deploy to a webhook."""

import asyncio
import contextlib
import secrets
import ssl
import time
from collections import Counter
from collections.abc import AsyncIterator, Iterable
from datetime import timedelta
from pathlib import Path
from string import Template

import psutil
from aiohttp import web
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from auditor.config import load_config
from auditor.model.base import utcnow
from auditor.store import Store
from auditor.store.rows import scalar
from auditor.trials.format import issue
from benchmarks.processes import AUDITOR, running, seconds_of
from benchmarks.replay import Replay
from benchmarks.sites import Sites

_PAGE = Template(Path(__file__).with_name("probe.html").read_text("utf-8"))
_SCRIPT = Path(__file__).with_name("page.html").read_text("utf-8").partition("<script>")[2].partition("</script>")[0]
_PRODUCTS = "".join(
    f'<li class="product"><a href="/products/{number}"><b>Tea number {number}</b></a> <span>9.90</span></li>\n'
    for number in range(1000)
)
_DOMAIN = "shops.localhost"
_LISTEN = 'dashboard.listen = "127.0.0.1:0"'
_ALERT_TIMEOUT_SECONDS = 180


class Shops(Sites):
    """Pages of 93 KB over HTTPS that differ on every request, each with a tool script. Nothing has an ETag."""

    def __init__(self, folder: Path) -> None:
        super().__init__(folder)
        self.webhook_port = 0
        self.requests: Counter[str] = Counter()
        self.alerts: list[str] = []
        self.scripts: dict[str, str] = {}
        self.tokens: dict[str, str] = {}

    def urls(self, number: int, path: str = "/") -> list[str]:
        return [f"https://site{index}.{_DOMAIN}:{self.port}{path}" for index in range(number)]

    def config(self, urls: Iterable[str], *lines: str, name: str = "config") -> Path:
        path = super().config(urls, *lines, name=name)
        path.write_text(path.read_text("utf-8") + '\nca_file = "certificate.pem"', "utf-8")
        return path

    def issue_token(self, origin: str, lifetime: timedelta) -> None:
        self.tokens[origin] = issue(self._key, origin, utcnow() + lifetime)

    async def answer(self, request: web.BaseRequest) -> web.Response:
        origin = str(request.url.origin())
        self.requests[request.path] += 1
        if request.path == "/webhook":
            self.alerts.append(await request.text())
            return web.Response()
        if request.path == "/tools.js":
            return web.Response(text=self.scripts.get(origin, _SCRIPT), content_type="text/javascript")
        if request.path != "/" or request.host.startswith("www."):
            return await super().answer(request)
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
        monitor = psutil.Process(process.pid)
        shops.requests.clear()
        cpu_seconds = sum(monitor.cpu_times()[:2])
        await asyncio.sleep(60)
        cpu_seconds = sum(monitor.cpu_times()[:2]) - cpu_seconds
        pages, scripts = shops.requests["/"], shops.requests["/tools.js"]
    return (
        f"{pages:,} pages and {scripts:,} scripts in a minute took {cpu_seconds:.1f} CPU s, "
        f"so one core does {pages * 60 / cpu_seconds:,.0f} pages a minute; {await _deploy_sweeps(path)} sweeps started"
    )


async def _time_to_alert(shops: Shops) -> str:
    urls = shops.urls(100)
    webhooks = f'webhooks = [{{url = "http://127.0.0.1:{shops.webhook_port}/webhook"}}]'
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
    await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=_self_signed(folder / "certificate.pem")).start()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    shops.port, shops.webhook_port = (address[1] for address in runner.addresses)
    try:
        yield shops
    finally:
        await runner.cleanup()


def _self_signed(path: Path) -> ssl.SSLContext:
    key, name = ec.generate_private_key(ec.SECP256R1()), x509.Name.from_rfc4514_string("CN=Shops")
    builder = x509.CertificateBuilder(name, name, key.public_key(), 1, utcnow(), utcnow() + timedelta(days=1))
    builder = builder.add_extension(x509.SubjectAlternativeName([x509.DNSName(f"*.{_DOMAIN}")]), critical=False)
    pem = serialization.Encoding.PEM
    private = key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption())
    path.write_bytes(private + builder.sign(key, hashes.SHA256()).public_bytes(pem))
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(path)
    return context
