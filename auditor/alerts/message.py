"""The text of a chat message or an e-mail. Each format only lays it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest
from typing import NamedTuple

from auditor.model.events import Event, FindingEvent, ToolChange, ToolsChanged
from auditor.text.events import details, headline, label, rule_title, source_name
from auditor.text.sentences import clip, count, listing, printable

LINK_TEXT = "Open in the dashboard"
_LINE_CHARACTERS = 400
_SUMMARY_CHARACTERS = 250
_NAME_CHARACTERS = 60
_MAX_SITES = 30
_MARKS = {"breaking": "🔴", "error": "🔴", "review": "🟠", "warning": "🟠", "resolved": "✅", "info": "🔵"}
_URGENCY = {"breaking": 3, "error": 3, "review": 2, "warning": 2, "resolved": 1, "info": 0}


class Limits(NamedTuple):
    lines: int
    title: int
    """In characters."""


# Few enough lines to read on a phone.
CHAT = Limits(lines=10, title=120)
EMAIL = Limits(lines=60, title=200)


@dataclass(frozen=True)
class Message:
    """Plain text that may come from a watched site. Only `link` is ours."""

    title: str
    lines: list[str]
    label: str
    link: str


def compose(
    events: Sequence[Event],
    dashboard: str,
    names: Mapping[str, str] | None = None,
    limits: Limits = CHAT,
    earlier_sites: int = 0,
) -> Message:
    """The events are those of one sweep, or of sweeps that found the same on several sites. `names` is by site.

    With `earlier_sites`, it is a summary that follows the messages about so many sites.
    """
    by_site: dict[str | None, list[Event]] = {}
    for event in events:
        by_site.setdefault(event.site, []).append(event)
    sites = sorted(_site_name(site, names or {}) for site in by_site)
    # Sites of one group may differ in which of its events they have.
    fullest = max(by_site, key=lambda site: len(by_site[site]))
    sweep = by_site[fullest]
    lines = _lines(sweep, limits.lines)

    intro = []
    if len(sites) > 1 or earlier_sites:
        total = f", which makes {count(earlier_sites + len(sites), 'site')} in all" if earlier_sites else ""
        intro.append(clip(f"On {listing(sites, _MAX_SITES)}", 3 * _LINE_CHARACTERS) + total)
    if sources := [source for event in sweep if event.group for source in event.sources]:
        intro.append(clip(printable(f"Source: {listing(sources, 3)}"), _LINE_CHARACTERS))
    if any(_lines(other, limits.lines) != lines for other in by_site.values()):
        intro.append(f"The details are those of {_site_name(fullest, names or {})}.")

    where = count(len(sites), "more site" if earlier_sites else "site") if len(sites) > 1 or earlier_sites else sites[0]
    worst = max(sweep, key=_urgency)
    leading = _leading_event(sweep, worst)
    title = f"{_MARKS[_label(worst)]} {_label(worst).title()} · {where}: {_subject(leading, sweep)}"
    return Message(clip(printable(title), limits.title), intro + lines, _label(worst), dashboard + leading.path)


def _site_name(site: str | None, names: Mapping[str, str]) -> str:
    return clip(printable(source_name(site, names.get(site or ""))), _NAME_CHARACTERS)


def _label(event: Event) -> str:
    """A finding that another has replaced is no good news."""
    return "info" if isinstance(event.data, FindingEvent) and event.data.resolution == "replaced" else label(event)


def _urgency(event: Event) -> int:
    return _URGENCY[_label(event)]


def _leading_event(sweep: Sequence[Event], worst: Event) -> Event:
    """The event for the title: a change of tools, unless something worse opened in the same sweep."""
    for event in sweep:
        if event.type == "tools.changed" and (_urgency(event) == _urgency(worst) or _label(worst) == "resolved"):
            return event
    return worst


def _subject(event: Event, sweep: Sequence[Event]) -> str:
    if isinstance(event.data, FindingEvent):
        # Each lost tool has a finding of its own, and the title names them all.
        alike = [each.data for each in sweep if isinstance(each.data, FindingEvent) and each.type == event.type]
        tools = [tool for finding in alike if finding.rule == event.data.rule for tool in finding.tools]
        if len(tools) > len(event.data.tools):
            renamed = [f"{each.subject} to {each.renamed_to}" for each in alike if each.renamed_to]
            title = headline(event.with_data(tools=tools, renamed_to=None))
            return f"{title} · probably renamed {listing(renamed, 3)}" if renamed else title
    if isinstance(event.data, ToolsChanged):
        cause, *other_causes = {change.cause if change.kind != "added" else None for change in event.data.changes}
        if cause and not other_causes:
            return f"{headline(event)} · {rule_title(cause)}"
        if renamed := [f"{each.tool} to {each.renamed_to}" for each in event.data.changes if each.renamed_to]:
            return f"{headline(event)} · probably renamed {listing(renamed, 3)}"
    return headline(event)


def _lines(sweep: Sequence[Event], max_lines: int) -> list[str]:
    """If not all lines fit, each event gives one in turn, so that a long list of changes does not hide an error."""
    events = [_merged_by_cause(event) for event in sorted(sweep, key=_urgency, reverse=True)]
    # A change with a cause quotes the message of that finding, which then needs no line of its own.
    quoted = [change.summary for event in events for change in _changes(event) if change.cause]
    by_event = [[line for line in details(event) if not any(line in each for each in quoted)] for event in events]
    lines = list(dict.fromkeys(chain(*by_event)))
    if len(lines) > max_lines:
        in_turns = list(dict.fromkeys(line for turn in zip_longest(*by_event) for line in turn if line))
        kept = set(in_turns[: max_lines - 1])
        lines = [*(line for line in lines if line in kept), f"… and {len(lines) - len(kept)} more"]
    return [clip(printable(line), _LINE_CHARACTERS) for line in lines]


def _changes(event: Event) -> list[ToolChange]:
    return event.data.changes if isinstance(event.data, ToolsChanged) else []


def _merged_by_cause(event: Event) -> Event:
    """Tools with the same change and cause share a line. A long summary is clipped, so that the cause fits."""
    if not any(change.cause for change in _changes(event)):
        return event
    groups: dict[object, list[ToolChange]] = {}
    for change in _changes(event):
        key = (change.impact, change.summary, change.cause) if change.cause else change.tool
        groups.setdefault(key, []).append(change)
    merged = []
    for group in groups.values():
        tools, summary = listing(change.tool for change in group), clip(group[0].summary, _SUMMARY_CHARACTERS)
        merged.append(group[0].model_copy(update={"tool": tools, "summary": summary}) if group[0].cause else group[0])
    return event.model_copy(update={"data": event.data.model_copy(update={"changes": merged})})
