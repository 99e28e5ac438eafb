"""Notices that the config, or its list of sites, has been edited."""

import asyncio
import contextlib
import itertools
from collections.abc import AsyncIterator
from pathlib import Path

from auditor.config import Config, ConfigError, load_config
from auditor.config.loading import Role

EDIT_NOT_IN_USE = "The edited config is not in use, and the old one keeps running."
POLL_SECONDS = 1.0
_POLLS_BETWEEN_RETRIES = 3


class ConfigFile:
    def __init__(self, path: Path, role: Role) -> None:
        self._path = path
        self._role = role
        self._loaded_version = _version(path)
        self.config = load_config(path, role)
        """The latest version of the file that was valid."""
        self._loaded_version += _version(self.config.sites_file)

    async def edits(self) -> AsyncIterator[Config | ConfigError]:
        """Each new config, or why it cannot be used. A file is read once it has stopped changing."""
        previous, problem = self._loaded_version, None
        for poll in itertools.count():
            await asyncio.sleep(POLL_SECONDS)
            current = _version(self._path) + _version(self.config.sites_file)
            is_settled, previous = current == previous, current
            is_edited = current != self._loaded_version
            # A broken config may be fixed in any file that it names, such as a list that did not exist yet.
            is_retry = problem is not None and poll % _POLLS_BETWEEN_RETRIES == 0
            if not (is_settled and (is_edited or is_retry)):
                continue
            self._loaded_version = current
            try:
                self.config = await asyncio.to_thread(load_config, self._path, self._role)
            except Exception as error:
                refusal = error if isinstance(error, ConfigError) else self._unexpected(error)
                if is_edited or str(refusal) != problem:
                    problem = str(refusal)
                    yield refusal
            else:
                problem = None
                yield self.config

    def _unexpected(self, error: Exception) -> ConfigError:
        # The text of an unexpected exception may quote a secret.
        return ConfigError(f"{self._path}: reading it failed with {type(error).__name__}; undo the last edit")


def _version(path: Path | None) -> tuple[int, ...]:
    """Changes whenever the file is written or replaced."""
    with contextlib.suppress(OSError):
        if path:
            status = path.stat()
            return status.st_mtime_ns, status.st_size, status.st_ino
    return ()
