"""The findings that are open on a site, which of the known ones they continue, and the events of those that open."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from datetime import datetime
from functools import cached_property

from auditor.model.events import Suppression
from auditor.model.noise import WARNING
from auditor.model.page_key import PageKey
from auditor.model.report import Finding, Severity
from auditor.model.state import OpenFinding, PageState, SiteState
from auditor.rules import RULES, Topic
from auditor.rules.history import TOOL_LOST
from auditor.rules.identity import identity, restates
from auditor.tracking.noise.damper import Damper
from auditor.tracking.raised import Raised
from auditor.tracking.reminders import due_reminders, reminder_days

_SENT_IN_A_FIRST_SWEEP = ("breaks-in-next-browser", "tool-flapping")
"""Beside errors and reminders."""
Opening = tuple[OpenFinding, Suppression | None]
"""With the reason if it is only history."""


def open_findings(
    old: SiteState, raised: Iterable[Raised], now: datetime
) -> list[tuple[OpenFinding, OpenFinding | None]]:
    """One for each fault, the worst first, each with the open or hidden finding that it continues."""
    known = {_seen_key(finding): finding for finding in (*old.hidden_findings, *old.findings)}
    current = _current(known, raised, now)
    by_old_identity: defaultdict[str, list[OpenFinding]] = defaultdict(list)
    for finding in known.values():
        by_old_identity[identity(finding, finding.seen_as)].append(finding)
    open_keys = {finding.key for finding in old.findings}
    tracked = []
    for key, finding in current.items():
        if was := known.get(key) or _renamed(finding, by_old_identity[identity(finding)], current):
            seen_as = None if was.subject == finding.subject else finding.subject
            carried = {"subject": was.subject, "seen_as": seen_as, "announced": was.announced and not finding.held}
            is_same_period = was.key in open_keys and (was.held or not finding.held)
            finding = finding.model_copy(update=carried | {"since": was.since if is_same_period else now})
        tracked.append((finding, was))
    return sorted(tracked, key=lambda each: (-each[0].severity.rank, each[0].rule, each[0].subject))


def is_damped(finding: Finding) -> bool:
    """Errors and reminders are always sent, so the damper counts only the other warnings of a visit."""
    is_from_a_visit = finding.rule in RULES and RULES[finding.rule].topic is not Topic.HISTORY
    return finding.severity is Severity.WARNING and is_from_a_visit and not finding.expires


@dataclass(frozen=True)
class Openings:
    old: SiteState
    pages: Mapping[PageKey, PageState]
    held_back: Collection[tuple[PageKey, str]]
    """The losses of this sweep whose messages the damper holds back."""
    damper: Damper
    now: datetime

    def announce(self, raised: Iterable[Raised]) -> tuple[list[OpenFinding], list[Opening]]:
        """The findings that are open now, and their `finding.opened` events."""
        findings, events = list[OpenFinding](), list[Opening]()
        current = open_findings(self.old, raised, self.now)
        keys = {finding.key for finding, _ in current}
        told = [each for each in (*self.old.findings, *self.old.hidden_findings) if each.announced]
        told = [each for each in told if each.key not in keys]
        for finding, was in current:
            same = (old for old in told if restates(finding, old) and finding.severity.rank <= old.severity.rank)
            is_known = bool(finding.pages) and set(finding.pages) <= {key for old in same for key in old.pages}
            events += (own := [] if is_known else [*self._events(finding, was)])
            is_announced = finding.announced or any(why is None for _, why in own)
            findings.append(finding.model_copy(update={"announced": is_announced}))
        return findings, events

    def _events(self, finding: OpenFinding, was: OpenFinding | None) -> Iterator[Opening]:
        if finding.held or finding.severity is Severity.INFO:
            return
        if finding.expires:
            yield from ((each, None) for each in due_reminders(finding, self.old, self.pages, self.now))
        elif finding.severity is Severity.ERROR:
            if self._is_news(finding):
                is_held = finding.rule == TOOL_LOST.id and all(
                    (key, finding.subject) in self.held_back for key in self._new_pages(finding) or finding.pages
                )
                yield finding, "flapping" if is_held else None
        elif was is None:
            if finding.rule in _SENT_IN_A_FIRST_SWEEP or not self._is_first_sweep(finding):
                if is_damped(finding):
                    self.damper.holds_back(WARNING + finding.key, "", "open")
                    self.damper.tell(WARNING + finding.key, "", "open")
                yield finding, None
        elif finding.key not in self._open_on and self.damper.is_noisy(WARNING + finding.key, ""):
            self.damper.holds_back(WARNING + finding.key, "", "open")
            yield finding, "noise"

    def _is_news(self, error: OpenFinding) -> bool:
        """An error that nobody was told of is sent, and one that has spread or has come back is sent again."""
        # It is chance on which pages a mix shows first.
        has_spread = bool(self._new_pages(error)) and error.mix is None
        return not error.announced or error.key not in self._open_on or has_spread

    def _new_pages(self, finding: OpenFinding) -> list[PageKey]:
        known_on = self._open_on.get(finding.key, set())
        return [key for key in finding.pages if key in self.old.pages and key not in known_on]

    def _is_first_sweep(self, finding: OpenFinding) -> bool:
        """Whether it is only on pages that have a screen which is judged for the first time."""
        return all(
            not set(self.pages[key].known_screens) <= set(self.old.pages.get(key, PageState()).known_screens)
            for key in finding.pages
        )

    @cached_property
    def _open_on(self) -> dict[str, set[PageKey]]:
        """The pages of each finding that was open before this sweep, by its key."""
        pages: dict[str, set[PageKey]] = {}
        for finding in self.old.findings:
            if not finding.held:
                pages.setdefault(finding.key, set()).update(finding.pages)
        return pages


def _seen_key(finding: OpenFinding) -> str:
    """Its key in the latest reports."""
    return finding.model_copy(update={"subject": finding.seen_as}).key if finding.seen_as else finding.key


def _renamed(
    finding: OpenFinding, similar: Sequence[OpenFinding], current: Mapping[str, OpenFinding]
) -> OpenFinding | None:
    """The similar finding that this one has replaced on some page, as when a frame's URL has a new version."""
    for was in similar:
        remaining = current[_seen_key(was)].pages if _seen_key(was) in current else []
        if set(finding.pages) & set(was.pages) - set(remaining):
            return was
    return None


def _current(known: Mapping[str, OpenFinding], raised: Iterable[Raised], now: datetime) -> dict[str, OpenFinding]:
    by_key: defaultdict[str, list[Raised]] = defaultdict(list)
    for each in raised:
        was = known.get(each.finding.key)
        # An outage that was sent stays open, even while it is not counted.
        was_sent = was is not None and not was.held and set(each.pages) <= set(was.pages)
        by_key[each.finding.key].append(each._replace(is_held=each.is_held and not was_sent))
    current = {}
    for key, group in by_key.items():
        group = [each for each in group if not each.is_held] or group
        dated = [each.finding for each in group if each.finding.expires]
        finding = min(dated, key=lambda each: each.expires or now, default=group[0].finding)
        tools = sorted({name for each in group for name in each.finding.tools})
        current[key] = OpenFinding(
            **dict(finding.model_copy(update={"tools": tools})),
            pages=list(dict.fromkeys(page for each in group for page in each.pages)),
            since=now,
            held=group[0].is_held,
            reminder_days=reminder_days(finding, now),
        )
    return current
