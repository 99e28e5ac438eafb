"""What collection saw on one page. It holds no verdict, and can be saved and judged again."""

from datetime import datetime

from auditor.model.base import Data
from auditor.model.cache import PageCache
from auditor.model.calls import CallResult, SkippedCall
from auditor.model.jobs import Job
from auditor.model.tokens import SiblingHost
from auditor.model.tools import Screen
from auditor.model.visit import Failure, Visit


class Fetched(Data):
    """A plain HTTP answer, or the reason that there was none."""

    url: str
    status: int | None = None
    content_type: str = ""
    text: str = ""
    error: str | None = None
    advertised: bool = False
    is_catch_all: bool = False
    """It is HTML, and the server answers a path that cannot exist with HTML too."""


class BrowserInfo(Data):
    version: str
    needs_token: bool = True
    policy_names: list[str] = ["tools"]
    """The names of the permissions-policy feature that this browser obeys."""
    accept: str = "text/html,*/*;q=0.8"
    """Its Accept header for a document."""


class ScreenEvidence(Data):
    visit: Visit
    diagnosis: Visit | None = None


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
    other_screen: ScreenEvidence | None = None
    failed_screens: dict[Screen, Failure] = {}
    """Why a screen gave no verdict, where the other did."""
    sibling_host: SiblingHost | None = None
    next_browser: "Evidence | None" = None
    """The page in the browser that `[browser] next` names, if it was visited there."""
    cache: PageCache | None = None
    llms_txt: Fetched | None = None
    catalog: Fetched | None = None
    calls: list[CallResult] = []
    skipped_calls: list[SkippedCall] = []
    cut_short: list[str] = []
    """Limits that our own requests ran into. They do not affect the list of tools."""
