"""`auditor report`."""

from datetime import datetime
from pathlib import Path

import click

from auditor.cli.options import MOMENT, config_option
from auditor.cli.output import plain, stderr
from auditor.cli.stored import History, open_history
from auditor.config.lookup import find_tag
from auditor.model.base import utcnow
from auditor.store import sites
from auditor.text.sentences import listing
from dashboards.report.document import report_html


@click.command()
@config_option
@click.option("--tag", help="The sites that have this tag.")
@click.option("--site", help="This site, by its URL or its name.")
@click.option("--since", type=MOMENT, default="30d", show_default=True, help="The start of the period.")
def report(config_path: Path, tag: str | None, site: str | None, since: datetime) -> None:
    """Print a report for a client, as one HTML file: `auditor report --tag acme > acme.html`."""
    if bool(tag) == bool(site):
        raise click.UsageError("Give either --tag or --site, so that the report holds only one client's sites.")
    now = utcnow()
    if since >= now:
        raise click.UsageError("--since must be in the past.")
    with open_history(config_path) as stored:
        title = find_tag(tag, stored.config) if tag else None
        urls = _sites_tagged(stored, title) if title else [stored.find_site(site or "")]
        html = stored.read(report_html, stored.config, urls, since, now, title)
    # As bytes, because the file says that it is UTF-8 whatever the terminal's encoding is.
    click.echo(html.encode())


def _sites_tagged(stored: History, tag: str) -> list[str]:
    """By the config, which is newer than the database if a site has moved to another client."""
    urls = [site.key for site in stored.config.sites if tag in site.tags]
    unknown = sorted(set(urls) - set(stored.read(sites.known_sites)))
    if len(unknown) == len(urls):
        raise click.UsageError(f"No site with the tag {tag!r} has been swept yet. Run `auditor run` first.")
    if unknown:
        stderr.print(plain(f"Left out, because they have not been swept yet: {listing(unknown)}.", "yellow"))
    return urls
