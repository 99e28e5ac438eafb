"""What is remembered about a site from one sweep to the next."""

from datetime import datetime
from typing import Literal

from auditor.model.base import Data
from auditor.model.cache import PageCache
from auditor.model.noise import AuditFlips, FieldNoise, Flapping, Flips
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Report, Severity
from auditor.model.tools import Definition, Screen, Tool

Health = Literal["down", "error", "stale", "warning", "pending", "healthy"]


class LostTool(Data):
    """A tool that has left a page, and whose loss has not been accepted."""

    tool: Tool
    """As it last registered."""
    since: datetime
    harmless_errors: list[str] | None = None
    """The keys of the errors that the page had when the tool last registered. None if they are not known."""
    cause: str | None = None
    """The rule of the open error that explains the loss."""


class PageState(Data):
    report: Report | None = None
    """What is known of the page when it loads. An outage leaves it as it was."""
    screens: list[Screen] = []
    """The screens that have a baseline in `report`."""
    absent_on: dict[str, list[Screen]] = {}
    """For findings, frames and errors that are kept while a screen is not judged: the screens that lack them."""
    pending: Report | None = None
    """A visit that showed a change, and that could not be confirmed in its own sweep."""
    lost: list[LostTool] = []
    earlier_errors: dict[str, list[str] | None] = {}
    """For each tool in `report` that its visit did not see: the errors that the page had when it last registered."""
    outage: Report | None = None
    failures: int = 0
    """How many sweeps in a row the page has failed to load."""
    not_before: datetime | None = None
    """The page's own Retry-After."""
    visited_in: int = 0
    """The number of the latest sweep that visited the page."""
    discovered: bool = False
    misses: int = 0
    """How many sweeps in a row a discovered page was not found, or led somewhere else."""
    cache: PageCache = PageCache()
    upgraded: bool = False
    """`report` was written by the first release, which saw less of a page."""

    @property
    def tools(self) -> list[Tool]:
        return self.report.tools if self.report else []

    def harmless_errors(self, tool: str) -> list[str] | None:
        """The keys of the errors that the page had when this tool last registered. None if they are not known."""
        if self.report is None or self.upgraded:
            return None
        return self.earlier_errors.get(tool, [error.key for error in self.report.errors])


class DroppedPage(Data):
    """A discovered page that is no longer watched."""

    times: int
    retry_in: int
    """The number of the first sweep that may find it again."""


class OpenFinding(Finding):
    pages: list[PageKey] = []
    since: datetime
    held: bool = False
    """An outage that has not yet lasted long enough to be sent."""
    announced: bool = False
    """Whether a `finding.opened` event was published for it."""
    seen_as: str | None = None
    """Its subject in the latest reports. `subject` stays what it was at the opening."""
    reminder_days: int | None = None


class SiteState(Data):
    sweeps: int = 0
    swept_at: datetime | None = None
    revision: int = 0
    """Counts user actions, such as accepting a loss, so that a running sweep notices them."""
    not_before: datetime | None = None
    pages: dict[PageKey, PageState] = {}
    dropped_pages: dict[str, DroppedPage] = {}
    findings: list[OpenFinding] = []
    hidden_findings: list[OpenFinding] = []
    """Findings that are not seen now, and are not known to be fixed. They have not been resolved."""
    former_tools: dict[str, list[Definition]] = {}
    """The last definitions of tools whose loss is no incident, to compare with if they come back."""
    plans: dict[str, datetime] = {}
    """The tools whose loss is accepted ahead, each with the time until which that holds."""
    flapping: dict[str, Flapping] = {}
    """By tool."""
    field_noise: dict[str, FieldNoise] = {}
    """By `TOOL:PATH#KEYWORD`."""
    audit_flips: dict[str, AuditFlips] = {}
    """By audit."""
    warning_flips: dict[str, Flips] = {}
    """By the key of the finding."""

    @property
    def reports(self) -> list[Report]:
        return [page.report for page in self.pages.values() if page.report]

    @property
    def tool_names(self) -> set[str]:
        return {tool.name for page in self.pages.values() for tool in page.tools}

    @property
    def health(self) -> Health:
        listed = [page for page in self.pages.values() if not page.discovered and (page.report or page.outage)]
        severities = {finding.severity for finding in self.findings if finding.is_fault}
        if not listed:
            return "pending"
        if all(page.outage for page in listed):
            return "down"
        if Severity.ERROR in severities:
            return "error"
        return "warning" if Severity.WARNING in severities else "healthy"

    def needs_screenshot(self, key: PageKey) -> bool:
        """Whether the page has an outage or an open error. A lost tool is always one of those."""
        page = self.pages.get(key)
        has_error = any(each.severity is Severity.ERROR and key in each.pages for each in self.findings)
        return has_error or bool(page and page.outage)
