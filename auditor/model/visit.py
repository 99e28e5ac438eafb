"""What one load of a page showed, or why it gave no verdict."""

from typing import Literal

from auditor.model.base import Data
from auditor.model.forms import ToolForm
from auditor.model.journeys import JourneyRun
from auditor.model.page_facts import Script, Shift, Violation
from auditor.model.tokens import Sighting
from auditor.model.tools import Screen, Tool


class Refusal(Data):
    tool: str
    error: str
    message: str
    is_repeat: bool = False
    """The browser has accepted the same definition under this name."""


class Rejection(Data):
    """A tool that the browser withholds from its agent."""

    tool: str
    reason: str


class FormIssue(Data):
    kind: str
    element: str


class BlockedScript(Data):
    """A script that the Content-Security-Policy kept from running."""

    url: str | None
    """None for an inline script."""
    line: int
    directive: str
    registers_tools: bool = False
    """As far as an inline script's text shows, like `tool_names`."""
    tool_names: list[str] = []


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
    sandboxed_by: Literal["attribute", "header"] | None = None
    """What of its own sandboxes it without allow-same-origin. The frames in it inherit that."""
    has_scripts: bool = False
    has_tool_forms: bool = False
    polyfill: bool = False
    polyfill_tools: list[str] | None = None
    tokens: list[Sighting] = []
    tools: list[Tool] = []
    refusals: list[Refusal] = []
    rejections: list[Rejection] = []
    aborted_tools: list[str] = []
    """Those that the page registered, and that are gone because it aborted their signal."""
    blocked_scripts: list[BlockedScript] = []
    forms: list[ToolForm] = []
    legacy_calls: list[str] = []
    """Removed APIs that the page used, where a diagnosing visit offered them."""
    script_fallbacks: list[str] = []
    """Script tools named as a form, where a visit hid the form tools from the page."""

    @property
    def has_repeats(self) -> bool:
        return any(refusal.is_repeat for refusal in self.refusals)

    @property
    def token_injected(self) -> bool:
        """Whether a script added a token that the browser accepted."""
        return any(token.source == "script" and token.browser_status == "Success" for token in self.tokens)


class PageError(Data):
    """An uncaught exception, or a script that did not load."""

    kind: Literal["exception", "script"]
    url: str
    """The script that threw or did not load."""
    message: str
    signature: str = ""
    """The same for the same error after a deploy, which changes bundles' URLs."""

    @property
    def key(self) -> str:
        return self.signature or f"{self.kind} {self.url} {self.message}"


class RefusedRequest(Data):
    """One that our own address guard did not let through."""

    url: str
    reason: str
    is_code: bool
    """It is for a script or a frame."""


class Landmarks(Data):
    """Signs in the top document of forms, catalogs, logins, bot walls and consent managers."""

    forms: int = 0
    plain_forms: list[str] = []
    """The first ten of the forms that are not tools."""
    plain_form_count: int = 0
    catalog_links: dict[str, str] = {}
    password_field: bool = False
    login_form: bool = False
    """It asks for an existing account's password or user name, and is not in a header, footer or side bar."""
    offers_login: bool = False
    challenge: bool = False
    logged_in: bool | None = None
    held_scripts: list[str] = []
    """Scripts that a consent manager keeps from running."""
    consent_buttons: list[str] = []
    """The label of the one that gives consent, or of each that might."""


class Return(Data):
    """What a visitor gets who comes back, once the page's service worker serves it."""

    worker: str
    loads: int
    passing_code: str | None = None
    """A hash of the worker's code, if it only passes the page's requests on."""
    lost: list[str] = []
    """The tools that are missing under the worker, and not without it. The rest is kept only if there are any."""
    seen: "Visit | Failure | None" = None
    served: list[str] = []
    """The documents and scripts that the worker answered for."""


class Visit(Data):
    """One load of a page. The first frame is the top document."""

    frames: list[Frame]
    devices: list[Screen] = []
    """The screen of this visit, and the other one too if the page cannot depend on the screen."""
    landmarks: Landmarks = Landmarks()
    link_header: str = ""
    form_issues: list[FormIssue] = []
    """The first few of each kind."""
    form_issue_counts: dict[str, int] = {}
    redirected_to: str | None = None
    """Where the load ended, if that is another page than the one that we asked for."""
    scripts: list[Script] = []
    scripts_on_the_way: list[str] = []
    script_origins: list[str] = []
    refused_requests: list[RefusedRequest] = []
    errors: list[PageError] = []
    violations: list[Violation] | None = None
    shifts: list[Shift] | None = []
    """None, like `violations`, if they were not measured."""
    unknown_tools: list[str] = []
    tools_after_input: list[Tool] = []
    """The tools that registered only after we gave the page input."""
    journey: JourneyRun | None = None
    """For a journey, the other fields are of the page on which it ended or stopped."""
    tools_on_the_way: list[Tool] = []
    """The tools that a journey met before that page, and that are not in its frames."""
    on_return: Return | None = None
    has_open_requests: bool = False
    screenshot: str | None = None
    """A JPEG, in base64."""
    cut_short: list[str] = []

    @property
    def top(self) -> Frame:
        return self.frames[0]

    @property
    def tools(self) -> list[Tool]:
        return [tool for frame in self.frames for tool in frame.tools] + self.tools_on_the_way

    @property
    def runs_no_script(self) -> bool:
        return len(self.frames) == 1 and not (self.top.has_scripts or self.cut_short)


class Failure(Data):
    """Why a page gave no verdict."""

    kind: Literal["unreachable", "wall", "login", "rate-limit", "scenario", "interrupted"]
    """`interrupted` is our own fault: a journey that writes lost its browser or worker, and is not repeated."""
    reason: str
    http_status: int | None = None
    retry_after: float | None = None
    screenshot: str | None = None
