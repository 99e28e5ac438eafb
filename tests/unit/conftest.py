"""What keeps the unit tests quick enough to run on every save."""

import gc
import os
import shutil

import pytest
from hypothesis import settings

from auditor.store import Store, database

# For `make test-unit`. `make test` tries all examples.
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=15)


def pytest_collection_finish():
    # The imported modules are never garbage, and scanning them again and again takes seconds.
    gc.freeze()


@pytest.fixture(autouse=True)
def no_system_certificates(monkeypatch):
    """Each new TLS context would parse all of them, and the tests' servers have a CA of their own."""
    monkeypatch.setenv("SSL_CERT_FILE", os.devnull)


@pytest.fixture(scope="session")
def empty_database(tmp_path_factory):
    path = tmp_path_factory.mktemp("empty") / "auditor.db"
    with Store(path):
        return path


@pytest.fixture
def store(tmp_path, empty_database, monkeypatch):
    """A copy of a database that is migrated already. Its commits do not wait for the disk."""
    connect = database.connect

    def connect_without_sync(*args, **kwargs):
        db = connect(*args, **kwargs)
        db.execute("PRAGMA synchronous = OFF")
        return db

    monkeypatch.setattr(database, "connect", connect_without_sync)
    with Store(shutil.copyfile(empty_database, tmp_path / "auditor.db")) as opened:
        yield opened
