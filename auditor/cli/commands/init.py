"""`auditor init`."""

import base64
import os
import secrets
import shlex
from collections.abc import Sequence
from pathlib import Path
from typing import get_args

import click
import tomlkit

from auditor.cli.options import config_option
from auditor.cli.output import marked, plain, show
from auditor.config import ConfigError
from auditor.config.loading import validate
from auditor.config.webhook import Format
from auditor.model.base import Json
from auditor.text.sentences import count
from auditor.web.urls import normalize_url, site_key

_PAGERDUTY_URL = "https://events.pagerduty.com/v2/enqueue"
_HEADER = "# Every key is explained in config.example.toml.\n"


@click.command()
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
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
    try:
        keys = dict.fromkeys(site_key(normalize_url(url)) for url in urls)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    settings: Json = {"every": every, "force": True} if force else {"every": every}
    config: Json = {"database": "auditor.db", "sites": [{"url": key, **settings} for key in keys]}
    if receiver := _receiver(webhook, webhook_format, routing_key):
        config["webhooks"] = [receiver]
    validate(config)
    _create(config_path, _HEADER + tomlkit.dumps(config))

    flag = "" if config_path == Path("config.toml") else f" --config {shlex.quote(str(config_path))}"
    show(marked("ok", f"Wrote {config_path} with {count(len(keys), 'site')}."))
    if receiver:
        show(plain(f"Try the receiver: auditor webhooks test{flag}"))
    show(plain(f"Next: auditor serve{flag}"))


def _receiver(url: str | None, webhook_format: str | None, routing_key: str | None) -> Json | None:
    """The `[[webhooks]]` table, if the options ask for one."""
    if routing_key is not None:
        if webhook_format not in (None, "pagerduty"):
            raise click.UsageError("--routing-key is only for --format pagerduty.")
        return {"url": url or _PAGERDUTY_URL, "format": "pagerduty", "routing_key": routing_key}
    if webhook_format == "pagerduty":
        raise click.UsageError("--format pagerduty needs --routing-key, the integration key of a PagerDuty service.")
    if not url:
        if webhook_format == "apprise":
            raise click.UsageError("--format apprise needs --webhook, with a URL such as mailtos://...")
        return None
    webhook_format = webhook_format or ("apprise" if url.lower().startswith("mailto") else "json")
    table = {"url": url, "format": webhook_format}
    if webhook_format == "json":
        table["secret"] = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    return table


def _create(path: Path, text: str) -> None:
    try:
        # It may hold secrets, so only its owner may read it.
        with open(path, "x", encoding="utf-8", opener=lambda name, flags: os.open(name, flags, 0o600)) as file:
            file.write(text)
    except FileExistsError:
        raise ConfigError(f"{path} exists already; edit it, or name another file with --config.") from None
    except OSError as error:
        raise ConfigError(f"{path}: {error.strerror}") from None
