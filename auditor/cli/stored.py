"""What the commands that read history share."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import click
from sqlite_utils import Database

from auditor.config import Config, load_config
from auditor.config.values import suggestion
from auditor.parsing.urls import normalize_url, site_key
from auditor.store import Store, sites
from auditor.text import listing

P = ParamSpec("P")
T = TypeVar("T")


class History:
    def __init__(self, config: Config, store: Store) -> None:
        self.config, self._store = config, store

    def read(self, query: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return asyncio.run(self._store.read(query, *args, **kwargs))

    def site(self, typed: str) -> str:
        """The stored site that a person means, by its name or its URL. Without a scheme, either will do."""
        named = [
            site.key for site in self.config.sites if site.name and site.name.casefold() == typed.strip().casefold()
        ]
        if len(named) > 1:
            raise click.UsageError(f"Several sites have that name. Give one of their URLs: {listing(named)}.")
        return match_site(named[0] if named else typed, self.read(sites.known_sites), "has no history")


def match_site(typed: str, known: list[str], complaint: str) -> str:
    try:
        url = site_key(normalize_url(typed))
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    spellings = [url]
    if "://" not in typed:
        spellings += [f"{scheme}://{url.partition('://')[2]}" for scheme in ("http", "https")]
    if found := next((each for each in spellings if each in known), None):
        return found
    raise click.UsageError(f"{url} {complaint}{suggestion(url, known) or '.'}")


def match_tag(typed: str, config: Config) -> str:
    tag, known = typed.strip().lower(), {tag for site in config.sites for tag in site.tags}
    if tag not in known:
        raise click.UsageError(f"No site has the tag {tag!r}{suggestion(tag, known) or '.'}")
    return tag


@contextlib.contextmanager
def open_history(config_path: Path) -> Iterator[History]:
    config = load_config(config_path)
    with Store(config.database, create=False) as store:
        yield History(config, store)
