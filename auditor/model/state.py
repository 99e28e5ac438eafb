"""What is remembered about a site from one sweep to the next."""

from collections.abc import Iterable
from datetime import datetime
from typing import Literal, NamedTuple

from auditor.model.base import Data
from auditor.model.cache import PageCache
from auditor.model.noise import FieldNoise, Flips
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Host, Mix, Report, Severity
from auditor.model.tools import Definition, Screen, Tool

Health = Literal["down", "error", "stale", "warning", "pending", "healthy"]


class Observation(NamedTuple):
    """What one load showed of one tool."""

    sweep: int
    screens: list[Screen]
    works: bool
    """The tool was there, with a definition that its callers can use."""
    is_earlier_version: bool = False
    """It did not work only because the load had not yet got a recent addition."""


class Doubt(Data):
    """A tool on which a page's loads have recently disagreed, or that has just changed."""

    observations: list[Observation] = []
    earlier_versions: dict[Screen, list[str]] = {}
    """What each screen had before an addition that may still be rolling out. "" stands for no tool."""
    mix: Mix | None = None
    """Set while the page serves several versions. The rollout of an addition has no bad loads."""
    mixed_since: datetime | None = None
    is_missing: bool = True
    """Whether the bad loads lack the tool. If not, its definition breaks its callers."""
    subject: str = ""
    """Tools with one subject share a finding. It is the first that fails in the same loads, or a whole page's cause."""
    source: str | None = None
    is_accepted: bool = False

    @property
    def has_bad_loads(self) -> bool:
        return self.mix is not None and self.mix.bad_loads > 0

    def is_new_in_some_loads(self, screens: Iterable[Screen]) -> bool:
        """Whether it is a new tool that these screens have never had in every load."""
        is_new = all("" in self.earlier_versions.get(screen, []) for screen in screens)
        return is_new and self.mix is not None and not self.has_bad_loads


class UnknownTool(Data):
    """A tool of which the latest loads could not tell whether it is there."""

    sweeps: int
    harmless_errors: list[str] | None


class LostTool(Data):
    """A tool that has left a page, and whose loss has not been accepted."""

    tool: Tool
    """As it last registered, on the screens that have lost it."""
    since: datetime
    harmless_errors: list[str] | None = None
    """The keys of the errors that the page had when the tool last registered. None if they are not known."""
    cause: str | None = None
    cause_subject: str = ""
    """With `cause`, the rule and the subject of the open error that explains the loss."""
    renamed_to: str | None = None


class ScreenState(Data):
    report: Report | None = None
    """The confirmed facts. An outage leaves them as they were."""
    unconfirmed: list[Report] = []
    """The latest loads that showed something else."""
    unknown: dict[str, UnknownTool] = {}
    seen_at: datetime | None = None
    outage: Report | None = None
    """If this screen failed while the other loaded."""
    failures: int = 0


class PageState(Data):
    screens: dict[Screen, ScreenState] = {}
    report: Report | None = None
    """The screens' reports as one. It is derived from them, and stored for the queries of the dashboard."""
    doubts: dict[str, Doubt] = {}
    pending: bool = False
    """Something was seen that more loads must confirm."""
    lost: list[LostTool] = []
    accepted: dict[str, list[str]] = {}
    """For each error that explained an accepted loss: the tools whose loss was accepted."""
    outage: Report | None = None
    """If no screen loaded."""
    failures: int = 0
    """How many sweeps in a row the page has failed to load."""
    not_before: datetime | None = None
    """The page's own Retry-After."""
    visited_in: int = 0
    """The number of the latest sweep that visited the page."""
    discovered: bool = False
    misses: int = 0
    """How many sweeps in a row a discovered page was not found, or led somewhere else."""
    is_gone: bool = False
    """It is a discovered page that is no longer watched. It is kept only for its lost tools."""
    cache: PageCache = PageCache()

    @property
    def tools(self) -> list[Tool]:
        return self.report.tools if self.report else []

    @property
    def known_screens(self) -> list[Screen]:
        """Those that have had their first sweep."""
        return sorted(screen for screen, state in self.screens.items() if state.report)

    def harmless_errors(self, tool: str) -> list[str] | None:
        """The keys of the errors that the page had when this tool last registered. None if they are not known."""
        for screen in self.screens.values():
            if tool in screen.unknown:
                return screen.unknown[tool].harmless_errors
        return [error.key for error in self.report.errors] if self.report and self.known_screens else None


class SiblingState(Data):
    """What is known of a site's www or apex host."""

    host: Host | None = None
    findings: list[Finding] = []
    unconfirmed: list[str] | None = None
    """The keys of the warnings and errors that the latest check showed instead."""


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
    sibling: SiblingState = SiblingState()
    dropped_pages: dict[str, DroppedPage] = {}
    findings: list[OpenFinding] = []
    hidden_findings: list[OpenFinding] = []
    """Findings that are not seen now, and are not known to be fixed. They have not been resolved."""
    former_tools: dict[str, list[Definition]] = {}
    """The last definitions of tools whose loss is no incident, to compare with if they come back."""
    plans: dict[str, datetime] = {}
    """The tools whose loss is accepted ahead, each with the time until which that holds."""
    field_noise: dict[str, FieldNoise] = {}
    """By `TOOL:PATH#KEYWORD`."""
    flips: dict[str, dict[str, Flips]] = {}
    """By subject and place."""

    @property
    def reports(self) -> list[Report]:
        return [page.report for page in self.pages.values() if page.report]

    @property
    def tool_names(self) -> set[str]:
        return {tool.name for page in self.pages.values() for tool in page.tools}

    @property
    def lost_tools(self) -> set[tuple[str, PageKey]]:
        return {(each.tool.name, key) for key, page in self.pages.items() for each in page.lost}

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
