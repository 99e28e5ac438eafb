import io
import logging

import pytest

from auditor.alerts import sender
from auditor.alerts.receivers.base import ForPeople
from tests.support.receivers import Receiver, mail_server


@pytest.fixture(autouse=True)
def no_idle_time(monkeypatch):
    monkeypatch.setattr(ForPeople, "gap_seconds", 0)
    monkeypatch.setattr(sender, "_POLL_SECONDS", 0.05)


@pytest.fixture
def receiver(story, web):
    """A JSON receiver without filters, which the story already sends to."""
    receiver = Receiver(web)
    story.rewrite(webhooks=[receiver.table])
    return receiver


@pytest.fixture
def mailbox():
    with mail_server() as mailbox:
        yield mailbox


@pytest.fixture
def root_log(caplog):
    """All that reaches the root logger, at any level. `caplog` would also read loggers that pass nothing on."""
    caplog.set_level(logging.DEBUG)
    handler = logging.StreamHandler(io.StringIO())
    # These are the test's own servers.
    handler.addFilter(lambda record: not record.name.startswith(("mail.", "aiohttp.")))
    logging.root.addHandler(handler)
    yield handler.stream
    logging.root.removeHandler(handler)
