"""What `auditor report` says. tests/browser/dashboard opens the report in a browser."""

import contextlib
import sqlite3
from datetime import timedelta
from unittest.mock import patch

import pytest
from bs4 import BeautifulSoup
from click.testing import CliRunner

from auditor.cli import main
from auditor.model.base import utcnow
from auditor.rules import RULES
from dashboards.report.details import technical_detail
from tests.support.agency import PRIVATE, SITES, serving_agency
from tests.support.product import ROOT, write_config
from tests.support.stories import SHOP, by_screen, edited, failing, in_turn, loaded, made, with_scripts

HOUR = timedelta(hours=1)
BOTH, ONE = loaded("search", "list_stock"), loaded("search")


def run(folder, database, sites, *args, **settings):
    config = write_config(folder, database=str(database), sites=sites, **settings)
    return CliRunner().invoke(main, ["report", *args, "--config", config], catch_exceptions=False)


def text_of(page, selector):
    return " ".join(" ".join(each.get_text() for each in page.select(selector)).split())


@pytest.fixture(scope="module")
def agency(tmp_path_factory, shared_web):
    with serving_agency(tmp_path_factory.mktemp("agency"), shared_web) as board:
        yield board


@pytest.fixture
def run_report(agency, tmp_path):
    return lambda *args, sites=SITES: run(tmp_path, agency.story.store.path, sites, *args)


@pytest.fixture
def history(story, tmp_path):
    """A shop that is swept each hour, from two days ago. Its report ends an hour after the last sweep."""

    class History:
        start, hours = utcnow().replace(microsecond=0) - 48 * HOUR, 0

        def sweep(self, *visits):
            for visit in visits:
                with patch("tests.support.stories.datetime") as clock:
                    clock.now.return_value = self.start + self.hours * HOUR
                    story.sweep(visit)
                self.hours += 1

        def report(self, until=None, since=0):
            times = [(self.start + hours * HOUR).isoformat() for hours in (since, until or self.hours)]
            result = run(tmp_path, story.store.path, [SHOP], "--site", SHOP, "--since", times[0], "--until", times[1])
            return BeautifulSoup(result.stdout, "html.parser")

    return History()


def test_a_healthy_site_has_its_verdict_and_its_tools_by_title_and_description(history):
    history.sweep(loaded(edited(made("search", "Finds teas."), title="Find a tea"), made("listStock", "Counts.")))
    page = history.report()
    assert text_of(page, "#verdict").endswith("AI assistants could use shop.test. Nobody needs to act.")
    assert text_of(page, ".tools strong, .tools p") == "Find a tea Finds teas. List stock Counts."
    assert "100%" in text_of(page, ".figures")


def test_a_loss_says_what_visitors_lost_for_how_long_and_who_must_act(history):
    history.sweep(BOTH, BOTH, BOTH, loaded("search", "list_stock", days=-9))
    page = history.report()
    assert text_of(page, "#verdict").endswith("could not use shop.test. Action is needed now.")
    assert "Now The site's developer should renew the token." in text_of(page, ".tasks")
    assert "“List stock” and “Search” 1 hour Not yet resolved" in text_of(page, ".losses")
    assert "75% of the 4 hours" in text_of(page, ".figures")


def test_a_token_that_ends_before_the_next_report_has_a_deadline(history):
    history.sweep(loaded("search", days=30))
    assert "Action is needed before " in text_of(history.report(), "#verdict")


def test_once_tokens_are_not_needed_nobody_is_asked_to_renew_one(story, tmp_path):
    story.sweep(loaded("search", days=30))
    html = run(tmp_path, story.store.path, [SHOP], "--site", SHOP, browser={"needs_token": False}).stdout
    assert "token" not in text_of(BeautifulSoup(html, "html.parser"), "header, .site")


@pytest.mark.parametrize("broken", [with_scripts("search"), with_scripts("search", "stock", missing=["stock"])])
def test_downtime_ends_at_an_acceptance(history, story, broken):
    history.sweep(with_scripts("search", "stock"), broken)
    with patch("auditor.service.incidents.utcnow", lambda: history.start + 1.5 * HOUR):
        story.accept("stock")
    page = history.report()
    assert "30 minutes Accepted as intended" in text_of(page, ".losses")
    assert "75% of the 2 hours" in text_of(page, ".figures")
    assert "could use shop.test, after 1 interruption" in text_of(page, "#verdict")


def test_a_tool_that_only_some_visitors_get_is_a_loss(history):
    history.sweep(BOTH, in_turn(ONE, BOTH))
    page = history.report()
    assert "only in part" in text_of(page, "#verdict")
    assert "List stock has a problem" in text_of(page, ".tools")
    assert "50%" in text_of(page, ".figures")


@pytest.mark.parametrize("dump", sorted((ROOT / "tests/formats").iterdir()), ids=lambda path: path.stem)
def test_a_database_of_any_release_gives_a_report(tmp_path, dump):
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript(dump.read_text())
    result = run(tmp_path, tmp_path / "old.db", [SHOP], "--site", SHOP, "--since", "2020-01-01")
    assert BeautifulSoup(result.stdout, "html.parser").select(".losses tbody tr")


def test_an_outage_that_was_too_short_to_be_sent_is_listed(history):
    history.sweep(ONE, failing(), ONE, ONE)
    page = history.report()
    assert "75%" in text_of(page, ".figures")
    assert "A page does not load" in text_of(page, ".losses")


def test_an_outage_that_was_sent_is_listed_once(history):
    history.sweep(ONE, failing(), failing(), failing(), ONE)
    assert text_of(history.report(), ".losses .length") == "3 hours"


@pytest.mark.parametrize(("sweeps", "percent"), [(1, "75%"), (2, "60%")], ids=["not sent", "sent"])
def test_an_outage_on_one_screen_is_one_listed_loss(history, sweeps, percent):
    history.sweep(BOTH, BOTH, *[by_screen(failing(), BOTH)] * sweeps, BOTH)
    page = history.report()
    assert percent in text_of(page, ".figures")
    assert "after 1 interruption" in text_of(page, "#verdict")


def test_tools_that_were_lost_together_are_one_incident(history):
    history.sweep(loaded("search", "list_teas", "list_cups"), ONE)
    (row,) = history.report().select(".losses tbody tr")
    assert "“List cups” and “List teas”" in row.get_text()


def test_overlapping_incidents_are_counted_once(history):
    history.sweep(BOTH, ONE, failing(), ONE)
    assert "together they come to 3 hours" in text_of(history.report(), ".site")


def test_a_site_whose_tool_no_visit_gets_to_see_is_not_called_usable(history):
    history.sweep(BOTH, *[loaded("search", cut_short=["the page never came to rest"])] * 3)
    assert "we did not know whether" in text_of(history.report(), "#verdict")


def test_time_in_which_we_were_blocked_is_no_loss(history):
    history.sweep(ONE, *[failing(403, "wall")] * 3)
    page = history.report()
    assert "we did not know" in text_of(page, "#verdict")
    assert "100% of the 1 hour" in text_of(page, ".figures")
    assert "3 hours did not count" in text_of(page, ".figures")


@pytest.mark.parametrize("visit", [loaded(), loaded("search", days=-9)])
def test_a_site_that_never_had_tools_is_not_set_up_and_has_no_percentage(history, visit):
    history.sweep(visit, visit)
    page = history.report()
    assert "not set up" in text_of(page, "#verdict")
    assert "%" not in text_of(page, "body")


def test_changes_that_were_held_back_are_counted(history, story):
    history.sweep(*(loaded(made("search", f"Finds {number} teas.")) for number in range(10, 18)))
    (row,) = story.rows("SELECT count(*) AS held FROM events WHERE type = 'tools.changed' AND suppressed = 'noise'")
    page = history.report()
    assert f"We also saw {row['held']} changes" in text_of(page, ".held-back")
    assert len(page.select(".changes tr")) == 7 - row["held"]


def test_nothing_after_the_end_of_the_period_is_in_it(history):
    history.sweep(BOTH, BOTH, loaded("search", "later"))
    page = history.report(until=1.5)
    assert text_of(page, ".tools strong") == "List stock Search"
    assert "Nobody needs to act" in text_of(page, "#verdict")
    assert not page.select(".losses, .changes, .details")


def test_an_incident_counts_only_within_the_period(history):
    history.sweep(BOTH, ONE, ONE, ONE, ONE, BOTH)
    losses = text_of(history.report(since=2, until=4), ".losses")
    assert "Before this period" in losses
    assert "2 hours" in losses
    assert "Fixed after this period" in losses


def test_a_calendar_month_ends_on_its_last_day(run_report):
    html = run_report("--tag", "acme", "--since", "2020-01-01", "--until", "2020-02-01").stdout
    assert "1 Jan 2020 to 31 Jan 2020<" in html


def test_a_period_may_end_in_the_future_and_have_a_title(run_report):
    html = run_report("--tag", "acme", "--until", "2999-01-01", "--title", "Tea <& more>").stdout
    assert "<h1>Tea &lt;&amp; more&gt;</h1>" in html
    assert "31 Dec 2998, as far as " in html


def test_several_sites_have_one_verdict_and_the_worst_come_first(run_report):
    page = BeautifulSoup(run_report("--tag", "acme").stdout, "html.parser")
    assert text_of(page, "#verdict").startswith("Of the 7 sites, 3 are usable by AI assistants, 2 are not usable")
    assert text_of(page, "#summary tbody td:nth-child(2)").startswith("✕ Not usable ✕ Not usable ▲ Partly usable")


def test_rule_ids_and_technical_messages_are_only_in_the_appendix(run_report):
    page = BeautifulSoup(run_report("--tag", "acme").stdout, "html.parser")
    assert "HTTP 404" in text_of(page, "#appendix")
    assert [word for word in (*RULES, "HTTP 4", "sweep", "ratio") if word in text_of(page, "header, .site")] == []
    assert [word for word in ("auditor ", "config", "Fix it.") if word in text_of(page, "body")] == []


@pytest.mark.parametrize(
    "instruction",
    [
        *(
            "The config does not allow it.",
            "Write allow_writes = true.",
            "See [[sites.calls]].",
            "Run `auditor login`.",
        ),
        *(
            "Raise the site's timeout.",
            "Raise `within` in its step.",
            "Set `smoke = true`.",
            "Lower [browser] concurrency.",
        ),
    ],
)
def test_a_technical_message_loses_its_sentences_for_the_operator(instruction):
    kept = "https://shop.test/config.js threw TypeError: config is undefined, at a[browser]."
    assert technical_detail(f"{kept} {instruction}") == kept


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
    assert "limit is new" in run_report("--site", "shop.test").stdout
    assert "limit is new" not in run_report("--site", "shop.test", "--since", utcnow().isoformat()).stdout


@pytest.mark.parametrize(
    ("args", "reason"),
    [
        ([], "either --tag or --site"),
        (["--tag", "acme", "--site", "shop.test"], "either --tag or --site"),
        (["--tag", "acmee"], "No site has the tag"),
        (["--site", "none.test"], "has no history"),
        (["--tag", "acme", "--since", "2999-01-01"], "in the past"),
        (["--tag", "acme", "--since", "1d", "--until", "2d"], "earlier than --until"),
        (["--tag", "acme", "--until", "0001-01-02"], "is not a time"),
    ],
)
def test_a_bad_request_is_refused_with_its_reason(run_report, args, reason):
    result = run_report(*args)
    assert result.exit_code == 2
    assert reason in result.stderr
