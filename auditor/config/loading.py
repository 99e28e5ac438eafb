"""From a file to a `Config`, with errors that name the file and the key."""

import tomllib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Literal

from pydantic import ValidationError
from pydantic_core import ErrorDetails

from auditor.config.files import ConfigError, read_text
from auditor.config.settings import Config
from auditor.config.site_list import read_site_list
from auditor.config.steps import scenario_and_step
from auditor.config.values import Secret, Section, UnknownKeyError
from auditor.model.base import Json
from auditor.web.urls import site_key

Location = Sequence[str | int]
Role = Literal["reader", "checker", "sender", "worker", "sweeper", "server"]
_SECRETS_BY_ROLE: dict[Role, tuple[str, ...]] = {
    "reader": (),
    "checker": ("network", "sites"),
    "sender": ("network", "webhooks"),
    "worker": ("network", "sites", "queue"),
    "sweeper": ("network", "sites", "queue", "webhooks", "heartbeat_url"),
    "server": ("network", "sites", "queue", "webhooks", "heartbeat_url", "dashboard"),
}
_MAX_ERRORS = 10
_PLAIN_MESSAGES = {
    "missing": "this key is required",
    "list_type": "this must be a list; a list of tables is headed by [[double brackets]]",
    "model_type": "this must be a table",
    "string_type": "this must be text in quotes",
}


def load_config(path: Path, role: Role = "reader") -> Config:
    """Reads a config. The environment must hold the secrets that this role uses, and need hold no other."""
    if not path.exists():
        raise ConfigError(f"{path}: no such file; `auditor init URL` writes one")
    try:
        table = tomllib.loads(text := read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise ConfigError(f"{path}: not valid TOML: {error}{_syntax_hint(text)}") from None
    # Editors empty a file while they save it. A monitor would drop every site, and the dashboard's password.
    if not table and role in ("worker", "sweeper", "server"):
        raise ConfigError(f"{path} is empty. To watch no site, write sites = [].")
    # Without the sites first, so that a fault in [defaults] is reported once, and not for each site.
    shared = validate(table | {"sites": [], "webhooks": []}, path)
    sites = table.get("sites", [])
    if isinstance(sites, list):
        sites = [{"url": site} if isinstance(site, str) else site for site in sites]
        configured = validate({"sites": [_only_url(site) for site in sites]}, path).sites_by_key
        listed = read_site_list(shared.sites_file) if shared.sites_file else []
        sites += [site for site in listed if site_key(site["url"]) not in configured]
        sites = [_with_defaults(site, table.get("defaults", {})) for site in sites]
    config = validate(table | {"sites": sites}, path)
    for key in _SECRETS_BY_ROLE[role]:
        # With a queue, only the workers log in to sites.
        if key == "sites" and config.queue and role in ("sweeper", "server"):
            continue
        require_secrets(getattr(config, key), str(path), [key])
    return config


def require_secrets(value: object, source: str, location: Location = ()) -> None:
    """Raises unless the environment has each variable that the secrets in `value` name."""
    for place, secret in secrets_in(value, location):
        if secret.unset:
            raise ConfigError(f"{source}: {_key(place)}: the environment variable {secret.unset[0]} is not set")


def validate(table: Json, path: Path | None = None) -> Config:
    try:
        return Config.model_validate(table, context={"folder": path.parent if path else Path()})
    except ValidationError as invalid:
        lines = (": ".join(filter(None, (str(path or ""), *_explain(error, table)))) for error in invalid.errors())
        raise ConfigError("\n".join(list(lines)[:_MAX_ERRORS])) from None


def secrets_in(value: object, location: Location = ()) -> Iterator[tuple[Location, Secret]]:
    if isinstance(value, Secret):
        yield location, value
    elif isinstance(value, Section | dict):
        for key, child in dict(value).items():
            yield from secrets_in(child, (*location, key))
    elif isinstance(value, list):
        for index, child in enumerate(value):
            yield from secrets_in(child, (*location, index))


def _with_defaults(site: Json, defaults: Json) -> Json:
    replaced = {"every", "cron"} if site.keys() & {"every", "cron"} else set()
    return {key: value for key, value in defaults.items() if key not in replaced} | site


def _only_url(site: Json) -> Json:
    return {"url": site["url"]} if isinstance(site, dict) and "url" in site else site


def _explain(error: ErrorDetails, table: Json) -> tuple[str, str]:
    cause = error.get("ctx", {}).get("error")
    location = (*error["loc"], cause.key) if isinstance(cause, UnknownKeyError) else error["loc"]
    message = str(cause) if isinstance(cause, ValueError) else _PLAIN_MESSAGES.get(error["type"], error["msg"])
    step = scenario_and_step(table, location)
    return _key(location) + (f" ({step})" if step else ""), message


def _key(location: Location) -> str:
    """Like `sites[2].every`, counted from 1 as people count tables."""
    parts = (f"[{part + 1}]" if isinstance(part, int) else f".{part}" for part in location if part != "[key]")
    return "".join(parts).removeprefix(".")


def _syntax_hint(text: str) -> str:
    if "“" in text or "”" in text:
        return '; use straight quotes ("), not curly ones'
    if text.lstrip().startswith("```"):
        return "; remove the lines of backticks around it"
    if "\r" in text and "\n" not in text:
        return "; save it with LF or CRLF line endings"
    if "\u00a0" in text:
        return "; it holds a no-break space"
    return "; write a path with backslashes in 'single quotes'" if "\\" in text else ""
