"""A database of each released format opens whole. test_upgrade.py has the details of the first."""

import contextlib
import sqlite3

import pytest

from auditor.store import Store
from auditor.store.state import load_state
from tests.support.product import ROOT
from tests.support.stories import SHOP, Story, loaded, made

FORMATS = ROOT / "tests/formats"


@pytest.fixture
def second_format(tmp_path):
    with contextlib.closing(sqlite3.connect(tmp_path / "old.db")) as connection:
        connection.executescript((FORMATS / "0002.sql").read_text())
    with Store(tmp_path / "old.db") as store:
        yield Story(store)


def test_every_migration_has_a_fixture():
    migrations = sorted(path.name.partition("_")[0] for path in (ROOT / "auditor/store/sql").iterdir())
    assert sorted(path.stem for path in FORMATS.iterdir()) == migrations


def test_the_second_format_keeps_its_open_and_accepted_incidents(second_format):
    rows = second_format.rows("SELECT subject, resolution FROM incidents")
    assert {row["subject"]: row["resolution"] for row in rows} == {"old": "accepted", "track": None}
    assert second_format.read(load_state, SHOP).health == "error"


def test_the_second_format_keeps_its_learned_noise(second_format):
    assert second_format.sweep(loaded(made("search", "Searches the 1400 products."))) == []
