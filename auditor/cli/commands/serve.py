"""`auditor serve`."""

import contextlib
import logging
from pathlib import Path

import click

from auditor.cli.options import config_option, log_option
from auditor.cli.running import run_until_signal
from auditor.collect.collector import Collector
from auditor.service.collectors import open_collector
from auditor.service.config_file import ConfigFile
from auditor.service.monitor import Monitor
from auditor.store import Store
from auditor.text.sentences import count
from dashboards.app import serve_dashboard

log = logging.getLogger(__name__)


@click.command()
@config_option
@log_option
def serve(config_path: Path) -> None:
    """Sweep on schedule, send alerts, and show the dashboard."""
    run_until_signal(serve_config(config_path), service=True)


async def serve_config(path: Path) -> None:
    file = ConfigFile(path, "server")
    async with contextlib.AsyncExitStack() as stack:
        store = stack.enter_context(Store(file.config.database))
        collector = await stack.enter_async_context(open_collector(file.config))
        if isinstance(collector, Collector):
            await collector.browser()
        monitor = Monitor(file, store, collector)
        stack.push_async_callback(monitor.stop)
        await monitor.start()
        url = await stack.enter_async_context(serve_dashboard(store, monitor))
        log.info("Watching %s. The dashboard is at %s", count(len(file.config.sites), "site"), url)
        await monitor.run()
