import os

import pytest
from hypothesis import HealthCheck, settings

from auditor.store import Store
from tests.support.stories import Story
from tests.support.web import serving

# The terminal's width is read when its module is imported, which may be long before a test sets it.
os.environ["COLUMNS"] = "200"

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


@pytest.fixture
def web():
    with serving() as site:
        yield site


@pytest.fixture(scope="module")
def shared_web():
    with serving() as site:
        yield site


@pytest.fixture
def store(tmp_path):
    with Store(tmp_path / "auditor.db") as opened:
        yield opened


@pytest.fixture
def story(store):
    return Story(store)
