"""`auditor backup`."""

from pathlib import Path

import click

from auditor.cli.options import FILE, config_option
from auditor.cli.output import marked, show
from auditor.config import load_config
from auditor.store import maintenance


@click.command()
@click.argument("target", type=FILE)
@config_option
def backup(target: Path, config_path: Path) -> None:
    """Copy the database to a new file, even while it is in use."""
    maintenance.backup(load_config(config_path).database, target)
    show(marked("ok", f"Wrote {target}."))
