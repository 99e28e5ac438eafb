"""What a site's mutes cover."""

from auditor.model.base import Data
from auditor.model.events import Event, FindingEvent, Impact, ToolChange, ToolsChanged

WHOLE_SITE = ""
_UNEXPLAINED_LOSS = "tool-lost"


class Mutes(Data):
    rules: frozenset[str] = frozenset()
    """Rule IDs, or `WHOLE_SITE`."""

    def covers(self, event: Event) -> bool:
        """Whether the whole event is muted."""
        if isinstance(event.data, ToolsChanged):
            return all(self.covers_change(change) for change in event.data.changes)
        if isinstance(event.data, FindingEvent) and event.data.rule in self.rules:
            return True
        return WHOLE_SITE in self.rules

    def covers_change(self, change: ToolChange) -> bool:
        if WHOLE_SITE in self.rules:
            return True
        if change.kind == "removed":
            return (change.cause or _UNEXPLAINED_LOSS) in self.rules
        # A rule explains why a tool is back, but not why it has come back with another definition.
        came_back_changed = change.kind == "added" and change.impact is not Impact.INFO and bool(change.differences)
        return change.cause in self.rules and not came_back_changed
