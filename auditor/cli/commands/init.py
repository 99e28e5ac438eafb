"""`auditor init`."""

import base64
import json
import os
import secrets
from collections.abc import Sequence
from pathlib import Path

import click

from auditor.cli.options import config_option
from auditor.cli.output import marked, plain, show
from auditor.config import ConfigError
from auditor.config.loading import validate
from auditor.model.base import Json
from auditor.parsing.urls import normalize_url, site_key
from auditor.text import count

_FORMATS = click.Choice(["json", "slack", "discord", "teams"], case_sensitive=False)


@click.command()
@click.argument("urls", nargs=-1, required=True, metavar="URL...")
@config_option
@click.option("--every", default="1h", show_default=True, help="How often to sweep.")
@click.option("--force", is_flag=True, help="Force WebMCP on, for sites that have no token yet.")
@click.option("--webhook", metavar="URL", help="Send alerts here.")
@click.option(
    "--format", "webhook_format", type=_FORMATS, default="json", show_default=True, help="The webhook's format."
)
def init(
    urls: Sequence[str], config_path: Path, every: str, force: bool, webhook: str | None, webhook_format: str
) -> None:
    """Write a config that watches these sites."""
    try:
        names = dict.fromkeys(site_key(normalize_url(url)) for url in urls)
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    sites: list[Json] = [{"url": name, "every": every} | ({"force": True} if force else {}) for name in names]
    secret = (
        {"secret": f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"} if webhook_format == "json" else {}
    )
    tables = {"sites": sites, "webhooks": [{"url": webhook, "format": webhook_format, **secret}] if webhook else []}
    validate(tables)
    blocks = [_table(name, table) for name, entries in tables.items() for table in entries]
    header = '# Every key is explained in config.example.toml.\ndatabase = "auditor.db"\n'
    try:
        # It may hold secrets, so only its owner reads it.
        with open(config_path, "x", encoding="utf-8", opener=lambda path, flags: os.open(path, flags, 0o600)) as file:
            file.write("\n".join([header, *blocks]))
    except FileExistsError:
        raise ConfigError(f"{config_path} exists already; edit it, or name another file with --config.") from None
    except OSError as error:
        raise ConfigError(f"{config_path}: {error.strerror}") from None
    flag = "" if config_path == Path("config.toml") else f" --config {config_path}"
    show(marked("ok", f"Wrote {config_path} with {count(len(sites), 'site')}."), plain(f"Next: auditor serve{flag}"))


def _table(name: str, table: Json) -> str:
    return f"[[{name}]]\n" + "".join(
        f"{key} = {json.dumps(value, ensure_ascii=False)}\n" for key, value in table.items()
    )
