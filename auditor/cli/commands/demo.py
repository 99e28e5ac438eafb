"""`auditor demo`."""

import logging
import tempfile
from pathlib import Path

import click

from auditor.cli.commands.serve import serve_config
from auditor.cli.options import log_option
from auditor.cli.running import run_until_signal
from auditor.config.values import parse_listen
from auditor.demo.server import sample_sites
from auditor.web.urls import is_local

log = logging.getLogger(__name__)


@click.command()
@click.option("--listen", default="127.0.0.1:8080", show_default=True, help="Where the dashboard listens, on loopback.")
@log_option
def demo(listen: str) -> None:
    """Watch a few sample sites on loopback. Nothing is kept."""
    try:
        address = parse_listen(listen)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    if not is_local(address.host):
        raise click.UsageError("The demo listens on loopback only.")
    run_until_signal(_demo(listen), service=True)


async def _demo(listen: str) -> None:
    with tempfile.TemporaryDirectory(prefix="auditor-demo-") as folder:
        async with sample_sites(listen) as config:
            path = Path(folder) / "config.toml"
            path.write_text(config, "utf-8")
            log.info("The demo's config is %s. Try: auditor report --tag shops --config %s", path, path)
            await serve_config(path)
