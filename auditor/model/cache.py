"""What a sweep stores for the next, to do less work on a page that has not changed. It is not public."""

from datetime import datetime

from auditor.model.base import Data
from auditor.model.page_facts import Script, Shift, Violation
from auditor.model.tokens import SiblingHost
from auditor.model.tools import Screen
from auditor.model.visit import Visit


class Fingerprint(Data):
    """Hashes of a page on one screen."""

    document: str
    """The script and meta tags and the token and policy headers, as they were served."""
    scripts: dict[str, str]
    """By URL: the site's own scripts and style sheets, and any script that has registered a tool."""
    markup: str
    """All of the rendered page that matters to axe."""

    def has_nothing_new_since(self, earlier: "Fingerprint") -> bool:
        """Whether nothing is new or changed. A visit that ends sooner may have loaded fewer scripts."""
        return self.has_code_of(earlier) and self.markup == earlier.markup

    def agrees_with(self, other_screen: "Fingerprint") -> bool:
        """Whether both got the same code. One screen may load more scripts than the other."""
        shared = self.scripts.keys() & other_screen.scripts.keys()
        return self.document == other_screen.document and all(
            self.scripts[u] == other_screen.scripts[u] for u in shared
        )

    def has_code_of(self, earlier: "Fingerprint") -> bool:
        return self.document == earlier.document and self.scripts.items() <= earlier.scripts.items()


class ScreenCache(Data):
    visited_at: datetime
    fingerprint: Fingerprint
    tools: str
    """A hash of the tools' definitions, and of the page's errors."""
    scripts: list[Script] = []
    violations: list[Violation] | None = None
    shifts: list[Shift] | None = None
    has_tools_after_input: bool = False
    passing_worker: str | None = None
    """A hash of the code of a service worker that only passes this page's requests on."""


class ForcedCache(Data):
    basis: str
    """A hash of the page's code and tools."""
    visit: Visit


class SiblingCache(Data):
    answer: str
    """A hash of that host's plain answer."""
    found: SiblingHost


class NextBrowserLoss(Data):
    """Tools that register today and not in the next browser, for one cause."""

    tools: list[str]
    rule: str | None = None
    cause: str = ""
    fix: str = ""


class NextBrowserCache(Data):
    checked_at: datetime
    basis: str
    """A hash of both browsers' versions."""
    version: str
    tool_names: list[str]
    losses: list[NextBrowserLoss] = []


class PageCache(Data):
    audited_at: datetime | None = None
    """When the page last had a full audit, which reuses nothing."""
    basis: str = ""
    """A hash of the browser's version and the site's settings."""
    screens: dict[Screen, ScreenCache] = {}
    forced: dict[str, ForcedCache] = {}
    sibling_host: SiblingCache | None = None
    next_browser: NextBrowserCache | None = None
