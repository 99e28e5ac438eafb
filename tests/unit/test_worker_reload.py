"""A worker follows edits of its config."""

import asyncio
from unittest.mock import Mock

from auditor.service.queue.worker import _follow_config


def test_an_edit_that_crashes_does_not_stop_later_edits(caplog):
    async def edits():
        yield "first"
        yield "second"

    collector = Mock(configure=Mock(side_effect=[ValueError("a secret"), None]))
    asyncio.run(_follow_config(Mock(edits=edits), collector))
    collector.configure.assert_called_with("second")
    assert "The edited config is not in use" in caplog.text
    assert "a secret" not in caplog.text
