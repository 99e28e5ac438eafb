"""One cause on many sites: its key, its one message, its summaries and its one incident."""

import asyncio
from datetime import timedelta

import pytest

from auditor.alerts import choosing, waiting
from auditor.model.base import utcnow
from auditor.service import incidents
from auditor.store import mutes, outbox
from auditor.store.deliveries import count_undelivered
from auditor.store.rows import execute
from tests.support.receivers import (
    DOWN,
    OK,
    Receiver,
    actions,
    flush,
    lines,
    open_incidents,
    pager,
    send_again,
    serve_until,
    titles,
)
from tests.support.stories import edited, loaded, made

PLATFORM = "https://cdn.platform.test/tools-*.js"
SHOPS = [f"https://shop{n}.test" for n in range(4)]


class Shops:
    """Four shops on one platform's script. The first two are Acme's, and each has a script of its own too."""

    def __init__(self, story):
        self._story = story

    def watch(self, *receivers):
        sites = [{"url": shop, "tags": ["acme" if shop in SHOPS[:2] else "bolt"]} for shop in SHOPS]
        self._story.rewrite(*sites, webhooks=[each if isinstance(each, dict) else each.table for each in receivers])
        self.sweep(SHOPS, "search", "cart", "pay")

    def sweep(self, shops, *shared, own=("track",), **page):
        for shop in shops:
            script = f"https://cdn.platform.test/tools-1.{SHOPS.index(shop)}.js?shop={shop}"
            tools = [edited(made(name, f"Does {name} {name}."), script=script) for name in shared]
            tools += [edited(made(name, f"Is {name}."), script=f"{shop}/own.js") for name in own]
            self._story.sweep(loaded(*tools, **page), site=shop)

    def drop_cart(self, shops):
        self.sweep(shops, "search", "pay")

    def accept(self, shops):
        for shop in shops:
            asyncio.run(incidents.accept(self._story.store, self._story.config, shop, []))


@pytest.fixture
def shops(story):
    return Shops(story)


@pytest.fixture
def chat(web):
    return Receiver(web, "chat", format="slack")


@pytest.fixture
def no_settling(monkeypatch):
    monkeypatch.setattr(waiting, "SETTLING_TIME", timedelta())


def groups(receiver):
    return [body["data"]["group"] for body in receiver.bodies]


def due(story, later=timedelta()):
    """The sites of the message that a running monitor would send to its first receiver."""
    hook = story.config.webhooks[0]
    batch = story.read(choosing.choose, story.config, hook, utcnow() + later, hurry=False, tried=()).batch
    return sorted({each.event.site for each in batch.deliveries}) if batch else []


def let_time_pass(story, time):
    sql = "UPDATE deliveries SET tried_at = tried_at - :ms, queued_at = queued_at - :ms"
    story.write(execute, sql, ms=time // timedelta(milliseconds=1))


def test_a_json_receiver_gets_each_sites_events_with_one_key(story, shops, receiver):
    shops.watch(receiver)
    shops.drop_cart(SHOPS)
    flush(story)
    assert receiver.alerts == ["cart removed", "opened tool-lost"] * 4
    (key,) = set(groups(receiver))
    assert key
    assert story.rows("SELECT DISTINCT group_key FROM events WHERE suppressed IS NULL") == [{"group_key": key}]


def test_another_change_of_the_script_has_another_key(story, shops, receiver):
    shops.watch(receiver.table | {"events": "tools.changed"})
    shops.drop_cart(SHOPS[:1])
    shops.sweep(SHOPS[1:2], "search", "cart")
    flush(story)
    assert len(set(groups(receiver))) == 2


def test_the_same_change_has_a_new_key_when_it_happens_again(story, shops, receiver):
    shops.watch(receiver.table | {"events": ["finding.opened", "finding.resolved"]})
    shops.drop_cart(SHOPS[:2])
    shops.sweep(SHOPS[:2], "search", "cart", "pay")
    shops.drop_cart(SHOPS[:2])
    flush(story)
    first, *_, second = groups(receiver)
    assert groups(receiver) == [first] * 4 + [second] * 2
    assert first != second


@pytest.mark.parametrize("change", [{"own": ()}, {"days": -1}], ids=["its own script", "its own token"])
def test_a_cause_of_the_sites_own_has_no_key_and_does_not_wait(story, shops, chat, change):
    shops.watch(chat)
    shops.sweep(SHOPS[:1], "search", "cart", "pay", **change)
    assert story.rows("SELECT DISTINCT group_key FROM events") == [{"group_key": None}]
    assert due(story) == SHOPS[:1]


def test_chat_gets_one_message_with_the_script_the_tools_and_the_number_of_sites(story, shops, chat):
    shops.watch(chat)
    shops.drop_cart(SHOPS)
    flush(story)
    assert titles(chat) == ["🔴 Breaking · 4 sites: cart removed"]
    assert lines(chat.bodies[0])[:2] == ["On shop0.test, shop1.test, shop2.test and shop3.test", f"Source: {PLATFORM}"]


def test_a_deploy_of_two_shared_scripts_waits_and_is_one_message(story, chat):
    story.rewrite(*({"url": shop} for shop in SHOPS), webhooks=[chat.table])
    tools = [edited(made(name, f"Does {name}."), script=f"https://cdn.platform.test/{name}.js") for name in ("a", "b")]
    for shop in SHOPS:
        story.sweep(loaded("c", *tools), site=shop)
    for shop in SHOPS[:2]:
        story.sweep(loaded("c"), site=shop)
    assert due(story) == []
    flush(story)
    assert titles(chat) == ["🔴 Breaking · 2 sites: 2 tools removed"]
    assert len(story.rows("SELECT DISTINCT group_key FROM events WHERE suppressed IS NULL")) == 1
    assert lines(chat.bodies[0])[1] == "Source: https://cdn.platform.test/a.js and https://cdn.platform.test/b.js"


def test_so_does_email(story, shops, mailbox):
    shops.watch(mailbox.table())
    shops.drop_cart(SHOPS)
    flush(story)
    (message,) = mailbox.messages
    assert message["Subject"] == "🔴 Breaking · 4 sites: cart removed"
    assert PLATFORM in message.get_body().get_content()


def test_the_message_waits_until_the_other_sites_have_been_swept(story, shops, chat, no_settling):
    shops.watch(chat)
    shops.drop_cart(SHOPS[:3])
    assert due(story) == []
    shops.sweep(SHOPS[3:], "search", "cart", "pay")
    assert due(story) == SHOPS[:3]


def test_the_wait_is_bounded(story, shops, chat):
    shops.watch(chat)
    shops.drop_cart(SHOPS[:1])
    assert due(story, later=waiting.LONGEST_WAIT) == SHOPS[:1]


def test_a_receiver_with_one_site_on_the_script_does_not_wait(story, shops, chat):
    shops.watch(chat.table | {"sites": SHOPS[0]})
    shops.drop_cart(SHOPS[:1])
    assert due(story) == SHOPS[:1]


def test_a_waiting_group_holds_up_no_other_alert(story, shops, chat):
    shops.watch(chat)
    shops.drop_cart(SHOPS[:1])
    shops.sweep(SHOPS[1:2], "search", "cart", "pay", own=())
    assert due(story) == SHOPS[1:2]


def test_a_sites_own_news_in_the_same_sweep_is_neither_held_nor_hidden(story, shops, chat):
    shops.watch(chat)
    shops.drop_cart(SHOPS[:1])
    shops.sweep(SHOPS[1:2], "search", "pay", own=())
    assert due(story) == SHOPS[1:2]
    flush(story)
    assert "track (breaking): Removed." in lines(chat.bodies[1])


def test_a_running_sender_joins_the_sweeps_that_end_while_it_waits(story, shops, chat, no_settling):
    async def sweep_the_others(_):
        await asyncio.sleep(0.2)
        await asyncio.to_thread(shops.drop_cart, SHOPS[1:])

    shops.watch(chat)
    shops.drop_cart(SHOPS[:1])
    serve_until(story, lambda: chat.bodies, sweep_the_others)
    assert titles(chat) == ["🔴 Breaking · 4 sites: cart removed"]


@pytest.fixture
def latecomers(story, shops, chat):
    """The first two shops have been sent. The others were swept later, one by one."""
    shops.watch(chat)
    for some in (SHOPS[:2], SHOPS[2:3], SHOPS[3:]):
        shops.drop_cart(some)
        flush(story)


def test_sites_that_are_swept_later_wait_for_one_summary(story, chat, latecomers):
    assert len(chat.bodies) == 1
    assert story.read(count_undelivered) == {"pending": 0, "held": 4, "failed": 0}
    assert story.read(outbox.due_receivers, utcnow()) == set()
    assert story.read(outbox.due_receivers, utcnow() + waiting.SHORTEST_SUMMARY_GAP) == {"chat"}
    let_time_pass(story, waiting.SHORTEST_SUMMARY_GAP)
    flush(story)
    assert titles(chat)[1:] == ["🔴 Breaking · 2 more sites: cart removed"]
    assert lines(chat.bodies[1])[0] == "On shop2.test and shop3.test, which makes 4 sites in all"


def test_summaries_become_rarer(story, shops, chat):
    shops.watch(chat)
    for shop in SHOPS:
        shops.drop_cart([shop])
        flush(story)
        let_time_pass(story, timedelta(minutes=40))
    assert len(chat.bodies) == 3


def test_a_later_alert_of_a_site_takes_its_waiting_summary_along(story, shops, chat, latecomers):
    shops.sweep(SHOPS[3:], "search", "pay", own=())
    flush(story)
    assert titles(chat)[1:] == ["🔴 Breaking · 2 more sites: cart removed", "🔴 Breaking · shop3.test: track removed"]


def test_a_person_can_send_a_summary_at_once(story, chat, latecomers):
    assert send_again(story, 5).status == "delivered"
    assert len(chat.bodies) == 2
    assert story.read(count_undelivered)["held"] == 0


def test_a_message_that_fails_is_still_one_message(story, shops, chat):
    shops.watch(chat)
    chat.answer(DOWN)
    for shop in SHOPS:
        shops.drop_cart([shop])
        flush(story)
    chat.clear()
    chat.answer(OK)
    flush(story)
    assert titles(chat) == ["🔴 Breaking · 4 sites: cart removed"]


@pytest.mark.parametrize("ending", ["recovery", "acceptance"])
def test_the_end_is_one_message_too(story, shops, chat, ending):
    shops.watch(chat)
    shops.drop_cart(SHOPS)
    flush(story)
    shops.accept(SHOPS) if ending == "acceptance" else shops.sweep(SHOPS, "search", "cart", "pay")
    flush(story)
    (title,) = titles(chat)[1:]
    assert title.startswith("✅ Resolved · 4 sites: ")


def test_no_client_learns_of_another_clients_sites(story, shops, web):
    acme, bolt = (Receiver(web, tag, format="slack", tags=tag) for tag in ("acme", "bolt"))
    paging = pager(web, tags="bolt")
    shops.watch(acme, bolt, paging)
    shops.drop_cart(SHOPS)
    flush(story)
    assert titles(acme) == titles(bolt) == ["🔴 Breaking · 2 sites: cart removed"]
    for receiver, others in ((acme, SHOPS[2:]), (bolt, SHOPS[:2]), (paging, SHOPS[:2])):
        assert [shop for shop in others if shop.removeprefix("https://") in str(receiver.bodies)] == []


def test_a_muted_site_is_left_out(story, shops, chat):
    shops.watch(chat)
    story.write(mutes.set_mute, SHOPS[0], "", utcnow() + timedelta(days=1))
    shops.drop_cart(SHOPS)
    flush(story)
    assert titles(chat) == ["🔴 Breaking · 3 sites: cart removed"]


@pytest.mark.parametrize("filters", [{}, {"min_class": "breaking"}, {"events": "tools.changed"}], ids=str)
def test_a_pager_gets_one_incident_which_ends_with_its_last_site(story, shops, web, filters):
    paging = pager(web, **filters)
    shops.watch(paging)
    for shop in SHOPS:
        shops.sweep([shop], "search")
        flush(story)
    shops.sweep(SHOPS[:2], "search", "cart", "pay")
    shops.accept(SHOPS[2:3])
    shops.sweep(SHOPS[3:], "search", "cart")
    flush(story)
    assert actions(paging) == ["trigger"]
    shops.accept(SHOPS[3:])
    flush(story)
    assert actions(paging) == ["trigger", "resolve"]
    assert open_incidents(paging) == []


def test_the_trigger_names_the_script_and_every_tool(story, shops, web):
    paging = pager(web)
    shops.watch(paging)
    shops.sweep(SHOPS, "search")
    flush(story)
    assert paging.bodies[0]["payload"]["summary"].endswith(f"cart and pay · from {PLATFORM}")
    assert story.read(outbox.unsent_reason, story.events[-1].id) == "joined"


def test_a_site_that_breaks_after_the_incident_has_ended_pages_again(story, shops, web):
    paging = pager(web)
    shops.watch(paging)
    shops.drop_cart(SHOPS[:1])
    shops.accept(SHOPS[:1])
    shops.drop_cart(SHOPS[1:])
    flush(story)
    assert actions(paging) == ["trigger", "resolve", "trigger"]


def test_muting_the_first_site_does_not_hold_the_incident_of_the_others(story, shops, web):
    paging = pager(web)
    shops.watch(paging)
    shops.drop_cart(SHOPS)
    story.write(mutes.set_mute, SHOPS[0], "", utcnow() + timedelta(days=1))
    flush(story)
    assert actions(paging) == ["trigger"]


def test_a_lone_sites_loss_that_reaches_another_page_waits_for_no_summary(story, chat):
    story.rewrite({"url": SHOPS[0], "pages": ["/", "/cart"]}, webhooks=[chat.table])
    whole, less = loaded("search", edited("cart", script="https://cdn.platform.test/tools.js")), loaded("search")
    for pages in (whole, {f"{SHOPS[0]}/": less, f"{SHOPS[0]}/cart": whole}, less):
        story.sweep(pages)
        flush(story)
    assert titles(chat) == ["🔴 Breaking · shop0.test: cart removed"] * 2
