"""What a report says of one site: its standing at the end of the period, what was lost, and who must act. Pure."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import datetime, timedelta
from enum import Enum
from functools import cached_property

from auditor.model.base import Json
from auditor.model.events import ToolChange
from auditor.model.report import Finding
from auditor.model.tools import Definition
from auditor.text.for_clients import Explanation, explain
from auditor.text.site_names import display_name
from dashboards.report.availability import Availability
from dashboards.report.incidents import Incident

_HELD_BACK = ("noise", "flapping")
_RENEWAL_NOTICE = timedelta(days=45)
"""A token that ends within this time may end before the next monthly report is read."""


class Standing(Enum):
    """Whether agents can use a site, the worst first. The value is its label."""

    UNUSABLE = "Not usable"
    PARTLY = "Partly usable"
    UNKNOWN = "Not known"
    NOT_SET_UP = "Not set up"
    NO_TOOLS = "No tools"
    USABLE = "Usable"


@dataclass(frozen=True)
class Task:
    explanation: Explanation
    is_urgent: bool
    due: datetime | None = None
    tools: Sequence[str] = ()


@dataclass(frozen=True)
class SiteSummary:
    site: Json
    """As it is now."""
    end: datetime
    sweeps: Sequence[Json]
    incidents: Sequence[Incident]
    availability: Availability
    tools_seen: Sequence[Json]
    tool_events: Sequence[Json]
    held_back_kept_since: datetime | None
    """Set if the period starts before this time, up to which changes that were held back have been deleted."""
    tokens: Sequence[Json]

    @property
    def name(self) -> str:
        return display_name(self.site["url"], self.site["name"])

    @cached_property
    def standing(self) -> Standing:
        if not self.availability.is_current:
            return Standing.UNKNOWN
        last = self.sweeps[-1]
        if not self.tools_seen and last["tools"] is not None:
            return Standing.NOT_SET_UP
        if self._open_losses:
            failing = {tool for loss in self._open_losses if loss.rule == "call-failed" for tool in loss.tools}
            return Standing.PARTLY if (last["tools"] or 0) > len(failing) else Standing.UNUSABLE
        if last["available"] is None:
            return Standing.UNKNOWN
        return Standing.USABLE if last["tools"] else Standing.NO_TOOLS

    @property
    def percent(self) -> float | None:
        return self.availability.percent if self.tools_seen else None

    @cached_property
    def tools(self) -> list[Definition]:
        """Those that the site offered at the end of the period."""
        offered = [Definition(**row["definition"]) for row in self.tools_seen if row["offered"]]
        return sorted(offered, key=lambda tool: self.title_of(tool.name))

    @cached_property
    def affected_tools(self) -> set[str]:
        return {tool for loss in self._open_losses for tool in loss.tools}

    @cached_property
    def losses(self) -> list[tuple[Incident, timedelta]]:
        """Each incident that cost visitors something, with its part of the unavailable time. The newest first."""
        lengths = [(each, self.availability.lost_to(each)) for each in self.incidents if each.is_loss]
        return [(each, length) for each, length in reversed(lengths) if length and self.tools_seen]

    @cached_property
    def open_findings(self) -> list[Json]:
        """Those that began before the end of the period, and are still open."""
        return [finding for finding in self.site["findings"] if finding["since"] <= self.end]

    @cached_property
    def tasks(self) -> list[Task]:
        """The most pressing first. Findings that read the same are one task."""
        alike: dict[tuple[Explanation, bool, datetime | None], list[str]] = {}
        for finding in self.open_findings:
            if Finding(**finding).is_fault:
                is_urgent = finding["severity"] == "error"
                due = finding["expires"] if finding["rule"] == "token-expiring" else None
                explanation = explain(finding["rule"], finding["severity"], finding["party"])
                alike.setdefault((explanation, is_urgent, due), []).extend(finding["tools"])
        expires = self.site["token_expires"]
        if expires and self.end < expires <= self.end + _RENEWAL_NOTICE and not any(due for *_, due in alike):
            alike[explain("token-expiring"), False, expires] = []
        tasks = [Task(*key, sorted(set(tools))) for key, tools in alike.items()]
        return sorted(tasks, key=lambda task: (not task.is_urgent, task.due is None, task.due))

    @cached_property
    def changes(self) -> list[tuple[datetime, ToolChange]]:
        """The newest first. Without a site's first tools, and those that an incident only took away or gave back."""
        events = [row for row in self.tool_events if row["suppressed"] not in (*_HELD_BACK, "baseline")]
        changes = [(row["at"], ToolChange(**change)) for row in events for change in row["data"]["changes"]]
        return [(at, change) for at, change in changes if change.differences or not change.cause]

    @property
    def held_back(self) -> int:
        return sum(len(row["data"]["changes"]) for row in self.tool_events if row["suppressed"] in _HELD_BACK)

    def title_of(self, tool: str) -> str:
        """The tool's own title, or else its name as words: `List stock` for `list_stock` or `listStock`."""
        words = re.sub(r"[_.-]+|(?<=[a-z\d])(?=[A-Z])", " ", tool).strip().capitalize()
        return self._titles.get(tool) or words or tool

    @cached_property
    def _titles(self) -> dict[str, str | None]:
        return {row["definition"]["name"]: row["definition"].get("title") for row in self.tools_seen}

    @cached_property
    def _open_losses(self) -> list[Incident]:
        return [each for each in self.incidents if each.is_loss and each.is_open_at(self.end)]
