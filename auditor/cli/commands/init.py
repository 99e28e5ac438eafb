"""`auditor init`."""

import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import click

from auditor.cli.options import Url, config_option
from auditor.cli.output import marked, plain, show
from auditor.config.first_config import receiver_table, write_first_config
from auditor.config.webhook import Format
from auditor.text.sentences import count

_URL = Url(for_a_file='To watch a list, write sites_file = "{}" in the config.')


@click.command()
@click.argument("urls", nargs=-1, required=True, type=_URL, metavar="URL...")
@config_option
@click.option("--every", default="1h", show_default=True, help="How often to sweep.")
@click.option("--force", is_flag=True, help="Force WebMCP on, for sites that have no token yet.")
@click.option("--webhook", metavar="URL", help="Send alerts here. For e-mail, give a mailto:// or mailtos:// URL.")
@click.option(
    "--format",
    "webhook_format",
    type=click.Choice(get_args(Format), case_sensitive=False),
    help="The webhook's format. By default json, or apprise for e-mail, or pagerduty with a routing key.",
)
@click.option("--routing-key", metavar="KEY", help="The integration key of a PagerDuty service.")
def init(
    urls: Sequence[str],
    config_path: Path,
    every: str,
    force: bool,
    webhook: str | None,
    webhook_format: str | None,
    routing_key: str | None,
) -> None:
    """Write a config that watches these sites."""
    receiver = receiver_table(webhook, webhook_format, routing_key)
    config = write_first_config(config_path, urls, every, force, receiver)
    flag = "" if config_path == Path("config.toml") else f" --config {shlex.quote(str(config_path))}"
    show(marked("ok", f"Wrote {config_path} with {count(len(config.sites), 'site')}."))
    if receiver:
        show(plain(f"Try the receiver: auditor webhooks test{flag}"))
    show(plain(f"Next: auditor serve{flag}"))
