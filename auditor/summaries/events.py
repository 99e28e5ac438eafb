"""An event in words, for chat, the terminal and the dashboard alike."""

from collections import Counter

from auditor.model.events import Event, FindingEvent, RatioChanged, ToolsChanged
from auditor.text import count


def headline(event: Event) -> str:
    """What happened, without the site's name."""
    match event.data:
        case ToolsChanged(changes=[only]):
            return f"{only.tool} {only.kind}"
        case ToolsChanged(changes=changes):
            (first_kind, first), *rest = Counter(change.kind for change in changes).items()
            return ", ".join([f"{count(first, 'tool')} {first_kind}", *(f"{number} {kind}" for kind, number in rest)])
        case FindingEvent(rule=rule):
            return f"{rule} {event.type.removeprefix('finding.')}"
        case RatioChanged(before=before, after=after):
            return f"pass ratio {before.passed}/{before.total} → {after.passed}/{after.total}"


def label(event: Event) -> str:
    """How much it matters, in a word."""
    return "resolved" if event.type == "finding.resolved" else event.level.value


def details(event: Event) -> list[str]:
    match event.data:
        case ToolsChanged(changes=changes, cause=cause):
            lines = [f"{change.tool} ({change.impact}): {change.summary}" for change in changes]
            lines = [f"Cause: {cause}", *lines] if cause else lines
        case FindingEvent(message=message, fix=fix):
            lines = [message, f"Fix: {fix}"] if event.type == "finding.opened" else [f"No longer so: {message}"]
        case RatioChanged(pages=pages):
            audits = (audit for page in pages for audit in page.audits)
            lines = [
                f"{each.audit}: {each.before} → {each.after}. {' '.join(each.details[:1])}".strip() for each in audits
            ]
    if browser := event.data.browser_changed:
        lines.insert(0, f"Our browser changed too, from {browser.before} to {browser.after}, which may be why.")
    return list(dict.fromkeys(lines))
