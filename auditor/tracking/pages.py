"""What one page is now known to be, from its stored state and the visits of this sweep."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from auditor.config import Site
from auditor.diff.tools import by_name
from auditor.model.report import Report
from auditor.model.screens import on_screens
from auditor.model.state import PageState, ScreenState
from auditor.model.tools import Screen, Tool
from auditor.rules.across_screens import join_latest_reports
from auditor.tracking import discovery
from auditor.tracking.agreement import tool_changes
from auditor.tracking.backoff import page_pause
from auditor.tracking.doubts import Doubts, breaks_callers
from auditor.tracking.noise import fields
from auditor.tracking.noise.memory import Clock
from auditor.tracking.screens import ScreenReview
from auditor.tracking.sibling_host import without_sibling
from auditor.tracking.visits import Load, PageVisits


@dataclass(frozen=True)
class PageReview:
    site: Site
    stored: PageState
    visits: PageVisits
    noise: fields.Records
    clock: Clock
    is_one_off: bool = False
    """It is a check, which makes no confirming visit."""

    @cached_property
    def page(self) -> PageState:
        screens = {screen: each.state for screen, each in self.screens.items() if each.state != ScreenState()}
        reports = {screen: state.report for screen, state in screens.items() if state.report}
        # A page keeps a report that no screen has, until one of its screens has had a first sweep.
        report = join_latest_reports(reports) or (None if self.stored.known_screens else self.stored.report)
        update: dict[str, object] = {"discovered": self.visits.discovered, "screens": screens, "report": report}
        if visited := self.visits.reports:
            pause = page_pause(self.visits.visits[-1].report, self.clock.now, is_discovered=self.visits.discovered)
            update |= {"visited_in": self.clock.sweep, "not_before": pause, "misses": self._misses}
            if loaded := [each for each in visited if each.loaded]:
                update |= {"outage": None, "failures": 0, "cache": loaded[-1].cache or self.stored.cache}
            else:
                update |= {"outage": without_sibling(visited[-1]), "failures": self.stored.failures + 1}
        if self.doubts.loads:
            update |= {"doubts": self.doubts.remaining(reports), "pending": self._is_pending(), "is_gone": False}
        return self.stored.model_copy(update=update)

    @cached_property
    def screens(self) -> dict[Screen, ScreenReview]:
        trusts_findings = self.is_one_off or self.site.writes_on(self.visits.key)
        return {
            screen: ScreenReview(screen, self.stored, self._loads, self.doubts, trusts_findings)
            for screen in self.site.screens_of(self.visits.key)
        }

    @cached_property
    def doubts(self) -> Doubts:
        loaded = [load for load in self._loads if any(report.loaded for report in load.reports.values())]
        known, changed_pages = self._known_tools(loaded), self.visits.changed_pages
        loads = [{each: load.reports[each] for each in known if each in load.reports} for load in self._loads if loaded]
        return Doubts(self.stored, known, loads, self.site.ignores, self.noise, self.clock, changed_pages)

    @cached_property
    def _misses(self) -> int:
        return discovery.misses(self.stored, self.visits)

    @cached_property
    def _loads(self) -> list[Load]:
        return [] if self._misses else self.visits.loads(self.site.screens_of(self.visits.key))

    def _is_pending(self) -> bool:
        """A journey that writes is never run early for that."""
        states = [each.state for each in self.screens.values()]
        counts = [n for state in states for n in (state.failures, *(each.sweeps for each in state.unknown.values()))]
        return not self.site.writes_on(self.visits.key) and (
            any(decision.verdict == "unsure" for decision in self.doubts.decisions.values())
            or any(0 < sweeps < self.site.outage_after for sweeps in counts)
            or any(each.is_unconfirmed for each in self.screens.values())
        )

    def _known_tools(self, loads: Sequence[Load]) -> dict[Screen, list[Tool]]:
        """The confirmed tools. A screen that has none yet is compared with the best that any load has shown."""
        known = {}
        for screen in self.site.screens_of(self.visits.key):
            if report := self.stored.screens.get(screen, ScreenState()).report:
                known[screen] = report.tools
            elif own := [load.reports[screen] for load in loads if screen in load.reports]:
                if any(each.complete for each in own) and not _were_served_alike(self.visits.reports[0]):
                    own += [report for load in loads for other, report in load.reports.items() if other != screen][:1]
                known[screen] = self._widest([on_screens(self.stored.tools, [screen]), *(r.tools for r in own)], screen)
        return known

    def _widest(self, lists: Sequence[Sequence[Tool]], screen: Screen) -> list[Tool]:
        """Each tool in its first form, unless a later one also serves callers that the first would break."""
        widest: dict[str, list[Tool]] = {}
        for tools in lists:
            for name, found in by_name(tool.model_copy(update={"devices": [screen]}) for tool in tools).items():
                was = widest.setdefault(name, found)
                if self._breaks(found, was) and not self._breaks(was, found):
                    widest[name] = found
        return [tool for tools in widest.values() for tool in tools]

    def _breaks(self, old: Sequence[Tool], new: Sequence[Tool]) -> bool:
        return any(breaks_callers(change, self.noise) for change in tool_changes(old, new, self.site.ignores))


def _were_served_alike(visit: Report) -> bool:
    """Whether both screens got the same code. If their tools still differ, the page itself tells them apart."""
    fingerprints = [each.fingerprint for each in visit.cache.screens.values()] if visit.cache else []
    return len(fingerprints) == 2 and fingerprints[0].agrees_with(fingerprints[1])
