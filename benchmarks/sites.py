"""Any number of healthy sites with five tools each, under *.localhost."""

import asyncio
import contextlib
import json
from collections.abc import AsyncIterator, Iterable
from datetime import timedelta
from pathlib import Path
from string import Template

from aiohttp import web
from cryptography.hazmat.primitives.asymmetric.ed25519 import Ed25519PrivateKey

from auditor.model.base import utcnow
from auditor.trials.format import issue, public_text

_PAGE = Template(Path(__file__).with_name("page.html").read_text("utf-8"))
_EXTRAS = {
    "/": "",
    "/axe": '<label>Search <input name="query"></label>',
    "/timer": "<script>setTimeout(() => {}, 100)</script>",
    "/slow": "<script>setTimeout(() => {}, 100)</script>",
}
_SLOW_SECONDS = 0.5


class Sites:
    def __init__(self, folder: Path) -> None:
        self.folder, self.port, self.visits = folder, 0, 0
        self._key, self._expires = Ed25519PrivateKey.generate(), utcnow() + timedelta(days=90)

    def urls(self, number: int, path: str = "/") -> list[str]:
        return [f"http://site{index}.localhost:{self.port}{path}" for index in range(number)]

    def config(self, urls: Iterable[str], *lines: str, name: str = "config") -> Path:
        """With a database of the same name."""
        path = self.folder / f"{name}.toml"
        network = [f'connect_to = ":{self.port}:127.0.0.1:"', f'trial_keys = "{public_text(self._key)}"']
        top = [f'database = "{name}.db"', f"sites = {json.dumps(list(urls))}", *lines]
        path.write_text("\n".join([*top, "[network]", *network]), "utf-8")
        return path

    async def answer(self, request: web.BaseRequest) -> web.Response:
        if request.host.startswith("www."):
            raise web.HTTPFound(str(request.url).replace("www.", ""))
        if request.path not in _EXTRAS:
            raise web.HTTPNotFound
        self.visits += "Sec-Fetch-Mode" in request.headers
        await asyncio.sleep(_SLOW_SECONDS * (request.path == "/slow"))
        token = issue(self._key, str(request.url.origin()), self._expires)
        return web.Response(text=_PAGE.substitute(token=token, extra=_EXTRAS[request.path]), content_type="text/html")


@contextlib.asynccontextmanager
async def serve_sites(folder: Path) -> AsyncIterator[Sites]:
    sites = Sites(folder)
    runner = web.ServerRunner(web.Server(sites.answer, access_log=None))
    await runner.setup()
    await web.TCPSite(runner, "127.0.0.1", 0).start()
    sites.port = runner.addresses[0][1]
    try:
        yield sites
    finally:
        await runner.cleanup()
