"""The `auditor` command. Each subcommand is a module, loaded only when it is asked for."""

import gc
from importlib import import_module
from typing import Any

import click

from auditor import __version__
from auditor.cli.failures import output_failures, refuse_undecodable, user_errors

COMMANDS = (
    "check", "token", "demo", "init", "serve", "run", "accept", "history", "diff", "export", "report",
    "share", "webhooks", "login", "worker", "doctor", "backup",
)  # fmt: skip


class _Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # Python's default has the garbage collector scan the imports' objects again and again.
        gc.set_threshold(20_000)
        return getattr(import_module(f"auditor.cli.commands.{cmd_name}"), cmd_name) if cmd_name in COMMANDS else None

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        refuse_undecodable(args)
        with output_failures():
            return super().parse_args(ctx, args)

    def invoke(self, ctx: click.Context) -> Any:
        with output_failures(), user_errors():
            return super().invoke(ctx)


@click.group(cls=_Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(__version__, prog_name="webmcp-auditor")
def main() -> None:
    """Check that agents can use a site's WebMCP tools, watch them for changes, and find out why one broke."""
