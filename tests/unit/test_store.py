import asyncio
import csv
import io
import json
import sqlite3
from contextlib import closing
from datetime import timedelta

import pytest

from auditor.model.base import utcnow
from auditor.model.events import Event
from auditor.store import Store, StoreError, history, retention, writes
from auditor.store.rows import Paging, scalar
from auditor.store.state import load_state
from auditor.summaries.events import headline
from tests.support.product import ROOT, auditor, write_config
from tests.support.stories import SHOP, Story, days_ago, failing, loaded, made

A, AB = loaded("a"), loaded("a", "b")
HOSTILE = "=cmd|' /C calc'!A0 \x1b[2J [red]x"


def dump(path):
    with closing(sqlite3.connect(path)) as connection:
        return [line for line in connection.iterdump() if "site_revisions" not in line]


def test_state_survives_and_definitions_are_stored_once(story):
    story.rewrite({"url": SHOP, "pages": ["/", "/cart"]})
    for look in (AB, AB, A, loaded("a", days=-1), failing()):
        story.sweep(look)
        assert story.read(load_state, SHOP) == story.state
    assert story.read(scalar, "SELECT count(*) FROM definitions") == 2
    assert story.read(scalar, "PRAGMA journal_mode") == "wal"


def test_a_full_disk_stores_nothing_and_the_change_is_told_later(story):
    story.rewrite(webhooks=[{"url": "https://hooks.test"}])
    story.sweep(A)
    before, grown = dump(story.store.path), loaded("a", made("b", default={"enum": ["x" * 20_000]}))
    story.write(scalar, f"PRAGMA max_page_count = {story.read(scalar, 'PRAGMA page_count')}")
    with pytest.raises(StoreError, match="disk is full"):
        story.sweep(grown)
    assert dump(story.store.path) == before
    story.write(scalar, "PRAGMA max_page_count = 100000")
    assert (story.sweep(grown), story.sweep(grown)) == (["b added info"], [])
    assert len(story.read(history.list_deliveries, Paging()).items) == 1


def test_retention_thins_old_visits_and_keeps_every_change(story):
    start = days_ago(40).replace(hour=0, minute=0)
    story.sweep(A)
    one = story.state
    story.sweep(AB)
    for hour in range(48):
        state = (story.state if hour in (5, 6) else one).model_copy(update={"swept_at": start + timedelta(hours=hour)})
        story.write(writes.save_sweep, SHOP, state, state.reports)
    story.write(scalar, "UPDATE sites SET thinned_at = 0")
    story.write(retention.thin, SHOP, days_ago(30))
    visits = story.read(history.list_visits, SHOP, None)
    assert [(visit["at"].hour, visit["tools"]) for visit in visits[:-2]] == [(0, 1), (5, 2), (7, 1), (0, 1)]
    assert len(story.read(history.list_sweeps, SHOP, Paging()).items) == 6
    assert len(story.read(history.list_events, Paging()).items) == 1


@pytest.mark.parametrize(
    ("sql", "says"),
    [
        ("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('auditor', '9999_later')", "newer release"),
        ("DROP TABLE _sqlite_migrations", "another program"),
    ],
)
def test_a_database_that_is_not_for_this_release_is_refused_untouched(tmp_path, sql, says):
    path = tmp_path / "auditor.db"
    with Store(path) as store:
        asyncio.run(store.write(scalar, sql))
    before = path.read_bytes()
    result = auditor("run", "--config", write_config(tmp_path))
    assert (result.returncode, says in result.stderr, path.read_bytes() == before) == (2, True, True)


@pytest.mark.parametrize("script", sorted((ROOT / "tests/formats").glob("*.sql")), ids=lambda path: path.stem)
def test_a_database_of_each_released_format_opens_whole(tmp_path, script):
    with closing(sqlite3.connect(tmp_path / "auditor.db")) as connection:
        connection.executescript(script.read_text())
    with Store(tmp_path / "auditor.db") as store:
        story = Story(store)
        state = story.read(load_state, SHOP)
        assert (state.health, state.sweeps, state.tool_names) == ("down", 6, {"search", "track"})
        assert [finding.rule for finding in state.findings] == ["page-unreachable", "token-expiring"]
        events = [Event(**row) for row in story.read(history.list_events, Paging()).items]
        assert (len(events), headline(events[-1])) == (7, "search changed")
        assert len(story.read(history.list_deliveries, Paging(), "pending").items) == 7
        assert len(story.read(history.list_visits, SHOP, None)) == 6
        assert len(story.read(history.tool_versions, SHOP, "search", Paging()).items) == 2
        assert "track removed breaking" in story.sweep(loaded(state.reports[0].tools[0]))


def test_a_file_that_is_no_database_is_a_clear_error(tmp_path):
    (tmp_path / "auditor.db").write_text("hello, this is not SQLite")
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path / "auditor.db")


@pytest.fixture
def command(story, tmp_path):
    """Runs a command on a history in which a tool was added, and after `command.between` another removed."""
    story.sweep(A)
    story.sweep(loaded("a", made("b", HOSTILE)))

    def run(*args):
        return auditor(*args, "--config", write_config(tmp_path))

    run.between = utcnow().isoformat()
    story.sweep(loaded(made("b", HOSTILE + "!")))
    return run


def test_history(command):
    shown = command("history", "SHOP.test", "--since", "1d").stdout
    assert ("1 tool removed, 1 changed" in shown, "<U+001B>[2J [red]x" in shown, "\x1b" in shown) == (True, True, False)
    assert len(json.loads(command("history", "--json", "--limit", "1").stdout)["events"]) == 1
    assert "did you mean 'https://shop.test'" in command("history", "shopp.test").stderr


def test_diff(command):
    def diff(*times):
        return [
            (each["tool"], each["kind"])
            for each in json.loads(command("diff", "shop.test", *times, "--json").stdout)["changes"]
        ]

    assert diff("7d") == [("a", "removed"), ("b", "added")]
    assert diff("7d", command.between) == [("b", "added")]
    assert diff(command.between, "now") == [("a", "removed"), ("b", "changed")]


def test_export(command):
    (row,) = csv.DictReader(io.StringIO(command("export", "tools", "--format", "csv").stdout.removeprefix("\ufeff")))
    assert row["description"].startswith("'=cmd")
    assert json.loads(command("export", "tools").stdout)["tools"][0]["description"] == HOSTILE + "!"
    assert [visit["tools"] for visit in json.loads(command("export", "visits").stdout)["visits"]] == [1, 2, 1]
    assert "b added" in command("export", "--format", "csv").stdout


def test_backup_copies_a_database_that_is_being_written(command, store, tmp_path):
    before = dump(store.path)
    with closing(sqlite3.connect(store.path)) as writer:
        writer.execute("DELETE FROM visits")
        assert command("backup", tmp_path / "copy.db").returncode == 0
    assert dump(tmp_path / "copy.db") == before
    assert "exists already" in command("backup", tmp_path / "copy.db").stderr
