"""Writing to the terminal. Text from sites and users goes through `plain`, so it can neither style nor steer it."""

from collections.abc import Iterable, Sequence

import click
from pydantic_core import to_json
from rich.console import Console, RenderableType
from rich.padding import Padding
from rich.table import Table
from rich.text import Text

from auditor.model.events import ToolChange
from auditor.text import printable

# Nothing is told by colour alone: each level has a mark too.
_LOOKS = {
    **dict.fromkeys(("error", "breaking", "down", "fail", "failed"), ("✗", "bold red")),
    **dict.fromkeys(("warning", "review", "stale", "pending"), ("!", "bold yellow")),
    **dict.fromkeys(("healthy", "pass", "resolved", "delivered", "ok"), ("✓", "bold green")),
}

stdout = Console(highlight=False, markup=False, emoji=False)
stderr = Console(highlight=False, markup=False, emoji=False, stderr=True)


def plain(text: object, style: str = "") -> Text:
    return Text(printable(str(text)), style=style, overflow="fold")


def marked(level: str, text: str | None = None) -> Text:
    mark, style = _LOOKS.get(level, ("·", "cyan"))
    return plain(f"{mark} {level if text is None else text}".strip(), style)


def columns(rows: Iterable[Sequence[RenderableType]], indent: int = 0) -> RenderableType:
    grid = Table.grid(padding=(0, 2))
    for row in rows:
        while len(grid.columns) < len(row):
            grid.add_column(overflow="fold")
        grid.add_row(*row)
    return Padding(grid, (0, 0, 0, indent), expand=False)


def show(*parts: RenderableType) -> None:
    for part in parts:
        stdout.print(part)


def show_changes(changes: Sequence[ToolChange]) -> None:
    for change in changes:
        lines = [each.summary for each in change.differences] or [change.summary]
        show(marked(change.impact) + plain(f" {change.tool} {change.kind}", "bold not red not yellow"))
        show(
            columns([[plain(line)] for line in lines] + [[plain(f"on {', '.join(map(str, change.pages))}", "dim")]], 4)
        )


def print_json(data: object) -> None:
    click.echo(to_json(data, indent=2, ensure_ascii=True))
