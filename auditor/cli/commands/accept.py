"""`auditor accept`."""

import asyncio
import contextlib
from collections.abc import Collection, Mapping, Sequence
from datetime import datetime
from pathlib import Path

import click

from auditor.alerts.sender import Sender
from auditor.cli.options import MOMENT, config_option
from auditor.cli.output import plain, show
from auditor.cli.stored import History
from auditor.config import Config, load_config
from auditor.config.lookup import find_tag
from auditor.config.values import parse_duration, suggestion
from auditor.model.base import utcnow
from auditor.model.state import SiteState
from auditor.service import incidents, shared_losses
from auditor.store import Store
from auditor.store.state import load_state
from auditor.text.sentences import count, listing
from auditor.tracking.actions import missing_tools


def _time_ahead(context: click.Context, option: click.Parameter, typed: str | None) -> datetime | None:
    if typed is None:
        return None
    with contextlib.suppress(ValueError, OverflowError):
        return utcnow() + parse_duration(typed.strip().lower())
    with contextlib.suppress(click.BadParameter):
        if (moment := MOMENT.convert(typed, option, context)) > utcnow():
            return moment
    raise click.BadParameter(
        f"{typed!r} is not a time in the future; write 2027-03-30, 2027-03-30T14:00 (UTC), or 7d for a week from now"
    )


@click.command()
@click.argument("words", nargs=-1, metavar="SITE [TOOL]...")
@click.option("--tag", metavar="TAG", help="Accept on every site with this tag. Name only the tools then.")
@click.option("--until", metavar="TIME", callback=_time_ahead, help="Also accept a loss that comes before this time.")
@click.option("--cancel", is_flag=True, help="Cancel what --until has planned.")
@config_option
def accept(words: tuple[str, ...], tag: str | None, until: datetime | None, cancel: bool, config_path: Path) -> None:
    """Accept that these tools, or all lost tools of a site, are gone on purpose, or will go."""
    typed = words if tag else words[1:]
    if not (tag or words):
        raise click.UsageError("Name a site, or use --tag.")
    if until and (cancel or not typed):
        raise click.UsageError("--until needs the names of the tools that will go, and does not go with --cancel.")
    config = load_config(config_path, "sender")
    with Store(config.database, create=False) as store:
        history = History(config, store)
        keys = _sites_with_tag(tag, config) if tag else [history.find_site(words[0])]
        states = {key: history.read(load_state, key) for key in keys}
        where = f"on the sites with the tag {tag}" if tag else f"on {keys[0]}"
        known = {key: _acceptable(state, is_ahead=bool(until), cancel=cancel) for key, state in states.items()}
        kind = "planned removal of a tool" if cancel else "tool" if until else "lost tool"
        present = set() if until or cancel else set().union(*(state.tool_names for state in states.values()))
        if still_there := sorted(present.intersection(typed).difference(*known.values())):
            raise click.UsageError(f"{listing(still_there)} is not lost {where}. To accept it ahead, add --until.")
        names = {_find_tool(each, set().union(*known.values()), f"{where} there is no {kind}") for each in typed}
        chosen = {key: sorted(tools & names if names else tools) for key, tools in known.items()}
        if cancel:
            lines = asyncio.run(_cancel(store, config, chosen)) or [f"No removal is planned {where}."]
        else:
            lines = asyncio.run(_accept(store, config, chosen if names else dict.fromkeys(keys), until))
            lines = lines or [f"There is no lost tool to accept {where}.{_other_missing_tools(known.values())}"]
        for line in lines:
            show(plain(line))
        asyncio.run(Sender(store, config).flush())


async def _accept(
    store: Store, config: Config, chosen: Mapping[str, Sequence[str] | None], until: datetime | None
) -> list[str]:
    """None stands for all of a site's tools that have an open `tool-lost`."""
    accepted, planned = {}, {}
    to_come = {} if until else await store.read(shared_losses.still_to_lose_among, chosen.keys())
    for key, tools in chosen.items():
        if tools is None or tools:
            accepted[key] = await incidents.accept(store, config, key, tools or (), until)
            planned[key] = tools or ()
    ahead = {key: sorted(tools & set().union(*accepted.values())) for key, tools in to_come.items()}
    await shared_losses.accept_ahead(store, config, ahead)
    lines = _sentences("Accepted the loss of {}.", accepted)
    lines += _sentences("The same loss of {} is accepted until the next sweep.", ahead)
    return lines + (
        _sentences(f"A loss of {{}} is accepted until {until:%Y-%m-%d %H:%M} UTC.", planned) if until else []
    )


async def _cancel(store: Store, config: Config, chosen: Mapping[str, Sequence[str]]) -> list[str]:
    cancelled = {
        key: [tool for tool in tools if await incidents.cancel_plan(store, config, key, tool)]
        for key, tools in chosen.items()
    }
    return _sentences("Cancelled the planned removal of {}.", cancelled)


def _sentences(template: str, tools_by_site: Mapping[str, Sequence[str]]) -> list[str]:
    """One sentence, or none if no site has a tool."""
    sites = [key for key, tools in tools_by_site.items() if tools]
    names = listing(sorted({name for tools in tools_by_site.values() for name in tools}), 50)
    return [template.format(f"{names} on {count(len(sites), 'site') if sites[1:] else sites[0]}")] if sites else []


def _sites_with_tag(typed: str, config: Config) -> list[str]:
    tag = find_tag(typed, config)
    return [site.key for site in config.sites if tag in site.tags]


def _acceptable(state: SiteState, *, is_ahead: bool, cancel: bool) -> set[str]:
    if cancel:
        return set(state.plans)
    return set().union(*missing_tools(state).values(), state.tool_names if is_ahead else ())


def _find_tool(typed: str, known: Collection[str], not_found: str) -> str:
    """Letter case matters only where two tools differ in nothing else."""
    matches = [typed] if typed in known else [name for name in known if name.lower() == typed.strip().lower()]
    if len(matches) == 1:
        return matches[0]
    hint = suggestion(typed, known) or (f". There is {listing(sorted(known), 10)}." if known else ".")
    raise click.UsageError(f"{not_found[0].upper()}{not_found[1:]} named {typed!r}{hint}")


def _other_missing_tools(missing: Collection[set[str]]) -> str:
    names = sorted(set().union(*missing))
    return f" Another error is open for {listing(names)}. To accept that loss anyway, name the tool." if names else ""
