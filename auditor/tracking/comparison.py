"""One page before and after a sweep, and the changes in its tools."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from auditor.config import Site
from auditor.diff.tools import by_name, page_changes, with_note
from auditor.model.events import Impact, ToolChange
from auditor.model.report import Report
from auditor.model.screens import on_screens
from auditor.model.state import Doubt, PageState
from auditor.model.tools import Screen, Tool
from auditor.rules.causes import cause_of, explanation, source_of_finding, source_of_tool
from auditor.text.sentences import clip
from auditor.tracking.agreement import tool_changes
from auditor.tracking.noise.edits import Disagreement, disagreements


@dataclass(frozen=True)
class PageComparison:
    site: Site
    old: PageState
    new: PageState
    before: Report
    after: Report
    pairs_of_loads: Sequence[tuple[Report, Report, Report]] = ()
    """For each screen that had two full loads in this sweep: what was confirmed before, and those two."""
    on_site: Collection[str] = ()
    """The names of the tools that the site has now."""

    @cached_property
    def screens(self) -> list[Screen]:
        """Those that were known before and are still watched. What any other screen shows is no change."""
        return [screen for screen in self.old.known_screens if self.new.is_gone or screen in self.new.known_screens]

    @cached_property
    def old_tools(self) -> dict[str, list[Tool]]:
        return by_name(tool for tool in on_screens(self.before.tools, self.screens) if not self._may_go(tool))

    @cached_property
    def lost_tools(self) -> dict[str, list[Tool]]:
        return by_name(each.tool for each in self.old.lost)

    @cached_property
    def new_tools(self) -> dict[str, list[Tool]]:
        """On the compared screens. A known tool that is now only on a new screen is there too."""
        known = self.old_tools.keys() | self.lost_tools.keys()
        tools = {name: tools for name, tools in by_name(self.after.tools).items() if name in known}
        tools |= by_name(on_screens(self.after.tools, self.screens))
        # That a mix shows on the second screen too is chance, and no change.
        for name in tools.keys() & self.old_tools.keys() & {n for n, doubt in self.old.doubts.items() if doubt.mix}:
            tools[name] = on_screens(tools[name], _screens_of(self.old_tools[name])) or tools[name]
        return tools

    def changes(self, earlier: Mapping[str, Sequence[Tool]]) -> list[ToolChange]:
        """`earlier` has, for tools that are new on this page, what they were elsewhere on the site."""
        # A tool that is back on one screen is still lost on the other, and that is no new change.
        back = {
            name: on_screens(tools, _screens_of(self.new_tools.get(name, []))) or tools
            for name, tools in self.lost_tools.items()
        }
        found = page_changes(
            [tool for tools in self.old_tools.values() for tool in tools],
            [tool for tools in self.new_tools.values() for tool in tools],
            self.site.ignores.for_history,
            {**earlier, **back},
            sees_more=not self.screens or self.before.browser != self.after.browser,
        )
        return [self._with_cause(change) for change in found]

    def gone(self, name: str) -> list[Tool]:
        """The tool as it was, on the screens that it has left."""
        tools, still_on = self.old_tools.get(name, []), _screens_of(self.new_tools.get(name, []))
        left = _screens_of(tools) - still_on
        return on_screens(tools, left) if left or not still_on else []

    def catches_up(self, change: ToolChange) -> bool:
        """Whether a screen only got the harmless change that was just sent for the other, as in a rollout."""
        doubt, tools = self.old.doubts.get(change.tool, Doubt()), self.new_tools.get(change.tool, [])
        is_alike = len({tool.version for screen in self.screens for tool in on_screens(tools, [screen])}) == 1
        is_on_one_screen = change.kind == "changed" and all(each.screen for each in change.differences)
        return change.impact is Impact.INFO and is_on_one_screen and is_alike and bool(doubt.earlier_versions)

    def flips(self, name: str) -> dict[Screen, bool]:
        """For each screen on which the tool came or went, whether it is there now."""
        was, now = _screens_of(self.old_tools.get(name, [])), _screens_of(self.new_tools.get(name, []))
        return {screen: screen in now for screen in sorted(was ^ now)}

    @property
    def was_replaced(self) -> bool:
        """Whether the whole page went or came back, as behind a maintenance page."""
        empty, full = sorted((self.before, self.after), key=lambda report: len(report.tools))
        return not empty.tools and (not empty.api or len(by_name(full.tools)) > 1)

    def disagreements(self) -> list[Disagreement]:
        found = []
        for known, first, second in self.pairs_of_loads:
            to_first = tool_changes(known.tools, first.tools, self.site.ignores)
            found += disagreements(to_first, tool_changes(first.tools, second.tools, self.site.ignores))
        return list(dict.fromkeys(found))

    def _may_go(self, tool: Tool) -> bool:
        """Whether it is no loss if this tool is missing now."""
        if self.new.is_gone:
            return tool.name in self.on_site
        if self.screens or self.before.complete:
            return False
        # An incomplete report keeps the tools that it could not see. Only a new cause shows that one has just gone.
        cause = explanation(tool, self.after, self.before)
        return cause is None or any(each.rule == cause.rule for each in self.before.findings)

    def _with_cause(self, change: ToolChange) -> ToolChange:
        name = change.tool
        tools = [*self.new_tools.get(name, []), *self.old_tools.get(name, [])]
        change = change.model_copy(update={"source": source_of_tool(tools[0])})
        if change.kind == "added":
            recorded = [each.cause for each in self.old.lost if each.tool.name == name]
            fixed = explanation(tools[0], self.before, self.after)
            cause = recorded[0] if recorded else fixed.rule if fixed else None
            if fixed and fixed.rule == cause:
                change = change.model_copy(update={"source": source_of_finding(fixed, self.before, tools)})
            return change.model_copy(update={"cause": cause})
        has_left = change.kind == "removed" or any(
            each.keyword in ("frame", "devices") and each.impact is Impact.BREAKING for each in change.differences
        )
        causes = (cause_of(tool, self.after, self.before) for tool in self.old_tools[name] if has_left)
        if finding := next(filter(None, causes), None):
            change = change.model_copy(update={"source": source_of_finding(finding, self.after, tools)})
            return with_note(change, clip(finding.message, 500), cause=finding.rule)
        return with_note(change, "Its page has gone.") if self.new.is_gone else change


def _screens_of(tools: Sequence[Tool]) -> set[Screen]:
    return {screen for tool in tools for screen in tool.devices}
