"""One page before and after a sweep, and the changes in its tools."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property

from auditor.config import Site
from auditor.diff.tools import by_name, page_changes, with_differences, with_note
from auditor.model.events import Difference, Impact, ToolChange
from auditor.model.report import Finding, Report
from auditor.model.screens import on_screens
from auditor.model.state import PageState
from auditor.model.tools import Screen, Tool
from auditor.rules import RULES, Topic
from auditor.text.sentences import clip
from auditor.tracking.causes import dormancy_warning, explanation
from auditor.tracking.confirming import tool_changes
from auditor.tracking.noise.edits import Disagreement, disagreements
from auditor.tracking.unknowns import with_unknowns

_REDACTED = "[secret]"


@dataclass(frozen=True)
class PageComparison:
    """For a page that had a report before, and has a new one."""

    site: Site
    old: PageState
    new: PageState
    before: Report
    after: Report
    visits: Sequence[Report]
    """Those of this sweep that loaded."""

    @cached_property
    def screens(self) -> list[Screen]:
        """Those that had a baseline, and that the config still names. An upgraded report may be of any screen."""
        if self.old.upgraded:
            return self.site.devices
        return [screen for screen in self.old.screens if screen in self.site.devices]

    @property
    def has_new_screen(self) -> bool:
        return not set(self.after.devices) <= set(self.old.screens)

    @cached_property
    def old_tools(self) -> dict[str, list[Tool]]:
        return by_name(on_screens(self.before.tools, self.screens))

    @cached_property
    def lost_tools(self) -> dict[str, list[Tool]]:
        return by_name(on_screens((each.tool for each in self.old.lost), self.screens))

    @cached_property
    def new_tools(self) -> dict[str, list[Tool]]:
        """On the compared screens. A known tool that is now only on a new screen is not lost, so it is there too."""
        known = self.old_tools.keys() | self.lost_tools.keys()
        on_any_screen = {name: tools for name, tools in by_name(self.after.tools).items() if name in known}
        return on_any_screen | by_name(on_screens(self.after.tools, self.screens))

    def changes(self, earlier: Mapping[str, Sequence[Tool]]) -> list[ToolChange]:
        """`earlier` has, for tools that are new on this page, what they were elsewhere on the site."""
        found = page_changes(
            [tool for tools in self.old_tools.values() for tool in tools],
            [tool for tools in self.new_tools.values() for tool in tools],
            self.site.ignores,
            {**earlier, **self.lost_tools},
            sees_more=self.old.upgraded or self.before.browser != self.after.browser,
        )
        if self.old.upgraded:
            found = list(filter(None, map(_without_upgrade_effects, found)))
        return [self._with_cause(change) for change in found]

    @cached_property
    def both_visits(self) -> tuple[Report, Report] | None:
        """The first and the confirming visit, if this sweep made both."""
        if len(self.visits) < 2:
            return None
        first, second = (with_unknowns(self.old, visit, self.site.devices) for visit in self.visits[-2:])
        return first, second

    def disagreements(self) -> list[Disagreement]:
        if self.both_visits is None or not (between := tool_changes(self.site, *self.both_visits)):
            return []
        return disagreements(tool_changes(self.site, self.before, self.both_visits[0]), between)

    def is_due_to_upgrade(self, change: ToolChange, former: Mapping[str, object]) -> bool:
        """The first release missed late tools, kept the missing tools of an incomplete page, and gave no input."""
        if not self.old.upgraded:
            return False
        if change.kind == "added":
            return change.tool not in former and change.cause is None
        if change.kind != "removed" or self._has_new_cause(change.tool):
            return False
        may_be_on_other_screen = len(self.after.devices) == 1
        is_dormant = dormancy_warning(change.tool, self.after) is not None
        return not self.before.complete or is_dormant or may_be_on_other_screen

    def _has_new_cause(self, name: str) -> bool:
        """Whether the error that explains a tool's loss has come since the first release last saw the page."""
        error = explanation(self.old_tools[name][0], self.after, self.before)
        if error is None or any(known.rule == error.rule for known in self.before.findings):
            return False
        # An incomplete page kept its missing tools, and of their causes only a token's fault was always reported.
        return self.before.complete or RULES[error.rule].topic is Topic.TOKENS

    def _with_cause(self, change: ToolChange) -> ToolChange:
        name = change.tool
        if change.kind == "added":
            recorded = [each.cause for each in self.old.lost if each.tool.name == name]
            fixed = explanation(self.new_tools[name][0], self.before, self.after)
            cause = recorded[0] if recorded else fixed.rule if fixed else None
            return change.model_copy(update={"cause": cause})
        finding: Finding | None = None
        if change.kind == "removed":
            finding = explanation(self.old_tools[name][0], self.after, self.before)
            finding = finding or dormancy_warning(name, self.after)
        elif any(
            each.keyword in ("frame", "devices") and each.impact is Impact.BREAKING for each in change.differences
        ):
            finding = next(filter(None, (explanation(t, self.after, self.before) for t in self.old_tools[name])), None)
        return with_note(change, clip(finding.message, 500), cause=finding.rule) if finding else change


def _without_upgrade_effects(change: ToolChange) -> ToolChange | None:
    """The first release missed the copies of a tool in late frames and on the other screen.

    It also redacted harmless header values, such as media types, wherever they were in a tool.
    """

    def is_real(difference: Difference) -> bool:
        if difference.values:
            return _REDACTED not in difference.values[0]
        return difference.keyword != "frame" or difference.impact is Impact.BREAKING

    real = list(filter(is_real, change.differences))
    return change if len(real) == len(change.differences) else with_differences(change, real)
