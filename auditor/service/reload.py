"""Noticing that the config, or its list of sites, has been edited."""

import asyncio
import contextlib
from collections.abc import AsyncIterator
from pathlib import Path

from auditor.config import Config, ConfigError, load_config
from auditor.config.loading import Role

_POLL_SECONDS = 1


class ConfigFile:
    def __init__(self, path: Path, role: Role) -> None:
        self._path, self._role = path, role
        self._seen = _stamp(path)
        self.config = self._load()
        self._seen += _stamp(self.config.sites_file)

    async def edits(self) -> AsyncIterator[Config | ConfigError]:
        """Each new config, or why it cannot be used. A file that is still being written is left to settle."""
        previous = self._seen
        while True:
            await asyncio.sleep(_POLL_SECONDS)
            now = _stamp(self._path) + _stamp(self.config.sites_file)
            if now == previous != self._seen:
                self._seen = now
                try:
                    self.config = await asyncio.to_thread(self._load)
                except ConfigError as error:
                    yield error
                else:
                    yield self.config
            previous = now

    def _load(self) -> Config:
        return load_config(self._path, self._role)


def _stamp(path: Path | None) -> tuple[int, ...]:
    with contextlib.suppress(OSError):
        if path:
            status = path.stat()
            return status.st_mtime_ns, status.st_size, status.st_ino
    return ()
