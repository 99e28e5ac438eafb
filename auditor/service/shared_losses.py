"""Accepting a loss that a shared script causes, also on the sites that will show it only in their next sweep."""

from collections.abc import Collection, Mapping
from datetime import timedelta

from sqlite_utils import Database

from auditor.config import Config
from auditor.model.base import utcnow
from auditor.rules.causes import source_of_tool
from auditor.service import incidents
from auditor.service.schedule.timing import timing
from auditor.store import Store, changes, groups
from auditor.store.sources import sites_with_source
from auditor.store.state import load_state
from auditor.tracking.actions import missing_tools

# A platform's deploy may put a site's next sweep behind a thousand others.
_SHORTEST_PLAN = timedelta(hours=1)


async def accept_group(store: Store, config: Config, group: str) -> dict[str, list[str]]:
    """Returns the tools that were missing, by site. The plans come first, so that no sweep can slip in between."""
    await accept_ahead(store, config, await store.read(still_to_lose, [group]))
    lost = await store.read(changes.lost_in_group, group)
    return {site: await incidents.accept(store, config, site, tools) for site, tools in lost.items()}


async def accept_ahead(store: Store, config: Config, tools_by_site: Mapping[str, Collection[str]]) -> None:
    """Plans each removal until the site's next scheduled sweep is overdue, unless a plan lasts longer already."""
    now = utcnow()
    for key in tools_by_site.keys() & config.sites_by_key.keys():
        until = max(timing(config.sites_by_key[key], now, now).stale_at, now + _SHORTEST_PLAN)
        plans = (await store.read(load_state, key)).plans
        if tools := sorted(name for name in tools_by_site[key] if plans.get(name, now) < until):
            await incidents.accept(store, config, key, tools, until)


def still_to_lose_among(db: Database, sites: Collection[str]) -> dict[str, set[str]]:
    """Like `still_to_lose`, for the groups that are open on these sites, and for no site but these."""
    found = still_to_lose(db, groups.open_on(db, sites))
    return {site: found[site] for site in sites if site in found}


def still_to_lose(db: Database, keys: Collection[str]) -> dict[str, set[str]]:
    """By site that these groups have not reached: the tools that the others lost, if it has them from that source."""
    found: dict[str, set[str]] = {}
    for group in keys:
        lost = {name for tools in changes.lost_in_group(db, group).values() for name in tools}
        sources = groups.sources_of(db, group) if lost else set()
        sharing = {site for source in sources for site in sites_with_source(db, source)}
        for site in sharing - set(groups.sites_in(db, [group])):
            state = load_state(db, site)
            offered = {
                tool.name for page in state.pages.values() for tool in page.tools if source_of_tool(tool) in sources
            }
            # A loss that the site shows already has another cause.
            if names := (offered & lost).difference(*missing_tools(state).values()):
                found.setdefault(site, set()).update(names)
    return found
