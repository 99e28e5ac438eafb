"""A browser's temporary folder. It is removed even if the browser is killed, or we are."""

import contextlib
import shutil
import tempfile
from pathlib import Path

from filelock import FileLock

_PREFIX = "webmcp-browser-"


class TemporaryFolder:
    """It holds a lock while it is in use. The system frees that lock when its process dies."""

    def __init__(self) -> None:
        _remove_abandoned()
        self.path = Path(tempfile.mkdtemp(prefix=_PREFIX))
        self._lock = FileLock(self.path / "lock")
        self._lock.acquire()
        (self.path / "in-use").touch()

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)
        self._lock.release()


def _remove_abandoned() -> None:
    # A folder without this mark is being made, and is not locked yet.
    for mark in Path(tempfile.gettempdir()).glob(f"{_PREFIX}*/in-use"):
        with contextlib.suppress(OSError), FileLock(mark.with_name("lock"), blocking=False):
            shutil.rmtree(mark.parent)
