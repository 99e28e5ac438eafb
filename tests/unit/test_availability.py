"""The share of time that a report gives."""

from datetime import UTC, datetime, timedelta

from hypothesis import given
from hypothesis import strategies as st

from dashboards.report.availability import availability
from dashboards.report.incidents import Incident, incidents_of

START, HOUR = datetime(2027, 1, 1, tzinfo=UTC), timedelta(hours=1)


def at(hour):
    return None if hour is None else START + hour * HOUR


def sweeps_of(results, thinned=False):
    """`results` says, by the hour of each sweep, whether the site loaded. None is no verdict."""
    return [
        {"at": at(hour), "available": each, "unreachable": each is False, "tools": 1, "thinned": thinned}
        for hour, each in sorted(results.items())
    ]


def measured(results, hours, *incidents, thinned=False):
    sweeps = sweeps_of(results, thinned)
    return availability(sweeps, [*incidents, *incidents_of([], sweeps)], START, at(hours), HOUR)


def test_availability_is_weighed_by_time_and_not_by_sweeps():
    assert measured({0: True, 1: False, 1.1: False, 1.2: False, 2: True, 3: True}, 4).percent == 75


def test_the_sweep_before_the_period_counts_only_within_it():
    assert measured({-1: False, 1: True}, 2).percent == 50


def test_time_without_sweeps_is_left_out():
    result = measured({0: True, 1: True, 2: False, 100: True, 101: True}, 102)
    assert result.counted == 6 * HOUR
    assert result.unavailable == 2 * HOUR


def test_sweeps_that_are_rarer_than_the_config_says_cover_their_gaps():
    assert measured({0: True, 24: True, 48: False, 72: True}, 96).percent == 75


def test_a_thinned_sweep_stands_for_its_day():
    assert measured({0: True, 24: True, 36: False, 48: True}, 60, thinned=True).percent == 80


def test_a_sweep_without_a_verdict_is_left_out():
    assert measured({0: None, 1: True}, 2, Incident("page-blocked", at(0), at(1))).counted == HOUR


def test_a_short_outage_is_not_rounded_to_100():
    assert measured({0: False, 0.001: True, 500: True}, 1000).percent == 99.99


def test_a_site_without_sweeps_has_no_share():
    assert measured({}, 10).percent is None


def test_an_old_sweep_does_not_speak_for_the_end():
    assert measured({0: True}, 2).is_current
    assert not measured({0: True}, 3).is_current


HOURS = st.integers(-4, 40).map(lambda half_hours: half_hours / 2)


@given(
    st.dictionaries(HOURS, st.sampled_from([True, False, None])),
    st.lists(st.tuples(st.sampled_from(["tool-lost", "page-blocked"]), HOURS, st.none() | st.integers(1, 9))),
)
def test_the_unavailable_time_is_the_time_of_the_listed_incidents(results, spans):
    sweeps = sweeps_of(results)
    incidents = [Incident(rule, at(since), at(length and since + length)) for rule, since, length in spans]
    losses = [each for each in (*incidents, *incidents_of([], sweeps)) if each.is_loss]
    result = measured(results, 20, *incidents)
    for period in result.periods:
        for step in range(round((period.end - period.start) / HOUR * 2)):
            assert period.available != any(each.is_open_at(period.start + step * HOUR / 2) for each in losses)
    lengths = [timedelta(), *map(result.lost_to, losses)]
    assert max(lengths) <= result.unavailable <= sum(lengths, timedelta())
