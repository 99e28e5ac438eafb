"""`auditor share`."""

import asyncio
from pathlib import Path

import click

from auditor.cli.options import config_option
from auditor.cli.output import plain, show, stderr
from auditor.config import Config, load_config
from auditor.config.lookup import find_tag
from auditor.model.base import utcnow
from auditor.store import Store, shares
from auditor.text.sentences import count
from auditor.web.urls import host_of, is_local
from dashboards.addresses import share_path


@click.command()
@click.argument("tag")
@config_option
@click.option("--revoke", is_flag=True, help="End every link to this tag, at once.")
def share(tag: str, config_path: Path, revoke: bool) -> None:
    """Print a read-only link to the sites that have a tag. It needs no password."""
    config = load_config(config_path)
    if revoke:
        _revoke(config, tag.strip().lower())
    else:
        _create(config, find_tag(tag, config))


def _create(config: Config, tag: str) -> None:
    with Store(config.database) as store:
        key = asyncio.run(store.write(shares.create_share, tag, utcnow()))
    click.echo(config.dashboard.base_url + share_path(key))
    sites = count(sum(tag in site.tags for site in config.sites), "site")
    stderr.print(plain(f"Anyone with this link can read the {sites} tagged {tag}. It is not shown again.", "dim"))
    if is_local(host_of(config.dashboard.base_url)):
        stderr.print(plain("It works only on this machine. Set [dashboard] url to the public address.", "yellow"))


def _revoke(config: Config, tag: str) -> None:
    """The tag need not be in the config any more."""
    with Store(config.database, create=False) as store:
        revoked = asyncio.run(store.write(shares.revoke_shares, tag))
    if not revoked:
        raise click.UsageError(f"There is no link to the tag {tag!r}.")
    show(plain(f"Revoked {count(revoked, 'link')} to {tag}."))
