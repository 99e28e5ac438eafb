"""However an incident ends, each receiver that got its opening is sent its end, once, and with the reason."""

import pytest

from tests.support.receivers import Receiver, actions, flush, open_incidents, pager, sweep_and_send, titles
from tests.support.stories import CART, HOME, SHOP, loaded

SITE, OTHER = {"url": SHOP, "pages": ["/", "/cart"], "tags": ["acme"]}, "https://other.test"
WORKING = {HOME: loaded("search"), CART: loaded("search", "pay")}
LOST = {HOME: loaded("search"), CART: loaded("search")}
# The config's site afterwards, and the words of the chat message.
ENDINGS = {
    "page-left": (SITE | {"pages": ["/"]}, "(no longer watched)"),
    "ignored": (SITE | {"ignore_tools": ["pay"]}, "(now ignored)"),
    "site-removed": (None, "(site no longer watched)"),
    "accepted": (SITE, "(accepted)"),
}


def end(story, resolution, hooks, pages=LOST):
    site = ENDINGS[resolution][0]
    story.rewrite(*filter(None, [site, {"url": OTHER}]), webhooks=[hook.table for hook in hooks])
    if resolution == "accepted":
        story.accept("pay")
    for _ in range(2):
        sweep_and_send(story, pages if site else loaded("search"))


@pytest.mark.parametrize("resolution", ENDINGS)
def test_the_end_of_a_loss_reaches_each_receiver_of_its_opening_once(story, web, resolution):
    plain, chat = Receiver(web, "plain", tags="acme"), Receiver(web, "chat", format="slack", min_class="breaking")
    errors, changes = pager(web, "errors"), pager(web, "changes", events="tools.changed")
    late = Receiver(web, "late")
    story.rewrite(SITE, webhooks=[hook.table for hook in (plain, chat, errors, changes)])
    sweep_and_send(story, WORKING, LOST)
    end(story, resolution, [plain, chat, errors, changes, late])

    assert [body["data"]["resolution"] for body in plain.bodies if body["type"] == "finding.resolved"] == [resolution]
    assert titles(chat)[1:] == [f"✅ Resolved · shop.test: A tool is gone: pay {ENDINGS[resolution][1]}"]
    assert actions(errors) == actions(changes) == ["trigger", "resolve"]
    assert open_incidents(errors) == open_incidents(changes) == []
    assert late.alerts == []


@pytest.mark.parametrize("resolution", ENDINGS)
def test_a_removal_that_paged_as_a_change_ends_also_if_an_error_explains_it(story, web, resolution):
    changes = pager(web, events="tools.changed")
    broken = {HOME: loaded("search"), CART: loaded("pay", days=-1)}
    story.rewrite(SITE, webhooks=[changes.table])
    sweep_and_send(story, {HOME: loaded("search"), CART: loaded("pay")}, broken, broken)
    assert actions(changes) == ["trigger"]
    end(story, resolution, [changes], broken)
    flush(story)
    assert actions(changes) == ["trigger", "resolve"]
