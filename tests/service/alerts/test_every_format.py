"""What holds for every format: sending again, mutes, and text in any language."""

import json
from datetime import timedelta
from typing import get_args

import pytest

from auditor.alerts.receivers import FORMATS
from auditor.config.webhook import Format
from auditor.model.base import utcnow
from auditor.store import mutes
from auditor.text.deliveries import describe_outcome
from tests.support.kit import text
from tests.support.receivers import (
    DOWN,
    OK,
    Receiver,
    deliveries,
    flush,
    pager,
    send_again,
    statuses,
    sweep_and_send,
    through_apprise,
)
from tests.support.stories import SHOP, loaded, made

WORKING, EXPIRED = loaded("a"), loaded("a", days=-1)
FINDINGS_ONLY = {"events": ["finding.opened", "finding.resolved"]}


class OverHttp:
    def __init__(self, receiver, table):
        self._receiver, self.table, self.accepted = receiver, table, []
        self.answer("ok")

    def answer(self, kind):
        def accept(_):
            self.accepted.append(json.dumps(self._receiver.bodies[-1], ensure_ascii=False))
            return OK

        self._receiver.answer({"ok": accept, "down": DOWN, "refuse": text("", status=400)}[kind])


class OverSmtp:
    def __init__(self, mailbox):
        self._mailbox, self.table = mailbox, mailbox.table()

    def answer(self, kind):
        self._mailbox.reply = {"ok": "250 OK", "down": "451 Try later", "refuse": "554 No"}[kind]

    @property
    def accepted(self):
        return [f"{each['Subject']}\n{each.get_body().get_content()}" for each in self._mailbox.messages]


@pytest.fixture(params=[*FORMATS, "e-mail"])
def hook(request, story, web):
    """A receiver of findings, after the site's first sweep. `accepted` has the text of each message that it took."""
    if request.param == "e-mail":
        hook = OverSmtp(request.getfixturevalue("mailbox"))
    else:
        receiver = pager(web) if request.param == "pagerduty" else Receiver(web, format=request.param)
        hook = OverHttp(receiver, through_apprise(receiver) if request.param == "apprise" else receiver.table)
    story.rewrite(webhooks=[hook.table | FINDINGS_ONLY])
    story.sweep(WORKING)
    return hook


def mute(story, days=1):
    story.write(mutes.set_mute, SHOP, "", utcnow() + timedelta(days=days) if days else None)


def test_each_format_of_the_config_has_its_object():
    assert set(FORMATS) == set(get_args(Format))


def test_a_refused_alert_is_sent_again_and_keeps_its_number_of_tries(story, hook):
    hook.answer("refuse")
    sweep_and_send(story, EXPIRED)
    hook.answer("down")
    assert send_again(story, 1).status == "pending"
    hook.answer("ok")
    assert send_again(story, 1).status == "delivered"
    assert len(hook.accepted) == 1
    assert deliveries(story)[0]["attempts"] == 3


def test_a_duplicate_that_fails_leaves_the_delivery_delivered_and_is_not_tried_again(story, hook):
    sweep_and_send(story, EXPIRED)
    for answer in ("refuse", "down"):
        hook.answer(answer)
        assert "(the duplicate failed: " in describe_outcome(send_again(story, 1))
        assert statuses(story) == ["delivered"]
    hook.answer("ok")
    flush(story)
    assert len(hook.accepted) == 1
    assert send_again(story, 1).status == "delivered"
    assert len(hook.accepted) == 2
    assert deliveries(story)[0]["error"] is None


def test_an_error_that_opens_during_a_mute_is_sent_when_that_ends_and_its_end_during_the_next(story, hook):
    mute(story)
    sweep_and_send(story, EXPIRED)
    assert hook.accepted == []
    mute(story, days=0)
    flush(story)
    assert len(hook.accepted) == 1
    mute(story)
    sweep_and_send(story, WORKING)
    assert len(hook.accepted) == 2
    assert "resolve" in hook.accepted[1].lower()


def test_a_mute_holds_a_queued_alert_until_a_person_sends_it(story, hook):
    story.sweep(EXPIRED)
    mute(story)
    flush(story)
    assert hook.accepted == []
    assert send_again(story, 1).status == "delivered"
    assert len(hook.accepted) == 1


def test_german_french_japanese_and_arabic_arrive_as_they_are(story, hook):
    name, parameters = "Bücher, Thé, 茶屋, شاي", ["größe", "qualité", "色", "اللون"]
    story.rewrite({"url": SHOP, "name": name}, webhooks=[hook.table | {"min_class": "breaking"}])
    story.sweep(loaded("a", made("b", **{each: {"type": "string", "description": "…"} for each in parameters[:2]})))
    story.sweep(loaded("a", made("b", **{each: {"type": "string", "description": "…"} for each in parameters[2:]})))
    sweep_and_send(story, loaded("a", "b"))
    sent = "\n".join(hook.accepted)
    assert [each for each in (name, *parameters) if each not in sent] == []
