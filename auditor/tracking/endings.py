"""How each finding ends that is no longer raised. It is `fixed` only if we have seen the page work."""

from collections.abc import Collection
from dataclasses import dataclass, field

from auditor.config import Site
from auditor.model.events import Resolution, Suppression
from auditor.model.noise import WARNING
from auditor.model.report import Severity
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.rules import RULES, Topic
from auditor.rules.history import NOISE_RULES, TOOL_INTERMITTENT
from auditor.rules.identity import fault_id, restates, succeeds
from auditor.tracking.findings import is_damped
from auditor.tracking.noise.damper import Damper


@dataclass
class Endings:
    """`run` fills the fields that have a default."""

    site: Site
    old: SiteState
    new: SiteState
    """With the findings that are open now."""
    accepted: Collection[str]
    """The tools whose loss this sweep has accepted."""
    broken: Collection[str]
    """The tools that had a breaking change in this sweep."""
    damper: Damper
    events: list[tuple[OpenFinding, Resolution, Suppression | None]] = field(default_factory=list)
    hidden: list[OpenFinding] = field(default_factory=list)
    """Those whose end is not sent yet."""
    resolutions: dict[str, Resolution] = field(default_factory=dict)
    """How each ended, by its key."""

    def run(self) -> None:
        still_open = {finding.key for finding in self.new.findings if not finding.held}
        was_open = {finding.key for finding in self.old.findings}
        known = {each.key: each for each in (*self.old.hidden_findings, *self.old.findings) if not each.held}
        for key, finding in known.items():
            if key not in still_open and finding.severity is not Severity.INFO:
                self._end(finding, was_open=key in was_open)

    def _end(self, finding: OpenFinding, *, was_open: bool) -> None:
        resolution = self.resolutions[finding.key] = self._resolution(finding)
        subject = WARNING + finding.key
        goes_on = any(succeeds(new, finding) or new.severity is Severity.ERROR for new in self._successors(finding))
        if resolution == "replaced" and (finding.severity is Severity.WARNING or goes_on):
            # Nobody should read "resolved" while the fault has only got worse, or is out of sight.
            if finding.announced or finding.severity is Severity.WARNING:
                self.hidden.append(finding)
            return
        if not finding.announced:
            is_error = finding.severity is Severity.ERROR
            self.events.append((finding, resolution, "flapping" if is_error else "baseline"))
            return
        is_flip = resolution == "fixed" and is_damped(finding)
        if is_flip and was_open and self.damper.holds_back(subject, "", "ended"):
            self.events.append((finding, resolution, "noise"))
        if is_flip and self.damper.is_noisy(subject, ""):
            self.hidden.append(finding)
        else:
            self.damper.tell(subject, "", "ended")
            self.events.append((finding, resolution, None))

    def _resolution(self, finding: OpenFinding) -> Resolution:
        pages = [self.new.pages[key] for key in finding.pages if key in self.new.pages]
        if finding.rule not in RULES or self.site.ignores.has_finding(finding) or self._is_not_asked_for(finding):
            return "ignored"
        if self._is_accepted(finding, pages):
            return "accepted"
        if finding.pages and all(page.is_gone or (page.discovered and page.outage) for page in pages):
            return "page-left"
        if self._successors(finding) or (finding.rule not in NOISE_RULES and self._is_still_broken(finding, pages)):
            return "replaced"
        return "fixed"

    def _is_not_asked_for(self, finding: OpenFinding) -> bool:
        """Whether the config no longer names the screen, the contract or the call that it was about."""
        for key in (key for key in finding.pages if key in self.new.pages and key in self.old.pages):
            if not self.old.pages[key].screens.keys() <= set(self.site.screens_of(key)):
                return True
            expected = {each.tool for each in self.site.expectations_on(key)}
            if finding.rule == "contract-broken" and expected.isdisjoint(finding.tools):
                return True
            before, after = self.old.pages[key].report, self.new.pages[key].report
            if before and after and RULES[finding.rule].topic is Topic.CONTRACT and not after.journey:
                no_longer_called = {call.tool for call in before.calls} - {call.tool for call in after.calls} - expected
                if no_longer_called.intersection(finding.tools, self.new.tool_names):
                    return True
        return False

    def _is_accepted(self, finding: OpenFinding, pages: Collection[PageState]) -> bool:
        fault = fault_id(finding.rule, finding.seen_as or finding.subject)
        if any(fault in page.accepted for page in pages):
            return True
        lost = {name for name, _ in self.new.lost_tools}
        gone = {*self.accepted, *(self.new.former_tools.keys() - self.new.tool_names - lost)}
        return bool(finding.tools) and finding.rule not in NOISE_RULES and set(finding.tools) <= gone

    def _successors(self, old: OpenFinding) -> list[OpenFinding]:
        return [new for new in self.new.findings if succeeds(new, old) or restates(new, old)]

    def _is_still_broken(self, finding: OpenFinding, pages: Collection[PageState]) -> bool:
        """Whether its tools are now lost or fail in some loads, or its page is still down on any screen."""
        if RULES[finding.rule].topic is Topic.LOADING and not finding.tools:
            down = (page.outage or any(each.outage for each in page.screens.values()) for page in pages)
            return finding.severity is Severity.ERROR and any(down)
        mixes = {name: each for page in pages for name, each in page.doubts.items() if each.has_bad_loads}
        failing = {*mixes, *(each.tool.name for page in pages for each in page.lost)}
        if finding.rule == TOOL_INTERMITTENT.id:
            failing.update(self.broken)
        causes = {doubt.mix.cause for doubt in mixes.values() if doubt.mix}
        return finding.rule in causes or not failing.isdisjoint(finding.tools)
