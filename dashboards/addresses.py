"""The parts of a request's path: the proxy's prefix, a shared link's key, and the route."""

import re
from dataclasses import dataclass

_SHARED = re.compile(r"/share/(?P<key>[^/]+)(?P<route>.*)")


@dataclass(frozen=True)
class Address:
    route: str
    """The path below the dashboard's root, or below a shared link. Empty if the closing slash is missing."""
    share_key: str | None = None

    @property
    def is_api(self) -> bool:
        return self.route.startswith("/api/")

    @property
    def root(self) -> str:
        """The relative link to the first page. Every link is relative, so pages work under any prefix."""
        depth = self.route.count("/") - 1
        return "../" * depth if depth > 0 else "./"

    @property
    def section(self) -> str:
        return self.route[1:].partition("/")[0] or "sites"


def possible_addresses(path: str, prefix: str) -> list[Address]:
    """A proxy may pass its prefix on or strip it, so a path that starts with the prefix can be read in two ways."""
    paths = [path.removeprefix(prefix), path] if prefix and f"{path}/".startswith(f"{prefix}/") else [path]
    return [_address(each) for each in paths]


def share_path(key: str) -> str:
    return f"share/{key}/"


def _address(path: str) -> Address:
    shared = _SHARED.fullmatch(path)
    return Address(shared["route"], shared["key"]) if shared else Address(path)
