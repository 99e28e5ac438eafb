import gc
import os
import shutil

import pytest
from hypothesis import HealthCheck, settings

from auditor.store import Store, database
from tests.support.stories import Story
from tests.support.web import serving

# The terminal's width is read when its module is imported, which may be long before a test sets it.
os.environ["COLUMNS"] = "200"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
# For `make test-unit`. `make test` tries all examples.
settings.register_profile("quick", settings.get_profile("seeded"), max_examples=15)
settings.load_profile("seeded")


def pytest_collection_finish():
    # The imported modules are never garbage, and scanning them again and again takes seconds.
    gc.freeze()


@pytest.fixture
def web():
    with serving() as site:
        yield site


@pytest.fixture(scope="module")
def shared_web():
    with serving() as site:
        yield site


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


@pytest.fixture
def story(store):
    return Story(store)
