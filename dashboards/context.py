"""What a handler is given. A handler reaches the database only through `read`, which applies a shared link's scope."""

from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass
from typing import Concatenate, ParamSpec, TypeVar

from aiohttp import web
from sqlite_utils import Database

from auditor.store import Store
from auditor.store.scope import Scope, within
from dashboards.addresses import Address
from dashboards.controls import Controls

P = ParamSpec("P")
T = TypeVar("T")


@dataclass(frozen=True)
class Context:
    request: web.Request
    address: Address
    path_values: Mapping[str, str]
    """What the route's placeholders matched, such as `slug`."""
    controls: Controls
    _store: Store
    scope: Scope | None = None
    """Set when the request came through a shared link."""

    @property
    def query(self) -> Mapping[str, str]:
        return self.request.query

    @property
    def is_shared(self) -> bool:
        return self.scope is not None

    async def read(self, query: Callable[Concatenate[Database, P], T], /, *args: P.args, **kwargs: P.kwargs) -> T:
        if self.scope:
            return await self._store.read(within, self.scope, lambda db: query(db, *args, **kwargs))
        return await self._store.read(query, *args, **kwargs)


Handler = Callable[[Context], Awaitable[web.StreamResponse]]
