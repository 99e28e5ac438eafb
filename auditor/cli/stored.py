"""What the commands that read history share."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

import click
from sqlite_utils import Database

from auditor.config import load_config
from auditor.config.values import suggestion
from auditor.parsing.urls import normalize_url, site_key
from auditor.store import Store, sites

P = ParamSpec("P")
T = TypeVar("T")


class History:
    def __init__(self, store: Store) -> None:
        self._store = store

    def read(self, query: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return asyncio.run(self._store.read(query, *args, **kwargs))

    def site(self, typed: str) -> str:
        """The stored site that a person means. Without a scheme, either will do."""
        return match_site(typed, self.read(sites.known_sites), "has no history")


def match_site(typed: str, known: list[str], complaint: str) -> str:
    try:
        name = site_key(normalize_url(typed))
    except ValueError as error:
        raise click.UsageError(str(error)) from None
    spellings = (
        [name]
        if "://" in typed
        else [name, f"http://{name.partition('://')[2]}", f"https://{name.partition('://')[2]}"]
    )
    if found := next((each for each in spellings if each in known), None):
        return found
    raise click.UsageError(f"{name} {complaint}{suggestion(name, known) or '.'}")


@contextlib.contextmanager
def open_history(config_path: Path) -> Iterator[History]:
    with Store(load_config(config_path).database, create=False) as store:
        yield History(store)
