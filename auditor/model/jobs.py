"""The work that a collector is given, in this process or on a worker."""

from collections.abc import Collection

from auditor.model.base import Data
from auditor.model.cache import PageCache
from auditor.model.calls import CallResult
from auditor.model.page_key import PageKey
from auditor.model.tools import Screen, Tool


class ExpectedTool(Data):
    """A tool that the page should have, according to the last sweep, the contract or a baseline."""

    name: str
    script: str | None = None
    frame: str | None = None
    """The URL of its frame, unless that is the top document."""
    devices: list[Screen] = []
    """Empty means on any screen."""
    registered_after: float | None = None
    met_at_step: int | None = None
    lost: bool = False
    """It is already recorded as lost, so a visit waits only as long as it used to take."""
    went_without_error: bool = False
    """No error explained its loss, so none that comes later is its cause."""
    harmless_errors: list[str] | None = None
    """The keys of the errors that the page had while this tool still registered. None if they are not known."""

    @classmethod
    def of(cls, tool: Tool, harmless_errors: list[str] | None = None) -> "ExpectedTool":
        return cls(
            name=tool.name,
            script=tool.script,
            frame=None if tool.in_top_frame else tool.frame,
            devices=tool.devices,
            registered_after=tool.registered_after,
            met_at_step=tool.met_at_step,
            harmless_errors=harmless_errors,
        )

    def is_for(self, devices: Collection[Screen]) -> bool:
        return not (self.devices and devices) or any(device in devices for device in self.devices)


class Job(Data):
    """One page to collect. It names its site, whose credentials stay in the collector's own config."""

    site: str
    url: str
    scenario: str | None = None
    batch: str = ""
    """Jobs of one batch share what is fetched once per origin."""
    sibling_host: bool = True
    """Whether to check the www or apex host too."""
    forced: bool = False
    expected: list[ExpectedTool] = []
    earlier_calls: list[CallResult] = []
    """Those of the page's last sweep. They show whether the same call has worked before."""
    may_write: bool = True
    """False if the page's writes may have run in this sweep already. Nothing with `allow_writes` is then run."""
    screenshot: bool = False
    cache: PageCache | None = None
    """What the last sweep stored. If it is None, as in a check, nothing is stored for the next."""
    full_audit: bool = False
    """Whether to reuse nothing."""
    sample: Screen | None = None
    """If set, the page is loaded once on this screen, only to see its tools. Nothing is audited or followed up."""

    @property
    def key(self) -> PageKey:
        return PageKey(self.url, self.scenario)


class DiscoveryJob(Data):
    site: str
    batch: str = ""
    keep: list[str] = []
    """The pages chosen before, which stay chosen."""
    avoid: list[str] = []


class Discovered(Data):
    urls: list[str]
    cut_short: list[str] = []
