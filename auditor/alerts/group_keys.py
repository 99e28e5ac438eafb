"""The `group` of an event: a key made from the script or frame in which its cause lies, and what changed there."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from itertools import groupby

from sqlite_utils import Database

from auditor.model.base import canonical, digest
from auditor.model.events import Event, FindingEvent, ToolChange, ToolsChanged
from auditor.store import groups
from auditor.store.sources import sites_with_source
from auditor.web.urls import origin_of


def with_group_keys(db: Database, events: Sequence[Event]) -> list[Event]:
    by_site = groupby(events, lambda event: event.site)
    return [event for site, sweep in by_site for event in _keyed(db, site, list(sweep))]


def _keyed(db: Database, site: str | None, sweep: Sequence[Event]) -> list[Event]:
    """All that one source caused in one sweep has one key, so that a removal and its `tool-lost` are one alarm."""
    if site is None:
        return list(sweep)
    changes = [
        change
        for event in sweep
        if isinstance(event.data, ToolsChanged) and not event.suppressed
        for change in event.data.changes
    ]
    sweep = [_with_source_of_tools(event, changes) for event in sweep]
    causes = {
        source: cause for source, cause in _causes(sweep, changes).items() if _may_be_shared(db, site, source, cause)
    }
    return [event.with_data(group=_key(db, event, causes, changes)) for event in sweep]


def _key(db: Database, event: Event, causes: Mapping[str, str], changes: Sequence[ToolChange]) -> str | None:
    if isinstance(event.data, FindingEvent) and event.type == "finding.resolved":
        return groups.key_of_opening(db, event.data)
    if event.suppressed or not event.sources or not causes.keys() >= set(event.sources):
        return None
    cause, *others = own = sorted({causes[source] for source in event.sources})
    pages = {str(page) for change in changes if causes.get(change.source or "") in own for page in change.pages}
    return groups.key_for(db, digest(canonical(own)) if others else cause, event.site, pages)


def _with_source_of_tools(event: Event, changes: Sequence[ToolChange]) -> Event:
    """A finding that opens with a change of its tools, such as a broken contract, has the source of that change."""
    if not isinstance(event.data, FindingEvent) or event.type != "finding.opened" or event.sources:
        return event
    by_tool = {change.tool: change.source for change in changes}
    sources = {by_tool.get(tool) for tool in event.data.tools}
    return event.with_data(source=sources.pop()) if len(sources) == 1 else event


def _causes(sweep: Sequence[Event], changes: Sequence[ToolChange]) -> dict[str, str]:
    """For each source, a digest of its address and of what changed in it. Nothing in it differs from site to site.

    The sources of one origin that change together are one deploy, and share their digest.
    """
    changed: defaultdict[str, set[str]] = defaultdict(set)
    found: defaultdict[str, set[str]] = defaultdict(set)
    for change in changes:
        if change.source:
            changed[change.source].add(_what_changed(change))
    for event in sweep:
        is_opening = event.type == "finding.opened" and not event.suppressed
        if is_opening and isinstance(event.data, FindingEvent) and event.sources:
            found[event.sources[0]].add(
                canonical([event.data.rule, sorted(event.data.tools), event.data.reminder_days])
            )
    by_origin: defaultdict[str, dict[str, list[str]]] = defaultdict(dict)
    # Findings count only where no tool changed, because the same change opens other findings on other sites.
    for source, what in (found | changed).items():
        by_origin[origin_of(source)][source] = sorted(what)
    return {source: digest(canonical(deploy)) for deploy in by_origin.values() for source in deploy}


def _what_changed(change: ToolChange) -> str:
    if change.cause:
        # A broken script takes with it whichever of its tools a site uses.
        return canonical([change.kind, change.cause])
    return canonical([change.kind, change.tool, sorted({(each.path, each.keyword) for each in change.differences})])


def _may_be_shared(db: Database, site: str, source: str, cause: str) -> bool:
    """A site's own script makes no group, unless another site uses it too."""
    if origin_of(source) != origin_of(site) or groups.latest_key(db, cause):
        return True
    return any(other != site for other in sites_with_source(db, source))
