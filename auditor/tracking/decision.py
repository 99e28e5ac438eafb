"""Decides from the loads of one page whether a tool is as it was, has changed, or differs from load to load.

A load is odd if it disagrees with the confirmed state of its screen. An episode is a run of odd loads. One episode that
ends is a glitch, one that lasts is a change, and several are a mix. docs/versions.md has the resulting error rates.
"""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from auditor.model.state import Observation
from auditor.model.tools import Screen

LOADS_FOR_CHANGE = 5
"""The confirming visit follows these, so a change has been seen six times when it is sent."""
LOADS_FOR_DISPUTED_CHANGE = 8
"""After a recent episode, or while the other screen shows the opposite."""
LOADS_FOR_GLITCH = 20
EPISODES_FOR_MIX = 3
REMEMBERED_LOADS = 60
GAPS_TO_END_MIX = 8
"""A mix has ended when one version has stayed away for so many times its usual gap."""
LOADS_TO_FIX_MIX = 40
"""The least, because a young mix says little about its gap. If the bad version wins, half as many do."""
LOADS_TO_ESTABLISH = 8
"""Until an addition has been in so many loads in a row, it may still be rolling out."""
MAX_OBSERVATIONS = 400


class Decision(NamedTuple):
    verdict: Literal["same", "changed", "mixed", "unsure"]
    screens: list[Screen]
    """Those that have had an odd load."""
    wants_load: bool = False
    is_disputed: bool = False
    """The loads disagree among themselves, so that many may be needed."""
    is_over: bool = False
    """The observations need not be remembered."""


class _History(NamedTuple):
    loads: list[Observation]
    odd: list[bool]
    episodes: list[int]
    """The position of each episode's first load."""
    steady: int
    """How many loads the last switch and those after it are."""
    now: dict[Screen, bool]
    """Whether the tool worked in each screen's latest load."""


def decide(
    observations: Sequence[Observation],
    works_on: Collection[Screen],
    sweep: int,
    *,
    was_mixed: bool = False,
    other_pages: int = 0,
    is_widened: bool = False,
) -> Decision:
    """`works_on` is the confirmed state. Each of the `other_pages` that show the same change counts as a load.

    `is_widened` says that two loads have just confirmed a wider definition, which a small canary may have served.
    """
    screens = sorted({screen for each in observations for screen in each.screens if each.works != (screen in works_on)})
    if not screens:
        return Decision("same", [], is_over=was_mixed or len(observations) >= LOADS_TO_ESTABLISH)
    loads, odd, episodes, steady, now = history = _history(observations, screens, works_on)
    differs = any(works != (screen in works_on) for screen, works in now.items())
    has_recurred = sum(start >= len(loads) - REMEMBERED_LOADS for start in episodes) >= EPISODES_FOR_MIX
    if was_mixed and steady >= _loads_to_end_mix(odd, steady):
        return Decision("changed" if differs else "same", screens, is_over=not differs)
    if was_mixed or (has_recurred and not odd[-1]):
        has_seen_both = len(loads) > steady and loads[-steady - 1].sweep == sweep
        return Decision("mixed", screens, wants_load=not has_seen_both, is_disputed=True)
    if not differs:
        if steady < LOADS_FOR_GLITCH:
            return Decision("unsure", screens, wants_load=True, is_disputed=True)
        return Decision("same", screens, is_over=steady >= REMEMBERED_LOADS)
    may_be_canary = is_widened and loads[-1].is_earlier_version
    is_disputed = may_be_canary or _is_disputed(history, observations)
    needed = LOADS_FOR_GLITCH if may_be_canary else LOADS_FOR_DISPUTED_CHANGE if is_disputed else LOADS_FOR_CHANGE
    # Loads of two sweeps count for more, so that a page which lets us in once a sweep hides nothing.
    has_lasted = not is_disputed and loads[-steady].sweep < loads[-1].sweep
    if has_lasted or steady + other_pages >= needed:
        return Decision("changed", screens)
    return Decision("unsure", screens, wants_load=True, is_disputed=is_disputed)


def recent(flags: Sequence[bool]) -> Sequence[bool]:
    """The latest loads, back to enough flagged ones for an estimate of their share."""
    flagged = [position for position, flag in enumerate(flags) if flag]
    if not flagged:
        return flags
    return flags[max(flagged[0], min(len(flags) - REMEMBERED_LOADS, flagged[-EPISODES_FOR_MIX * 2 :][0])) :]


def _history(
    observations: Sequence[Observation], screens: Collection[Screen], works_on: Collection[Screen]
) -> _History:
    now = {screen: screen in works_on for screen in screens}
    loads, odd, episodes, steady = list[Observation](), list[bool](), list[int](), 0
    for each in observations:
        if shown := [screen for screen in each.screens if screen in now]:
            is_odd = any(each.works != (screen in works_on) for screen in shown)
            # A change that reaches the second screen in the very next load is the same switch.
            is_switch = any(now[screen] != each.works for screen in shown) and is_odd != (odd[-1] if odd else False)
            if is_switch and is_odd:
                episodes.append(len(loads))
            steady = 1 if is_switch else steady + 1
            now |= dict.fromkeys(shown, each.works)
            loads.append(each)
            odd.append(is_odd)
    return _History(loads, odd, episodes, steady, now)


def _loads_to_end_mix(odd: Sequence[bool], steady: int) -> float:
    other_version = [each != odd[-1] for each in odd[:-steady]]
    since_first = other_version[other_version.index(True) :] if any(other_version) else []
    gap = max(len(loads) / max(sum(loads), 1) for loads in (since_first, recent(other_version)))
    return max(LOADS_TO_FIX_MIX / (2 if odd[-1] else 1), GAPS_TO_END_MIX * gap)


def _is_disputed(history: _History, observations: Sequence[Observation]) -> bool:
    start = len(history.loads) - history.steady
    latest = {screen: each.works for each in observations for screen in each.screens}
    return any(history.odd[max(start - LOADS_FOR_GLITCH, 0) : start]) or len(set(latest.values())) > 1
