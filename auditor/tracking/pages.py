"""What one page is now known to be, from its stored state and this sweep's visits, and which load it needs next."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from auditor.config import Site
from auditor.diff.tools import by_name
from auditor.model.report import Agentic, Report, Severity
from auditor.model.screens import on_screens
from auditor.model.state import PageState, ScreenState, UnknownTool
from auditor.model.tools import Screen, Tool
from auditor.rules.across_screens import join_reports
from auditor.tracking import discovery
from auditor.tracking.agreement import agreed, completed, differs, tool_changes
from auditor.tracking.backoff import asks_to_wait, page_pause
from auditor.tracking.doubts import Doubts, breaks_callers
from auditor.tracking.noise import fields
from auditor.tracking.noise.memory import Clock
from auditor.tracking.sibling_host import without_sibling
from auditor.tracking.visits import Load, PageVisits

LOADS_FOR_SAMPLING = 24
"""Sampling stops when a page has had so many loads. That leaves room for a confirming visit within 30."""
_MAX_FAILED_VISITS = 2
_FILE_AUDITS = ("llms-txt", "ard-schema")


class NextLoad(NamedTuple):
    sample: Screen | None = None
    """None for a full visit."""
    is_disputed: bool = False


@dataclass(frozen=True)
class PageReview:
    site: Site
    stored: PageState
    visits: PageVisits
    noise: fields.Records
    clock: Clock
    is_one_off: bool = False
    """In a check, findings are believed without a confirming visit."""

    def next_load(self, min_loads: int = 0, *, may_dispute: bool = True) -> NextLoad | None:
        """After at least one visit. `min_loads` asks for samples even if all loads agree."""
        reports = [report for _, report in self.visits.visits]
        failed = [report for report in reports if not report.loaded]
        must_stop = any(asks_to_wait(load) for report in reports for load in report.loads or [report])
        if self._runs_once or must_stop or len(failed) >= _MAX_FAILED_VISITS:
            return None
        if len(failed) == len(reports):
            return None if self.stored.outage or self.is_one_off else NextLoad()
        if not self._loads:
            return None
        decisions = self._doubts.decisions
        wanted = [name for name in decisions if decisions[name].wants_load]
        name = min(wanted, key=lambda name: decisions[name].is_disputed, default=None)
        is_disputed, cost = name is None or decisions[name].is_disputed, sum(report.cost for report in reports)
        down = {screen for screen, state in self.page.screens.items() if state.outage}
        screens = [each for each in (self._doubts.screens_to_sample(name) if name else self._known) if each not in down]
        if screens and cost < (LOADS_FOR_SAMPLING if name else min_loads) and (may_dispute or not is_disputed):
            # Two in a row on each screen, or servers that take turns would look like screens that differ.
            return NextLoad(screens[(len(reports) - 1) // 2 % len(screens)], is_disputed)
        return NextLoad() if self._needs_confirming_visit() else None

    def _needs_confirming_visit(self) -> bool:
        if self.is_one_off or sum(report.loaded for report in self.visits.reports) != 1:
            return False
        if not self.stored.known_screens and not (self.page.tools or self.visits.discovered):
            return True
        return any(
            self._is_unconfirmed(now)
            or (now.outage and not self._was(screen).outage)
            or (now.report and not (now.report.complete or self._was(screen).report))
            for screen, now in self.page.screens.items()
        )

    @cached_property
    def page(self) -> PageState:
        screens = {screen: state for screen, state in self.stored.screens.items() if screen in self._screens}
        update: dict[str, object] = {"discovered": self.visits.discovered}
        if reports := self.visits.reports:
            pauses = (
                page_pause(load, self.clock.now, is_discovered=self.visits.discovered)
                for load in self.visits.visits[-1].report.loads or [self.visits.visits[-1].report]
            )
            misses = discovery.misses(self.stored, self.visits)
            update |= {"visited_in": self.clock.sweep, "not_before": next(filter(None, pauses), None), "misses": misses}
            if loaded := [report for report in reports if report.loaded]:
                update |= {"outage": None, "failures": 0, "cache": loaded[-1].cache or self.stored.cache}
            else:
                update |= {"outage": without_sibling(reports[-1]), "failures": self.stored.failures + 1}
        if self._loads:
            screens = {screen: now for screen in self._screens if (now := self._screen(screen)) != ScreenState()}
            before = {screen: was.report.tools for screen, was in self.stored.screens.items() if was.report}
            after = {screen: now.report for screen, now in screens.items() if now.report}
            is_unsure = any(decision.verdict == "unsure" for decision in self._doubts.decisions.values())
            counts = [n for now in screens.values() for n in (now.failures, *(t.sweeps for t in now.unknown.values()))]
            is_counting = any(0 < sweeps < self.site.outage_after for sweeps in counts)
            pending = is_unsure or is_counting or any(map(self._is_unconfirmed, screens.values()))
            update |= {"doubts": self._doubts.remaining(before, after), "pending": pending, "is_gone": False}
        return with_screens(self.stored.model_copy(update=update), screens)

    def pairs_of_loads(self) -> Iterator[tuple[Report, Report, Report]]:
        """For each screen that had two full loads: what was confirmed before, and those two."""
        for screen in self._screens:
            loads = self._reports(screen, samples=False)
            if (known := self._was(screen).report) and len(loads) > 1:
                yield known, self._completed(known, loads[-2]), self._completed(known, loads[-1])

    def _screen(self, screen: Screen) -> ScreenState:
        was, loads = self._was(screen), self._reports(screen, samples=False)
        if not self._reports(screen):
            failed = [load.reports[screen] for load in self._all_loads if screen in load.reports]
            failures = max(was.failures, self.stored.failures) + 1
            return was.model_copy(update={"outage": failed[-1], "failures": failures}) if failed else was
        if not loads:
            return was
        report, unconfirmed = self._confirmed(screen, was.report) if was.report else self._first_report(screen, loads)
        unknown = {
            name: UnknownTool(
                sweeps=was.unknown[name].sweeps + 1 if name in was.unknown else 1,
                harmless_errors=self.stored.harmless_errors(name),
            )
            for name in sorted({tool.name for tool in report.tools} if report else [])
            if all(_is_unknown(load, name) for load in loads)
        }
        return ScreenState(report=report, unconfirmed=unconfirmed, unknown=unknown, seen_at=loads[-1].checked_at)

    def _confirmed(self, screen: Screen, known: Report) -> tuple[Report | None, list[Report]]:
        """The confirmed report after this sweep's full loads, and the loads that wait for one that agrees."""
        known = known.model_copy(update={"tools": known.tools + self._doubts.gained(screen)})
        waiting, whole_loads = self._was(screen).unconfirmed, 0
        for load in self._reports(screen, samples=False):
            for earlier in waiting + self._stand_ins(screen, load, known):
                known = agreed(known, self._completed(known, earlier), self._completed(known, load), self.site.ignores)
            seen = self._completed(known, load)
            if is_agreed := not self._differs(known, seen):
                known = seen
            if self._is_whole(known, load):
                waiting, whole_loads = [] if is_agreed else [load], whole_loads + 1
            else:
                waiting = [*(each for each in waiting if self._is_whole(known, each)), load]
        # What two whole loads of one sweep do not agree on is dropped.
        return known, waiting if whole_loads < 2 else []

    def _stand_ins(self, screen: Screen, load: Report, known: Report) -> list[Report]:
        """What confirms a load's findings and audits, though not its tools, where the screen has no earlier load."""
        first, *_ = (each for each in self._loads if screen in each.reports)
        others = [report for each in self._loads if each.visit < first.visit for report in each.reports.values()]
        stand_ins = [load] if self._runs_once else others[:1] if first.reports[screen] is load else []
        return [each.model_copy(update={"tools": known.tools}) for each in stand_ins]

    def _first_report(self, screen: Screen, loads: Sequence[Report]) -> tuple[Report | None, list[Report]]:
        """A screen's first sweep believes its latest load. Only an error must be seen twice."""
        shown = {tool.name for report in self._reports(screen) for tool in report.tools}
        shown |= {name for name, decision in self._doubts.decisions.items() if decision.verdict == "mixed"}
        shown |= {tool.name for tool in on_screens(self.stored.tools, [screen])}
        tools = [tool.model_copy(update={"devices": [screen]}) for tool in self._known[screen] if tool.name in shown]
        fitting = [each for each in (*self._reports(screen), *loads) if not self._doubts.odd_tools(tools, each)]
        load = max(reversed(fitting or loads), key=lambda each: each.complete)
        known = load.model_copy(update={"tools": tools, "findings": [], "agentic": loads[-1].agentic})
        report = self._completed(known, load)
        is_repeated = len(self._reports(screen)) > 1 or self._was(screen).unconfirmed
        if report.has(Severity.ERROR) and not (is_repeated or self._runs_once or self.is_one_off):
            return None, [load]
        return report, []

    def _completed(self, known: Report, load: Report) -> Report:
        # The findings of a journey that writes count from its one run.
        odd = self._doubts.odd_tools(known.tools, load)
        if odd and self._runs_once:
            return completed(known, load.model_copy(update={"tools": known.tools}), (), (), has_lost=False)
        is_skipping = any(self._screens != sorted(self._seen_in(each.visit)) for each in self._loads[-1:])
        unseen = {tool.name for tool in self.stored.tools} - {tool.name for tool in known.tools} if is_skipping else ()
        return completed(known, load, odd, unseen, has_lost=bool(self.stored.lost))

    def _seen_in(self, visit: int) -> set[Screen]:
        return {screen for load in self._all_loads if load.visit == visit for screen in load.reports}

    def _is_whole(self, known: Report, load: Report) -> bool:
        return load.complete and not load.unknown_tools and not self._doubts.odd_tools(known.tools, load)

    def _differs(self, known: Report, seen: Report) -> bool:
        return differs(known, seen, self.site.ignores, self.noise)

    def _is_unconfirmed(self, state: ScreenState) -> bool:
        known = state.report
        return any(known is None or self._differs(known, self._completed(known, each)) for each in state.unconfirmed)

    def _was(self, screen: Screen) -> ScreenState:
        return self.stored.screens.get(screen, ScreenState())

    def _reports(self, screen: Screen, *, samples: bool = True) -> list[Report]:
        return [
            each.reports[screen] for each in self._loads if screen in each.reports and (samples or not each.is_sample)
        ]

    @cached_property
    def _screens(self) -> list[Screen]:
        return self.site.screens_of(self.visits.key)

    @cached_property
    def _runs_once(self) -> bool:
        return self.site.writes_on(self.visits.key)

    @cached_property
    def _all_loads(self) -> list[Load]:
        return [] if discovery.misses(self.stored, self.visits) else self.visits.loads(self._screens)

    @cached_property
    def _loads(self) -> list[Load]:
        """Those that gave a verdict."""
        return [load for load in self._all_loads if any(report.loaded for report in load.reports.values())]

    @cached_property
    def _doubts(self) -> Doubts:
        ignores, corroborated = self.site.ignores, self.visits.corroborated
        return Doubts(self.stored, self._known, self._loads, ignores, self.noise, self.clock.sweep, corroborated)

    @cached_property
    def _known(self) -> dict[Screen, list[Tool]]:
        """The confirmed tools. A screen that has none yet is compared with the best that any load has shown."""
        known = {}
        for screen in self._screens:
            if report := self._was(screen).report:
                known[screen] = report.tools
            elif own := self._reports(screen):
                may_be_mix = any(each.complete for each in own) and not _were_served_alike(self.visits.reports)
                others = [each for other in self._screens if other != screen for each in self._reports(other)[:1]]
                lists = [on_screens(self.stored.tools, [screen]), *(each.tools for each in own + others * may_be_mix)]
                known[screen] = self._widest(lists, screen)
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


def with_screens(page: PageState, screens: Mapping[Screen, ScreenState]) -> PageState:
    """The page with these screens, and the report that follows from them. The ratio is the phone's."""
    phone_first = [state.report for _, state in sorted(screens.items(), reverse=True) if state.report]
    if not phone_first:
        return page.model_copy(update={"screens": screens, "report": None if page.known_screens else page.report})
    report = join_reports(sorted(phone_first, key=lambda each: each.checked_at, reverse=True))
    sources = {audit: report if audit in _FILE_AUDITS else phone_first[0] for audit in phone_first[0].agentic.audits}
    agentic = Agentic.of(
        {audit: each.agentic.audits[audit] for audit, each in sources.items() if audit in each.agentic.audits},
        {audit: each.agentic.details[audit] for audit, each in sources.items() if audit in each.agentic.details},
    )
    return page.model_copy(update={"screens": screens, "report": report.model_copy(update={"agentic": agentic})})


def _is_unknown(load: Report, name: str) -> bool:
    """The tools beyond the step at which a journey stopped are unknown too, but its own error stands for them."""
    has_stopped = load.journey is not None and load.journey.stopped_at is not None
    is_open = name in load.unknown_tools or not load.complete
    return is_open and not has_stopped and all(tool.name != name for tool in load.tools)


def _were_served_alike(reports: Sequence[Report]) -> bool:
    """Whether both screens got the same code. If their tools still differ, the page itself tells them apart."""
    cache = next((report.cache for report in reports if report.cache), None)
    if cache is None or len(cache.screens) < 2:
        return False
    one, other = (each.fingerprint for each in cache.screens.values())
    shared = one.scripts.keys() & other.scripts.keys()
    return one.document == other.document and all(one.scripts[url] == other.scripts[url] for url in shared)
