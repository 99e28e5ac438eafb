"""What the commands that read history share."""

import asyncio
import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Concatenate, ParamSpec, TypeVar

from sqlite_utils import Database

from auditor.config import Config, load_config
from auditor.config.lookup import find_site_key
from auditor.store import Store, sites

P = ParamSpec("P")
T = TypeVar("T")


class History:
    """Runs queries for a command that has no event loop."""

    def __init__(self, config: Config, store: Store) -> None:
        self.config, self._store = config, store

    def read(self, query: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        return asyncio.run(self._store.read(query, *args, **kwargs))

    def find_site(self, typed: str) -> str:
        """The key of the stored site that has this name or URL."""
        return find_site_key(typed, self.config.sites, self.read(sites.known_sites), "has no history")


@contextlib.contextmanager
def open_history(config_path: Path) -> Iterator[History]:
    config = load_config(config_path)
    with Store(config.database, create=False) as store:
        yield History(config, store)
