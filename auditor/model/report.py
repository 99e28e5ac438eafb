"""The verdict on one page. Its JSON form is public: fields may be added, never changed."""

from datetime import datetime
from enum import StrEnum
from typing import Literal

from pydantic import Field

from auditor.model.base import Data
from auditor.model.cache import PageCache
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.journeys import JourneyRun
from auditor.model.page_key import PageKey
from auditor.model.tokens import TokenSource
from auditor.model.tools import Screen, Tool
from auditor.model.visit import PageError

TokenStatus = Literal["valid", "expired", "wrong-origin", "bad-signature", "malformed", "misplaced", "insecure"]
Vendor = Literal["chrome", "edge", "firefox"]
Outcome = Literal["pass", "fail", "informative", "not-applicable"]


class Severity(StrEnum):
    INFO = "info"
    WARNING = "warning"
    ERROR = "error"

    @property
    def rank(self) -> int:
        return list(Severity).index(self)


class Mix(Data):
    """How often a tool fails on a page that serves several versions at once, and what a bad load showed."""

    bad_loads: int
    loads: int
    devices: list[Screen]
    """The screens on which some loads are bad."""
    cause: str | None = None
    """The ID of the rule that explains a bad load."""
    evidence: str = ""
    """That rule's message, or how the tool's definition breaks its callers."""
    errors: list[PageError] = []
    """The errors of a bad load that the good loads do not have."""


class Finding(Data):
    rule: str
    title: str = ""
    severity: Severity
    advice: bool = False
    """Agents lose nothing, so it does not set the site's state."""
    message: str
    fix: str
    subject: str = ""
    """What tells two findings of one rule apart. It stays the same from sweep to sweep."""
    tools: list[str] = []
    party: str | None = None
    """The third party that must act."""
    expires: datetime | None = None
    source: str | None = None
    """The address, without its version, of the script or frame in which the cause lies."""
    renamed_to: str | None = None
    """The probable new name of a lost tool."""
    mix: Mix | None = None
    """Only for `tool-intermittent`."""

    @property
    def key(self) -> str:
        return f"{self.rule} {self.severity} {self.subject}"

    @property
    def is_fault(self) -> bool:
        """Whether it sets a site's state."""
        return self.severity is not Severity.INFO and not self.advice


class Token(Data):
    status: TokenStatus
    vendor: Vendor | None = None
    source: TokenSource | None = None
    feature: str | None = None
    origin: str | None = None
    expires: datetime | None = None
    subdomains: bool = False
    third_party: bool = False
    detail: str | None = None


class FrameReport(Data):
    url: str
    api: bool
    tools_allowed: bool | None
    depth: int = 1
    allow: str | None = None
    blocked_by: str | None = None
    breaks_chain: bool = False
    tokens: dict[Vendor, Token] = {}
    """Each vendor's best token, for a frame that offers tools."""


class Host(Data):
    """One row of the matrix of hosts by vendor."""

    origin: str
    state: Literal["covered", "uncovered", "redirects", "no-answer", "no-tools"]
    tokens: dict[Vendor, Token] = {}


class Agentic(Data):
    passed: int = 0
    total: int = 0
    audits: dict[str, Outcome] = {}
    details: dict[str, list[str]] = {}

    @classmethod
    def of(cls, audits: dict[str, Outcome], details: dict[str, list[str]]) -> "Agentic":
        outcomes = list(audits.values())
        passed = outcomes.count("pass")
        return cls(passed=passed, total=passed + outcomes.count("fail"), audits=audits, details=details)


class Report(Data):
    url: str
    final_url: str | None = None
    scenario: str | None = None
    status: Literal["loaded", "unreachable", "blocked"]
    checked_at: datetime
    seconds: float = 0
    browser: str
    forced: bool = False
    complete: bool = False
    """Whether a tool that is not listed is known to be absent."""
    devices: list[Screen] = []
    """The screens that gave a verdict, sorted. Empty if it was stored when only a phone's screen was visited."""
    unknown_tools: list[str] = []
    """Expected tools whose script was still loading when the visit ended. They are neither there nor lost."""
    http_status: int | None = None
    retry_after: float | None = None
    api: bool = False
    tokens: list[Token] = []
    token_expires: datetime | None = None
    hosts: list[Host] = []
    tools: list[Tool] = []
    dormant_tools: list[Tool] = []
    chatgpt_only_tools: list[str] = []
    plain_forms: int = 0
    """How many forms are not tools."""
    frames: list[FrameReport] = []
    calls: list[CallResult] = []
    skipped_calls: list[SkippedCall] = []
    journey: JourneyRun | None = None
    errors: list[PageError] = []
    scripts_on_the_way: list[str] = []
    """The other scripts that may load, call or supply the page's tools. An inline one has its document's URL."""
    agentic: Agentic = Agentic()
    findings: list[Finding] = []
    loads: list["Report"] = Field(default=[], exclude=True, repr=False)
    """If a visit loaded the page on each screen: the verdicts that are joined here. One of them may be a failure."""
    cost: int = Field(default=1, exclude=True, repr=False)
    """How often the visit loaded the page in a browser."""
    cache: PageCache | None = Field(default=None, exclude=True, repr=False)
    screenshot: bytes | None = Field(default=None, exclude=True, repr=False)
    """A small JPEG, if the job asked for one and the site allows it."""

    @property
    def key(self) -> PageKey:
        return PageKey(self.url, self.scenario)

    @property
    def loaded(self) -> bool:
        return self.status == "loaded"

    @property
    def answers_error(self) -> bool:
        """The site itself gave an error in the page's place, so the fault cannot be in our network or browser."""
        return self.status == "unreachable" and (self.http_status or 0) >= 400 and self.retry_after is None

    @property
    def has_stopped(self) -> bool:
        """It is a journey that did not get through its steps."""
        return bool(self.journey and self.journey.stopped_at)

    @property
    def hanging_tools(self) -> list[str]:
        """The unknown tools, unless they are only beyond the step at which a journey stopped."""
        return [] if self.has_stopped else self.unknown_tools

    def has_tool(self, name: str) -> bool:
        return any(tool.name == name for tool in self.tools)

    def can_tell(self, tool: str) -> bool:
        """Whether it shows if the page has this tool."""
        return (self.complete and tool not in self.unknown_tools) or self.has_tool(tool)

    def has(self, min_severity: Severity) -> bool:
        return any(finding.severity.rank >= min_severity.rank for finding in self.findings)
