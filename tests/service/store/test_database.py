"""Opening a database, and storing a sweep whole or not at all."""

import asyncio
import stat

import pytest

from auditor.store import Store, StoreError
from auditor.store.maintenance import backup
from auditor.store.rows import scalar
from auditor.store.state import load_state
from tests.service.store.dump import dump
from tests.support.stories import CART, HOME, SHOP, failing, loaded, made

A, AB = loaded("a"), loaded("a", "b")


def test_a_state_is_read_as_it_was_written(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    for visits in ([AB], [A], [loaded("a", days=-1)], [AB, failing()], [failing()], [loaded(made("a", "Has 1."))]):
        story.sweep(*visits)
        assert story.read(load_state, SHOP).model_dump() == story.state.model_dump()


def test_a_definition_is_stored_once(story):
    story.rewrite({"url": SHOP, "pages": [HOME, CART]})
    story.sweeps([AB, A, AB])
    assert story.read(scalar, "SELECT count(*) FROM definitions") == 2


def test_readers_do_not_block_the_writer(story):
    assert story.read(scalar, "PRAGMA journal_mode") == "wal"


def test_a_full_disk_stores_nothing_and_the_change_is_sent_later(story):
    story.sweep(A)
    before, grown = dump(story.store.path), loaded("a", made("b", default={"enum": ["x" * 20_000]}))
    story.write(scalar, f"PRAGMA max_page_count = {story.read(scalar, 'PRAGMA page_count')}")
    with pytest.raises(StoreError, match="disk is full"):
        story.sweep(grown)
    assert story.read(load_state, SHOP).sweeps == 1
    assert [line for line in dump(story.store.path) if line not in before and "monitor-fault" not in line] == []
    story.write(scalar, "PRAGMA max_page_count = 100000")
    assert story.sweeps([grown, grown]) == ["b added info"]


@pytest.mark.parametrize(
    ("sql", "reason"),
    [
        ("INSERT INTO _sqlite_migrations (migration_set, name) VALUES ('auditor', '9999_later')", "newer release"),
        ("DROP TABLE _sqlite_migrations", "another program"),
    ],
)
def test_a_database_that_is_not_for_this_release_is_refused_untouched(tmp_path, sql, reason):
    path = tmp_path / "auditor.db"
    with Store(path) as store:
        asyncio.run(store.write(scalar, sql))
    before = path.read_bytes()
    with pytest.raises(StoreError, match=reason):
        Store(path)
    assert path.read_bytes() == before


def test_a_file_that_is_no_database_is_a_clear_error(tmp_path):
    (tmp_path / "auditor.db").write_text("hello, this is not SQLite")
    with pytest.raises(StoreError, match="not a database"):
        Store(tmp_path / "auditor.db")


def modes(folder):
    return {path.name: stat.S_IMODE(path.stat().st_mode) for path in folder.iterdir()}


PRIVATE = {"auditor.db": 0o600, "auditor.db-wal": 0o600, "auditor.db-shm": 0o600, "auditor.db-locks": 0o700}


def test_a_new_database_and_its_backup_are_readable_only_by_their_owner(tmp_path):
    with Store(tmp_path / "auditor.db") as store:
        asyncio.run(store.write(scalar, "DELETE FROM sites"))
        backup(store.path, tmp_path / "copy.db")
        assert modes(tmp_path) == PRIVATE | {"copy.db": 0o600}


def test_an_existing_database_becomes_private_even_while_it_is_in_use(story, tmp_path):
    story.sweep(A)
    for path in tmp_path.iterdir():
        path.chmod(0o755 if path.is_dir() else 0o644)
    with Store(story.store.path):
        assert modes(tmp_path) == PRIVATE


@pytest.mark.parametrize("start", [0, 8192])
def test_the_backup_of_a_damaged_database_blames_the_database(tmp_path, empty_database, start):
    path = tmp_path / "auditor.db"
    content = empty_database.read_bytes()
    path.write_bytes(content[:start] + b"x" * 8192 + content[start + 8192 :])
    with pytest.raises(StoreError, match=r"auditor\.db.*restore a backup"):
        backup(path, tmp_path / "copy.db")
    assert not (tmp_path / "copy.db").exists()
