"""What one visit is to do, and what came of it."""

from collections.abc import Awaitable, Callable, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto

from auditor.collect.browser.browser_set import BrowserKind
from auditor.collect.browser.engine import Profile
from auditor.collect.gatherers import screen_use
from auditor.collect.network.http import ANONYMOUS, Credentials
from auditor.collect.tab.expectations import Expectations
from auditor.collect.tab.navigation import NoVerdictError as NoVerdictError
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import WaitPolicy
from auditor.config import Site
from auditor.config.steps import Step
from auditor.model.cache import Fingerprint, ScreenCache
from auditor.model.jobs import Job
from auditor.model.tools import Screen
from auditor.model.visit import Failure, Visit


class Purpose(Enum):
    AUDIT = auto()
    """It decides, and also gives the ratio: it runs axe and measures layout shifts."""
    DECIDE = auto()
    """It gives a screen's verdict, so the page also gets input."""
    DIAGNOSE = auto()
    """WebMCP is forced on, to see what would register."""
    LOOK = auto()
    """It only reads the page, as on the sibling host or for its links."""
    RETURN = auto()
    """It looks for the first visit's tools again, in the same profile."""
    CALL = auto()
    """The page's tools will be called, so its clock runs in real time."""

    @property
    def decides(self) -> bool:
        return self in (Purpose.AUDIT, Purpose.DECIDE)


@dataclass(frozen=True)
class VisitPlan:
    purpose: Purpose
    job: Job
    site: Site
    url: str
    screen: Screen
    credentials: Credentials = ANONYMOUS
    steps: Sequence[Step] = ()
    shims: Sequence[str] = ()
    expectations: Expectations = field(default_factory=Expectations)
    cache: ScreenCache | None = None
    """The last visit on this screen, if its results may be reused."""
    on_screen_use: Callable[[], object] = lambda: None
    """Called as soon as the page shows that it may depend on the screen."""
    prepare: Callable[[Tab], Awaitable[object]] | None = None
    """Called with each new tab, before it loads the page."""

    @property
    def browser(self) -> BrowserKind:
        forced = self.job.forced or self.purpose is Purpose.DIAGNOSE
        return BrowserKind(
            forced, scripted=bool(self.steps or self.credentials.session or self.purpose is Purpose.CALL)
        )

    @property
    def takes_screenshot(self) -> bool:
        return self.purpose.decides and self.job.screenshot and self.site.allows_screenshot(self.job.key)

    @property
    def takes_fingerprint(self) -> bool:
        return self.purpose.decides and not self.job.sample

    async def open_tab(self, profile: Profile) -> Tab:
        tab = await Tab.open(profile, self.credentials, self.shims, gets_input=bool(self.steps))
        if self.prepare:
            await self.prepare(tab)
        return tab

    def wait_policy(self) -> WaitPolicy:
        least = self.site.wait.total_seconds() if self.site.wait else 0
        return WaitPolicy(self.site.timeout.total_seconds(), least, self.expectations)


@dataclass(frozen=True)
class VisitResult:
    seen: Visit | Failure
    seconds: float = 0
    resources: list[screen_use.Resource] | None = None
    """All the page's code, if the page has not used the screen."""
    fingerprint: Fingerprint | None = None
    installs_worker: bool = False
    """The page has asked for a service worker."""
