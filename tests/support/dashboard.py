"""A real dashboard and monitor in this process, over a history that was swept from written evidence."""

import asyncio
import contextlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor

from auditor.model.base import utcnow
from auditor.service.monitor import Monitor
from auditor.store import Store, shares
from auditor.store.rows import execute
from dashboards.addresses import share_path
from dashboards.app import serve_dashboard
from tests.support.product import fetch
from tests.support.stories import Story


class Board:
    """The monitor has no schedule, so only the test sweeps."""

    def __init__(self, store, loop, sites, settings):
        self._loop, self._sites, self._settings = loop, sites, {"dashboard": {"listen": "127.0.0.1:0"}} | settings
        self.story = Story(store, *sites, **self._settings)
        self.monitor = self.run(self._new_monitor())
        self.url = None

    async def _new_monitor(self):
        return Monitor(self.story, self.story.store, self.story)

    def run(self, coroutine):
        return asyncio.run_coroutine_threadsafe(coroutine, self._loop).result()

    def configure(self, *sites, **settings):
        """Edits the config, as a reload would. The database follows with the next sweep."""
        self._sites = sites or self._sites
        self.story.rewrite(*self._sites, **self._settings | settings)
        self.monitor.config = self.monitor._sender.config = self.story.config

    def sweep(self, *visits, **options):
        # On another thread, because Playwright runs an event loop on this one.
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(self.story.sweep, *visits, **options).result()

    def write(self, change, *args, **kwargs):
        return self.run(self.story.store.write(change, *args, **kwargs))

    def make_stale(self, url):
        self.write(execute, "UPDATE sites SET due_at = swept_at, stale_at = swept_at - 1 WHERE url = :url", url=url)

    def share(self, tag):
        """The path of a new link."""
        return "/" + share_path(self.write(shares.create_share, tag, utcnow()))

    def get(self, path, **headers):
        return fetch(self.url + path, **headers)

    def post(self, path, body, **headers):
        return fetch(self.url + path, json.dumps(body).encode(), Content_Type="application/json", **headers)

    def api(self, path):
        answer = self.get(f"/api/{path}")
        assert answer.status == 200, answer.text
        return json.loads(answer.text)


@contextlib.contextmanager
def serving_board(folder, *sites, **settings):
    loop, server = asyncio.new_event_loop(), contextlib.AsyncExitStack()
    thread = threading.Thread(target=loop.run_forever)
    thread.start()
    try:
        with Store(folder / "auditor.db") as store:
            board = Board(store, loop, sites, settings)
            board.url = board.run(server.enter_async_context(serve_dashboard(store, board.monitor)))
            try:
                yield board
            finally:
                board.run(server.aclose())
    finally:
        loop.call_soon_threadsafe(loop.stop)
        thread.join()
        loop.close()
