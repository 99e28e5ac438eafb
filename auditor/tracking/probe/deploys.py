"""From the probe's readings of a site, decides whether it needs a sweep."""

from collections.abc import Collection, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from itertools import pairwise
from typing import NamedTuple, Self

from auditor.config import Site
from auditor.model.probe import SCRIPT_TAG_PREFIX, STATUS_PART, Fingerprint, ProbeState, Reading, script_tag_part
from auditor.model.state import PageState, SiteState
from auditor.trials.format import FEATURE
from auditor.web.urls import is_web, without_query

MAX_RESOURCES = 50
# A part is noise once it has changed this often within this time. A deploy every ten minutes stays below both.
_NOISE_RATES = ((4, timedelta(minutes=10)), (13, timedelta(hours=2)))
_REMEMBERED_CHANGES = max(changes for changes, _ in _NOISE_RATES)
_REMEMBERED_FOR = max(window for _, window in _NOISE_RATES)
_MAX_NEEDLESS_SWEEPS = 8
_NEEDLESS_SWEEP_WINDOW = timedelta(minutes=10)
_MIN_GAP = timedelta(minutes=1)
"""Before a follow-up, and between the sweeps of a site that has had too many needless ones."""
_EXPIRY_MARGIN = timedelta(seconds=2)


class Part(NamedTuple):
    url: str
    name: str


@dataclass(frozen=True)
class Targets:
    """What the last sweep says that the probe should watch."""

    pages: Sequence[str] = ()
    resources: Sequence[str] = ()
    """The scripts and frames that tools came from."""
    loaded_pages: Collection[str] = ()
    token_expiries: Collection[datetime] = ()
    swept_at: datetime | None = None
    not_before: datetime | None = None
    page_pauses: Mapping[str, datetime] = field(default_factory=dict)
    is_inconclusive: bool = False
    """A page was not visited, or showed a change or an outage that needs another sweep before it is sent."""

    @classmethod
    def of(cls, site: Site, state: SiteState) -> Self:
        pages = list(dict.fromkeys(key.url for key in site.targets))
        listed = {key: state.pages[key] for key in site.targets if key in state.pages}
        resources = dict.fromkeys(url for page in listed.values() for url in _resources_of(page) if url not in pages)
        return cls(
            pages=pages,
            resources=list(resources)[:MAX_RESOURCES],
            loaded_pages={key.url for key, page in listed.items() if page.report and not page.outage},
            token_expiries=_token_expiries(state),
            swept_at=state.swept_at,
            not_before=state.not_before,
            page_pauses={key.url: page.not_before for key, page in listed.items() if page.not_before},
            is_inconclusive=any(
                page.visited_in < state.sweeps or page.pending or 0 < page.failures < site.outage_after
                for page in listed.values()
            ),
        )

    @property
    def urls(self) -> list[str]:
        return [*self.pages, *self.resources]


@dataclass
class DeployDetector:
    targets: Targets
    baseline: dict[str, Fingerprint] = field(default_factory=dict)
    baseline_at: datetime | None = None
    latest: dict[str, Fingerprint] = field(default_factory=dict)
    _changes: dict[Part, list[datetime]] = field(default_factory=dict)
    _needless_sweeps: list[datetime] = field(default_factory=list)

    @classmethod
    def restore(cls, targets: Targets, state: ProbeState) -> Self:
        changes = {Part(url, name): times for url, parts in state.changes.items() for name, times in parts.items()}
        return cls(targets, dict(state.baseline), state.swept_at, _changes=changes)

    def to_state(self) -> ProbeState:
        changes: dict[str, dict[str, list[datetime]]] = {}
        for part, times in self._changes.items():
            changes.setdefault(part.url, {})[part.name] = times
        return ProbeState(swept_at=self.baseline_at, baseline=self.baseline, changes=changes)

    def add_reading(self, url: str, reading: Reading, now: datetime) -> None:
        if not reading.parts:
            return
        before = self.latest.get(url)
        after = self.latest[url] = reading.parts if reading.whole else (before or {}) | reading.parts
        for name in self._differing(before, after) if before else ():
            times = self._changes.get(Part(url, name), [])
            self._changes[Part(url, name)] = [*times, now][-_REMEMBERED_CHANGES:]
        # The first reading has nothing to be compared with, so it starts no sweep.
        if url not in self.baseline:
            self.baseline[url] = after

    def differences(self, now: datetime) -> dict[Part, str | None]:
        """The parts that are not as they were at the last sweep, with their new digests. Noise is left out."""
        return {
            Part(url, name): latest.get(name)
            for url, latest in self.latest.items()
            for name in self._differing(self.baseline[url], latest)
            if not self._is_noise(Part(url, name), now)
        }

    def urls_with_new_status(self) -> list[str]:
        return [url for url, latest in self.latest.items() if latest[STATUS_PART] != self.baseline[url][STATUS_PART]]

    def has_token_expired(self, now: datetime) -> bool:
        since = self.baseline_at or self.targets.swept_at or now
        return any(since < expiry + _EXPIRY_MARGIN <= now for expiry in self.targets.token_expiries)

    def needs_follow_up(self, now: datetime) -> bool:
        """The next scheduled sweep may be hours away, so one that settled nothing is repeated."""
        earliest = max([(self.targets.swept_at or now) + _MIN_GAP, *self.targets.page_pauses.values()])
        return self.targets.is_inconclusive and now >= earliest

    def is_throttled(self, now: datetime) -> bool:
        recent = [at for at in self._needless_sweeps if now - at < _NEEDLESS_SWEEP_WINDOW]
        return len(recent) >= _MAX_NEEDLESS_SWEEPS and now - recent[-1] < _MIN_GAP

    def note_needless_sweep(self, now: datetime) -> None:
        self._needless_sweeps = [*self._needless_sweeps, now][-_MAX_NEEDLESS_SWEEPS:]

    def set_baseline(
        self, targets: Targets, at_start: Mapping[str, Fingerprint], started_at: datetime, *, alerted: bool
    ) -> None:
        """After a sweep. The readings from its start count, so that a deploy during the sweep leads to another."""
        if alerted:
            for url in at_start.keys() & self.baseline.keys():
                self._forget_changes(url, self._differing(self.baseline[url], at_start[url]), started_at)
        self.targets, self.baseline_at = targets, started_at
        self.latest = {url: self.latest[url] for url in targets.urls if url in self.latest}
        self.baseline = {url: at_start.get(url, latest) for url, latest in self.latest.items()}
        self._changes = {
            part: times
            for part, times in self._changes.items()
            if part.url in self.latest and started_at - times[-1] < _REMEMBERED_FOR
        }

    def _forget_changes(self, url: str, names: Iterable[str], now: datetime) -> None:
        """Changes that led to an alert are not noise, however many there are."""
        for part in (Part(url, name) for name in names):
            if not self._is_noise(part, now):
                self._changes.pop(part, None)

    def _differing(self, before: Fingerprint, after: Fingerprint) -> list[str]:
        """A part that only one has is skipped, because another part lists what there is, such as the scripts."""
        names = {name for name in before.keys() & after.keys() if not name.startswith(SCRIPT_TAG_PREFIX)}
        names |= {script_tag_part(without_query(url)) for url in self.targets.resources}
        return [name for name in names if before.get(name) != after.get(name)]

    def _is_noise(self, part: Part, now: datetime) -> bool:
        """It stops being noise when it has kept one value for twice as long as it recently did."""
        for changes, window in _NOISE_RATES:
            recent = [at for at in self._changes.get(part, ()) if now - at < window]
            if len(recent) >= changes and now - recent[-1] <= 2 * max(b - a for a, b in pairwise(recent)):
                return True
        return False


def _resources_of(page: PageState) -> list[str]:
    """Also those of lost and dormant tools, so that a fix is noticed as soon as a fault."""
    if page.report is None:
        return []
    tools = [*page.report.tools, *page.report.dormant_tools, *(lost.tool for lost in page.lost)]
    urls = [url for tool in tools for url in (tool.script, None if tool.in_top_frame else tool.frame) if url]
    if page.lost or not page.report.tools:
        urls += [error.url for error in page.report.errors]
    # An inline script has the URL of its document.
    top_documents = {without_query(tool.frame) for tool in tools if tool.in_top_frame}
    top_documents.add(without_query(page.report.final_url or page.report.url))
    return [url.partition("#")[0] for url in urls if is_web(url) and without_query(url) not in top_documents]


def _token_expiries(state: SiteState) -> set[datetime]:
    tokens = [token for report in state.reports for token in report.tokens]
    for report in state.reports:
        tokens += [token for frame in report.frames for token in frame.tokens.values()]
        tokens += [token for host in report.hosts for token in host.tokens.values()]
    return {token.expires for token in tokens if token.expires and token.status == "valid" and token.feature == FEATURE}
