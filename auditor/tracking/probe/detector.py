"""From the probe's readings of a site, decides whether it needs a sweep."""

import sys
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta

from auditor.model.probe import (
    OTHER_INLINE_PART,
    SCRIPT_TAG_PREFIX,
    STATUS_PART,
    UNAVAILABLE,
    Digests,
    PartHistory,
    ProbeState,
    Resource,
    ResourceState,
    script_tag_part,
)
from auditor.model.status import Trigger
from auditor.text.sentences import listing
from auditor.tracking.probe import history
from auditor.tracking.probe.targets import Targets
from auditor.web.urls import without_query

_MAX_NEEDLESS_SWEEPS = 8
_NEEDLESS_SWEEP_WINDOW = timedelta(minutes=10)
_MAX_FOLLOW_UPS = 3
_MIN_GAP = timedelta(minutes=1)
"""Before a follow-up, and between the sweeps of a site that has had too many needless ones."""
_EXPIRY_MARGIN = timedelta(seconds=2)


@dataclass(frozen=True)
class Reason:
    """Why a site needs a sweep."""

    text: str
    trigger: Trigger = "deploy"
    changes: frozenset[str] = frozenset()
    """Each is equal for all sites on which the same part took the same value."""


class Detector:
    """A part with no history is as it was at the start of the last sweep."""

    def __init__(self, targets: Targets, state: ProbeState) -> None:
        self.targets = targets
        self._swept_at = state.swept_at
        self._latest = {each.resource: interned(each.digests) for each in state.resources}
        self._histories = {each.resource: dict(each.histories) for each in state.resources if each.histories}
        self._needless_sweeps: list[datetime] = []
        self._follow_ups: list[Trigger] = []

    def to_state(self) -> ProbeState:
        resources = [
            ResourceState(resource=resource, digests=digests, histories=self._histories.get(resource, {}))
            for resource, digests in self._latest.items()
        ]
        return ProbeState(swept_at=self._swept_at, resources=resources)

    @property
    def resources(self) -> list[Resource]:
        """Those that have been read."""
        return list(self._latest)

    def knows(self, resource: Resource) -> bool:
        return resource in self._latest

    def add_reading(self, resource: Resource, digests: Digests, now: datetime) -> None:
        """The first reading has nothing to be compared with, so it starts no sweep."""
        before = self._latest.get(resource, digests)
        # Until a resource has been read whole, as after a restart during an outage, its other parts stay as they were.
        after = self._latest[resource] = before | digests if digests.keys() == {STATUS_PART} else digests
        if before == after and resource not in self._histories:
            return
        histories = self._histories.setdefault(resource, {})
        for name in self._comparable_parts(resource, before, after):
            if name in histories or before.get(name) != after.get(name):
                earlier = histories.get(name) or history.begin(before.get(name), now)
                histories[name] = history.with_reading(earlier, after.get(name), now)

    def to_read_again(self, now: datetime) -> set[Resource]:
        return {
            resource
            for resource, name, part in self._changed_parts()
            if history.needs_another_reading(part, now)
            and not history.unswept_values(part, now, is_status=name == STATUS_PART)
        }

    def maybe_restarting(self) -> set[Resource]:
        return {resource for resource, _, part in self._changed_parts() if history.is_outage_in_doubt(part)}

    def has_new_mix(self, now: datetime) -> bool:
        return any(history.is_new_mix(part, now) for _, _, part in self._changed_parts())

    def forget_new_statuses(self) -> None:
        """The next reading of these resources counts as their first."""
        for resource, name, part in list(self._changed_parts()):
            if name == STATUS_PART and part.values[-1] not in part.known:
                del self._latest[resource], self._histories[resource]

    def reason_to_sweep(self, now: datetime, *, may_follow_up: bool = True) -> Reason | None:
        if reason := self._change(now) or self._expired_token(now):
            self._follow_ups = [reason.trigger] * (1 + _MAX_FOLLOW_UPS)
            return reason
        # The next scheduled sweep may be hours away, so one that settled nothing is repeated.
        earliest = max([(self.targets.swept_at or now) + _MIN_GAP, *self.targets.page_pauses.values()])
        if may_follow_up and self._follow_ups and self.targets.is_inconclusive and now >= earliest:
            return Reason("the last sweep was inconclusive", self._follow_ups[0])
        return None

    def note_sweep(self, targets: Targets, started_at: datetime, now: datetime, *, alerted: bool) -> None:
        """No reading is added during a sweep, so a deploy during the sweep leads to another."""
        if self._follow_ups and not alerted:
            self._needless_sweeps = [*self._needless_sweeps, now][-_MAX_NEEDLESS_SWEEPS:]
        self._follow_ups = self._follow_ups[1:] if targets.is_inconclusive else []
        self.targets, self._swept_at = targets, started_at
        self._latest = {resource: self._latest[resource] for resource in targets.resources if self.knows(resource)}
        parts, self._histories = list(self._changed_parts()), {}
        for resource, name, part in parts:
            if self.knows(resource) and (kept := history.after_sweep(part, started_at, alerted=alerted)):
                self._histories.setdefault(resource, {})[name] = kept

    def _change(self, now: datetime) -> Reason | None:
        found = [
            (resource.url, f"{name} {value}", UNAVAILABLE in (value, *part.known))
            for resource, name, part in self._changed_parts()
            for value in history.unswept_values(part, now, is_status=name == STATUS_PART)
        ]
        if not found or self._is_throttled(now):
            return None
        urls, changes, outages = zip(*found, strict=True)
        if all(outages):
            return Reason(f"{listing(sorted(set(urls)))} stopped or began to answer", "outage", frozenset(changes))
        return Reason(f"{listing(sorted(set(urls)))} changed", "deploy", frozenset(changes))

    def _expired_token(self, now: datetime) -> Reason | None:
        since = self._swept_at or self.targets.swept_at or now
        expired = [expiry for expiry in self.targets.token_expiries if since < expiry + _EXPIRY_MARGIN <= now]
        return Reason("a token has expired", changes=frozenset(map(str, expired))) if expired else None

    def _is_throttled(self, now: datetime) -> bool:
        recent = [at for at in self._needless_sweeps if now - at < _NEEDLESS_SWEEP_WINDOW]
        return len(recent) >= _MAX_NEEDLESS_SWEEPS and now - recent[-1] < _MIN_GAP

    def _changed_parts(self) -> Iterator[tuple[Resource, str, PartHistory]]:
        for resource, histories in self._histories.items():
            for name, part in histories.items():
                yield resource, name, part

    def _comparable_parts(self, resource: Resource, before: Digests, after: Digests) -> set[str]:
        """A part that only one has is skipped, because another part lists what there is, such as the scripts."""
        names = {name for name in before.keys() & after.keys() if not name.startswith(SCRIPT_TAG_PREFIX)}
        if resource.url not in self.targets.pages_with_inline_callers:
            names.discard(OTHER_INLINE_PART)
        if resource.kind == "document" and before.keys() != {STATUS_PART}:
            names |= {script_tag_part(without_query(each.url)) for each in self.targets.sources}
        return names


def interned(digests: Digests) -> Digests:
    """Thousands of pages have the same names, and mostly the same digests."""
    return {sys.intern(name): sys.intern(value) for name, value in digests.items()}
