"""What a chat message says, short enough for a phone. Each format only lays it out."""

from collections.abc import Sequence
from dataclasses import dataclass

from auditor.model.events import Event
from auditor.parsing.urls import short_name
from auditor.summaries.events import details, headline, label
from auditor.text import clip, listing, printable

LINK_TEXT = "Open in the dashboard"
_MAX_LINES, _LINE_CHARACTERS, _TITLE_CHARACTERS, _MAX_SITES = 10, 400, 120, 30
_MARKS = {"breaking": "🔴", "error": "🔴", "review": "🟠", "warning": "🟠", "info": "🔵", "resolved": "✅"}


@dataclass(frozen=True)
class Message:
    """Plain text that may come from a watched site. Only `link` is ours."""

    title: str
    lines: list[str]
    label: str
    link: str


def compose(events: Sequence[Event], dashboard: str) -> Message:
    first, sites = events[0], [short_name(event.site) for event in events if event.site]
    lines = [clip(printable(line), _LINE_CHARACTERS) for line in details(first)]
    if len(lines) > _MAX_LINES:
        lines[_MAX_LINES - 1 :] = [f"… and {len(lines) - _MAX_LINES + 1} more"]
    where = f"{len(sites)} sites" if len(sites) > 1 else sites[0] if sites else "The monitor"
    if len(sites) > 1:
        lines.insert(0, clip(f"On {listing(sites, _MAX_SITES)}", 3 * _LINE_CHARACTERS))
    title = f"{_MARKS[label(first)]} {label(first).title()} · {where}: {headline(first)}"
    return Message(clip(printable(title), _TITLE_CHARACTERS), lines, label(first), dashboard + first.path)
