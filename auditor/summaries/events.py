"""An event in words, for chat, the terminal and the dashboard alike."""

from collections import Counter

from auditor.model.events import Event
from auditor.text import count


def headline(event: Event) -> str:
    """What happened, without the site's name."""
    data = event.data
    match event.type:
        case "tools.changed":
            if len(data["changes"]) == 1:
                return f"{data['changes'][0]['tool']} {data['changes'][0]['kind']}"
            (first_kind, first), *rest = Counter(change["kind"] for change in data["changes"]).items()
            return ", ".join([f"{count(first, 'tool')} {first_kind}", *(f"{number} {kind}" for kind, number in rest)])
        case "finding.opened":
            return f"{data['rule']} opened"
        case "finding.resolved":
            return f"{data['rule']} resolved"
        case "ratio.changed":
            before, after = data["before"], data["after"]
            return f"pass ratio {before['passed']}/{before['total']} → {after['passed']}/{after['total']}"


def label(event: Event) -> str:
    """How much it matters, in a word."""
    return "resolved" if event.type == "finding.resolved" else event.level.value


def details(event: Event) -> list[str]:
    data, lines = event.data, []
    match event.type:
        case "tools.changed":
            lines = [f"{change['tool']} ({change['class']}): {change['summary']}" for change in data["changes"]]
            lines = [f"Cause: {data['cause']}", *lines] if data["cause"] else lines
        case "finding.opened":
            lines = [data["message"], f"Fix: {data['fix']}"]
        case "finding.resolved":
            lines = [f"No longer so: {data['message']}"]
        case "ratio.changed":
            audits = (audit for page in data["pages"] for audit in page["audits"])
            lines = [
                f"{a['audit']}: {a['before']} → {a['after']}. {' '.join(a['details'][:1])}".strip() for a in audits
            ]
    if browser := data.get("browser_changed"):
        lines.insert(0, f"Our browser changed too, from {browser['before']} to {browser['after']}, which may be why.")
    return list(dict.fromkeys(lines))
