"""What is remembered about a site from one sweep to the next."""

from datetime import datetime
from typing import Literal

from auditor.model.base import Data
from auditor.model.events import ToolChange
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Report, Severity
from auditor.model.tools import Tool

Health = Literal["down", "error", "stale", "warning", "pending", "healthy"]


class LostTool(Data):
    """A tool that has left a page, and has not been accepted."""

    tool: Tool
    """As it last registered."""
    since: datetime
    harmless_errors: list[str] | None = None
    """The keys of the errors that the page had when the tool last registered."""
    cause: str | None = None
    """The rule of the open error that explains the loss."""


class PageState(Data):
    report: Report | None = None
    """What is known of the page when it loads. An outage leaves it as it was."""
    outage: Report | None = None
    failures: int = 0
    lost: list[LostTool] = []
    discovered: bool = False
    moved_away: bool = False
    """A discovered page that now leads somewhere else."""

    @property
    def tools(self) -> list[Tool]:
        return self.report.tools if self.report else []


class OpenFinding(Finding):
    pages: list[PageKey] = []
    since: datetime
    held: bool = False
    """An outage that has not yet lasted long enough to be sent."""
    announced: bool = False
    """Whether a `finding.opened` event was published for it."""
    reminder_days: int | None = None


class Flapping(Data):
    sweeps: list[int] = []
    """The recent sweeps in which the tool came or went."""
    quiet: bool = False
    untold: ToolChange | None = None


class Noise(Data):
    """What we have seen of one thing that changes."""

    changed_at: datetime


class SiteState(Data):
    revision: int = 0
    """Counts the actions of people, so that a running sweep notices them."""
    noise: dict[str, Noise] = {}
    sweeps: int = 0
    swept_at: datetime | None = None
    not_before: datetime | None = None
    pages: dict[PageKey, PageState] = {}
    findings: list[OpenFinding] = []
    lost: dict[str, list[str]] = {}
    """The versions of each tool that has gone, to know it when it comes back."""
    flapping: dict[str, Flapping] = {}
    enum_changes: dict[str, list[int]] = {}
    gone_pages: list[str] = []

    @property
    def reports(self) -> list[Report]:
        return [page.report for page in self.pages.values() if page.report]

    @property
    def tool_names(self) -> set[str]:
        return {tool.name for page in self.pages.values() for tool in page.tools}

    @property
    def health(self) -> Health:
        listed = [page for page in self.pages.values() if not page.discovered]
        severities = {finding.severity for finding in self.findings if not finding.advice}
        if not listed:
            return "pending"
        if all(page.outage for page in listed):
            return "down"
        return "error" if Severity.ERROR in severities else "warning" if Severity.WARNING in severities else "healthy"
