"""`auditor export`."""

import json
import sys
from collections.abc import Iterable
from datetime import datetime
from pathlib import Path

import click

from auditor.cli.options import MOMENT, config_option
from auditor.cli.output import print_csv
from auditor.cli.stored import open_history
from auditor.model.base import Json
from auditor.store import sites
from auditor.store.exports import TABLES, rows_of_site


@click.command()
@click.argument("table", type=click.Choice(list(TABLES), case_sensitive=False), default="events")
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
    with open_history(config_path) as stored:
        keys = [stored.find_site(site)] if site else stored.read(sites.known_sites)
        rows = (row for key in keys for row in stored.read(rows_of_site, TABLES[table], key, since))
        if output_format == "csv":
            # As a site list writes them.
            print_csv(TABLES[table].columns, (row | {"tags": ", ".join(row["tags"])} for row in rows))
        else:
            _print_json(table, rows)


def _print_json(table: str, rows: Iterable[Json]) -> None:
    """Row by row, so that a year of visits need not fit in memory."""
    sys.stdout.write(f'{{"schema": 1, "{table}": [')
    for index, row in enumerate(rows):
        separator = ",\n" if index else "\n"
        sys.stdout.write(separator + json.dumps(row))
    sys.stdout.write("\n]}\n")
