"""`auditor export`."""

import csv
import json
import sys
from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from pathlib import Path

import click
from pydantic_core import to_jsonable_python

from auditor.cli.options import MOMENT, config_option
from auditor.cli.stored import History, open_history
from auditor.model.base import Json
from auditor.model.events import Event
from auditor.store import history, sites, state
from auditor.store.rows import Paging
from auditor.text.events import details, headline, label
from auditor.text.sentences import printable

Rows = Callable[[History, str, datetime | None], Iterable[Json]]
_MAX_CELL_LENGTH = 32_000


def _events(stored: History, site: str, since: datetime | None) -> Iterator[Json]:
    for row in stored.read(history.list_events, Paging(size=10**9), site, since=since).items[::-1]:
        event = Event(**row)
        yield row | {
            "site": site,
            "level": label(event),
            "summary": headline(event),
            "details": " ".join(details(event)),
        }


def _visits(stored: History, site: str, since: datetime | None) -> list[Json]:
    return stored.read(history.list_visits, site, since)


def _tools(stored: History, site: str, _: datetime | None) -> Iterator[Json]:
    for report in stored.read(state.load_state, site).reports:
        yield from ({"site": site, "page": str(report.key), **tool.model_dump()} for tool in report.tools)


def _findings(stored: History, site: str, _: datetime | None) -> Iterator[Json]:
    for finding in stored.read(state.load_state, site).findings:
        yield {"site": site, **sites.public_finding(finding), "reminder_days": finding.reminder_days}


_TABLES: dict[str, tuple[Rows, list[str]]] = {
    "events": (_events, ["timestamp", "site", "type", "level", "summary", "details", "id", "suppressed"]),
    "visits": (_visits, ["at", "site", "page", "status", "tools", "passed", "total", "milliseconds", "browser"]),
    "tools": (_tools, ["site", "page", "name", "kind", "frame", "description", "annotations", "input_schema"]),
    "findings": (_findings, ["site", "since", "severity", "rule", "message", "fix", "pages"]),
}


@click.command()
@click.argument("table", type=click.Choice(list(_TABLES), case_sensitive=False), default="events")
@config_option
@click.option(
    "--format",
    "output_format",
    type=click.Choice(["json", "csv"], case_sensitive=False),
    default="json",
    show_default=True,
    help="CSV is safe in a spreadsheet.",
)
@click.option("--site", help="Only this site.")
@click.option("--since", type=MOMENT, help="Only events or visits from this time on.")
def export(table: str, config_path: Path, output_format: str, site: str | None, since: datetime | None) -> None:
    """Print past events or visits, or today's tools or findings."""
    source, fields = _TABLES[table]
    with open_history(config_path) as stored:
        names = [stored.find_site(site)] if site else stored.read(sites.known_sites)
        rows = (to_jsonable_python(row) for name in names for row in source(stored, name, since))
        if output_format == "csv":
            _write_csv(fields, rows)
        else:
            _write_json(table, rows)


def _write_json(table: str, rows: Iterable[Json]) -> None:
    """Row by row, so that a year of visits need not fit in memory."""
    sys.stdout.write(f'{{"schema": 1, "{table}": [')
    for index, row in enumerate(rows):
        separator = ",\n" if index else "\n"
        sys.stdout.write(separator + json.dumps(row))
    sys.stdout.write("\n]}\n")


def _write_csv(fields: list[str], rows: Iterable[Json]) -> None:
    # The BOM makes Excel read UTF-8. Quotes keep a cell whole where the separator is a semicolon.
    with open(sys.stdout.fileno(), "w", encoding="utf-8-sig", newline="", closefd=False) as file:
        writer = csv.writer(file, quoting=csv.QUOTE_NONNUMERIC)
        writer.writerow(fields)
        writer.writerows([spreadsheet_cell(row[field]) for field in fields] for row in rows)


def spreadsheet_cell(value: object) -> object:
    """Text that a spreadsheet would run as a formula gets an apostrophe before it."""
    if value is None or isinstance(value, int | float):
        return value
    text = printable(value if isinstance(value, str) else json.dumps(value, ensure_ascii=False))[:_MAX_CELL_LENGTH]
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@\uff1d\uff0b\uff0d\uff20")) else text
