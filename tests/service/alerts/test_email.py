"""The apprise format, against a real SMTP server and an HTTP receiver."""

import asyncio
import socket
import threading

import pytest

from auditor.alerts.sender import Sender
from tests.support.kit import text
from tests.support.receivers import (
    MAIL_PASSWORD,
    OK,
    Mailbox,
    Receiver,
    deliveries,
    flush,
    statuses,
    sweep_and_send,
    through_apprise,
)
from tests.support.stories import SHOP, loaded

A, AB = loaded("a"), loaded("a", "b")


def subjects(mailbox):
    return [message["Subject"] for message in mailbox.messages]


def body(message):
    return message.get_body().get_content()


@pytest.mark.parametrize("filters", [{}, {"min_class": "breaking", "min_severity": "error"}])
def test_a_lost_tool_and_its_return_are_two_emails(story, mailbox, filters):
    story.rewrite({"url": SHOP, "name": "Acme Tea"}, webhooks=[mailbox.table(**filters)])
    sweep_and_send(story, AB, A, A, AB, AB)
    assert subjects(mailbox) == ["🔴 Breaking · Acme Tea: b removed", "✅ Resolved · Acme Tea: b added"]


def test_an_email_has_the_details_and_the_link(story, mailbox):
    story.rewrite(webhooks=[mailbox.table()])
    sweep_and_send(story, A, loaded("a", days=-1))
    (message,) = mailbox.messages
    assert message["To"] == "team@agency.test"
    assert "Fix: Renew the token" in body(message)
    assert f"http://127.0.0.1:8080/changes/{story.events[0].id}" in body(message)


def test_an_email_lists_more_than_a_chat_message(story, mailbox):
    story.rewrite(webhooks=[mailbox.table()])
    sweep_and_send(story, A, loaded("a", *(f"tool{n}" for n in range(20))))
    assert body(mailbox.messages[0]).count("(info)") == 20


def test_the_same_change_on_many_sites_is_one_email(story, mailbox):
    story.rewrite({"url": SHOP}, {"url": "other.test"}, webhooks=[mailbox.table()])
    for site in story.config.sites:
        story.sweep(A, site=site.key)
        story.sweep(AB, site=site.key)
    flush(story)
    assert subjects(mailbox) == ["🔵 Info · 2 sites: b added"]


def test_text_stays_text_in_the_subject(story, mailbox):
    story.rewrite(webhooks=[mailbox.table()])
    sweep_and_send(story, A, loaded("a", "=?utf-8?q?x?=\r\nBcc: a@b.test"))
    (message,) = mailbox.messages
    assert "=?utf-8?q?x?= Bcc: a@b.test" in message["Subject"]
    assert message["Bcc"] is None


def test_an_email_is_plain_text(story, mailbox):
    story.rewrite(webhooks=[mailbox.table()])
    sweep_and_send(story, A, loaded("a", "<b>x</b>"))
    assert mailbox.messages[0].get_content_type() == "text/plain"
    assert "<b>x</b>" in body(mailbox.messages[0])


def test_text_is_escaped_if_the_url_asks_for_html(story, mailbox):
    story.rewrite(webhooks=[mailbox.table(to="team@agency.test&format=html")])
    sweep_and_send(story, A, loaded("a", "<b>x</b>"))
    assert "&lt;b&gt;x" in body(mailbox.messages[0])


def test_an_email_is_tried_again_after_a_temporary_failure(story, mailbox):
    story.rewrite(webhooks=[mailbox.table()])
    mailbox.reply = "451 Try later"
    sweep_and_send(story, A, AB)
    assert deliveries(story)[0]["error"] == "SMTP 451"
    mailbox.reply = "250 OK"
    flush(story)
    assert len(mailbox.messages) == 1


def test_an_email_that_is_refused_fails_for_good(story, mailbox):
    story.rewrite(webhooks=[mailbox.table()])
    mailbox.reply = "554 This looks like spam"
    sweep_and_send(story, A, AB)
    assert statuses(story) == ["failed"]


def test_a_wrong_password_is_named_as_the_reason(story, mailbox):
    story.rewrite(webhooks=[mailbox.table(password="wrong")])
    sweep_and_send(story, A, AB)
    assert deliveries(story)[0]["error"] == "SMTP 535: the mail server refuses the login"


def test_a_server_without_tls_is_named_as_the_reason(story, mailbox):
    story.rewrite(webhooks=[mailbox.table() | {"url": mailbox.table()["url"].replace("mailto:", "mailtos:")}])
    sweep_and_send(story, A, AB)
    assert deliveries(story)[0]["error"] == "the mail server offers no TLS"


def test_a_server_that_is_down_is_named_as_the_reason(story):
    with socket.socket() as not_listening:
        not_listening.bind(("127.0.0.1", 0))
        story.rewrite(webhooks=[Mailbox(not_listening.getsockname()[1]).table()])
        sweep_and_send(story, A, AB)
    assert deliveries(story)[0]["error"] == "it accepts no connection"


def test_no_part_of_the_url_reaches_the_log(story, web, mailbox, root_log):
    mailbox.reply = "451 Try later"
    failing = through_apprise(Receiver(web, "s3cret-path", text("", status=500))) | {"name": "other"}
    story.rewrite(webhooks=[mailbox.table(), failing])
    sweep_and_send(story, A, AB)
    logged = root_log.getvalue()
    assert "failed: HTTP 500" in logged
    assert MAIL_PASSWORD not in logged
    assert "agency.test" not in logged
    assert "s3cret-path" not in logged


def test_apprise_does_not_block_the_event_loop(story, web):
    reached, released = threading.Event(), threading.Event()

    async def answer_once_released(_):
        reached.set()
        await asyncio.to_thread(released.wait, 60)
        return OK

    async def release_while_it_sends():
        sending = asyncio.create_task(Sender(story.store, story.config).flush())
        await asyncio.to_thread(reached.wait, 60)
        released.set()
        await sending

    story.rewrite(webhooks=[through_apprise(Receiver(web, reply=answer_once_released))])
    story.sweep(A)
    story.sweep(AB)
    asyncio.run(release_while_it_sends())
    assert statuses(story) == ["delivered"]


@pytest.mark.parametrize("markup", ["<!channel>", "@everyone", "[x](https://evil.test)", "<https://evil.test|x>"])
def test_a_sites_text_makes_no_mention_or_link_in_another_service(story, web, markup):
    receiver = Receiver(web)
    story.rewrite(webhooks=[through_apprise(receiver)])
    sweep_and_send(story, A, loaded("a", markup))
    (sent,) = receiver.bodies
    assert markup not in sent["title"] + sent["message"]
    assert markup in sent["message"].replace("\u200b", "")
