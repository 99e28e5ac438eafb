"""Options and kinds of argument that several commands share."""

import contextlib
import os
import re
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any

import click

from auditor.cli.logs import start_logging
from auditor.config.values import parse_duration, parse_moment
from auditor.model.base import utcnow
from auditor.web.urls import normalize_url

FILE = click.Path(dir_okay=False, path_type=Path)


class _Moment(click.ParamType[datetime]):
    name = "time"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> datetime:
        text = str(value).strip()
        with contextlib.suppress(ValueError, OverflowError):
            moment = utcnow() if text.lower() == "now" else parse_moment(text.upper())
            # Near the ends of the calendar, arithmetic on a time overflows.
            if 1000 <= moment.year < 9000:
                return moment
        try:
            return utcnow() - parse_duration(text.lower().removesuffix("ago"))
        except ValueError:
            self.fail(f"{text!r} is not a time; write 2027-03-30, 2027-03-30T14:00 (UTC), or 7d for a week ago")


class _Duration(click.ParamType[timedelta]):
    name = "duration"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> timedelta:
        try:
            return parse_duration(value)
        except ValueError as error:
            self.fail(str(error))


class Url(click.ParamType[str]):
    name = "url"

    def __init__(self, for_a_file: str = "") -> None:
        """`for_a_file` is the advice to someone who gives a file, whose name replaces its `{}`."""
        self._for_a_file = for_a_file

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> str:
        if self._for_a_file and _names_a_file(value):
            raise click.UsageError(f"{value!r} names a file, not a site. {self._for_a_file.format(value)}", ctx)
        try:
            return normalize_url(value)
        except ValueError as error:
            raise click.UsageError(str(error), ctx) from None


def _names_a_file(typed: str) -> bool:
    """`list.txt` is a valid host name, but no top-level domain is named like these suffixes."""
    has_file_suffix = re.fullmatch(r"(\.{0,2}/.*|[^/]+)\.(txt|csv|tsv|xlsx?|json|toml)", typed, re.IGNORECASE)
    # Path.is_file raises for a name that is too long.
    return bool(has_file_suffix) or os.path.isfile(typed)  # noqa: PTH113


MOMENT = _Moment()
DURATION = _Duration()
config_option = click.option(
    "--config",
    "config_path",
    type=FILE,
    default="config.toml",
    envvar="AUDITOR_CONFIG",
    show_default=True,
    help="The config file.",
)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
log_option = click.option(
    "--log-format",
    type=click.Choice(["text", "json"], case_sensitive=False),
    default="text",
    envvar="AUDITOR_LOG_FORMAT",
    expose_value=False,
    callback=lambda _context, _option, value: start_logging(as_json=value == "json"),
    help="How logs are written to standard error.",
)
