"""What the recent values of one part of a response mean: a change, several versions in turn, or noise."""

from collections.abc import Sequence
from datetime import datetime, timedelta
from itertools import groupby, pairwise

from auditor.model.probe import UNAVAILABLE, PartHistory

Value = str | None

RESTART_TIME = timedelta(seconds=15)
"""A server that is unavailable for less than this is only restarting."""
# A part is noise once it has had this many new values within this time. A deploy every ten minutes stays below both.
_NOISE_RATES = ((4, timedelta(minutes=10)), (13, timedelta(hours=2)))
_REMEMBERED_CHANGES = max(changes for changes, _ in _NOISE_RATES)
_REMEMBERED_FOR = max(window for _, window in _NOISE_RATES)
_REMEMBERED_READINGS = 60
_MAX_VERSIONS = 4
"""More values than this are live data, even if they come back."""
_MIN_READINGS_TO_END_MIX = 6


def begin(value: Value, now: datetime) -> PartHistory:
    """For a part that has had this value since the last sweep."""
    return PartHistory(values=[value], known=[value], changed_at=now, read_at=now)


def with_reading(history: PartHistory, value: Value, now: datetime) -> PartHistory:
    is_new = value not in list(dict.fromkeys(reversed(history.values)))[:_MAX_VERSIONS] and value not in history.known
    return PartHistory(
        values=[*history.values, value][-_REMEMBERED_READINGS:],
        unswept=min(history.unswept + 1, _REMEMBERED_READINGS),
        known=history.known,
        new_at=[*history.new_at, now][-_REMEMBERED_CHANGES:] if is_new else history.new_at,
        changed_at=history.changed_at if value == history.values[-1] else now,
        read_at=now,
    )


def unswept_values(history: PartHistory, now: datetime, *, is_status: bool) -> list[Value]:
    """The values that call for a sweep.

    A nonce or a time neither repeats nor gives way to the old value, so either proves another version. One failed
    request proves nothing, so a status must repeat.
    """
    if is_noise(history, now):
        return []
    if len(history.known) > 1 and _has_one_version_lasted(history):
        return history.values[-1:]
    if is_outage_in_doubt(history):
        return []
    fresh = _since_sweep(history)
    return [
        value
        for index, value in enumerate(fresh)
        if value not in history.known and (value != UNAVAILABLE or value == fresh[-1])
        if value in fresh[index + 1 :] or (not is_status and any(later in history.known for later in fresh[index:]))
    ]


def needs_another_reading(history: PartHistory, now: datetime) -> bool:
    """Also during a mix, because a server that takes strict turns could give one version to each probe."""
    return (history.values[-1] not in history.known or len(history.known) > 1) and not is_noise(history, now)


def is_outage_in_doubt(history: PartHistory) -> bool:
    is_unavailable = history.values[-1] == UNAVAILABLE and UNAVAILABLE not in history.known
    return is_unavailable and history.read_at - history.changed_at < RESTART_TIME


def is_new_mix(history: PartHistory, now: datetime) -> bool:
    return not set(_versions_in_turn(history)) <= set(history.known) and not is_noise(history, now)


def is_noise(history: PartHistory, now: datetime) -> bool:
    """It stops being noise when it has had no new value for twice as long as it recently did."""
    for changes, window in _NOISE_RATES:
        recent = [at for at in history.new_at if now - at < window]
        if len(recent) >= changes and now - recent[-1] <= 2 * max(b - a for a, b in pairwise(recent)):
            return True
    return False


def after_sweep(history: PartHistory, now: datetime, *, alerted: bool) -> PartHistory | None:
    """None if nothing is worth remembering. Changes that led to an alert are not noise, however many there are."""
    latest = history.values[-1:]
    versions = _versions_in_turn(history)
    is_news = alerted and latest[0] not in history.known and not is_noise(history, now)
    if not versions and (is_news or now - history.changed_at > _REMEMBERED_FOR):
        return None
    return history.model_copy(update={"known": list(dict.fromkeys([*versions, *latest])), "unswept": 0})


def _since_sweep(history: PartHistory) -> list[Value]:
    return history.values[len(history.values) - history.unswept :]


def _versions_in_turn(history: PartHistory) -> list[Value]:
    """A value came back between two sweeps, or twice. One that came back once, after a sweep, is a rollback."""
    values = [value for value in history.values if value != UNAVAILABLE]
    since_sweep = [value for value in history.values[-history.unswept - 1 :] if value != UNAVAILABLE]
    versions = list(dict.fromkeys(reversed(values)))[:_MAX_VERSIONS]
    goes_on = (len(history.known) > 1 or _returns(values) >= 2) and not _has_one_version_lasted(history)
    is_new = len(history.known) == 1 and _returns(since_sweep) >= 1
    return versions if (goes_on or is_new) and len(versions) > 1 else []


def _returns(values: Sequence[Value]) -> int:
    """How often a value came back after another."""
    return len(list(groupby(values))) - len(set(values))


def _has_one_version_lasted(history: PartHistory) -> bool:
    """Four times as long as any did before it, so that a rare version is not taken for gone."""
    runs = [len(list(run)) for _, run in groupby(history.values)]
    return runs[-1] >= min(max(4 * max(runs[1:-1], default=0), _MIN_READINGS_TO_END_MIX), _REMEMBERED_READINGS)
