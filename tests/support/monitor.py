"""A real `auditor serve`."""

import contextlib
import re

from tests.support.product import AUDITOR, eventually, fetch_json, running, write_config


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
        """Once every site has been."""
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
