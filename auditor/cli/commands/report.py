"""`auditor report`."""

from datetime import datetime, timedelta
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

_DEFAULT_PERIOD = timedelta(days=30)


@click.command()
@config_option
@click.option("--tag", help="The sites that have this tag.")
@click.option("--site", help="This site, by its URL or its name.")
@click.option("--since", type=MOMENT, help="The start of the period. By default, 30 days before its end.")
@click.option("--until", type=MOMENT, default="now", help="Its end. January is --since 2027-01-01 --until 2027-02-01.")
@click.option("--title", default="", help="The heading. By default, the tag or the site's name.")
def report(
    config_path: Path, tag: str | None, site: str | None, since: datetime | None, until: datetime, title: str
) -> None:
    """Print a report for a client, as one HTML file: `auditor report --tag acme > acme.html`."""
    if bool(tag) == bool(site):
        raise click.UsageError("Give either --tag or --site, so that the report holds only one client's sites.")
    now = utcnow()
    since = since or min(until, now) - _DEFAULT_PERIOD
    if since >= now:
        raise click.UsageError("--since must be in the past.")
    if since >= until:
        raise click.UsageError("--since must be earlier than --until.")
    with open_history(config_path) as stored:
        tag = tag and find_tag(tag, stored.config)
        urls = _sites_tagged(stored, tag) if tag else [stored.find_site(site or "")]
        html = stored.read(report_html, stored.config, urls, since, until, title.strip() or tag)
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
