"""Serves the sample sites under *.localhost, with tokens from a key of its own, and receives their webhooks."""

import base64
import contextlib
import hmac
import logging
import secrets
import time
from collections import Counter
from collections.abc import AsyncIterator
from datetime import timedelta

from aiohttp import web
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey
from jinja2 import Environment, PackageLoader, select_autoescape

from auditor.demo.sites import WATCHED, sample
from auditor.model.base import utcnow
from auditor.model.events import Event
from auditor.text.events import headline
from auditor.trials.format import issue, public_text

log = logging.getLogger(__name__)

_templates = Environment(loader=PackageLoader("auditor.demo"), autoescape=select_autoescape(["html"]))


class _Samples:
    def __init__(self) -> None:
        self.key, self.secret = Ed25519PrivateKey.generate(), secrets.token_bytes(32)
        self._started, self._today = time.monotonic(), utcnow()
        self._loads: Counter[str] = Counter()

    async def page(self, request: web.Request) -> web.Response:
        name = (request.url.host or "").removeprefix("www.").removesuffix(".localhost")
        site = sample(name, time.monotonic() - self._started, self._loads[request.host])
        self._loads[request.host] += bool(site and request.path == "/")
        if site and request.path == "/api":
            return web.json_response({"sample": True}, status=200 if site.has_working_api else 500)
        if site and request.path == "/api/products":
            return web.json_response({"products": [{"sku": "matcha", "stock": 0}, {"sku": "sencha", "stock": 7}]})
        if site and request.path == "/static/tools.js" and site.serves_script:
            code = _templates.get_template(site.tools_template).render(tools=site.script_tools)
            return web.Response(text=code, content_type="text/javascript")
        if site is None or request.path not in ("/", "/product", "/llms.txt"):
            raise web.HTTPNotFound
        if request.path == "/llms.txt":
            links = f"- [Home]({request.url.origin()}/): all that we offer" if site.has_llms_txt else "Coming soon."
            return web.Response(text=f"# {site.title}\n\n> A sample site.\n\n{links}\n")
        expires = self._today + timedelta(days=site.token_days)
        token = issue(self.key, f"http://{name}.localhost:{request.url.port}", expires, subdomains=site.covers_www)
        html = _templates.get_template("site.html").render(site=site, token=token, url=request.url)
        return web.Response(text=html, content_type="text/html")

    async def webhook(self, request: web.Request) -> web.Response:
        body, headers = await request.read(), request.headers
        signed = f"{headers.get('webhook-id')}.{headers.get('webhook-timestamp')}.".encode() + body
        expected = b"v1," + base64.b64encode(hmac.digest(self.secret, signed, "sha256"))
        if not hmac.compare_digest(expected, headers.get("webhook-signature", "").encode(errors="replace")):
            raise web.HTTPUnauthorized
        event = Event.model_validate_json(body)
        log.info("The demo's receiver verified a %s webhook: %s, %s", event.type, event.site, headline(event))
        return web.Response()


@contextlib.asynccontextmanager
async def sample_sites(listen: str) -> AsyncIterator[str]:
    """Yields the text of a config that watches them."""
    samples, app = _Samples(), web.Application()
    app.add_routes([web.post("/webhook", samples.webhook), web.get("/{path:.*}", samples.page)])
    runner = web.AppRunner(app, access_log=None, shutdown_timeout=1)
    await runner.setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        port, key = runner.addresses[0][1], public_text(samples.key)
        log.info("Try: auditor check clinic.localhost:%s --connect-to :%s:127.0.0.1: --trial-key %s", port, port, key)
        yield _templates.get_template("config.toml").render(
            listen=listen,
            port=port,
            key=key,
            secret=base64.b64encode(samples.secret).decode(),
            sites={name: sample(name) for name in WATCHED},
        )
    finally:
        await runner.cleanup()
