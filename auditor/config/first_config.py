"""The config that `auditor init` writes."""

import base64
import secrets
from collections.abc import Sequence
from pathlib import Path

import tomlkit

from auditor.config.files import ConfigError, replace_file
from auditor.config.loading import validate
from auditor.config.settings import Config
from auditor.model.base import Json
from auditor.web.urls import site_key

_PAGERDUTY_URL = "https://events.pagerduty.com/v2/enqueue"
_HEADER = "# Every key is explained in config.example.toml.\n"


def write_first_config(path: Path, urls: Sequence[str], every: str, force: bool, receiver: Json | None) -> Config:
    settings: Json = {"every": every, "force": True} if force else {"every": every}
    sites = [{"url": key, **settings} for key in dict.fromkeys(map(site_key, urls))]
    table = {"database": "auditor.db", "sites": sites} | ({"webhooks": [receiver]} if receiver else {})
    config = validate(table)
    if path.exists():
        raise ConfigError(f"{path} exists already; edit it, or name another file with --config.")
    # It may hold secrets.
    replace_file(path, _HEADER + tomlkit.dumps(table), private=True)
    return config


def receiver_table(url: str | None, webhook_format: str | None, routing_key: str | None) -> Json | None:
    """The `[[webhooks]]` table, if the options ask for one."""
    if routing_key is not None:
        if webhook_format not in (None, "pagerduty"):
            raise ConfigError("--routing-key is only for --format pagerduty.")
        return {"url": url or _PAGERDUTY_URL, "format": "pagerduty", "routing_key": routing_key}
    if webhook_format == "pagerduty":
        raise ConfigError("--format pagerduty needs --routing-key, the integration key of a PagerDuty service.")
    if not url:
        if webhook_format == "apprise":
            raise ConfigError("--format apprise needs --webhook, with a URL such as mailtos://...")
        return None
    webhook_format = webhook_format or ("apprise" if url.lower().startswith("mailto") else "json")
    table = {"url": url, "format": webhook_format}
    if webhook_format == "json":
        table["secret"] = f"whsec_{base64.b64encode(secrets.token_bytes(32)).decode()}"
    return table
