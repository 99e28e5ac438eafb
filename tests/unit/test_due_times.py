"""When a site's next sweep is due, by its `every` or `cron`."""

from datetime import UTC, datetime, timedelta
from itertools import pairwise

from auditor.config import Site
from auditor.service.schedule.timing import next_due, timing

FRIDAY = datetime(2027, 1, 1, 7, tzinfo=UTC)
SHOP = Site(url="shop.test")


def fires(cron, start, times, timezone="UTC"):
    site, found = Site(url="shop.test", cron=cron, timezone=timezone), [start]
    for _ in range(times):
        found.append(next_due(site, found[-1]))
    return found[1:]


def test_weekday_zero_is_sunday():
    assert [f"{each:%a}" for each in fires("0 6 * * 0-1", FRIDAY, 2)] == ["Sun", "Mon"]


def test_cron_fires_on_the_day_and_on_the_weekday():
    assert [each.day for each in fires("0 6 2 * 1", FRIDAY, 2)] == [2, 4]


def test_cron_fires_once_when_the_clocks_go_back():
    times = fires("30 2 * * *", datetime(2027, 10, 30, 12, tzinfo=UTC), 2, "Europe/Berlin")
    assert [each.day for each in times] == [31, 1]


def test_sweeps_are_spread_over_their_interval():
    due = sorted(next_due(Site(url=f"shop{number}.test"), FRIDAY) for number in range(300))
    assert FRIDAY < due[0] <= due[-1] <= FRIDAY + timedelta(hours=1)
    assert max(later - earlier for earlier, later in pairwise(due)) < timedelta(minutes=3)


def test_a_site_keeps_its_place_in_the_interval():
    first = next_due(SHOP, FRIDAY)
    assert next_due(SHOP, first) - first == timedelta(hours=1)


def test_a_new_site_is_due_at_once():
    assert timing(SHOP, None, FRIDAY).due_at == FRIDAY


def test_a_site_that_missed_a_sweep_is_stale():
    assert timing(SHOP, FRIDAY - timedelta(hours=2), FRIDAY).stale_at < FRIDAY
