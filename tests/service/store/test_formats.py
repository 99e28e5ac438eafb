"""A database of each released format opens whole. test_upgrade.py has the details of the first."""

import contextlib
import sqlite3

import pytest

from auditor.store import Store
from auditor.store.state import load_state
from tests.support.product import ROOT
from tests.support.stories import SHOP, Story, in_turn, loaded, made

FORMATS = ROOT / "tests/formats"


def opened(folder, number):
    with contextlib.closing(sqlite3.connect(folder / "old.db")) as connection:
        connection.executescript((FORMATS / f"{number}.sql").read_text())
    return Store(folder / "old.db")


@pytest.fixture
def second_format(tmp_path):
    with opened(tmp_path, "0002") as store:
        yield Story(store)


@pytest.fixture
def third_format(tmp_path):
    with opened(tmp_path, "0003") as store:
        yield Story(store)


def test_every_format_has_a_fixture():
    numbers = {path.name.partition("_")[0] for path in (ROOT / "auditor/store/sql").iterdir()}
    assert {path.stem for path in FORMATS.iterdir()} == numbers


def test_the_second_format_keeps_its_open_and_accepted_incidents(second_format):
    rows = second_format.rows("SELECT subject, resolution FROM incidents")
    assert {row["subject"]: row["resolution"] for row in rows} == {"old": "accepted", "track": None}
    assert second_format.read(load_state, SHOP).health == "error"


def test_the_second_format_keeps_its_learned_noise(second_format):
    assert second_format.sweep(loaded(made("search", "Searches the 1400 products."))) == []


def test_the_third_format_keeps_its_incidents_and_waiting_alerts(third_format):
    rows = third_format.rows("SELECT rule, resolution FROM incidents ORDER BY id")
    assert [tuple(row.values()) for row in rows] == [
        ("tool-lost", "accepted"),
        ("tool-lost", None),
        ("tool-intermittent", None),
    ]
    assert {row["status"] for row in third_format.rows("SELECT status FROM deliveries")} == {"pending"}


def test_the_third_format_keeps_its_noise_its_mix_and_its_plan(third_format):
    search = made("search", "Searches the 1400 products.")
    assert third_format.sweep(in_turn(loaded(search), loaded(search, "cart"))) == ["planned removed info"]
    assert {"tool-lost", "tool-intermittent"} <= set(third_format.open_rules)
