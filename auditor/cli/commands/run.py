"""`auditor run`."""

from pathlib import Path

import click
from rich.text import Text

from auditor.cli.options import config_option, json_option, log_option
from auditor.cli.output import marked, plain, print_json, show, show_table, stderr
from auditor.cli.running import run_until_signal
from auditor.config import Site, load_config
from auditor.service.run import run_once
from auditor.service.sweep.sweeper import SweepResult
from auditor.text.events import headline, rule_title
from auditor.text.sentences import count
from auditor.text.site_names import display_name


@click.command()
@config_option
@json_option
@log_option
def run(config_path: Path, as_json: bool) -> None:
    """Sweep all sites once, store the results, and send the alerts."""
    config = load_config(config_path, "sweeper")
    sweeps, faults = run_until_signal(run_once(config))
    if as_json:
        reports = (page.outage or page.report for swept in sweeps for page in swept.state.pages.values())
        pages = [report for report in reports if report]
        events = [event for swept in sweeps for event in swept.events]
        print_json({"schema": 1, "pages": pages, "events": events, "faults": faults})
    elif config.sites:
        by_site = {swept.site.key: swept for swept in sweeps}
        show_table([_row(site, by_site.get(site.key)) for site in config.sites])
    else:
        show(plain(f"{config_path} has no site. Add one under [[sites]]."))
    for fault in faults:
        stderr.print(marked("error", f"The monitor itself has a fault. {fault}"), soft_wrap=True)
    raise SystemExit(int(bool(faults)))


def _row(site: Site, swept: SweepResult | None) -> list[Text]:
    """It names the open faults, and then what else the sweep has sent."""
    name = plain(display_name(site.key, site.name), "bold")
    if swept is None:
        return [marked("not checked"), name, plain(""), plain("")]
    faults = [rule_title(finding.rule) for finding in swept.state.findings if finding.is_fault]
    news = [*faults, *(headline(event) for event in swept.events if event.type != "finding.opened")]
    tools = "" if swept.state.health == "down" else count(len(swept.state.tool_names), "tool")
    return [marked(swept.state.health), name, plain(tools), plain("; ".join(dict.fromkeys(news)))]
