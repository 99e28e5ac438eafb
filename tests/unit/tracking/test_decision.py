"""The decision between a glitch, a change and a mix, from loads alone."""

import pytest

from auditor.model.state import Observation
from auditor.tracking.decision import decide
from benchmarks.mixes import row

BOTH = ["desktop", "phone"]
GOOD_20 = "P" * 20


def decided(loads, **options):
    """P and D are good loads on a phone and on a desktop, and p and d bad ones. A space starts the next sweep."""
    sweeps = loads.split(" ")
    observations = [
        Observation(number, ["phone" if load in "Pp" else "desktop"], load.isupper())
        for number, sweep in enumerate(sweeps)
        for load in sweep
    ]
    return decide(observations, BOTH, len(sweeps) - 1, **options)


@pytest.mark.parametrize(
    ("loads", "verdict"),
    [
        ("PD", "same"),
        ("pPPP", "unsure"),
        (f"p{GOOD_20}", "same"),
        (f"ppd{GOOD_20}D", "same"),
        (f"p{GOOD_20} P P p{GOOD_20}", "same"),
        ("pppp", "unsure"),
        ("pdppd", "changed"),
        ("p p", "changed"),
        ("pPppppp", "unsure"),
        ("pDppDDppDD", "unsure"),
        ("pDppDDppDDppDDp", "changed"),
        ("pPpPpP", "mixed"),
        ("pDPpDDPpDDP", "mixed"),
        (f"p{GOOD_20} p{GOOD_20} pP", "mixed"),
        (f"p{GOOD_20 * 2} p{GOOD_20} pP", "unsure"),
    ],
)
def test_the_verdict(loads, verdict):
    assert decided(loads).verdict == verdict


@pytest.mark.parametrize(
    ("loads", "verdict"),
    [
        ("pPpPpP " + GOOD_20, "mixed"),
        ("pPpPpP " + GOOD_20 * 2, "same"),
        ("pPpPpP " + "p" * 20, "changed"),
        (f"p{GOOD_20} p{GOOD_20} p{GOOD_20 * 4}", "mixed"),
    ],
)
def test_a_rare_version_must_stay_away_for_longer_to_end_a_mix(loads, verdict):
    assert decided(loads, was_mixed=True).verdict == verdict


@pytest.mark.parametrize(("sweep", "wants_load"), [("P", True), ("pp", True), ("PPp", False)])
def test_a_mix_is_loaded_in_each_sweep_until_both_versions_have_shown(sweep, wants_load):
    assert decided(f"pPpPpP {sweep}", was_mixed=True).wants_load is wants_load


def test_a_fifth_of_bad_loads_is_noticed_soon_and_stays_open():
    figures = row(0.2, pages=20, sweeps=10)
    assert figures["sweeps to notice, median"] <= 6
    assert figures["ends too early, in 1,000 sweeps"] == 0
