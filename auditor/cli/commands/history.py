"""`auditor history`."""

from datetime import datetime
from pathlib import Path

import click

from auditor.cli.options import MOMENT, config_option, json_option
from auditor.cli.output import columns, marked, plain, print_json, show
from auditor.cli.stored import open_history
from auditor.model.events import Event
from auditor.store.changes import EventFilter, list_events
from auditor.store.rows import Paging
from auditor.text.events import details, headline, label, source_name


@click.command()
@click.argument("site", required=False)
@config_option
@click.option("--since", type=MOMENT, help="Only from this time on, such as 2027-01-31 or 7d.")
@click.option("--limit", type=click.IntRange(1, 10**6), default=50, show_default=True, help="How many events at most.")
@json_option
def history(site: str | None, config_path: Path, since: datetime | None, limit: int, as_json: bool) -> None:
    """List what changed, on one site or all, the newest first."""
    with open_history(config_path) as stored:
        found = stored.read(list_events, EventFilter(site and stored.find_site(site), since=since), Paging(size=limit))
    if as_json:
        print_json({"schema": 1, "events": found.items})
        return
    for row in found.items:
        event = Event(**row)
        source = source_name(event.site, row["site_name"])
        note = f" ({event.suppressed}, not sent)" if event.suppressed else ""
        title = plain(f"{source}: {headline(event)}{note}", "bold")
        show(columns([[plain(f"{event.timestamp:%Y-%m-%d %H:%M:%S} UTC", "dim"), marked(label(event)), title]]))
        show(columns([[plain(line)] for line in details(event)], 4))
    if found.more or not found.items:
        show(
            plain("There are more events; raise --limit." if found.more else "Nothing has changed in that time.", "dim")
        )
