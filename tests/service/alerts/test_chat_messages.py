"""What a chat message says, and which sweeps it joins."""

import pytest

from auditor.alerts.message import compose
from auditor.model.base import utcnow
from auditor.model.events import Event, FindingEvent, Impact, ToolChange, ToolsChanged
from auditor.model.report import Mix
from auditor.model.visit import PageError
from auditor.rules import RULES
from tests.support.receivers import Receiver, flush, lines, statuses, sweep_and_send, titles
from tests.support.stories import SHOP, loaded

WORKING, EXPIRED = loaded("a"), loaded("a", days=-1)
DASHBOARD = "https://audit.test/"


@pytest.fixture
def chat(story, web):
    chat = Receiver(web, "chat", format="slack")
    story.rewrite(webhooks=[chat.table])
    return chat


def watch_shops(story, number, *receivers):
    story.rewrite(*({"url": f"shop{n}.test"} for n in range(number)), webhooks=[each.table for each in receivers])
    return [site.key for site in story.config.sites]


def removals(**causes):
    changes = [
        ToolChange(tool=tool, kind="removed", impact=Impact.BREAKING, summary="Removed.", cause=cause)
        for tool, cause in causes.items()
    ]
    return Event.of("tools.changed", utcnow(), ToolsChanged(site=SHOP, cause=changes[0].cause, changes=changes))


def finding(event_type, **more):
    data = FindingEvent(site=SHOP, rule="token-expired", severity="error", message="It ended.", fix="Renew.", **more)
    return Event.of(event_type, utcnow(), data)


@pytest.mark.parametrize("chat_format", ["slack", "discord", "teams"])
def test_one_sweep_is_one_message(story, web, chat_format):
    chat = Receiver(web, format=chat_format)
    story.rewrite(webhooks=[chat.table])
    sweep_and_send(story, WORKING, loaded("a", days=-1, llms_status=500))
    assert statuses(story) == ["delivered"] * 3
    assert len(chat.requests) == 1


def test_the_message_has_every_event_of_the_sweep(story, chat):
    sweep_and_send(story, WORKING, loaded("a", days=-1, llms_status=500))
    text = "\n".join(lines(chat.bodies[0]))
    assert "a (breaking)" in text
    assert "Fix: Renew the token" in text
    assert "llms-txt: not-applicable → fail" in text


def test_two_sweeps_that_waited_are_two_messages(story, chat):
    for page in (loaded("a", "b"), WORKING, loaded("a", "b")):
        story.sweep(page)
    flush(story)
    assert titles(chat) == ["🔴 Breaking · shop.test: b removed", "✅ Resolved · shop.test: b added"]


def test_a_sites_name_takes_the_place_of_its_url(story, chat):
    story.rewrite({"url": SHOP, "name": "Acme Tea"}, webhooks=[chat.table])
    sweep_and_send(story, WORKING, loaded("a", "b"))
    assert titles(chat) == ["🔵 Info · Acme Tea: b added"]


def test_an_international_host_is_shown_as_people_write_it(story, chat):
    story.rewrite({"url": "bücher.test"}, webhooks=[chat.table])
    sweep_and_send(story, WORKING, loaded("a", "b"))
    assert titles(chat) == ["🔵 Info · bücher.test: b added"]


def test_a_rule_is_named_by_its_title(story, chat):
    sweep_and_send(story, WORKING, EXPIRED)
    assert titles(chat) == [f"🔴 Breaking · shop.test: a removed · {RULES['token-expired'].title}"]
    assert "token-expired" not in str(chat.bodies)


def test_each_change_shows_its_own_cause():
    message = compose([removals(a="token-expired", b="registration-failed", c=None)], DASHBOARD)
    assert message.lines == [
        f"a (breaking): Removed. Cause: {RULES['token-expired'].title}.",
        f"b (breaking): Removed. Cause: {RULES['registration-failed'].title}.",
        "c (breaking): Removed.",
    ]


def test_tools_with_one_cause_share_a_line_that_gives_the_evidence_once(story, chat):
    sweep_and_send(story, loaded("a", "b", "c"), loaded("a", "b", "c", days=-1))
    loss, fix = lines(chat.bodies[0])
    assert loss.startswith("a, b and c (breaking): Removed. The Chrome token on https://shop.test expired")
    assert fix.startswith("Fix: Renew the token")


def test_an_accepted_finding_is_not_called_fixed():
    message = compose([finding("finding.resolved", resolution="accepted")], DASHBOARD)
    assert message.title.endswith("(accepted)")
    assert message.lines == ["This was accepted: It ended."]


def test_a_finding_that_another_replaced_is_no_good_news():
    assert compose([finding("finding.resolved", resolution="replaced")], DASHBOARD).title.startswith("🔵 Info")


def test_a_mix_gives_its_share_and_what_a_bad_load_showed():
    errors = [PageError(kind="exception", url="https://shop.test/app.js", message="TypeError: 色 is not defined")]
    mix = Mix(bad_loads=4, loads=12, devices=["phone"], evidence="The page has no token.", errors=errors)
    said = f"search is missing in 4 of 12 loads of {SHOP}/{'long/' * 100}. In a bad load: {mix.evidence}"
    message = compose([finding("finding.opened", mix=mix).with_data(message=said)], DASHBOARD)
    assert message.title.endswith("(4 of 12 loads)")
    assert message.lines[1:3] == [
        "In a bad load: The page has no token.",
        "In a bad load: https://shop.test/app.js: TypeError: 色 is not defined",
    ]


def test_a_long_list_of_changes_does_not_hide_an_error():
    message = compose([removals(**{f"tool{n}": None for n in range(30)}), finding("finding.opened")], DASHBOARD)
    assert message.lines[7:] == ["It ended.", "Fix: Renew.", "… and 23 more"]


def test_the_same_change_on_many_sites_is_one_message(story, chat):
    for number, site in enumerate(watch_shops(story, 4, chat)):
        story.sweep(loaded("a", "b"), site=site)
        story.sweep(loaded("b" if number == 1 else "a"), site=site)
    flush(story)
    assert titles(chat) == ["🔴 Breaking · 3 sites: b removed", "🔴 Breaking · shop1.test: a removed"]
    assert lines(chat.bodies[0])[0] == "On shop0.test, shop2.test and shop3.test"


def test_a_joined_message_says_whose_details_it_gives(story, chat):
    for site in watch_shops(story, 2, chat):
        story.sweep(WORKING, site=site)
        story.sweep(EXPIRED, site=site)
    flush(story)
    (body,) = chat.bodies
    assert lines(body)[1] == "The details are those of shop0.test."


def test_joining_does_not_hide_what_only_one_site_has(story, chat):
    for site, llms_status in zip(watch_shops(story, 2, chat), (404, 500), strict=True):
        story.sweep(WORKING, site=site)
        story.sweep(loaded("a", "b", llms_status=llms_status), site=site)
    flush(story)
    assert "llms-txt" in str(lines(chat.bodies[1]))


def test_joining_keeps_the_order_of_each_site(story, chat):
    first, second = watch_shops(story, 2, chat)
    story.sweep(WORKING, site=first)
    story.sweep(WORKING, site=second)
    story.sweep(loaded("a", "c"), site=first)
    story.sweep(loaded("a", "b"), site=second)
    story.sweep(loaded("a", "b", "c"), site=second)
    flush(story)
    assert [title.partition(" · ")[2] for title in titles(chat)] == [
        "shop0.test: c added",
        "shop1.test: b added",
        "shop1.test: c added",
    ]


def test_a_json_receiver_gets_each_site_by_itself(story, receiver):
    for site in watch_shops(story, 2, receiver):
        story.sweep(WORKING, site=site)
        story.sweep(loaded("a", "b"), site=site)
    flush(story)
    assert receiver.alerts == ["b added", "b added"]
