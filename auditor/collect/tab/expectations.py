"""Which of the tools that we expect a page still lacks."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from auditor.collect.tab.activity import Activity
from auditor.collect.tab.tab import Tab
from auditor.model.jobs import ExpectedTool
from auditor.web.urls import same_resource


@dataclass(frozen=True)
class Expectations:
    tools: Sequence[ExpectedTool] = ()
    """Those of this visit's screen."""
    found: set[str] = field(default_factory=set)
    """The names seen on any screen. The visits of one page share it, for tools that may be on either."""

    def missing(self, tab: Tab) -> list[ExpectedTool]:
        here = tab.registry.names
        self.found.update(here)
        return [tool for tool in self.tools if tool.name not in (here if tool.devices else self.found)]

    def worth_waiting_for(self, tab: Tab, activity: Activity) -> list[ExpectedTool]:
        """Without those whose absence has a plain cause: no API, a refusal, or a script that failed."""
        if "api" not in activity.signs:
            return []
        refused = activity.refused_tools | {name for _, name in tab.registry.rejections}
        failed = tab.traffic.failed_scripts
        return [tool for tool in self.missing(tab) if tool.name not in refused and not _comes_from(tool, failed)]

    def unknown(self, tab: Tab) -> list[str]:
        """The missing tools whose script or frame is still loading."""
        loading = [request.url for request in tab.traffic.open.values() if request.kind in ("Script", "Document")]
        return sorted({tool.name for tool in self.missing(tab) if not tool.lost and _comes_from(tool, loading)})


def _comes_from(tool: ExpectedTool, urls: Collection[str]) -> bool:
    return any(source and same_resource(source, url) for source in (tool.script, tool.frame) for url in urls)
