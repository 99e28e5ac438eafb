"""Which opened and ended findings become events, and which of those events are sent."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from auditor.model.events import EventType, Resolution, Suppression
from auditor.model.noise import Flips
from auditor.model.page_key import PageKey
from auditor.model.policy import Ignores
from auditor.model.report import Severity
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.rules import RULES, Topic
from auditor.rules.history import TOOL_FLAPPING, TOOL_LOST
from auditor.tracking.baseline import NEVER_BASELINE, NewBaseline
from auditor.tracking.findings import Tracked
from auditor.tracking.noise.memory import CHANGES_TO_LEARN, Clock
from auditor.tracking.reminders import due_reminders


class FindingChange(NamedTuple):
    kind: EventType
    finding: OpenFinding
    suppressed: Suppression | None = None
    resolution: Resolution = "fixed"


@dataclass
class FindingChanges:
    """Compares the findings of one sweep with the known ones. `run` fills the fields that have a default."""

    old: SiteState
    pages: Mapping[PageKey, PageState]
    ignores: Ignores
    clock: Clock
    baseline: NewBaseline
    changes: list[FindingChange] = field(default_factory=list)
    open: list[OpenFinding] = field(default_factory=list)
    hidden: list[OpenFinding] = field(default_factory=list)
    flips: dict[str, Flips] = field(default_factory=dict)
    resolutions: dict[str, Resolution] = field(default_factory=dict)
    """How each finding that is no longer open ended, by its key."""

    def run(self, tracked: Sequence[Tracked]) -> None:
        self.flips = {
            key: each for key, each in self.old.warning_flips.items() if self.clock.is_recent(each.changed_in)
        }
        self.open = [self._note_open(finding, was) for finding, was in tracked]
        still_open = {finding.key for finding in self.open if not finding.held}
        # Several findings can have one key, if they were a single finding before an upgrade.
        known = {each.key: each for each in (*self.old.hidden_findings, *self.old.findings) if not each.held}
        for key, finding in known.items():
            if key not in still_open and finding.severity is not Severity.INFO:
                self._note_ended(finding)

    def _note_open(self, finding: OpenFinding, was: OpenFinding | None) -> OpenFinding:
        if finding.held or finding.severity is Severity.INFO:
            return finding.model_copy(update={"announced": False})
        openings = list(self._openings(finding, None if was is None or was.held else was))
        self.changes += openings
        is_announced = finding.announced or any(each.suppressed is None for each in openings)
        return finding.model_copy(update={"announced": is_announced})

    def _openings(self, finding: OpenFinding, was: OpenFinding | None) -> Iterator[FindingChange]:
        is_error = finding.severity is Severity.ERROR
        if finding.expires:
            for reminder in due_reminders(finding, self.old, self.pages, self.clock.now):
                yield self._opening(reminder, reminder.pages)
        elif was is None or (is_error and was.key not in self._open_on):
            # A page's first sweep sets its baseline. Of that, only errors and reminders are sent.
            is_baseline = finding.pages and not any(map(self._had_report, finding.pages))
            if is_error or finding.rule in NEVER_BASELINE or not is_baseline:
                self._count_flip(finding)
                yield self._opening(finding, finding.pages)
        elif is_error and finding.rule != "host-uncovered":
            # An error that spreads is sent again. That of the sibling host only moves with the page that checks it.
            known_on = self._open_on[finding.key]
            if spread_to := [key for key in finding.pages if key in self.old.pages and key not in known_on]:
                yield self._opening(finding, spread_to)
        elif not is_error and was.key not in self._open_on and self._keeps_flipping(finding):
            self._count_flip(finding)
            yield FindingChange("finding.opened", finding, "noise")

    def _opening(self, finding: OpenFinding, pages: Sequence[PageKey]) -> FindingChange:
        return FindingChange("finding.opened", finding, "baseline" if self.baseline.reveals(finding, pages) else None)

    def _note_ended(self, finding: OpenFinding) -> None:
        resolution = self.resolutions[finding.key] = self._resolution(finding)
        is_warning, was_open = finding.severity is Severity.WARNING, finding.key in self._open_on
        if resolution == "replaced" and finding.rule != TOOL_LOST.id:
            # It is not fixed, so an error is resolved only when the one that replaced it has ended.
            if finding.announced and not is_warning:
                self.hidden.append(finding)
        elif resolution == "fixed" and is_warning and self._left_with_its_tools(finding):
            if self._lost_tools.intersection(finding.tools):
                self.hidden.append(finding)
        elif resolution == "fixed" and self._keeps_flipping(finding):
            self.hidden.append(finding)
            if was_open:
                self._count_flip(finding)
                self.changes.append(FindingChange("finding.resolved", finding, "noise"))
        elif finding.announced and not (is_warning and resolution == "ignored"):
            suppressed: Suppression | None = "baseline" if self.baseline.corrects(finding) else None
            self.changes.append(FindingChange("finding.resolved", finding, suppressed, resolution))
            if was_open:
                self._count_flip(finding)
        elif resolution == "fixed":
            self.changes.append(FindingChange("finding.resolved", finding, "baseline"))

    def _resolution(self, finding: OpenFinding) -> Resolution:
        is_ignored = finding.rule in self.ignores.rules or finding.rule not in RULES
        if is_ignored or (finding.tools and all(map(self.ignores.has_tool, finding.tools))):
            return "ignored"
        if finding.pages and not any(key in self.pages for key in finding.pages):
            return "page-left"
        return "replaced" if any(self._replaces(other, finding) for other in self.open) else "fixed"

    def _replaces(self, new: OpenFinding, old: OpenFinding) -> bool:
        if new.subject != old.subject:
            return False
        if (old.rule, new.rule) == (TOOL_LOST.id, TOOL_FLAPPING.id):
            return old.subject in self._lost_tools
        if {old.rule, new.rule} == {"page-unreachable", "page-blocked"}:
            return True
        if (old.rule, new.rule) == ("token-expiring", "token-expired"):
            return new.severity is not Severity.INFO
        return new.rule == old.rule and new.severity.rank > old.severity.rank

    def _left_with_its_tools(self, finding: OpenFinding) -> bool:
        """For a finding about the definition of tools, which cannot be judged without them."""
        had_tools = self._earlier_tool_names.intersection(finding.tools)
        return bool(finding.pages and had_tools) and not self._tool_names.intersection(finding.tools)

    def _keeps_flipping(self, finding: OpenFinding) -> bool:
        return self.flips.get(finding.key, Flips()).count >= CHANGES_TO_LEARN and finding.announced

    def _count_flip(self, finding: OpenFinding) -> None:
        """Errors and reminders are always sent, so their flips are not counted."""
        is_from_a_visit = finding.rule in RULES and RULES[finding.rule].topic is not Topic.HISTORY
        if finding.severity is Severity.WARNING and is_from_a_visit and not finding.expires:
            count = self.flips.get(finding.key, Flips()).count + 1
            self.flips[finding.key] = Flips(count=count, changed_in=self.clock.sweep)

    def _had_report(self, key: PageKey) -> bool:
        return key in self.old.pages and self.old.pages[key].report is not None

    @cached_property
    def _open_on(self) -> dict[str, set[PageKey]]:
        """The pages of each finding that was open before this sweep, by its key."""
        pages: dict[str, set[PageKey]] = {}
        for finding in self.old.findings:
            pages.setdefault(finding.key, set()).update(finding.pages)
        return pages

    @cached_property
    def _earlier_tool_names(self) -> set[str]:
        lost = {each.tool.name for page in self.old.pages.values() for each in page.lost}
        return self.old.tool_names | lost | self.old.former_tools.keys()

    @cached_property
    def _tool_names(self) -> set[str]:
        return {tool.name for page in self.pages.values() for tool in page.tools}

    @cached_property
    def _lost_tools(self) -> set[str]:
        return {each.tool.name for page in self.pages.values() for each in page.lost}
