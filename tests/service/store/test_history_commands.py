"""The commands that read or change a stored history."""

import asyncio
import csv
import io
import json
import sqlite3
from contextlib import closing

import pytest
from click.testing import CliRunner

from auditor.cli import main
from auditor.model.base import utcnow
from tests.service.store.dump import dump
from tests.support.product import auditor, write_config
from tests.support.stories import SHOP, loaded, made

HOSTILE = "=cmd|' /C calc'!A0 \x1b[2J [red]x"


@pytest.fixture
def command(story, tmp_path):
    """Runs a command on a history in which b was added. After `command.between`, b changed and a was lost."""
    story.sweeps([loaded("a"), loaded("a", made("b", HOSTILE))])

    def run(*args):
        config = write_config(tmp_path, sites=[{"url": SHOP, "name": "Acme Tea"}])
        return CliRunner().invoke(
            main, [*map(str, args), "--config", str(config)], env={"COLUMNS": "200"}, catch_exceptions=False
        )

    run.between = utcnow().isoformat()
    story.sweep(loaded(made("b", HOSTILE + "!")))
    return run


def diff(command, *times):
    changes = json.loads(command("diff", "shop.test", *times, "--json").stdout)["changes"]
    return {each["tool"]: each["kind"] for each in changes}


def test_history_lists_a_sites_changes(command):
    assert "1 tool removed, 1 changed" in command("history", "SHOP.test", "--since", "1d").stdout


def test_history_shows_a_sites_text_as_text(command):
    shown = command("history").stdout
    assert "<U+001B>[2J [red]x" in shown
    assert "\x1b" not in shown


def test_history_has_a_limit(command):
    assert len(json.loads(command("history", "--json", "--limit", "1").stdout)["events"]) == 1


def test_history_suggests_a_site(command):
    assert "did you mean 'https://shop.test'" in command("history", "shopp.test").stderr


def test_diff_compares_a_time_with_now(command):
    assert diff(command, "7d") == {"a": "removed", "b": "added"}


def test_diff_compares_two_times(command):
    assert diff(command, "7d", command.between) == {"b": "added"}
    assert diff(command, command.between, "now") == {"a": "removed", "b": "changed"}


def test_an_exported_cell_is_no_formula(command, tmp_path):
    text = auditor("export", "tools", "--format", "csv", "--config", write_config(tmp_path)).stdout
    (row,) = csv.DictReader(io.StringIO(text.removeprefix("\ufeff")))
    assert row["description"].startswith("'=cmd")


def test_exported_events_say_whether_they_were_suppressed(command, tmp_path):
    text = auditor("export", "--format", "csv", "--config", write_config(tmp_path)).stdout
    assert {row["suppressed"] for row in csv.DictReader(io.StringIO(text))} == {""}


def test_exported_json_has_a_sites_text_unchanged(command):
    assert json.loads(command("export", "tools").stdout)["tools"][0]["description"] == HOSTILE + "!"


@pytest.mark.parametrize("table", ["events", "visits", "tools", "findings"])
def test_an_export_has_each_sites_name_and_tags(command, story, table):
    story.rewrite({"url": SHOP, "name": "Tee & Käse", "tags": ["acme", "eu"]})
    story.sweep(loaded("b"))
    row = json.loads(command("export", table).stdout)[table][0]
    assert (row["site_name"], row["tags"]) == ("Tee & Käse", ["acme", "eu"])
    row = next(csv.DictReader(io.StringIO(command("export", table, "--format", "csv").stdout)))
    assert (row["site_name"], row["tags"]) == ("Tee & Käse", "acme, eu")


def test_export_lists_visits(command):
    assert [visit["tools"] for visit in json.loads(command("export", "visits").stdout)["visits"]] == [1, 2, 1]


def test_export_lists_changes_by_default(command):
    assert "Added, read-only." in command("export").stdout


def test_backup_copies_a_database_that_is_being_written(command, store, tmp_path):
    before = dump(store.path)
    with closing(sqlite3.connect(store.path)) as writer:
        writer.execute("DELETE FROM visits")
        assert command("backup", tmp_path / "copy.db").exit_code == 0
    assert dump(tmp_path / "copy.db") == before


def test_backup_replaces_no_file(command, tmp_path):
    (tmp_path / "copy.db").touch()
    assert "exists already" in command("backup", tmp_path / "copy.db").stderr


@pytest.mark.parametrize("arguments", [["SHOP.test"], ["acme tea", "A"]])
def test_accept_ends_the_incident(command, story, arguments):
    assert command("accept", *arguments).stdout.strip() == f"Accepted the loss of a on {SHOP}."
    assert story.rows("SELECT resolution FROM incidents") == [{"resolution": "accepted"}]


def test_accept_does_not_wait_for_a_running_sweep(command, store):
    async def while_sweeping():
        async with store.locks.hold(f"site {SHOP}"):
            return await asyncio.to_thread(command, "accept", "shop.test")

    assert "Accepted" in asyncio.run(while_sweeping()).stdout


def test_accept_refuses_a_tool_that_is_not_lost_and_accepts_none(command, story):
    result = command("accept", "shop.test", "a", "b")
    assert result.exit_code == 2
    assert "b is not lost on https://shop.test." in result.stderr
    assert story.rows("SELECT resolution FROM incidents") == [{"resolution": None}]


def test_accept_says_when_a_loss_has_another_cause(command, story):
    story.accept()
    story.sweep(loaded("b", days=-1))
    assert (
        "Another error is open for b. To accept that loss anyway, name the tool."
        in command("accept", "shop.test").stdout
    )
