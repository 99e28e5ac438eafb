"""`auditor accept`."""

import asyncio
from collections.abc import Sequence
from pathlib import Path

import click

from auditor.alerts.sender import Sender
from auditor.cli.options import config_option
from auditor.cli.output import plain, show
from auditor.cli.stored import History
from auditor.config import load_config
from auditor.config.values import suggestion
from auditor.model.state import SiteState
from auditor.service import incidents
from auditor.store import Store
from auditor.store.state import load_state
from auditor.text.sentences import listing


@click.command()
@click.argument("site")
@click.argument("tools", nargs=-1, metavar="[TOOL]...")
@config_option
def accept(site: str, tools: tuple[str, ...], config_path: Path) -> None:
    """Accept that these tools, or all lost tools of a site, are gone on purpose."""
    config = load_config(config_path, "sender")
    with Store(config.database, create=False) as store:
        history = History(config, store)
        site_key = history.find_site(site)
        state = history.read(load_state, site_key)
        names = [_lost_tool(typed, state, site_key) for typed in tools]
        accepted = asyncio.run(incidents.accept(store, config, site_key, names))
        if accepted:
            show(plain(f"Accepted the loss of {listing(accepted, 50)} on {site_key}."))
            asyncio.run(Sender(store, config).flush())
        else:
            show(plain(f"{site_key} has no lost tool to accept.{_explained_losses(state)}"))


def _lost_tool(typed: str, state: SiteState, site_key: str) -> str:
    """Letter case matters only where two lost tools differ in nothing else."""
    lost = _lost_names(state)
    matches = [typed] if typed in lost else [name for name in lost if name.lower() == typed.strip().lower()]
    if len(matches) == 1:
        return matches[0]
    hint = suggestion(typed, lost) or (f". Its lost tools are {listing(lost, 10)}." if lost else ".")
    raise click.UsageError(f"{site_key} has not lost a tool named {typed!r}{hint}")


def _lost_names(state: SiteState) -> Sequence[str]:
    return sorted({lost.tool.name for page in state.pages.values() for lost in page.lost})


def _explained_losses(state: SiteState) -> str:
    explained = [lost for page in state.pages.values() for lost in page.lost if lost.cause]
    if not explained:
        return ""
    tools, causes = listing(lost.tool.name for lost in explained), listing(str(lost.cause) for lost in explained)
    return f" The loss of {tools} is explained by {causes}. To accept it anyway, name the tool."
