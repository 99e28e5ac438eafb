"""The `group` of an event: a key made from the script or frame in which its cause lies, and what changed there."""

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from sqlite_utils import Database

from auditor.model.base import canonical, digest
from auditor.model.events import Event, FindingEvent, ToolChange, ToolsChanged
from auditor.store import groups
from auditor.web.urls import without_version


def with_group_keys(db: Database, events: Sequence[Event]) -> list[Event]:
    return [event for _, sweep in groupby(events, lambda event: event.site) for event in _of_site(db, list(sweep))]


def _of_site(db: Database, sweep: Sequence[Event]) -> list[Event]:
    """All that one source caused in one sweep has one key, so that a removal and its `tool-lost` are one alarm."""
    news = [event for event in sweep if not event.suppressed and event.type != "finding.resolved"]
    keys = {source: groups.key_for(db, cause, sweep[0].site) for source, cause in causes(news).items()}
    keyed = []
    for event in sweep:
        if isinstance(event.data, FindingEvent) and event.type == "finding.resolved":
            keyed.append(event.with_data(group=groups.key_of_opening(db, event.data)))
        elif not event.suppressed and (source := source_of(event)):
            keyed.append(event.with_data(group=keys[source]))
        else:
            keyed.append(event)
    return keyed


def source_of(event: Event) -> str | None:
    """None unless all of the event has one source. A third party's token has that party as its source."""
    match event.data:
        case ToolsChanged(changes=changes):
            source, *others = {change.source and without_version(change.source) for change in changes}
            return None if others else source
        case FindingEvent(source=str(source)):
            return without_version(source)
        case FindingEvent(party=party):
            return party
    return None


def causes(events: Sequence[Event]) -> dict[str, str]:
    """For each source, a digest of its address and of what changed in it. Nothing in it differs from site to site."""
    changes: defaultdict[str, set[str]] = defaultdict(set)
    findings: defaultdict[str, set[str]] = defaultdict(set)
    for event in events:
        if isinstance(event.data, ToolsChanged):
            for change in event.data.changes:
                if change.source:
                    changes[without_version(change.source)].add(_what_changed(change))
        elif isinstance(event.data, FindingEvent) and (source := source_of(event)):
            findings[source].add(canonical([event.data.rule, sorted(event.data.tools), event.data.reminder_days]))
    # Findings count only where no tool changed, because the same change opens other findings on other sites.
    return {source: digest(canonical([source, sorted(what)])) for source, what in (findings | changes).items()}


def _what_changed(change: ToolChange) -> str:
    if change.cause:
        # A broken script takes with it whichever of its tools a site uses.
        return canonical([change.kind, change.cause])
    return canonical([change.kind, change.tool, sorted({(each.path, each.keyword) for each in change.differences})])
