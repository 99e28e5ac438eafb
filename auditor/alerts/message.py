"""The text of a chat message or an e-mail. Each format only lays it out."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, zip_longest

from auditor.model.events import Event, ToolChange, ToolsChanged
from auditor.text.events import details, headline, label, rule_title, source_name
from auditor.text.sentences import clip, listing, printable

LINK_TEXT = "Open in the dashboard"
# Few enough to read on a phone.
CHAT_LINES = 10
_LINE_CHARACTERS = 400
_SUMMARY_CHARACTERS = 250
_TITLE_CHARACTERS = 120
_NAME_CHARACTERS = 60
_MAX_SITES = 30
_MARKS = {"breaking": "🔴", "error": "🔴", "review": "🟠", "warning": "🟠", "resolved": "✅", "info": "🔵"}
_URGENCY = {"breaking": 3, "error": 3, "review": 2, "warning": 2, "resolved": 1, "info": 0}


@dataclass(frozen=True)
class Message:
    """Plain text that may come from a watched site. Only `link` is ours."""

    title: str
    lines: list[str]
    label: str
    link: str


def compose(
    events: Sequence[Event], dashboard: str, names: Mapping[str, str] | None = None, max_lines: int = CHAT_LINES
) -> Message:
    """The events are those of one sweep, or of sweeps that found the same on several sites. `names` is by site."""
    by_site: dict[str | None, list[Event]] = {}
    for event in events:
        by_site.setdefault(event.site, []).append(event)
    sites = [_site_name(site, names or {}) for site in by_site]
    sweep, *other_sweeps = by_site.values()

    lines = _lines(sweep, max_lines)
    where = sites[0]
    if other_sweeps:
        where = f"{len(sites)} sites"
        if any(_lines(other, max_lines) != lines for other in other_sweeps):
            lines.insert(0, f"The details are those of {sites[0]}.")
        lines.insert(0, clip(f"On {listing(sites, _MAX_SITES)}", 3 * _LINE_CHARACTERS))

    worst = max(sweep, key=_urgency)
    leading = _leading_event(sweep, worst)
    title = f"{_MARKS[label(worst)]} {label(worst).title()} · {where}: {_subject(leading)}"
    return Message(clip(printable(title), _TITLE_CHARACTERS), lines, label(worst), dashboard + leading.path)


def _site_name(site: str | None, names: Mapping[str, str]) -> str:
    return clip(printable(source_name(site, names.get(site or ""))), _NAME_CHARACTERS)


def _urgency(event: Event) -> int:
    return _URGENCY[label(event)]


def _leading_event(sweep: Sequence[Event], worst: Event) -> Event:
    """The event for the title: a change of tools, unless something worse opened in the same sweep."""
    for event in sweep:
        if event.type == "tools.changed" and (_urgency(event) == _urgency(worst) or label(worst) == "resolved"):
            return event
    return worst


def _subject(event: Event) -> str:
    if isinstance(event.data, ToolsChanged):
        cause, *other_causes = {change.cause if change.kind != "added" else None for change in event.data.changes}
        if cause and not other_causes:
            return f"{headline(event)} · {rule_title(cause)}"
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
