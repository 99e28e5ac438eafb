"""`auditor diff`."""

from datetime import datetime
from pathlib import Path

import click

from auditor.cli.options import MOMENT, config_option, json_option
from auditor.cli.output import plain, print_json, show, show_changes
from auditor.cli.stored import open_history
from auditor.diff.tools import across_pages, page_changes
from auditor.model.policy import Ignores
from auditor.store.history import first_sweep, tools_at


@click.command()
@click.argument("site")
@click.argument("start", type=MOMENT, metavar="FROM")
@click.argument("end", type=MOMENT, metavar="[TO]", default="now")
@config_option
@json_option
def diff(site: str, start: datetime, end: datetime, config_path: Path, as_json: bool) -> None:
    """Compare a site's tools at two times, as in `auditor diff shop.example 7d`."""
    if start > end:
        raise click.UsageError("FROM is later than TO.")
    with open_history(config_path) as stored:
        site_key = stored.find_site(site)
        first = stored.read(first_sweep, site_key)
        if first is None or first > end:
            raise click.UsageError(f"{site_key} had not been swept by {end:%Y-%m-%d %H:%M:%S} UTC.")
        start = max(start, first)
        before, after = (stored.read(tools_at, site_key, moment) for moment in (start, end))
    changes = across_pages(
        {page: page_changes(before[page], after[page], Ignores(), {}) for page in before if page in after}
    )
    if as_json:
        print_json({"schema": 1, "site": site_key, "from": start, "to": end, "changes": changes})
        return
    show(plain(f"{site_key} from {start:%Y-%m-%d %H:%M:%S} to {end:%Y-%m-%d %H:%M:%S} UTC", "bold"))
    show_changes(changes)
    for page in sorted(before.keys() ^ after.keys(), key=str):
        show(plain(f"Not watched at both times: {page}", "dim"))
    if not changes:
        show(plain("No tool changed."))
