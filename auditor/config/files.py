"""Reading and writing the files that a user names."""

import contextlib
import os
import tempfile
from collections.abc import Iterator
from pathlib import Path

from auditor.model.base import AuditorError
from auditor.text.sentences import clip

MAX_BYTES = 32 * 2**20


class ConfigError(AuditorError):
    """The text names the file, and the key or line."""


@contextlib.contextmanager
def file_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise ConfigError(f"{clip(str(path), 200)}: {error.strerror}") from None


def read_bytes(path: Path) -> bytes:
    with file_errors(path), path.open("rb") as file:
        content = file.read(MAX_BYTES + 1)
    if len(content) > MAX_BYTES:
        raise ConfigError(f"{path}: larger than {MAX_BYTES // 2**20} MB")
    return content


def read_text(path: Path) -> str:
    try:
        return read_bytes(path).decode("utf-8-sig")
    except UnicodeDecodeError:
        raise ConfigError(f"{path}: not UTF-8 text; save it as UTF-8 (in a spreadsheet, as CSV UTF-8)") from None


def replace_file(path: Path, text: str, *, private: bool = False) -> None:
    """Writes the whole file or, as on a full disk, leaves what was there. Only its owner may read a private file."""
    target = Path(os.path.realpath(path))
    if target.exists() and not target.is_file():
        raise ConfigError(f"{path}: not a regular file")
    with file_errors(path), tempfile.TemporaryDirectory(dir=target.parent) as folder:
        partial = Path(folder) / "partial"
        partial.touch(0o600 if private else 0o666)
        partial.write_text(text, "utf-8")
        partial.replace(target)
