"""Writing to the terminal. Text from sites and users goes through `plain`, so it cannot control the terminal."""

import sys
from collections.abc import Iterable, Sequence
from io import TextIOWrapper
from typing import cast

import click
from pydantic_core import to_json
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from auditor.model.base import Json
from auditor.model.events import ToolChange
from auditor.text.spreadsheet import write_csv
from auditor.text.terminal import safe_text

# Each level has a mark as well as a colour, for readers who see no colour.
_MARKS_AND_STYLES = {
    **dict.fromkeys(("error", "breaking", "down", "fail", "failed"), ("✗", "bold red")),
    **dict.fromkeys(("warning", "review", "stale", "pending"), ("!", "bold yellow")),
    **dict.fromkeys(("healthy", "pass", "resolved", "delivered", "ok"), ("✓", "bold green")),
}


class _Console(Console):
    def on_broken_pipe(self) -> None:
        """Rich would exit 1, which means that a check failed."""
        raise BrokenPipeError


stdout = _Console(highlight=False, markup=False, emoji=False)
stderr = _Console(highlight=False, markup=False, emoji=False, stderr=True)


def plain(text: object, style: str = "") -> Text:
    return Text(safe_text(str(text)), style=style, overflow="fold")


def marked(level: str, text: str | None = None) -> Text:
    mark, style = _MARKS_AND_STYLES.get(level, ("·", "cyan"))
    return plain(f"{mark} {level if text is None else text}".strip(), style)


def columns(rows: Iterable[Sequence[RenderableType]], indent: int = 0) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    for row in rows:
        while len(grid.columns) < len(row):
            grid.add_column(overflow="fold")
        grid.add_row(*row)
    return Padding(grid, (0, 0, 0, indent), expand=False)


def show(*parts: RenderableType) -> None:
    with stdout.capture() as capture:
        for part in parts:
            stdout.print(part)
    # A table pads its cells, which leaves spaces at the ends of lines.
    sys.stdout.write("\n".join(line.rstrip(" ") for line in capture.get().split("\n")))
    sys.stdout.flush()


def show_verbatim(lines: Iterable[str], indent: int = 0) -> None:
    """Without wrapping, so that the lines can be copied."""
    for line in lines:
        stdout.print(Text(" " * indent + safe_text(line) if line else ""), soft_wrap=True)


def show_table(rows: Sequence[Sequence[Text]]) -> None:
    """A line for each row, however narrow the terminal, so that no address is split."""
    widths = [max(cell.cell_len for cell in column) for column in zip(*rows, strict=True)]
    for row in rows:
        line = Text("  ").join(cell + " " * (width - cell.cell_len) for cell, width in zip(row, widths, strict=True))
        line.rstrip()
        stdout.print(line, soft_wrap=True)


def show_changes(changes: Sequence[ToolChange]) -> None:
    for change in changes:
        lines = [each.summary for each in change.differences] or [change.summary]
        show(marked(change.impact) + plain(f" {change.tool} {change.kind}", "bold not red not yellow"))
        rows = [[plain(line)] for line in lines]
        rows.append([plain(f"on {', '.join(map(str, change.pages))}", "dim")])
        show(columns(rows, indent=4))


def print_csv(names: Sequence[str], rows: Iterable[Json]) -> None:
    cast(TextIOWrapper, sys.stdout).reconfigure(encoding="utf-8", errors="replace", newline="")
    write_csv(sys.stdout, names, rows)


def print_json(data: object) -> None:
    # The escape keeps the value the same, and keeps GitHub's runner from reading it as a command.
    click.echo(to_json(data, indent=2, ensure_ascii=True).replace(b"##[", rb"#\u0023["))
