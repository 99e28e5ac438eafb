"""Puts each edit of the config in force, or says why not."""

import logging
from collections.abc import Awaitable, Callable

from auditor.config import Config, ConfigError
from auditor.service.config_file import EDIT_NOT_IN_USE, ConfigFile
from auditor.service.faults import describe
from auditor.service.restart_keys import config_in_force, keys_needing_restart
from auditor.text.sentences import count, listing

log = logging.getLogger(__name__)


class Reloader:
    def __init__(self, file: ConfigFile, replace_config: Callable[[Config], Awaitable[None]]) -> None:
        self._file, self._replace_config = file, replace_config
        self._in_force = file.config
        self.error: str | None = None
        """Why the latest edit is not in use."""
        self.notice: str | None = None
        """Which keys of the config in force wait for a restart."""

    async def follow(self) -> None:
        async for edit in self._file.edits():
            try:
                if isinstance(edit, ConfigError):
                    raise edit
                await self._apply(edit)
            except Exception as error:
                kind, reason = describe(error, "Applying it")
                self.error = f"{EDIT_NOT_IN_USE} {reason}"
                log.error("%s", self.error, exc_info=kind == "crash")

    async def _apply(self, edited: Config) -> None:
        new = config_in_force(self._in_force, edited)
        await self._replace_config(new)
        self._in_force, self.error, self.notice = new, None, None
        if keys := keys_needing_restart(new, edited):
            self.notice = f"The config was reloaded, but a change of {listing(keys, 10)} needs a restart."
        log.info("%s", self.notice or f"The config was reloaded: {count(len(new.sites), 'site')}.")
