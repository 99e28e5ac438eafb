"""What collection saw on one page. It holds no verdict, and can be saved and judged again."""

from datetime import datetime
from typing import Literal

from auditor.model.base import Data
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.forms import ToolForm
from auditor.model.jobs import Job
from auditor.model.tools import Tool

TokenSource = Literal["header", "meta", "script", "redirect"]


class Sighting(Data):
    """A token's text, and where it stood."""

    text: str
    source: TokenSource
    browser_status: str | None = None
    misplaced: Literal["outside-head", "name-attribute", "redirect"] | None = None


class Refusal(Data):
    tool: str
    error: str
    message: str


class FormIssue(Data):
    kind: str
    element: str


class PolicyBlock(Data):
    frame_id: str
    by: Literal["header", "attribute"]


class Frame(Data):
    id: str
    parent_id: str | None = None
    url: str
    api: bool = False
    tools_allowed: bool | None = None
    blocked: PolicyBlock | None = None
    src: str | None = None
    allow: str | None = None
    policy_header: str | None = None
    origin_keyed: bool = True
    has_scripts: bool = False
    has_tool_forms: bool = False
    polyfill: bool = False
    polyfill_tools: list[str] | None = None
    tokens: list[Sighting] = []
    tools: list[Tool] = []
    refusals: list[Refusal] = []
    forms: list[ToolForm] = []
    legacy_calls: list[str] = []
    """Removed APIs that the page used, where a diagnosing visit offered them."""
    form_twins: list[str] = []
    """Script tools named as a form, where a visit hid the form tools from the page."""

    @property
    def token_injected(self) -> bool:
        """Whether a script added a token that the browser accepted."""
        return any(token.source == "script" and token.browser_status == "Success" for token in self.tokens)


class Script(Data):
    """A script that mentions WebMCP."""

    url: str
    registers_tools: bool = False
    mentions_removed_api: bool = False
    unguarded_calls: list[str] = []


class PageError(Data):
    """An uncaught exception, or a script that did not load."""

    kind: Literal["exception", "script"]
    url: str
    """The script that threw or did not load."""
    message: str

    @property
    def key(self) -> str:
        return f"{self.kind} {self.url} {self.message}"


class Violation(Data):
    rule: str
    help: str
    elements: list[str]


class Shift(Data):
    at: float
    score: float
    element: str | None = None


class Landmarks(Data):
    """What the top document shows."""

    forms: int = 0
    plain_forms: list[str] = []
    catalog_links: dict[str, str] = {}
    password_field: bool = False
    offers_login: bool = False
    challenge: bool = False
    logged_in: bool | None = None


class Visit(Data):
    """One load of a page. The first frame is the top document."""

    frames: list[Frame]
    landmarks: Landmarks = Landmarks()
    link_header: str = ""
    form_issues: list[FormIssue] = []
    scripts: list[Script] = []
    script_origins: list[str] = []
    blocked_scripts: list[str] = []
    failed_scripts: list[str] = []
    violations: list[Violation] | None = None
    shifts: list[Shift] = []
    unknown_tools: list[str] = []
    cut_short: list[str] = []

    @property
    def top(self) -> Frame:
        return self.frames[0]

    @property
    def tools(self) -> list[Tool]:
        return [tool for frame in self.frames for tool in frame.tools]

    @property
    def runs_no_script(self) -> bool:
        return len(self.frames) == 1 and not (self.top.has_scripts or self.cut_short)


class Failure(Data):
    """Why a page gave no verdict."""

    kind: Literal["unreachable", "wall", "login", "rate-limit", "scenario"]
    reason: str
    http_status: int | None = None
    retry_after: float | None = None


class Fetched(Data):
    """A plain HTTP answer, or the reason that there was none."""

    url: str
    status: int | None = None
    content_type: str = ""
    text: str = ""
    error: str | None = None
    advertised: bool = False


class Twin(Data):
    """The page's www or apex twin. It has a visit only where a plain request could not clear it."""

    url: str
    answer: Literal["none", "redirects", "serves"]
    detail: str = ""
    tokens: list[Sighting] = []
    api: bool | None = None
    dormant_tools: list[str] = []


class BrowserInfo(Data):
    version: str
    needs_token: bool = True


class Evidence(Data):
    job: Job
    at: datetime
    seconds: float = 0
    browser: BrowserInfo
    failure: Failure | None = None
    visit: Visit | None = None
    diagnosis: Visit | None = None
    """The page with WebMCP forced on."""
    formless: Visit | None = None
    """The page as a browser without form tools would run it."""
    twin: Twin | None = None
    llms_txt: Fetched | None = None
    catalog: Fetched | None = None
    calls: list[CallResult] = []
    skipped_calls: list[SkippedCall] = []
    cut_short: list[str] = []
    """Limits that our own requests ran into. They leave the page's inventory whole."""
