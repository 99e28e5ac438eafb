"""What one visit is to do, and what came of it."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from auditor.collect.browser.engine import Profile
from auditor.collect.gatherers import screen_use
from auditor.collect.network.http import ANONYMOUS, Credentials
from auditor.collect.tab.expectations import Expectations
from auditor.collect.tab.navigation import NoVerdictError as NoVerdictError
from auditor.collect.tab.tab import Tab
from auditor.collect.tab.waiting import WaitPolicy
from auditor.config import Site
from auditor.config.site import Step
from auditor.model.cache import Fingerprint, ScreenCache
from auditor.model.evidence import Failure, Visit
from auditor.model.tools import Screen


@dataclass(frozen=True)
class VisitPlan:
    url: str
    site: Site
    device: Screen
    credentials: Credentials = ANONYMOUS
    steps: Sequence[Step] = ()
    shims: Sequence[str] = ()
    expectations: Expectations = field(default_factory=Expectations)
    decides: bool = False
    """The visit gives the verdict, so the page also gets input."""
    audits: bool = False
    """The visit gives the ratio, so it runs axe and measures layout shifts."""
    first_in_line: bool = False
    """It finishes a page that has begun, so it does not wait behind the pages that have not."""
    screenshot: bool = False
    fingerprints: bool = False
    cache: ScreenCache | None = None
    """The last visit on this screen, if its results may be reused."""
    on_screen_use: Callable[[], object] = lambda: None
    """Called as soon as the page shows that it may depend on the screen."""

    async def open_tab(self, profile: Profile) -> Tab:
        return await Tab.open(profile, self.credentials, self.shims, gets_input=bool(self.steps))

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
