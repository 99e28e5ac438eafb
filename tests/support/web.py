"""A real web server on loopback that stands for every test site and receiver."""

import asyncio
import contextlib
import inspect
import json
import tempfile
import threading
from dataclasses import dataclass
from pathlib import Path

from aiohttp import web

from tests.support.kit import EDGE_KEY, PUBLIC_KEY, text
from tests.support.tls import server_context


@dataclass
class Seen:
    url: str
    headers: dict
    body: bytes

    def json(self):
        return json.loads(self.body)


class Web:
    """`replies` maps a URL, or an origin and `/*`, to a reply or to a function of the request."""

    def __init__(self, folder):
        self.replies, self.seen, self.ca_file = {}, [], folder / "ca.pem"
        self.https = self.http = 0

    def __setitem__(self, url, reply):
        self.replies[url if "://" in url else f"https://{url}" + "/" * ("/" not in url)] = reply

    def requests(self, part):
        return [seen for seen in self.seen if part in seen.url]

    def local(self, path):
        """A URL that needs no routing."""
        return f"http://127.0.0.1:{self.http}{path}"

    @property
    def network(self):
        routes = [f":443:127.0.0.1:{self.https}", f":80:127.0.0.1:{self.http}"]
        return {"connect_to": routes, "ca_file": str(self.ca_file), "trial_keys": [PUBLIC_KEY], "edge_key": EDGE_KEY}

    @property
    def flags(self):
        routes = [word for route in self.network["connect_to"] for word in ("--connect-to", route)]
        return [*routes, "--ca-file", str(self.ca_file), "--trial-key", PUBLIC_KEY]

    async def handle(self, request):
        origin = f"{request.scheme}://{request.host}"
        headers = {name.lower(): value for name, value in request.headers.items()}
        self.seen.append(Seen(origin + request.path_qs, headers, await request.read()))
        reply = self.replies.get(origin + request.path) or self.replies.get(f"{origin}/*")
        while callable(reply) and not isinstance(reply, web.StreamResponse):
            reply = reply(request)
            reply = await reply if inspect.isawaitable(reply) else reply
        if isinstance(reply, web.StreamResponse):
            return reply
        reply = reply or text("Not found", status=404)
        await asyncio.sleep(reply.delay)
        body = reply.body.encode() if isinstance(reply.body, str) else reply.body
        return web.Response(body=body, status=reply.status, headers={"Content-Type": reply.type, **reply.headers})


@contextlib.contextmanager
def serving():
    async def start():
        runner = web.ServerRunner(web.Server(site.handle, handler_cancellation=True), shutdown_timeout=0.1)
        await runner.setup()
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=server_context(Path(folder))).start()
        await web.TCPSite(runner, "127.0.0.1", 0).start()
        site.https, site.http = (address[1] for address in runner.addresses)
        return runner

    with tempfile.TemporaryDirectory() as folder, contextlib.closing(asyncio.new_event_loop()) as loop:
        site, thread = Web(Path(folder)), threading.Thread(target=loop.run_forever, daemon=True)
        thread.start()
        runner = asyncio.run_coroutine_threadsafe(start(), loop).result()
        try:
            yield site
        finally:
            asyncio.run_coroutine_threadsafe(runner.cleanup(), loop).result()
            loop.call_soon_threadsafe(loop.stop)
            thread.join()
