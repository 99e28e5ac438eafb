"""The `auditor` command. Each subcommand is a module, loaded only when it is asked for."""

import sys
from importlib import import_module
from io import TextIOWrapper
from typing import Any, cast

import click

from auditor import __version__
from auditor.model.base import AuditorError
from auditor.text.sentences import printable

COMMANDS = (
    "check", "token", "demo", "init", "serve", "run", "accept", "history", "diff", "export", "report",
    "share", "webhooks", "login", "worker", "doctor", "backup",
)  # fmt: skip


class _CommandError(click.ClickException):
    exit_code = 2


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        return getattr(import_module(f"auditor.cli.commands.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except AuditorError as error:
            raise _CommandError("\n".join(map(printable, str(error).splitlines()))) from None


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="webmcp-auditor")
def main() -> None:
    """Check that agents can use a site's WebMCP tools, watch them for changes, and find out why one broke."""
    # A terminal that is not UTF-8 cannot show our check marks, or some letters of a site's text.
    cast(TextIOWrapper, sys.stdout).reconfigure(errors="replace")
