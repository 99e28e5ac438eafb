"""`auditor report`, and the share of time that it gives. tests/browser/dashboard opens the report itself."""

from datetime import UTC, datetime, timedelta

import pytest
from click.testing import CliRunner

from auditor.cli.commands.report import report
from dashboards.report.availability import availability
from tests.support.agency import PRIVATE, SITES, serving_agency
from tests.support.product import write_config

START, HOUR = datetime(2027, 1, 1, tzinfo=UTC), timedelta(hours=1)


@pytest.fixture(scope="module")
def agency(tmp_path_factory, shared_web):
    with serving_agency(tmp_path_factory.mktemp("agency"), shared_web) as board:
        yield board


@pytest.fixture
def run_report(agency, tmp_path):
    def run(*args, sites=SITES):
        config = write_config(tmp_path, database=str(agency.story.store.path), sites=sites)
        return CliRunner().invoke(report, [*args, "--config", config])

    return run


def measured(results, hours, thinned=False):
    """`results` says, by the hour of each sweep, whether the tools were available."""
    sweeps = [{"at": START + hour * HOUR, "available": each, "thinned": thinned} for hour, each in results.items()]
    return availability(sweeps, START, START + hours * HOUR, HOUR)


def test_availability_is_weighed_by_time_and_not_by_sweeps():
    assert measured({0: True, 1: False, 1.1: False, 1.2: False, 2: True, 3: True}, 4).percent == 75


def test_the_sweep_before_the_period_counts_only_within_it():
    assert measured({-1: False, 1: True}, 2).percent == 50


def test_time_without_sweeps_is_left_out():
    result = measured({0: True, 1: True, 2: False, 100: True, 101: True}, 102)
    assert result.watched == 6 * HOUR
    assert result.unavailable == 2 * HOUR


def test_sweeps_that_are_rarer_than_the_config_says_cover_their_gaps():
    assert measured({0: True, 24: True, 48: False, 72: True}, 96).percent == 75


def test_a_thinned_sweep_stands_for_its_day():
    assert measured({0: True, 24: True, 36: False, 48: True}, 60, thinned=True).percent == 80


def test_a_sweep_without_a_verdict_is_left_out():
    assert measured({0: None, 1: True}, 2).watched == HOUR


def test_a_short_outage_is_not_rounded_to_100():
    assert measured({0: False, 0.001: True, 500: True}, 1000).percent == 99.99


def test_a_site_without_sweeps_has_no_share():
    assert measured({}, 10).percent is None


def test_a_report_holds_nothing_of_another_client(run_report):
    html = run_report("--tag", "ACME").stdout.lower()
    assert "acme tea" in html
    assert [word for word in PRIVATE if word in html] == []


@pytest.mark.parametrize("typed", ["shop.test", "acme tea"])
def test_a_report_on_one_site_holds_no_other(run_report, typed):
    html = run_report("--site", typed).stdout
    assert "<h1>Acme Tea</h1>" in html
    assert "bakery" not in html.lower()


def test_a_site_that_has_moved_to_another_client_is_left_out_before_the_next_sweep(run_report):
    moved = [SITES[0] | {"tags": ["rival"]}, *SITES[1:]]
    assert "Acme Tea" not in run_report("--tag", "acme", sites=moved).stdout


def test_changes_before_the_period_are_left_out(run_report):
    now = f"{datetime.now(UTC):%Y-%m-%dT%H:%M:%S.%f}"
    assert "limit is new" in run_report("--site", "shop.test").stdout
    assert "limit is new" not in run_report("--site", "shop.test", "--since", now).stdout


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ([], "either --tag or --site"),
        (["--tag", "acme", "--site", "shop.test"], "either --tag or --site"),
        (["--tag", "acmee"], "No site has the tag"),
        (["--site", "none.test"], "has no history"),
        (["--tag", "acme", "--since", "2999-01-01"], "in the past"),
    ],
)
def test_a_bad_request_is_refused_with_its_reason(run_report, args, reason):
    result = run_report(*args)
    assert result.exit_code == 2
    assert reason in result.stderr
