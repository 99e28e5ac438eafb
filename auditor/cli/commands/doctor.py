"""`auditor doctor`."""

from pathlib import Path

import click

from auditor.cli.options import config_option
from auditor.cli.output import columns, marked, plain, show
from auditor.cli.running import run_until_signal
from auditor.service.doctor import examine


@click.command()
@config_option
def doctor(config_path: Path) -> None:
    """Check the config, the browser, the trial, the database and the queue."""
    results = run_until_signal(examine(config_path))
    show(columns([marked(result.level, result.part), plain(result.text)] for result in results))
    raise SystemExit(int(any(result.level == "error" for result in results)))
