"""`auditor run`."""

from pathlib import Path

import click
from rich.text import Text

from auditor.cli.options import config_option, json_option, log_option
from auditor.cli.output import columns, marked, plain, print_json, show, stderr
from auditor.cli.running import run_until_signal
from auditor.config import load_config
from auditor.model.report import Severity
from auditor.service.run import run_once
from auditor.service.sweep.sweeper import SweepResult
from auditor.text.events import headline
from auditor.text.sentences import count, listing


@click.command()
@config_option
@json_option
@log_option
def run(config_path: Path, as_json: bool) -> None:
    """Sweep all sites once, store the results, and send the alerts."""
    sweeps, faults = run_until_signal(run_once(load_config(config_path, "sweeper")))
    if as_json:
        reports = (page.outage or page.report for swept in sweeps for page in swept.state.pages.values())
        pages = [report for report in reports if report]
        events = [event for swept in sweeps for event in swept.events]
        print_json({"schema": 1, "pages": pages, "events": events, "faults": faults})
    elif sweeps:
        show(columns(map(_row, sweeps)))
    elif not faults:
        show(plain(f"{config_path} has no site. Add one under [[sites]]."))
    for fault in faults:
        stderr.print(marked("error", f"The monitor itself has a fault. {fault}"), soft_wrap=True)
    raise SystemExit(int(bool(faults)))


def _row(swept: SweepResult) -> list[Text]:
    faults = [each for each in swept.state.findings if each.severity is not Severity.INFO and not each.advice]
    findings = listing(finding.rule for finding in faults)
    events = listing(map(headline, swept.events))
    tools = count(len(swept.state.tool_names), "tool")
    name = swept.site.name or swept.site.key
    return [marked(swept.state.health), plain(name, "bold"), plain(tools), plain(events or findings)]
