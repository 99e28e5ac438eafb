"""`auditor worker`."""

from pathlib import Path

import click

from auditor.cli.options import config_option, log_option
from auditor.cli.running import run_until_signal
from auditor.config import ConfigError
from auditor.service.collectors import require_queue_extra
from auditor.service.config_file import ConfigFile


@click.command()
@config_option
@log_option
def worker(config_path: Path) -> None:
    """Take collection jobs from the queue."""
    file = ConfigFile(config_path, "worker")
    if file.config.queue is None:
        raise ConfigError(f"{config_path} has no [queue], so there is nothing to take jobs from.")
    require_queue_extra()
    from auditor.service.queue.worker import work

    run_until_signal(work(file), service=True)
