"""A real Redis, with real worker processes."""

import contextlib
import json
import socket

from benchmarks.processes import AUDITOR, free_port
from tests.support.product import auditor, eventually, running, write_config

PASSWORD = "correct-horse-42"


class Cluster:
    """Only workers know the way to the sites, so a request by the coordinator would fail."""

    def __init__(self, web, folder):
        self.web, self.folder, self.port, self.processes = web, folder, free_port(), contextlib.ExitStack()
        self.queue, self.sites = {"url": f"redis://127.0.0.1:{self.port}"}, ["shop.test"]

    def start(self, *command, **options):
        return self.processes.enter_context(running(*command, log=self.folder / "log", **options))

    def redis(self):
        server = self.start("redis-server", "--bind", "127.0.0.1", "--port", self.port, "--save", "", cwd=self.folder)
        eventually(lambda: socket.create_connection(("127.0.0.1", self.port))).close()
        return server

    def worker(self):
        (self.folder / "worker").mkdir(exist_ok=True)
        config = write_config(self.folder / "worker", network=self.web.network, sites=self.sites, queue=self.queue)
        return self.start(AUDITOR, "worker", "--config", config, env={"SHOP_PASSWORD": PASSWORD})

    @property
    def coordinator(self):
        network = self.web.network | {"connect_to": [f"::127.0.0.1:{free_port()}"]}
        return {"network": network, "sites": self.sites, "queue": self.queue, "browser": {"path": "/no/browser"}}

    def run(self):
        return self.start(AUDITOR, "run", "--config", write_config(self.folder, **self.coordinator))

    def stored(self, table):
        return json.loads(auditor("export", table, "--config", self.folder / "config.toml").stdout)[table]
