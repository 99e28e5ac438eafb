"""Turning what can go wrong in any command into one line and an exit code."""

import contextlib
import errno
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from io import TextIOWrapper
from typing import IO, Any, cast

import click

from auditor.model.base import AuditorError
from auditor.text.sentences import clip, printable

_CANNOT_WRITE = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG, errno.EIO, errno.EBADF)


class CommandError(click.ClickException):
    exit_code = 2

    def show(self, file: IO[Any] | None = None) -> None:
        try:
            super().show(file)
        except OSError:
            # The exit code must still tell it.
            _discard(sys.stderr)


def refuse_undecodable(arguments: Sequence[str]) -> None:
    for argument in map(str, arguments):
        try:
            argument.encode()
        except UnicodeEncodeError:
            shown = printable(os.fsencode(argument).decode(errors="backslashreplace"))
            raise CommandError(f"The argument {clip(shown, 80)} is not UTF-8 text.") from None


@contextlib.contextmanager
def user_errors() -> Iterator[None]:
    """Our own errors, and what the system says of a named file."""
    try:
        yield
    except AuditorError as error:
        raise CommandError("\n".join(map(printable, str(error).splitlines()))) from None
    except OSError as error:
        if error.filename is None:
            raise
        raise CommandError(f"{clip(printable(str(error.filename)), 200)}: {error.strerror}") from None


@contextlib.contextmanager
def output_failures() -> Iterator[None]:
    """A full disk is an error. A reader that has left, as `head` does, ends the command quietly."""
    if sys.stdout is None:
        raise CommandError("Standard output is closed. To discard it, send it to /dev/null.")
    # A terminal that is not UTF-8 cannot show our check marks, or some letters of a site's text.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="replace")
    try:
        try:
            yield
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        _discard(sys.stdout)
        raise SystemExit(128 + signal.SIGPIPE) from None
    except OSError as error:
        if error.errno not in _CANNOT_WRITE:
            raise
        _discard(sys.stdout)
        raise CommandError(f"The output could not be written: {error.strerror}.") from None


def _discard(stream: IO[str]) -> None:
    """Otherwise Python would try to write what is buffered when it exits, and fail again."""
    os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())
