"""What one screen of a page is now known to show, from its stored state and this sweep's loads."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from auditor.model.report import Report, Severity
from auditor.model.screens import on_screens
from auditor.model.state import PageState, ScreenState, UnknownTool
from auditor.model.tools import Screen
from auditor.tracking.agreement import agreed, completed, differs
from auditor.tracking.doubts import Doubts
from auditor.tracking.visits import Load


@dataclass(frozen=True)
class ScreenReview:
    screen: Screen
    page: PageState
    """As it was stored."""
    all_loads: Sequence[Load]
    doubts: Doubts
    trusts_findings: bool
    """The page gets no confirming visit, so its findings count from one load."""

    @cached_property
    def was(self) -> ScreenState:
        return self.page.screens.get(self.screen, ScreenState())

    @cached_property
    def attempts(self) -> list[Report]:
        """Its loads in full visits, also those that failed while the other screen loaded."""
        visits = (load.reports for load in self.all_loads if not (load.is_sample or load.is_outage))
        return [each[self.screen] for each in visits if self.screen in each]

    @cached_property
    def loads(self) -> list[Report]:
        """The first and the last of those that gave a verdict."""
        loaded = [report for report in self.attempts if report.loaded]
        loaded = loaded or (self.doubts.reports(self.screen) if self.trusts_findings else [])
        return loaded[:1] + loaded[1:][-1:]

    @cached_property
    def state(self) -> ScreenState:
        """A screen that was not visited is not touched."""
        if not self.attempts:
            return self.was
        if not self.loads and self.doubts.reports(self.screen):
            # A sample has loaded, so the failures are bad loads of a mix, or a glitch.
            return self.was.model_copy(update={"outage": None, "failures": 0})
        if not self.loads:
            failures = max(self.was.failures, self.page.failures) + 1
            return self.was.model_copy(update={"outage": self.attempts[-1], "failures": failures})
        report, unconfirmed = self._confirmed(self.was.report) if self.was.report else self._first_report()
        unknown = {
            name: UnknownTool(
                sweeps=self.was.unknown[name].sweeps + 1 if name in self.was.unknown else 1,
                harmless_errors=self.page.harmless_errors(name),
            )
            for name in sorted({tool.name for tool in report.tools} if report else [])
            # The tools beyond the step at which a journey stopped are unknown too, but its own error stands for them.
            if not any(load.has_stopped or load.can_tell(name) for load in self.loads)
            if not any(load.has_tool(name) for load in self.doubts.reports(self.screen))
        }
        return ScreenState(report=report, unconfirmed=unconfirmed, unknown=unknown, seen_at=self.loads[-1].checked_at)

    @property
    def is_unconfirmed(self) -> bool:
        known = self.state.report
        return any(known is None or self._differs(known, load) for load in self.state.unconfirmed)

    @cached_property
    def pair_of_loads(self) -> tuple[Report, Report, Report] | None:
        """What was confirmed before and two loads, from which noise is learned."""
        if (known := self.was.report) is None or len(self.loads) < 2:
            return None
        return known, self._completed(known, self.loads[0]), self._completed(known, self.loads[1])

    def _confirmed(self, known: Report) -> tuple[Report | None, list[Report]]:
        """The confirmed report, and the loads that wait for one that agrees."""
        known = known.model_copy(update={"tools": known.tools + self.doubts.gained(self.screen)})
        waiting, whole_loads = self.was.unconfirmed, 0
        for load in self.loads:
            own_findings = [load.model_copy(update={"tools": known.tools})] if self.trusts_findings else []
            for earlier in waiting + own_findings:
                first, second = self._completed(known, earlier), self._completed(known, load)
                known = agreed(known, first, second, self.doubts.ignores)
            if not (is_new := self._differs(known, load)):
                known = self._completed(known, load)
            if self._is_whole(known, load):
                waiting, whole_loads = [load] if is_new else [], whole_loads + 1
            else:
                waiting = [*(each for each in waiting if self._is_whole(known, each)), load]
        # What two whole loads of one sweep do not agree on is dropped.
        return known, waiting if whole_loads < 2 else []

    def _first_report(self) -> tuple[Report | None, list[Report]]:
        """A screen's first sweep believes its latest load. Only an error must be seen twice."""
        reports = self.doubts.reports(self.screen)
        shown = {tool.name for tool in on_screens(self.page.tools, [self.screen])}
        shown |= {tool.name for report in reports for tool in report.tools}
        shown |= {name for name, decision in self.doubts.decisions.items() if decision.verdict == "mixed"}
        tools = [tool for tool in self.doubts.known[self.screen] if tool.name in shown]
        fitting = [each for each in (*reports, *self.loads) if not self.doubts.odd_tools(tools, each)]
        load = max(reversed(fitting or self.loads), key=lambda each: each.complete)
        known = load.model_copy(update={"tools": tools, "findings": [], "agentic": self.loads[-1].agentic})
        report = completed(known, load, self.doubts.odd_tools(tools, load), has_lost=False)
        if report.has(Severity.ERROR) and not (reports[1:] or self.was.unconfirmed or self.trusts_findings):
            return None, [load]
        return report, []

    def _completed(self, known: Report, load: Report) -> Report:
        odd = self.doubts.odd_tools(known.tools, load)
        if odd and self.trusts_findings:
            load, odd = load.model_copy(update={"tools": known.tools}), set()
        return completed(known, load, odd, has_lost=bool(self.page.lost))

    def _is_whole(self, known: Report, load: Report) -> bool:
        return load.complete and not load.unknown_tools and not self.doubts.odd_tools(known.tools, load)

    def _differs(self, known: Report, load: Report) -> bool:
        return differs(known, self._completed(known, load), self.doubts.ignores, self.doubts.noise)
