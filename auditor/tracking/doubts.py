"""The tools of a page on which its loads disagree with each other, or with what is confirmed."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import timedelta
from functools import cached_property

from auditor.diff.tools import by_name
from auditor.model.events import Impact, ToolChange
from auditor.model.policy import Ignores
from auditor.model.report import Mix, Report
from auditor.model.screens import on_screens
from auditor.model.state import Doubt, Observation, PageState
from auditor.model.tools import Screen, Tool
from auditor.rules.bad_loads import telling_bad_load
from auditor.tracking.agreement import tool_changes
from auditor.tracking.decision import EPISODES_FOR_MIX, MAX_OBSERVATIONS, Decision, decide, recent
from auditor.tracking.noise import fields
from auditor.tracking.noise.memory import Clock

_MAX_EARLIER_VERSIONS = 5
_WAYS_FOR_NOISE = 3
_LONGEST_ROLLOUT = timedelta(days=7)
"""After that it is a stale server, or a mix whose bad version the page's first sweep happened to get."""


def deviations(known: Sequence[Tool], load: Report, ignores: Ignores, noise: fields.Records) -> dict[str, ToolChange]:
    """The tools that one screen's load adds, lacks or breaks."""
    return {
        change.tool: change
        for change in tool_changes(known, load.tools, ignores)
        if change.kind != "changed" or breaks_callers(change, noise)
    }


def breaks_callers(change: ToolChange, noise: fields.Records) -> bool:
    return bool(_breaking(change, noise))


def _breaking(change: ToolChange, noise: fields.Records) -> frozenset[tuple[str, object]]:
    """What breaks its callers, without learned noise."""
    breaking = (each for each in change.differences if each.impact is Impact.BREAKING)
    alone = ((each, change.model_copy(update={"differences": [each]})) for each in breaking)
    return frozenset((each.summary, each.values) for each, one in alone if not fields.only_noise(noise, one))


@dataclass(frozen=True)
class Doubts:
    """What this sweep's loads add to the stored doubts, and what follows from them."""

    stored: PageState
    known: Mapping[Screen, Sequence[Tool]]
    """The tools that each screen's loads are compared with."""
    loads: Sequence[Mapping[Screen, Report]]
    """With those that failed. Each has a report for each of the known screens that it holds for."""
    ignores: Ignores
    noise: fields.Records
    clock: Clock
    changed_pages: Mapping[str, int]

    @cached_property
    def decisions(self) -> dict[str, Decision]:
        return {
            name: decide(
                doubt.observations,
                self._works_on(name),
                self.clock.sweep,
                was_mixed=doubt.mix is not None,
                other_pages=self.changed_pages.get(name, 1) - 1,
                is_widened=any(map(any, doubt.earlier_versions.values())),
            )
            for name, doubt in self._observed.items()
        }

    def odd_tools(self, known: Sequence[Tool], load: Report) -> set[str]:
        """The tools for which this load is not to be believed."""
        found = deviations(known, load, self.ignores, self.noise) if self.decisions else {}
        doubted = {name for name, each in self.decisions.items() if each.verdict != "changed"}
        return {name for name in doubted & found.keys() if load.can_tell(name) and not self._is_live(found[name])}

    def screens_to_sample(self, name: str) -> list[Screen]:
        """A mix is followed where it is. Until there is one, each screen that has or had the tool may show it."""
        decision = self.decisions[name]
        others = [] if decision.verdict == "mixed" else self._works_on(name)
        return sorted({*decision.screens, *others, *self._lost_on(name)} & self.known.keys(), reverse=True)

    def gained(self, screen: Screen) -> list[Tool]:
        """The tools of a mix count as there on each screen that has shown them."""
        shown: dict[str, list[Tool]] = {}
        for report in self.reports(screen):
            shown |= by_name(report.tools)
        mixed = (name for name, decision in self.decisions.items() if decision.verdict == "mixed")
        return [tool for name in mixed if screen not in self._works_on(name) for tool in shown.get(name, [])]

    def remaining(self, confirmed: Mapping[Screen, Report]) -> dict[str, Doubt]:
        """For the next sweep, given the reports that are confirmed now."""
        doubts = {
            name: self._with_mix(name, doubt) if decision.verdict == "mixed" else doubt
            for name, doubt in self._observed.items()
            if not (decision := self.decisions[name]).is_over
        }
        for screen in confirmed.keys() & self.stored.known_screens:
            old, new = by_name(self.known[screen]), by_name(confirmed[screen].tools)
            for change in tool_changes(self.known[screen], confirmed[screen].tools, self.ignores):
                name, doubt = change.tool, doubts.get(change.tool)
                if doubt and self._is_settled(name, change):
                    # After a loss or a break, a return is no new addition.
                    doubts[name] = Doubt()
                elif change.kind == "changed" and (doubt is None or doubt.earlier_versions):
                    back = tool_changes(new[name], old[name], self.ignores)
                    if any(breaks_callers(each, self.noise) for each in back):
                        doubts[name] = _with_earlier_version(doubt or Doubt(), confirmed, old[name][0].version)
        return doubts

    def _is_settled(self, name: str, change: ToolChange) -> bool:
        """Whether a confirmed change ends the doubt. A new tool stays in doubt, since it may be rolling out."""
        if name not in self.decisions or self.decisions[name].verdict != "changed":
            return False
        return change.kind != "added" or bool(self._lost_on(name)) or self._observed[name].mix is not None

    @cached_property
    def _observed(self) -> dict[str, Doubt]:
        names = set(self.stored.doubts)
        for position, found in enumerate(self._deviations):
            names |= {name for screen in found for name in found[screen] if self._counts(position, screen, name)}
        doubts = {}
        for name in sorted(name for name in names if not self.ignores.has_tool(name)):
            new_on = self.known.keys() - {*self._works_on(name), *self._lost_on(name)}
            first = Doubt(earlier_versions={screen: [""] for screen in new_on if screen in self.stored.known_screens})
            doubt = self.stored.doubts.get(name, first)
            if doubt.mixed_since and self.clock.now - doubt.mixed_since > _LONGEST_ROLLOUT:
                doubt = doubt.model_copy(update={"earlier_versions": {}})
            earlier = [each for each in doubt.observations if self.known.keys() >= set(each.screens)]
            observations = [*earlier, *self._observations(name, doubt)][-MAX_OBSERVATIONS:]
            doubts[name] = doubt.model_copy(update={"observations": observations})
        return doubts

    @cached_property
    def _deviations(self) -> list[dict[Screen, dict[str, ToolChange]]]:
        return [
            {screen: deviations(self.known[screen], each, self.ignores, self.noise) for screen, each in reports.items()}
            for reports in self.loads
        ]

    @cached_property
    def _live(self) -> set[str]:
        """The tools whose definition breaks in yet another way on each load. That is noise: a mix has few versions."""
        changes = (change for load in self._deviations for found in load.values() for change in found.values())
        ways = {(change.tool, _breaking(change, self.noise)) for change in changes if change.kind == "changed"}
        return {name for name, number in Counter(name for name, _ in ways).items() if number >= _WAYS_FOR_NOISE}

    def _is_live(self, change: ToolChange) -> bool:
        return change.kind == "changed" and change.tool in self._live

    def _counts(self, position: int, screen: Screen, name: str) -> bool:
        """An error page or a script that hangs counts only if the tool comes back. So it is never taken for a loss."""
        report, later = self.loads[position][screen], self.loads[position + 1 :]
        if report.answers_error or name in report.hanging_tools:
            return any(screen in load and load[screen].has_tool(name) for load in later)
        return report.can_tell(name)

    def _observations(self, name: str, doubt: Doubt) -> Iterator[Observation]:
        for position, found in enumerate(self._deviations):
            by_outcome: dict[tuple[bool, bool], list[Screen]] = {}
            for screen in found:
                change = found[screen].get(name)
                works = change.kind == "added" or self._is_live(change) if change else screen in self._works_on(name)
                version = change.after or "" if change else ""
                if works or self._counts(position, screen, name):
                    is_earlier = not works and version in doubt.earlier_versions.get(screen, [])
                    by_outcome.setdefault((works, is_earlier), []).append(screen)
            yield from (Observation(self.clock.sweep, screens, *outcome) for outcome, screens in by_outcome.items())

    def _with_mix(self, name: str, doubt: Doubt) -> Doubt:
        screens = self.decisions[name].screens
        loads = [each for each in doubt.observations if set(each.screens) & set(screens)]
        bad = recent([not (each.works or each.is_earlier_version) for each in loads])
        is_rollout = sum(bad) < EPISODES_FOR_MIX and any(each.is_earlier_version for each in loads)
        counts = {"bad_loads": 0 if is_rollout else sum(bad), "loads": len(bad), "devices": screens}
        mix = doubt.mix.model_copy(update=counts) if doubt.mix else Mix.model_validate(counts)
        doubt = doubt.model_copy(update={"mix": mix, "mixed_since": doubt.mixed_since or self.clock.now})
        doubt = next((each for screen in screens if (each := self._with_evidence(name, doubt, mix, screen))), doubt)
        return doubt.model_copy(update={"subject": doubt.subject or name})

    def _with_evidence(self, name: str, doubt: Doubt, mix: Mix, screen: Screen) -> Doubt | None:
        """From this sweep's latest bad load on that screen that shows a cause. A sample is not diagnosed."""
        known = by_name([*self.known[screen], *self.gained(screen)]).get(name, [])
        good, bad, earlier = self.stored.report, [], doubt.earlier_versions.get(screen, [])
        for position, report in ((n, load[screen]) for n, load in enumerate(self.loads) if screen in load):
            if (change := deviations(known, report, self.ignores, self.noise).get(name)) is None:
                good = report
            elif self._counts(position, screen, name) and (change.after or "") not in earlier:
                bad.append((report, change))
        if not (bad and known):
            return None
        is_missing, cause, source, evidence = telling_bad_load(known, bad, good)
        if is_missing and doubt.is_missing and mix.cause and not cause:
            return doubt
        alike = (each for each in self._observed if self._pattern(each) == self._pattern(name))
        subject = doubt.subject or (cause.rule if cause and not cause.tools else next(alike))
        update = {"mix": mix.model_copy(update=evidence), "is_missing": is_missing, "source": source}
        return doubt.model_copy(update=update | {"subject": subject})

    def _pattern(self, name: str) -> list[Observation]:
        return [each for each in self._observed[name].observations if each.sweep == self.clock.sweep]

    def reports(self, screen: Screen) -> list[Report]:
        """Of the loads that gave a verdict."""
        return [report for load in self.loads if (report := load.get(screen)) and report.loaded]

    def _works_on(self, name: str) -> list[Screen]:
        return [screen for screen, names in self._known_names.items() if name in names]

    def _lost_on(self, name: str) -> list[Screen]:
        lost = [each.tool for each in self.stored.lost if each.tool.name == name]
        return [screen for screen in self.known if on_screens(lost, [screen])]

    @cached_property
    def _known_names(self) -> dict[Screen, set[str]]:
        return {screen: {tool.name for tool in tools} for screen, tools in self.known.items()}


def _with_earlier_version(doubt: Doubt, screens: Iterable[Screen], version: str) -> Doubt:
    """For every screen, because it is chance which of them a rollout reaches first."""
    versions = {each: [*doubt.earlier_versions.get(each, []), version][-_MAX_EARLIER_VERSIONS:] for each in screens}
    return doubt.model_copy(update={"earlier_versions": versions})
